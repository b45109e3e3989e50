"""The base class of heads, and their predictions."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray
from pydantic import Field, PrivateAttr

from trustnet.core.settings import Settings, validated
from trustnet.data.labels import GENUINE, require_both_classes
from trustnet.data.windows import Windows
from trustnet.features.table import FeatureTable
from trustnet.heads.state import Json, load_state, save_state

if TYPE_CHECKING:
    from trustnet.heads.deeptrust.ranking import Ranking
    from trustnet.heads.spectral.summaries import ClusterSummary

Ability = Literal["finetune", "cluster", "embed", "rank"]

MIN_PER_CLASS = 2
# Labelled sets hold far more fakes than platforms do, so a general model assumes this share and not theirs.
GENERAL_FAKE_SHARE = 0.2


@dataclass(frozen=True)
class Prediction:
    """A head's output, with one value for each account.

    Attributes:
        fake_probability: The calibrated probability of being fake.
        evidence: The share of the head's inputs, weighted by importance, that the account has.
        kind: The likeliest kind of fake, supposing that the account is one. Null if the labels name no kinds.
        is_outlier: Whether the account is unlike all training accounts.
        lacks_conduct: Whether the head needs evidence of conduct to say `fake`, and the account has none.
    """

    fake_probability: NDArray[np.float64]
    evidence: NDArray[np.float64]
    kind: pl.Series
    is_outlier: NDArray[np.bool_] | bool = False
    lacks_conduct: NDArray[np.bool_] | bool = False

    @classmethod
    def concat(cls, parts: Sequence["Prediction"]) -> Self:
        """Join the predictions `parts`, in order."""

        def joined(name: str) -> np.ndarray:
            return np.concatenate([np.broadcast_to(getattr(part, name), len(part.kind)) for part in parts])

        kinds = pl.concat(part.kind for part in parts)
        return cls(joined("fake_probability"), joined("evidence"), kinds, joined("is_outlier"), joined("lacks_conduct"))

    def take(self, rows: np.ndarray) -> Self:
        """Return the prediction for the accounts at the indices `rows`."""
        flags = (np.broadcast_to(each, len(self.kind))[rows] for each in (self.is_outlier, self.lacks_conduct))
        return type(self)(self.fake_probability[rows], self.evidence[rows], self.kind.gather(rows), *flags)


class Head(Settings, ABC):
    """A classifier on a `FeatureTable`. A subclass's fields are its config keys.

    Attributes:
        max_unlabelled: How many unlabelled accounts to sample for training. None keeps all.
        device: Where the head runs, whichever device the encoders use.
        abilities: What it can do besides scoring. Each ability has its methods below.
        reads_stored_rows: Whether `fit` takes sparse vectors as `StoredRows`, which need not fit in memory.
        state_type: The dataclass that `fit` stores in `_fitted`, and that `save` and `load` handle.
        seed: The seed of its inner folds, and of what its models draw at random.
        refit_folds: If `fit` gives no `out_of_fold` scores, training gets them by cross-validating the head in this
            many folds. None goes without, and a false-alarm rate then needs an audit sample.
    """

    max_unlabelled: ClassVar[int | None] = None
    device: ClassVar[str] = "cpu"
    abilities: ClassVar[frozenset[Ability]] = frozenset()
    reads_stored_rows: ClassVar[bool] = False
    state_type: ClassVar[type]

    seed: int = Field(default=0, ge=0, le=2**30)
    refit_folds: int | None = Field(default=3, ge=2)

    _fitted: Any = PrivateAttr()
    _out_of_fold: np.ndarray | None = PrivateAttr(None)

    @abstractmethod
    def fit(self, table: FeatureTable, labels: pl.Series) -> None:
        """Fit on the accounts of `table`. Each of their `labels` is `genuine`, `fake`, a kind of fake, or null."""

    @abstractmethod
    def predict(self, table: FeatureTable) -> Prediction:
        """Return the prediction for each account of `table`."""

    @abstractmethod
    def explain(self, table: FeatureTable, towards_fake: np.ndarray) -> pl.Series:
        """Return the reasons for each account's score, in plain words.

        Args:
            table: The features of the accounts.
            towards_fake: For each account, whether to give the reasons for fake, or those for genuine.
        """

    @property
    def out_of_fold(self) -> np.ndarray | None:
        """The probability of each labelled account from a fit that did not see it, if fitting gave them on its way."""
        return self._out_of_fold

    def with_neighbour_scores(self, table: FeatureTable) -> FeatureTable:
        """Replace the graphs of `table` with any features that this head makes of them."""
        return replace(table, graphs={})

    def unfitted(self, seed: int | None = None) -> Self:
        """Return a new head with these settings, and with `seed` if it is given."""
        return validated(type(self), self.model_dump() | ({} if seed is None else {"seed": seed}), "The call")

    def with_seed(self, seed: int | None) -> Self:
        """Return this head with all that it has fitted, and with `seed` if it is given."""
        return self.model_copy(update={"seed": self.unfitted(seed).seed})

    def save(self, folder: Path) -> None:
        """Write the fitted state into `folder`."""
        save_state(self._fitted, folder)

    def load(self, folder: Path, state: Json) -> None:
        """Read what `save` wrote into `folder`. `state` is its JSON part, migrated to the current format."""
        self._fitted = load_state(self.state_type, folder, state)

    def fit_general(self, sets: Sequence[tuple[FeatureTable, pl.Series]]) -> None:
        """Fit a general model on `sets`, the features and labels of several platforms. Needs the ability `finetune`."""
        raise NotImplementedError

    def finetuned(self, table: FeatureTable, labels: pl.Series, seen: np.ndarray) -> Self:
        """Return a head that is adapted to new labels. Needs the ability `finetune`.

        Args:
            table: The features of the accounts.
            labels: Each account's label, or null.
            seen: Which of the accounts this head was trained on.
        """
        raise NotImplementedError

    def fit_assign(self, table: FeatureTable, labels: pl.Series) -> np.ndarray:
        """Fit clusters on `table`, and return each account's cluster. Needs the ability `cluster`.

        `labels` only name the clusters, and may all be null.
        """
        raise NotImplementedError

    def assign(self, table: FeatureTable) -> np.ndarray:
        """Return the fitted cluster of each account of `table`. Needs the ability `cluster`."""
        raise NotImplementedError

    @property
    def summaries(self) -> "list[ClusterSummary]":
        """The name, size and traits of each fitted cluster. Needs the ability `cluster`."""
        raise NotImplementedError

    def embed(self, table: FeatureTable) -> np.ndarray:
        """Return the embedding of each account of `table`. Needs the ability `embed`."""
        raise NotImplementedError

    def ranking(self, windows: Windows, table: FeatureTable) -> "Ranking":
        """Return the ranking of the accounts of `windows`, whose features are `table`. Needs the ability `rank`."""
        raise NotImplementedError


def labelled_rows(table: FeatureTable, labels: pl.Series) -> tuple[FeatureTable, pl.Series, np.ndarray]:
    """Return the rows of `table` that have a label, their `labels`, and whether each is fake."""
    require_both_classes(labels, MIN_PER_CLASS)
    table = table.take(labels.is_not_null().to_numpy()) if labels.has_nulls() else table
    return table, labels.drop_nulls(), (labels.drop_nulls() != GENUINE).to_numpy()
