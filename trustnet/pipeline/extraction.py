"""Accounts to features, a shard at a time: here, or on a Ray cluster."""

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
from trustnet.features.comparability import CrawlScope, comparable
from trustnet.features.table import FeatureTable
from trustnet.pipeline.distributed import RayCluster
from trustnet.pipeline.method import WindowSettings

Result = TypeVar("Result")
ByGroup = dict[str, FeatureTable]


@dataclass(frozen=True)
class TrainingRows:
    ids: pl.Series  # of every account, in the order of the input. The rest is of those kept, in canonical order
    table: FeatureTable
    labels: pl.Series
    fingerprints: np.ndarray
    posts: int
    depth: float | None
    columns: list[str]
    groups: list[str]  # those that gave this data anything


@dataclass(frozen=True)
class Extraction:
    groups: dict[str, FeatureGroup]
    window: WindowSettings
    device: str
    cluster: RayCluster | None = None
    trained_scope: CrawlScope | None = None  # of the crawl behind the model that these features are for

    def windows(self, accounts: Accounts) -> Windows:
        return cut_windows(accounts, self.window.max_posts, self.window.max_days)

    def scope(self, accounts: Accounts) -> CrawlScope:
        depth = accounts.coverage.depth and min(accounts.coverage.depth, self.window.max_posts)
        return CrawlScope(depth, marks_reposts(columns_of(accounts)))

    def map(self, shards: Shards, finish: Callable[[Windows, ByGroup], Result]) -> list[Result]:
        """What `finish` makes of each shard's features, in order."""
        across = self._across(shards) if len(shards.parts) > 1 else {}
        tasks = [(shard, {name: table.take(_rows(shard)) for name, table in across.items()}) for shard in shards.parts]
        work = _Work(self, finish)
        if self.cluster is not None:
            return self.cluster.map(work, tasks)
        with progress("Reading accounts", len(tasks), shown=len(tasks) > 1) as advance:
            results = []
            for task in tasks:
                results.append(work(task))
                advance(1)
            return results

    def training_rows(self, shards: Shards, unlabelled: int | None = None) -> TrainingRows:
        """Of the accounts without a label, at most `unlabelled` are kept: those with the lowest fingerprints."""
        users = shards.whole.users
        spare = np.sort(fingerprints(users.filter(pl.col("label").is_null())))
        cutoff = None if unlabelled is None or len(spare) <= unlabelled else spare[unlabelled]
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

    def _across(self, shards: Shards) -> ByGroup:
        """Signals between accounts come from one pass over the whole input, which keeps only compact keys."""

        def each_shard() -> Iterator[tuple[int, Windows]]:
            return ((shard.first, self.windows(shard.load())) for shard in shards.parts)

        groups = {name: group for name, group in self.groups.items() if group.compares_accounts}
        return {name: group.compare(shards.whole.users, each_shard()) for name, group in groups.items()}


@dataclass(frozen=True)
class _Work:
    extraction: Extraction
    finish: Callable[[Windows, ByGroup], Any]

    def __call__(self, task: tuple[Shard, ByGroup]) -> Any:
        (shard, across), extraction = task, self.extraction
        windows = extraction.windows(shard.load())
        tables = {
            name: across[name] if name in across else group.compute(windows, extraction.device)
            for name, group in extraction.groups.items()
        }
        if trained := extraction.trained_scope:
            tables = {
                name: comparable(table, extraction.scope(shard.accounts), trained) for name, table in tables.items()
            }
        return self.finish(windows, tables)


def join_tables(windows: Windows, tables: ByGroup) -> FeatureTable:
    return reduce(or_, tables.values(), FeatureTable(len(windows)))


def canonical_order(users: pl.DataFrame) -> np.ndarray:
    """Heads are fitted in this order, so that the order of a file cannot change a model."""
    return users["user_id"].arg_sort().to_numpy()


def fingerprints(users: pl.DataFrame) -> np.ndarray:
    """By these a model knows the accounts that it was trained on. The name is in it, since many sets number from 1."""
    named = users.select(
        pl.concat_str([name for name in ("user_id", "screen_name") if name in users], separator="\n", ignore_nulls=True)
    )
    return np.fromiter((xxhash.xxh3_64_intdigest(text.encode()) for text in named.to_series()), np.uint64, users.height)


def columns_of(accounts: Accounts) -> list[str]:
    tables = {"users": accounts.users, "posts": accounts.posts}
    unused = ("user_id", "post_id", "label", "fold", *accounts.coverage.uncollected)
    return [f"{name}.{column}" for name, table in tables.items() for column in table.columns if column not in unused]


def marks_reposts(columns: list[str]) -> bool:
    return "posts.is_repost" in columns or "posts.repost_of" in columns


def _is_kept(users: pl.DataFrame, cutoff: int | None) -> np.ndarray:
    return users["label"].is_not_null().to_numpy() | (cutoff is None or fingerprints(users) < cutoff)


def _for_training(cutoff: int | None, windows: Windows, tables: ByGroup) -> tuple[FeatureTable, list[str]]:
    """The rows that are kept, and the groups that gave anything."""
    nonempty = [name for name, table in tables.items() if table.vectors or table.edge_keys or table.known_scalars()]
    return replace(join_tables(windows, tables), quotes={}).take(_is_kept(windows.users, cutoff)), nonempty


def _rows(shard: Shard) -> np.ndarray:
    return shard.first + np.arange(shard.accounts.users.height)
