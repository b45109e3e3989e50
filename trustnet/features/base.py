"""What a feature is, and the table that holds them."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from trustnet.data.windows import ACCOUNT, Windows
from trustnet.settings import Settings

MIN_ACCOUNTS_TO_COMPARE = 200  # signals between accounts are missing in a smaller input


@dataclass(frozen=True)
class Block:
    """Many numbers that mean something only together: an embedding, or sparse counts of n-grams."""

    values: Any  # [accounts, width], a float32 array or a scipy CSR array; zero where not present
    present: NDArray[np.bool_]

    @property
    def is_dense(self) -> bool:
        return isinstance(self.values, np.ndarray)


@dataclass(frozen=True)
class FeatureTable:
    """One row for each account. `numbers` is NaN where a value is missing."""

    accounts: int
    numbers: dict[str, NDArray[np.float64]] = field(default_factory=dict)
    blocks: dict[str, Block] = field(default_factory=dict)
    sentences: dict[str, str] = field(default_factory=dict)
    ties: dict[str, pl.Series] = field(default_factory=dict)  # lists of keys; accounts that share one are tied

    def __or__(self, other: "FeatureTable") -> "FeatureTable":
        parts = (self.numbers | other.numbers, self.blocks | other.blocks, self.sentences | other.sentences)
        return FeatureTable(self.accounts, *parts, self.ties | other.ties)

    def __len__(self) -> int:
        return self.accounts

    def take(self, rows: NDArray[Any]) -> "FeatureTable":
        rows = np.arange(self.accounts)[rows]
        return FeatureTable(
            len(rows),
            {name: values[rows] for name, values in self.numbers.items()},
            {name: Block(block.values[rows], block.present[rows]) for name, block in self.blocks.items()},
            self.sentences,
            {name: keys.gather(rows) for name, keys in self.ties.items()},
        )

    def without(self, names: Collection[str]) -> "FeatureTable":
        numbers = {name: values for name, values in self.numbers.items() if name not in names}
        blocks = {name: block for name, block in self.blocks.items() if name not in names}
        return FeatureTable(self.accounts, numbers, blocks, self.sentences, self.ties)

    def matrix(self, names: Sequence[str]) -> NDArray[np.float64]:
        """A name that this table lacks gives a column of NaN."""
        matrix = np.full((len(self), len(names)), np.nan, order="F")
        for index, name in enumerate(names):
            matrix[:, index] = self.numbers.get(name, np.nan)
        return matrix

    def known_numbers(self) -> list[str]:
        """The numbers that at least one account has, in an order that no input file can change."""
        return sorted(name for name, values in self.numbers.items() if not np.isnan(values).all())


class FeatureGroup(Settings, ABC):
    """Reads no labels and fits nothing, so folds can share the result."""

    @abstractmethod
    def compute(self, windows: Windows, device: str) -> FeatureTable:
        """Leave out each feature whose columns the input lacks."""

    def save(self, folder: Path) -> dict[str, Any]:
        """Write any weights into the model folder, and return the settings that reproduce these features."""
        return self.model_dump()

    def load(self, folder: Path) -> None:
        """Read what `save` wrote."""


@dataclass(frozen=True)
class Feature:
    """A number for each account. It needs the columns that its expression reads."""

    name: str
    sentence: str
    expression: pl.Expr

    def fits(self, columns: Sequence[str]) -> bool:
        return set(self.expression.meta.root_names()) <= set(columns)


def over_users(features: Sequence[Feature], users: pl.DataFrame) -> FeatureTable:
    usable = [feature for feature in features if feature.fits(users.columns)]
    return _table(usable, users.select(**{feature.name: feature.expression for feature in usable}), users.height)


def over_posts(features: Sequence[Feature], windows: Windows, **per_post: pl.Expr) -> FeatureTable:
    """Aggregate each account's posts. `per_post` adds columns first, where the input has what they read."""
    given = set(windows.posts.columns)
    added = {name: value for name, value in per_post.items() if set(value.meta.root_names()) <= given}
    posts = windows.posts.with_columns(**added)
    usable = [feature for feature in features if feature.fits(posts.columns)]
    rows = posts.group_by(ACCOUNT).agg(**{feature.name: feature.expression for feature in usable})
    return _table(usable, windows.per_account(rows), len(windows))


def entropy(values: pl.Expr) -> pl.Expr:
    """In bits, over the distinct values."""
    return pl.when(values.count() > 0).then(values.drop_nulls().unique_counts().entropy(base=2).abs())


def commonest_share(values: pl.Expr) -> pl.Expr:
    return values.drop_nulls().unique_counts().max() / values.count()


def _table(features: Sequence[Feature], rows: pl.DataFrame, accounts: int) -> FeatureTable:
    numbers = {feature.name: rows[feature.name].cast(pl.Float64).to_numpy() for feature in features}
    # Rounded, since the last digits of a sum depend on how it was split among threads.
    return FeatureTable(
        accounts,
        {name: np.where(np.isfinite(values), values.round(9), np.nan) for name, values in numbers.items()},
        sentences={feature.name: feature.sentence for feature in features},
    )
