"""What a feature is, and how expressions over users or posts become one."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import polars as pl

from trustnet.data.windows import ACCOUNT, Windows
from trustnet.features.table import FeatureTable, Traits, Unit
from trustnet.settings import Settings

MIN_ACCOUNTS_TO_COMPARE = 200  # signals between accounts are missing in a smaller input
MIN_FOR_A_HABIT = 8  # posts, or pauses


class FeatureGroup(Settings, ABC):
    """Reads no labels and fits nothing, so folds can share the result."""

    gives_numbers: ClassVar[bool] = True  # and not only blocks

    @abstractmethod
    def compute(self, windows: Windows, device: str) -> FeatureTable:
        """Leave out each feature whose columns the input lacks."""

    def save(self, folder: Path) -> dict[str, Any]:
        """Write any weights into the model folder, and return the settings that reproduce these features."""
        return self.model_dump()

    def load(self, folder: Path) -> None:
        """Read what `save` wrote."""


class CrossAccountGroup(FeatureGroup, ABC):
    """Its features depend on who else is in the input, so it sees all of it before the work is split."""

    @abstractmethod
    def compare(self, users: pl.DataFrame, shards: Iterable[tuple[int, Windows]]) -> FeatureTable:
        """Each shard comes with the row of its first account in `users`. Keep only compact keys of it."""

    def compute(self, windows: Windows, device: str) -> FeatureTable:
        return self.compare(windows.users, [(0, windows)])


@dataclass(frozen=True)
class Feature:
    """A number for each account. It needs the columns that its expression reads."""

    name: str
    sentence: str
    expression: pl.Expr
    unit: Unit = "number"
    leaning: int = 0
    portable: bool = False

    def fits(self, columns: Sequence[str]) -> bool:
        return set(self.expression.meta.root_names()) <= set(columns)


def over_users(features: Sequence[Feature], users: pl.DataFrame) -> FeatureTable:
    usable = [feature for feature in features if feature.fits(users.columns)]
    rows = users.select(**{feature.name: feature.expression for feature in usable})
    return _table(usable, rows, users.height, of_profile=True)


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


def repetition(values: pl.Expr) -> pl.Expr:
    """The chance that two of the values are equal. Unlike entropy, it does not drift with how many there are."""
    count, copies = values.count().cast(pl.Float64), values.drop_nulls().unique_counts().cast(pl.Float64)
    return pl.when(count >= MIN_FOR_A_HABIT).then(((copies**2).sum() - count) / (count * (count - 1)))


def _table(features: Sequence[Feature], rows: pl.DataFrame, accounts: int, of_profile: bool = False) -> FeatureTable:
    numbers = {feature.name: rows[feature.name].cast(pl.Float64).to_numpy() for feature in features}
    # Rounded, since the last digits of a sum depend on how it was split among threads.
    return FeatureTable(
        accounts,
        {name: np.where(np.isfinite(values), values.round(9), np.nan) for name, values in numbers.items()},
        sentences={feature.name: feature.sentence for feature in features},
        traits={each.name: Traits(each.unit, each.leaning, each.portable, of_profile) for each in features},
    )
