"""Feature groups that run one of our trained networks."""

from abc import ABC
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

from trustnet.features.base import FeatureGroup
from trustnet.models.weights import Weights


class TrainedFeatures(FeatureGroup, ABC):
    """A model folder keeps its own copy of the weights, so that it scores the same when the shipped ones change."""

    network: ClassVar[str]
    checkpoint: str

    @cached_property
    def weights(self) -> Weights:
        return Weights.load(self.checkpoint, self.network)

    def folder_name(self) -> str:
        return self.network

    def save(self, folder: Path) -> dict[str, Any]:
        self.weights.save(folder / self.folder_name())
        return self.model_dump() | {"checkpoint": self.folder_name()}

    def load(self, folder: Path) -> None:
        self.weights = Weights.load(folder / self.folder_name(), self.network)
