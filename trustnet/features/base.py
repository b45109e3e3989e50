"""What a feature is, and how expressions over users or posts become one."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, TypeGuard

import numpy as np
import polars as pl

from trustnet.core.settings import Settings
from trustnet.data.windows import ACCOUNT, Windows
from trustnet.features.table import FeatureTable, Source, Traits
from trustnet.features.units import Unit

MIN_ACCOUNTS_TO_COMPARE = 200  # signals between accounts are missing in a smaller input
MIN_SAMPLE_SIZE = 8  # posts, or pauses
_QUOTE, _CONDUCT = ":quote", ":conduct"


class FeatureGroup(Settings, ABC):
    """Reads no labels and fits nothing, so folds can share the result."""

    gives_scalars: ClassVar[bool] = True  # and not only vectors
    compares_accounts: ClassVar[bool] = False  # if so, `compare` sees the whole input before the work is split

    @abstractmethod
    def compute(self, windows: Windows, device: str) -> FeatureTable:
        """Leave out each feature whose columns the input lacks."""

    def save(self, folder: Path) -> dict[str, Any]:
        """Write any weights into the model folder, and return the settings that reproduce these features."""
        return self.model_dump()

    def load(self, folder: Path) -> None:
        """Read what `save` wrote."""

    def compare(self, users: pl.DataFrame, shards: Iterable[tuple[int, Windows]]) -> FeatureTable:
        """Compute features between accounts. Each shard comes with the row of its first account in `users`."""
        raise NotImplementedError

    def per_post(self, windows: Windows, device: str) -> pl.DataFrame:
        """Return the posts of `windows`, with any columns that this group computes for single posts."""
        return windows.posts


class CrossAccountGroup(FeatureGroup, ABC):
    """A group whose features depend on who else is in the input. Its `compare` keeps only compact keys of a shard."""

    compares_accounts = True

    def compute(self, windows: Windows, device: str) -> FeatureTable:
        return self.compare(windows.users, [(0, windows)])


@dataclass(frozen=True)
class Feature:
    """A number for each account. It needs the columns that its expression reads.

    Attributes:
        quote: The sentence that quotes what was counted, such as "31 of 40 posts have a link".
        conduct: True where the account did so much of this that it is evidence of misconduct.

    `Traits` describes the others.
    """

    name: str
    description: str
    expression: pl.Expr
    unit: Unit = "number"
    monotone_direction: int = 0
    portable: bool = False
    varies_with_depth: bool = False
    zero_may_be_unknown: bool = False
    quote: pl.Expr | None = None
    conduct: pl.Expr | None = None

    def fits(self, columns: Sequence[str]) -> bool:
        return _is_computable(self.expression, columns)


def over_users(features: Sequence[Feature], users: pl.DataFrame) -> FeatureTable:
    usable = [feature for feature in features if feature.fits(users.columns)]
    rows = users.select(_expressions(usable, users.columns))
    return _table(usable, rows, users.height, "profile")


def over_posts(
    features: Sequence[Feature], windows: Windows, source: Source = "posts", /, **per_post: pl.Expr
) -> FeatureTable:
    """Aggregate each account's posts. `per_post` adds columns first, where the input has what they read."""
    added = {name: value for name, value in per_post.items() if _is_computable(value, windows.posts.columns)}
    posts = windows.posts.with_columns(**added)
    usable = [feature for feature in features if feature.fits(posts.columns)]
    rows = posts.lazy().group_by(ACCOUNT).agg(_expressions(usable, posts.columns)).collect()
    return _table(usable, windows.per_account(rows), len(windows), source)


def entropy(values: pl.Expr) -> pl.Expr:
    """In bits, over the distinct values."""
    return pl.when(values.count() > 0).then(values.drop_nulls().unique_counts().entropy(base=2).abs())


def commonest(values: pl.Expr) -> pl.Expr:
    """The least among equals, so that the order of rows cannot matter."""
    return values.drop_nulls().mode().min()


def commonest_count(values: pl.Expr) -> pl.Expr:
    return values.drop_nulls().unique_counts().max()


def commonest_share(values: pl.Expr) -> pl.Expr:
    return commonest_count(values) / values.count()


def surely_exceeds(count: pl.Expr, total: pl.Expr, share: float) -> pl.Expr:
    """Whether `count` of `total` is two standard errors above `share`, which a few posts seldom are (Wilson's test)."""
    return (total >= MIN_SAMPLE_SIZE) & (count >= share * total + 2 * (total * share * (1 - share)).sqrt())


def text_key(text: pl.Expr) -> pl.Expr:
    """Numbers are counted faster than strings. An empty text, as of a bare repost, repeats nothing."""
    return pl.when(text != "").then(text.hash())


def repetition(values: pl.Expr, at_least: int = MIN_SAMPLE_SIZE) -> pl.Expr:
    """The chance that two of the values are equal. Unlike entropy, it does not drift with how many there are."""
    count, copies = values.count().cast(pl.Float64), values.drop_nulls().unique_counts().cast(pl.Float64)
    return pl.when(count >= at_least).then(((copies**2).sum() - count) / (count * (count - 1)))


def _is_computable(expression: pl.Expr | None, columns: Sequence[str]) -> TypeGuard[pl.Expr]:
    return expression is not None and set(expression.meta.root_names()) <= set(columns)


def _expressions(features: Sequence[Feature], columns: Sequence[str]) -> Iterator[pl.Expr]:
    for feature in features:
        parts = {"": feature.expression, _QUOTE: feature.quote, _CONDUCT: feature.conduct}
        yield from (
            part.alias(feature.name + suffix) for suffix, part in parts.items() if _is_computable(part, columns)
        )


def _table(features: Sequence[Feature], rows: pl.DataFrame, accounts: int, source: Source) -> FeatureTable:
    scalars = {feature.name: rows[feature.name].cast(pl.Float64).to_numpy() for feature in features}
    # Rounded, since the last digits of a sum depend on how it was split among threads.
    return FeatureTable(
        accounts,
        {name: np.where(np.isfinite(values), values.round(9), np.nan) for name, values in scalars.items()},
        descriptions={feature.name: feature.description for feature in features},
        traits={
            each.name: Traits(
                each.unit,
                each.monotone_direction,
                each.portable,
                source,
                False,
                each.varies_with_depth,
                each.zero_may_be_unknown,
            )
            for each in features
        },
        quotes={name.removesuffix(_QUOTE): rows[name] for name in rows.columns if name.endswith(_QUOTE)},
        conduct={name.removesuffix(_CONDUCT): rows[name] for name in rows.columns if name.endswith(_CONDUCT)},
    )
