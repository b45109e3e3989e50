"""The base class of feature groups, and features that are defined by polars expressions."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, get_args

import numpy as np
import polars as pl

from trustnet.core.settings import Settings
from trustnet.data.accounts import Accounts
from trustnet.data.windows import ACCOUNT, Windows
from trustnet.features.table import FeatureTable, Source, Traits

MIN_ACCOUNTS_TO_COMPARE = 200  # signals between accounts are missing in a smaller input
MIN_SAMPLE_SIZE = 8  # posts, or pauses
_QUOTE, _CONDUCT, _POSTS = ":quote", ":conduct", ":posts"


class FeatureGroup(Settings, ABC):
    """A set of features that are computed together. A subclass's fields are its config keys.

    A group reads no labels and fits nothing, so cross-validation folds can share its output.

    Attributes:
        gives_scalars: Whether it gives any scalar features, and not only vectors.
        compares_accounts: Whether `compare` must see the whole input before the work is split.
        is_thread_safe: Whether `compute` or `derive` may run on several shards at once, in background threads.
        embedding: Its vector feature that stands for the whole account, if it has one.
        traces_posts: Whether the report can find the posts behind its features: by `Feature.posts` for scalars, and
            for vectors by computing them for each post alone.
    """

    gives_scalars: ClassVar[bool] = True
    compares_accounts: ClassVar[bool] = False
    is_thread_safe: ClassVar[bool] = False
    embedding: ClassVar[str | None] = None
    traces_posts: ClassVar[bool] = False

    @abstractmethod
    def compute(self, windows: Windows, device: str) -> FeatureTable:
        """Compute the features of `windows` on `device`. Leave out each feature whose columns the input lacks."""

    @property
    def inputs(self) -> list[str]:
        """The groups whose output it reads. If there are any, `derive` runs after them, in place of `compute`."""
        return []

    def derive(self, windows: Windows, table: FeatureTable, groups: "list[FeatureGroup]", device: str) -> FeatureTable:
        """Compute the features of `windows` on `device`, from the `table` that its input `groups` gave."""
        raise NotImplementedError

    def applies_to(self, accounts: Accounts) -> bool:
        """Return whether the input `accounts` can give any of these features. If not, the group is not run."""
        return True

    def announce(self, accounts: Accounts, shards: Iterable[Windows], device: str) -> None:
        """Before any work on the input `accounts`, log what its `shards` will cost on `device`, if that is much."""

    def save(self, folder: Path) -> dict[str, Any]:
        """Write any weights into `folder`, and return the settings that reproduce these features."""
        return self.model_dump()

    def load(self, folder: Path) -> None:
        """Read what `save` wrote into `folder`."""

    def compare(self, users: pl.DataFrame, shards: Iterable[tuple[int, Windows]]) -> FeatureTable:
        """Compute cross-account features. Each of `shards` comes with the row of its first account in `users`."""
        raise NotImplementedError

    def per_post(self, windows: Windows, device: str) -> pl.DataFrame:
        """Return the posts of `windows`, with any columns that this group computes for single posts on `device`."""
        return windows.posts


class CrossAccountGroup(FeatureGroup, ABC):
    """A group whose features depend on who else is in the input. Its `compare` keeps only compact keys of a shard."""

    compares_accounts = True

    def compute(self, windows: Windows, device: str) -> FeatureTable:
        return self.compare(windows.users, [(0, windows)])


@dataclass(frozen=True)
class _Definition:
    """The required fields of a `Feature`. They are a base of their own, so that they come before the traits."""

    name: str
    description: str
    expression: pl.Expr


@dataclass(frozen=True)
class Feature(Traits, _Definition):
    """A scalar feature, defined by a polars expression. It is computed where the input has the columns that it reads.

    It also takes the fields of `Traits`, starting with `unit` and `monotone_direction`.

    Attributes:
        name: Its column in a feature table.
        description: What reasons call it.
        expression: Its value, over `users` or as an aggregate of an account's posts.
        quote: The sentence that quotes what was counted, such as "31 of 40 posts have a link".
        conduct: True where the account did so much of this that it is evidence of misconduct.
        posts: The posts that it counts, which the report shows under a reason. `counted_posts.py` builds these.
    """

    quote: pl.Expr | None = None
    conduct: pl.Expr | None = None
    posts: pl.Expr | None = None

    def fits(self, columns: Sequence[str]) -> bool:
        """Return whether an input with `columns` has all that the expression reads."""
        return self._parts[""][1].issubset(columns)

    def expressions(self, columns: Sequence[str]) -> Iterator[pl.Expr]:
        """Yield its value, and as much of its evidence as an input with `columns` gives, each under its own name."""
        return (part for part, read in self._parts.values() if read.issubset(columns))

    def traits(self, source: Source) -> Traits:
        """Return its traits without its expressions, for a feature computed from `source`."""
        return self._traits[source]

    @cached_property
    def _parts(self) -> dict[str, tuple[pl.Expr, frozenset[str]]]:
        """Each expression with the columns that it reads, by the suffix of its name."""
        conduct = None if self.conduct is None else self.conduct.fill_null(False)
        parts = {"": self.expression, _QUOTE: self.quote, _CONDUCT: conduct, _POSTS: self.posts}
        return {
            suffix: (part.alias(self.name + suffix), frozenset(part.meta.root_names()))
            for suffix, part in parts.items()
            if part is not None
        }

    @cached_property
    def _traits(self) -> dict[Source, Traits]:
        own = Traits(*(getattr(self, each.name) for each in fields(Traits)))
        return {source: replace(own, source=source) for source in get_args(Source)}


def over_users(features: Sequence[Feature], users: pl.DataFrame) -> FeatureTable:
    """Compute `features` from the columns of `users`."""
    usable = [feature for feature in features if feature.fits(users.columns)]
    rows = users.select(_expressions(usable, users.columns))
    return _table(usable, rows, users.height, "profile")


def over_posts(
    features: Sequence[Feature], windows: Windows, source: Source = "posts", /, **per_post: pl.Expr
) -> FeatureTable:
    """Compute features by aggregating each account's posts.

    Args:
        features: The features. Those whose columns the input lacks are left out.
        windows: The accounts and their latest posts.
        source: The part of a crawl that they come from.
        per_post: Columns to add to the posts first, where the input has what they read. Each may read those before it.
    """
    posts, columns = windows.posts.lazy(), windows.posts.columns
    for name, value in per_post.items():
        if set(value.meta.root_names()).issubset(columns):
            posts, columns = posts.with_columns(value.alias(name)), [*columns, name]
    usable = [feature for feature in features if feature.fits(columns)]
    # Only the columns that are read get computed. Streaming gains nothing on a shard, and takes longer to start.
    rows = posts.group_by(ACCOUNT).agg(_expressions(usable, columns)).collect(engine="in-memory")
    return _table(usable, windows.per_account(rows), len(windows), source)


def entropy(values: pl.Expr) -> pl.Expr:
    """Return the Shannon entropy of `values`, in bits."""
    return pl.when(values.count() > 0).then(values.drop_nulls().unique_counts().entropy(base=2).abs())


def mode_of(values: pl.Expr) -> pl.Expr:
    """Return the mode of `values`. The least wins a tie, so that the order of rows cannot matter."""
    return values.drop_nulls().mode().min()


def mode_count(values: pl.Expr) -> pl.Expr:
    """Return how often the mode of `values` occurs."""
    return values.drop_nulls().unique_counts().max()


def mode_share(values: pl.Expr) -> pl.Expr:
    """Return the share of `values` that equal their mode."""
    return mode_count(values) / values.count()


def significantly_above(count: pl.Expr, total: pl.Expr, share: float) -> pl.Expr:
    """Test whether a proportion is two standard errors above a limit (Wilson's score test).

    Args:
        count: The successes.
        total: The trials. Fewer than `MIN_SAMPLE_SIZE` never pass.
        share: The limit.
    """
    return (total >= MIN_SAMPLE_SIZE) & (count >= share * total + 2 * (total * share * (1 - share)).sqrt())


def text_key(text: pl.Expr) -> pl.Expr:
    """Hash `text`, since integers are counted faster than strings. An empty text, as of a bare repost, gives null."""
    return pl.when(text != "").then(text.hash())


def simpson_index(values: pl.Expr, at_least: int = MIN_SAMPLE_SIZE) -> pl.Expr:
    """Return Simpson's index: the chance that two of `values` are equal. Null for fewer than `at_least` values.

    Unlike entropy, it does not drift with the number of values.
    """
    count, copies = values.count().cast(pl.Float64), values.drop_nulls().unique_counts().cast(pl.Float64)
    return pl.when(count >= at_least).then(((copies**2).sum() - count) / (count * (count - 1)))


def _expressions(features: Sequence[Feature], columns: Sequence[str]) -> list[pl.Expr]:
    return [part for feature in features for part in feature.expressions(columns)]


def _table(features: Sequence[Feature], rows: pl.DataFrame, accounts: int, source: Source) -> FeatureTable:
    names = [feature.name for feature in features]
    values = np.array([rows[name].cast(pl.Float64).to_numpy() for name in names]).reshape(len(names), accounts)
    # Rounded, since the last digits of a sum depend on how it was split among threads.
    return FeatureTable(
        accounts,
        dict(zip(names, np.where(np.isfinite(values), values.round(9), np.nan), strict=True)),
        descriptions={feature.name: feature.description for feature in features},
        traits={feature.name: feature.traits(source) for feature in features},
        quotes={name.removesuffix(_QUOTE): rows[name] for name in rows.columns if name.endswith(_QUOTE)},
        conduct={name.removesuffix(_CONDUCT): rows[name] for name in rows.columns if name.endswith(_CONDUCT)},
        counted={name.removesuffix(_POSTS): rows[name] for name in rows.columns if name.endswith(_POSTS)},
    )
