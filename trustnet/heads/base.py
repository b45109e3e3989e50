"""What a head is."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar, Literal, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from trustnet.core.settings import Settings
from trustnet.data.labels import GENUINE, require_both_classes
from trustnet.data.windows import Windows
from trustnet.features.table import FeatureTable
from trustnet.heads.state import Json

if TYPE_CHECKING:
    from trustnet.heads.deeptrust.ranking import Ranking
    from trustnet.heads.spectral.summaries import ClusterSummary

Ability = Literal["finetune", "cluster", "embed", "rank"]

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
    device: ClassVar[str] = "cpu"  # where it runs, whichever device the encoders have
    abilities: ClassVar[frozenset[Ability]] = frozenset()  # each has its methods below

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

    def fit_general(self, sets: Sequence[tuple[FeatureTable, pl.Series]]) -> None:
        """`finetune`: fit on the features and labels of several platforms, as a start for others."""
        raise NotImplementedError

    def finetuned(self, table: FeatureTable, labels: pl.Series, seen: np.ndarray) -> Self:
        """`finetune`: return a head adapted to `labels`. `seen` marks the accounts that this one was trained on."""
        raise NotImplementedError

    def fit_assign(self, table: FeatureTable, labels: pl.Series) -> np.ndarray:
        """`cluster`: fit clusters, and return each account's. `labels` only name them, and may all be null."""
        raise NotImplementedError

    def assign(self, table: FeatureTable) -> np.ndarray:
        """`cluster`: return each account's cluster, among those already fitted."""
        raise NotImplementedError

    @property
    def summaries(self) -> "list[ClusterSummary]":
        """`cluster`: each fitted cluster's name, size and traits."""
        raise NotImplementedError

    def embed(self, table: FeatureTable) -> np.ndarray:
        """`embed`: return each account's point in the space in which this head compares accounts."""
        raise NotImplementedError

    def ranking(self, windows: Windows, table: FeatureTable) -> "Ranking":
        """`rank`: return the reputation of these accounts and the trust of their posts."""
        raise NotImplementedError


def labelled_rows(table: FeatureTable, labels: pl.Series) -> tuple[FeatureTable, pl.Series, np.ndarray]:
    """The accounts that have a label, their labels, and which of them are fake."""
    require_both_classes(labels, MIN_PER_CLASS)
    return table.take(labels.is_not_null().to_numpy()), labels.drop_nulls(), (labels.drop_nulls() != GENUINE).to_numpy()
