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
from trustnet.data.schema import ANNOTATIONS
from trustnet.data.shards import Shard, Shards
from trustnet.data.splits import groups_of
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
        read_graphs: Replaces a table's graphs with what the model makes of them, once and not for each shard.
    """

    groups: dict[str, FeatureGroup]
    window: WindowSettings
    device: str
    cluster: RayCluster | None = None
    trained_scope: CrawlScope | None = None
    read_graphs: Callable[[FeatureTable], FeatureTable] | None = None

    def windows(self, accounts: Accounts) -> Windows:
        """Cut the windows of `accounts`."""
        return cut_windows(accounts, self.window.max_posts, self.window.max_days)

    def shard_windows(self, shard: Shard, wanted: np.ndarray) -> Windows:
        """Load `shard`, and cut the windows of the accounts in the mask `wanted`, which starts at its first."""
        accounts = shard.load()
        return self.windows(replace(accounts, users=accounts.users.filter(wanted[: accounts.users.height])))

    def scope(self, accounts: Accounts) -> CrawlScope:
        """Return which posts the crawl of `accounts` took, within the window."""
        depth = accounts.coverage.depth and min(accounts.coverage.depth, self.window.max_posts)
        return CrawlScope.of(depth, columns_of(accounts))

    def map(
        self, shards: Shards, finish: Callable[[Windows, ByGroup], Result], wanted: np.ndarray | None = None
    ) -> list[Result]:
        """Compute the features of each of `shards`, and return what `finish` makes of them, in order.

        The mask `wanted` limits the work to some accounts. Signals between accounts still see them all.
        """
        own = replace(self, groups={name: each for name, each in self.groups.items() if each.applies_to(shards.whole)})
        wanted = np.ones(shards.whole.users.height, bool) if wanted is None else wanted
        for group in own.groups.values():
            windows = (own.shard_windows(shard, wanted[shard.first :]) for shard in shards.parts)
            group.announce(shards.whole, windows, self.device)
        cross_account = own._cross_account_features(shards) if len(shards.parts) > 1 or not wanted.all() else {}
        tasks = []
        for shard in shards.parts:
            if (mask := wanted[shard.first : shard.first + shard.accounts.users.height]).any():
                rows = shard.first + np.flatnonzero(mask)
                tasks.append((shard, {name: table.take(rows) for name, table in cross_account.items()}, mask))
        if self.cluster is not None:
            return self.cluster.map(_Work(replace(own, device=self.cluster.worker_device(self.device)), finish), tasks)
        work = _Work(own, finish)
        with progress("Reading accounts", len(tasks), shown=len(tasks) > 1) as advance:
            results = []
            for task in tasks:
                results.append(work(task))
                advance(1)
            return results

    def training_rows(
        self, shards: Shards, unlabelled: int | None = None, wanted: np.ndarray | None = None
    ) -> TrainingRows:
        """Compute the training rows of `shards`, or of their accounts in the mask `wanted`.

        At most `unlabelled` accounts without a label are kept: those with the lowest fingerprints.
        """
        users = shards.whole.users.with_columns(group_id=groups_of(shards.whole.users))
        users = users if wanted is None else users.filter(wanted)
        candidates = np.sort(fingerprints(users.filter(pl.col("label").is_null())))
        cutoff = None if unlabelled is None or len(candidates) <= unlabelled else candidates[unlabelled]
        parts = self.map(shards, partial(_for_training, cutoff), wanted)
        kept = users.filter(_is_kept(users, cutoff))
        order = canonical_order(kept)
        return TrainingRows(
            users["user_id"],
            FeatureTable.concat([table for table, _ in parts]).with_groups(kept["group_id"]).take(order),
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
        return {name: self.finished(group.compare(shards.whole.users, each_shard())) for name, group in groups.items()}

    def derived(self, windows: Windows, tables: ByGroup) -> ByGroup:
        """Compute the groups that read the `tables` of others. A column of `windows` that training lacked is hidden."""
        if self.trained_scope:
            windows = windows.with_only(self.trained_scope.post_columns)
        table = join_tables(windows, tables)
        return {
            name: group.derive(
                windows, table, [self.groups[each] for each in group.inputs if each in tables], self.device
            )
            for name, group in self.groups.items()
            if group.inputs
        }

    def finished(self, table: FeatureTable) -> FeatureTable:
        """Return one group's `table`, with any graph in it read."""
        return self.read_graphs(table) if self.read_graphs and table.graphs else table


@dataclass(frozen=True)
class _Work:
    extraction: Extraction
    finish: Callable[[Windows, ByGroup], Any]

    def __call__(self, task: tuple[Shard, ByGroup, np.ndarray]) -> Any:
        (shard, cross_account, wanted), extraction = task, self.extraction
        windows = extraction.shard_windows(shard, wanted)
        tables = {
            name: cross_account[name] if name in cross_account else group.compute(windows, extraction.device)
            for name, group in extraction.groups.items()
            if not group.inputs
        }
        tables = {name: extraction.finished(table) for name, table in tables.items()}
        tables |= extraction.derived(windows, tables)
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
    tables |= {"follows": accounts.follows} if accounts.follows.height else {}
    unused = ("user_id", "post_id", *ANNOTATIONS, *accounts.coverage.uncollected)
    return [f"{name}.{column}" for name, table in tables.items() for column in table.columns if column not in unused]


def _is_kept(users: pl.DataFrame, cutoff: int | None) -> np.ndarray:
    return users["label"].is_not_null().to_numpy() | (cutoff is None or fingerprints(users) < cutoff)


def _for_training(cutoff: int | None, windows: Windows, tables: ByGroup) -> tuple[FeatureTable, list[str]]:
    """Return the rows that are kept, and the groups that gave any value."""
    nonempty = [name for name, table in tables.items() if table.vectors or table.edge_keys or table.known_scalars()]
    return replace(join_tables(windows, tables), quotes={}, sequences={}).take(
        _is_kept(windows.users, cutoff)
    ), nonempty
