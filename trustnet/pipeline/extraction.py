"""Feature extraction, one shard at a time, locally or on a Ray cluster."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial, reduce
from operator import or_
from typing import Any, TypeVar

import numpy as np
import polars as pl
import xxhash

from trustnet.core.console import progress
from trustnet.data.accounts import Accounts
from trustnet.data.shards import Shard, Shards
from trustnet.data.windows import Windows, cut_windows
from trustnet.features.base import FeatureGroup
from trustnet.features.comparability import CrawlScope, withhold_incomparable
from trustnet.features.table import FeatureTable
from trustnet.pipeline.distributed import RayCluster
from trustnet.pipeline.method import WindowSettings

Result = TypeVar("Result")
ByGroup = dict[str, FeatureTable]


@dataclass(frozen=True)
class TrainingRows:
    """The features and labels of one training set.

    Attributes:
        ids: The id of every account, in the order of the input.
        table: The features of the accounts that were kept, in canonical order.
        labels: Their labels.
        fingerprints: Their hashes.
        posts: How many posts the input has.
        depth: How many posts the crawl took from an account, if known.
        columns: The input's columns, such as `users.followers`.
        groups: The feature groups that gave any value.
    """

    ids: pl.Series
    table: FeatureTable
    labels: pl.Series
    fingerprints: np.ndarray
    posts: int
    depth: float | None
    columns: list[str]
    groups: list[str]


@dataclass(frozen=True)
class Extraction:
    """The computation of feature groups over an input.

    Attributes:
        groups: The feature groups, by name.
        window: Which of an account's posts are read.
        device: Where encoders run: `auto`, `cpu`, `cuda` or `cuda:N`.
        cluster: The Ray cluster to run on, if any.
        trained_scope: The scope of the model's training crawl. Features that are not comparable with it are withheld.
    """

    groups: dict[str, FeatureGroup]
    window: WindowSettings
    device: str
    cluster: RayCluster | None = None
    trained_scope: CrawlScope | None = None

    def windows(self, accounts: Accounts) -> Windows:
        """Cut the windows of `accounts`."""
        return cut_windows(accounts, self.window.max_posts, self.window.max_days)

    def scope(self, accounts: Accounts) -> CrawlScope:
        """Return which posts the crawl of `accounts` took, within the window."""
        depth = accounts.coverage.depth and min(accounts.coverage.depth, self.window.max_posts)
        return CrawlScope(depth, marks_reposts(columns_of(accounts)))

    def map(self, shards: Shards, finish: Callable[[Windows, ByGroup], Result]) -> list[Result]:
        """Compute the features of each of `shards`, and return what `finish` makes of them, in order."""
        for group in self.groups.values():
            group.announce(shards, self.windows, self.device)
        cross_account = self._cross_account_features(shards) if len(shards.parts) > 1 else {}
        tasks = [
            (shard, {name: table.take(_rows(shard)) for name, table in cross_account.items()}) for shard in shards.parts
        ]
        if self.cluster is not None:
            return self.cluster.map(_Work(replace(self, device=self.cluster.worker_device(self.device)), finish), tasks)
        work = _Work(self, finish)
        with progress("Reading accounts", len(tasks), shown=len(tasks) > 1) as advance:
            results = []
            for task in tasks:
                results.append(work(task))
                advance(1)
            return results

    def training_rows(self, shards: Shards, unlabelled: int | None = None) -> TrainingRows:
        """Compute the training rows of `shards`.

        At most `unlabelled` accounts without a label are kept: those with the lowest fingerprints.
        """
        users = shards.whole.users
        candidates = np.sort(fingerprints(users.filter(pl.col("label").is_null())))
        cutoff = None if unlabelled is None or len(candidates) <= unlabelled else candidates[unlabelled]
        parts = self.map(shards, partial(_for_training, cutoff))
        kept = users.filter(_is_kept(users, cutoff))
        order = canonical_order(kept)
        return TrainingRows(
            users["user_id"],
            FeatureTable.concat([table for table, _ in parts]).take(order),
            kept["label"].gather(order),
            fingerprints(kept)[order],
            shards.posts,
            self.scope(shards.whole).depth,
            columns_of(shards.whole),
            [name for name in self.groups if any(name in nonempty for _, nonempty in parts)],
        )

    def _cross_account_features(self, shards: Shards) -> ByGroup:
        """Compute the cross-account features, in one pass over the whole input that keeps only compact keys."""

        def each_shard() -> Iterator[tuple[int, Windows]]:
            return ((shard.first, self.windows(shard.load())) for shard in shards.parts)

        groups = {name: group for name, group in self.groups.items() if group.compares_accounts}
        return {name: group.compare(shards.whole.users, each_shard()) for name, group in groups.items()}


@dataclass(frozen=True)
class _Work:
    extraction: Extraction
    finish: Callable[[Windows, ByGroup], Any]

    def __call__(self, task: tuple[Shard, ByGroup]) -> Any:
        (shard, cross_account), extraction = task, self.extraction
        windows = extraction.windows(shard.load())
        tables = {
            name: cross_account[name] if name in cross_account else group.compute(windows, extraction.device)
            for name, group in extraction.groups.items()
        }
        if trained := extraction.trained_scope:
            scope = extraction.scope(shard.accounts)
            tables = {name: withhold_incomparable(table, scope, trained) for name, table in tables.items()}
        return self.finish(windows, tables)


def join_tables(windows: Windows, tables: ByGroup) -> FeatureTable:
    """Join the feature groups' `tables` for the accounts of `windows` into one."""
    return reduce(or_, tables.values(), FeatureTable(len(windows)))


def canonical_order(users: pl.DataFrame) -> np.ndarray:
    """Return the rows of `users` by id.

    Heads are fitted in this order, so that a file's order cannot change a model.
    """
    return users["user_id"].arg_sort().to_numpy()


def fingerprints(users: pl.DataFrame) -> np.ndarray:
    """Return a hash of each account of `users`, by which a model recognises its training accounts.

    It covers the screen name too, since many sets number their ids from 1.
    """
    named = users.select(
        pl.concat_str([name for name in ("user_id", "screen_name") if name in users], separator="\n", ignore_nulls=True)
    )
    return np.fromiter((xxhash.xxh3_64_intdigest(text.encode()) for text in named.to_series()), np.uint64, users.height)


def columns_of(accounts: Accounts) -> list[str]:
    """Return the collected input columns of `accounts`, spelled like `users.followers`."""
    tables = {"users": accounts.users, "posts": accounts.posts}
    unused = ("user_id", "post_id", "label", "fold", *accounts.coverage.uncollected)
    return [f"{name}.{column}" for name, table in tables.items() for column in table.columns if column not in unused]


def marks_reposts(columns: list[str]) -> bool:
    """Return whether an input with `columns` says which posts are reposts."""
    return "posts.is_repost" in columns or "posts.repost_of" in columns


def _is_kept(users: pl.DataFrame, cutoff: int | None) -> np.ndarray:
    return users["label"].is_not_null().to_numpy() | (cutoff is None or fingerprints(users) < cutoff)


def _for_training(cutoff: int | None, windows: Windows, tables: ByGroup) -> tuple[FeatureTable, list[str]]:
    """Return the rows that are kept, and the groups that gave any value."""
    nonempty = [name for name, table in tables.items() if table.vectors or table.edge_keys or table.known_scalars()]
    return replace(join_tables(windows, tables), quotes={}).take(_is_kept(windows.users, cutoff)), nonempty


def _rows(shard: Shard) -> np.ndarray:
    return shard.first + np.arange(shard.accounts.users.height)
