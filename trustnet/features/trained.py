"""The base class of feature groups that run a trained network."""

from abc import ABC
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

from trustnet.features.base import FeatureGroup
from trustnet.models.weights import Weights


class TrainedFeatures(FeatureGroup, ABC):
    """A feature group that saves its weights in the model folder, so that new shipped weights cannot change a model.

    Args:
        checkpoint: The name of shipped weights, or a folder that `trustnet fit` wrote.
    """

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
