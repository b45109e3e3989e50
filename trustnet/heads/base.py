"""What a head is."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

import numpy as np
import polars as pl
from numpy.typing import NDArray

from trustnet.core.settings import Settings
from trustnet.data.labels import GENUINE, require_both_classes
from trustnet.features.table import FeatureTable
from trustnet.heads.state import Json

MIN_PER_CLASS = 2
# Labelled sets hold far more fakes than platforms do, so a general model assumes this share and not theirs.
GENERAL_FAKE_SHARE = 0.2


@dataclass(frozen=True)
class Prediction:
    fake_probability: NDArray[np.float64]
    evidence: NDArray[np.float64]  # from 0 to 1: how much of what the head relies on this account has
    kind: pl.Series  # the likeliest kind, supposing that the account is fake; null where labels name none
    is_outlier: NDArray[np.bool_] | bool = False  # unlike every account of training
    lacks_conduct: NDArray[np.bool_] | bool = False  # where the head needs evidence of conduct to say `fake`


class Head(Settings, ABC):
    unlabelled_wanted: ClassVar[int | None] = None  # if a sample of that many serves it as well as all

    @abstractmethod
    def fit(self, table: FeatureTable, labels: pl.Series) -> None:
        """A label is `genuine`, `fake`, a kind of fake, or null."""

    @abstractmethod
    def predict(self, table: FeatureTable) -> Prediction: ...

    @abstractmethod
    def explain(self, table: FeatureTable, towards_fake: np.ndarray) -> pl.Series:
        """In plain words, what speaks for each account being fake, or else for it being genuine."""

    @abstractmethod
    def save(self, folder: Path) -> None: ...

    @abstractmethod
    def load(self, folder: Path, state: Json) -> None:
        """`state` is what `save_state` wrote, in the current format."""


def labelled_rows(table: FeatureTable, labels: pl.Series) -> tuple[FeatureTable, pl.Series, np.ndarray]:
    """The accounts that have a label, their labels, and which of them are fake."""
    require_both_classes(labels, MIN_PER_CLASS)
    return table.take(labels.is_not_null().to_numpy()), labels.drop_nulls(), (labels.drop_nulls() != GENUINE).to_numpy()
