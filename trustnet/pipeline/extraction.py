"""Feature extraction, one shard at a time, locally or on a Ray cluster."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial, reduce
from operator import or_
from typing import Any

import numpy as np
import polars as pl
import xxhash
from threadpoolctl import threadpool_limits

from trustnet.core.console import progress
from trustnet.core.workers import local_workers
from trustnet.data.accounts import Accounts
from trustnet.data.schema import ANNOTATIONS
from trustnet.data.sharded_windows import ShardedWindows
from trustnet.data.shards import Shard, Shards
from trustnet.data.splits import groups_of
from trustnet.data.windows import Windows, cut_windows
from trustnet.features.base import FeatureGroup
from trustnet.features.comparability import CrawlScope, withhold_incomparable
from trustnet.features.stored_rows import RowFile
from trustnet.features.table import FeatureTable
from trustnet.pipeline.distributed import RayCluster
from trustnet.pipeline.method import WindowSettings

ByGroup = dict[str, FeatureTable]
_Task = tuple[Callable[[], Windows], ByGroup]  # gives a shard's windows, beside its features that are ready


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
        stores_sparse_rows: Whether the sparse vectors of a training set of several shards go to a temporary file.
    """

    groups: dict[str, FeatureGroup]
    window: WindowSettings
    device: str
    cluster: RayCluster | None = None
    trained_scope: CrawlScope | None = None
    read_graphs: Callable[[FeatureTable], FeatureTable] | None = None
    stores_sparse_rows: bool = False

    def windows(self, accounts: Accounts) -> Windows:
        """Cut the windows of `accounts`."""
        return cut_windows(accounts, self.window.max_posts, self.window.max_days)

    def scope(self, accounts: Accounts) -> CrawlScope:
        """Return which posts the crawl of `accounts` took, within the window."""
        depth = accounts.coverage.depth and min(accounts.coverage.depth, self.window.max_posts)
        return CrawlScope(depth, frozenset(columns_of(accounts)))

    def map[Result](
        self, shards: Shards, finish: Callable[[Windows, ByGroup], Result], wanted: np.ndarray | None = None
    ) -> list[Result]:
        """Compute the features of each of `shards`, and return what `finish` makes of them, in order.

        The mask `wanted` limits the work to some accounts. Signals between accounts still see them all.
        """
        return list(self._each_shard(shards, finish, wanted))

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
        tables, nonempty = [], set[str]()
        file = RowFile() if self.stores_sparse_rows and len(shards.parts) > 1 else None
        for table, groups in self._each_shard(shards, partial(_for_training, cutoff), wanted):
            tables.append(_with_stored_rows(table, file) if file else table)
            nonempty.update(groups)
        table = FeatureTable.concat(tables)
        tables.clear()  # before the next copy is made
        kept = users.filter(_is_kept(users, cutoff))
        order = canonical_order(kept)
        return TrainingRows(
            users["user_id"],
            table.with_groups(kept["group_id"]).take(order),
            kept["label"].gather(order),
            fingerprints(kept)[order],
            shards.posts,
            self.scope(shards.whole).depth,
            columns_of(shards.whole),
            [name for name in self.groups if name in nonempty],
        )

    def _each_shard[Result](
        self, shards: Shards, finish: Callable[[Windows, ByGroup], Result], wanted: np.ndarray | None
    ) -> Iterator[Result]:
        groups = {name: group for name, group in self.groups.items() if group.applies_to(shards.whole)}
        device = self.cluster.worker_device(self.device) if self.cluster else self.device
        work = _Work(replace(self, groups=groups, device=device), finish, self.scope(shards.whole))
        wanted = np.ones(shards.whole.users.height, bool) if wanted is None else wanted
        for group in groups.values():
            masks = ((shard, wanted[shard.first : shard.first + shard.accounts.users.height]) for shard in shards.parts)
            group.announce(shards.whole, (_some_windows(self.window, *each) for each in masks), device)
        if self.cluster is None and len(shards.parts) == 1 and wanted.all():
            yield work((lambda: self.windows(shards.parts[0].load()), {}))
            return
        with self.cluster.open_workers() if self.cluster else local_workers() as workers:
            windows = ShardedWindows.of(shards, workers, self.window.max_posts, self.window.max_days)
            comparing = {name: group for name, group in groups.items() if group.compares_accounts}
            windows = windows.spilled() if comparing else windows
            compared = {
                name: self.finished(each.compare(shards.whole.users, windows)) for name, each in comparing.items()
            }
            tasks: list[_Task] = []
            for shard, part in zip(shards.parts, windows.parts, strict=True):
                if (mask := wanted[shard.first : shard.first + shard.accounts.users.height]).any():
                    load = part.load if mask.all() else partial(_some_windows, self.window, shard, mask)
                    rows = shard.first + np.flatnonzero(mask)
                    tasks.append((load, {name: table.take(rows) for name, table in compared.items()}))
            results = self.cluster.map(work, tasks) if self.cluster else map(work, workers.map(work.ahead, tasks))
            # The workers use the cores, and idle BLAS threads would spin on them.
            with (
                progress("Reading accounts", len(tasks), shown=len(tasks) > 1) as advance,
                threadpool_limits(1, "blas"),
            ):
                for result in results:
                    yield result
                    advance(1)

    def derived(self, name: str, windows: Windows, tables: ByGroup, scope: CrawlScope) -> FeatureTable:
        """Compute the group `name`, which reads the `tables` of others.

        A network reads all that it is given, so a column of `scope` that training lacked is hidden from `windows`.
        """
        group = self.groups[name]
        inputs = {each: self.groups[each] for each in group.inputs if each in tables}
        given = {each: tables[each] for each in inputs}
        if self.trained_scope and (untrained := scope.columns - self.trained_scope.columns):
            windows = windows.without(untrained)
            given |= {
                each: own.compute(windows, self.device) for each, own in inputs.items() if not own.compares_accounts
            }
        return group.derive(windows, join_tables(windows, given), list(inputs.values()), self.device)

    def finished(self, table: FeatureTable) -> FeatureTable:
        """Return one group's `table`, with any graph in it read."""
        return self.read_graphs(table) if self.read_graphs and table.graphs else table


@dataclass(frozen=True)
class _Work:
    extraction: Extraction
    finish: Callable[[Windows, ByGroup], Any]
    scope: CrawlScope

    def ahead(self, task: _Task) -> _Task:
        """Do the part of `task` that can run in a background thread."""
        (load, ready), groups = task, self.extraction.groups
        windows, safe = load(), {name for name, group in groups.items() if group.is_thread_safe}
        names = [name for name in groups if name in safe and safe.issuperset(groups.keys() & groups[name].inputs)]
        return lambda: windows, self._with_groups(names, windows, ready)

    def __call__(self, task: _Task) -> Any:
        (load, ready), groups = task, self.extraction.groups
        tables = self._with_groups(list(groups), windows := load(), ready)
        tables = {name: tables[name] for name in groups}
        if trained := self.extraction.trained_scope:
            tables = {name: withhold_incomparable(table, self.scope, trained) for name, table in tables.items()}
        return self.finish(windows, tables)

    def _with_groups(self, names: list[str], windows: Windows, ready: ByGroup) -> ByGroup:
        """Add the tables of the groups `names` to those that are `ready`. Groups that read others come last."""
        extraction, tables = self.extraction, dict(ready)
        missing = [name for name in names if name not in ready]
        for name in sorted(missing, key=lambda name: bool(extraction.groups[name].inputs)):
            if (group := extraction.groups[name]).inputs:
                tables[name] = extraction.derived(name, windows, tables, self.scope)
            else:
                tables[name] = extraction.finished(group.compute(windows, extraction.device))
        return tables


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


def _some_windows(window: WindowSettings, shard: Shard, wanted: np.ndarray) -> Windows:
    accounts = shard.load()
    return cut_windows(replace(accounts, users=accounts.users.filter(wanted)), window.max_posts, window.max_days)


def _with_stored_rows(table: FeatureTable, file: RowFile) -> FeatureTable:
    vectors = {
        name: vector if vector.is_dense else replace(vector, values=file.append(vector.values))
        for name, vector in table.vectors.items()
    }
    return replace(table, vectors=vectors)


def _is_kept(users: pl.DataFrame, cutoff: int | None) -> np.ndarray:
    return users["label"].is_not_null().to_numpy() | (cutoff is None or fingerprints(users) < cutoff)


def _for_training(cutoff: int | None, windows: Windows, tables: ByGroup) -> tuple[FeatureTable, list[str]]:
    """Return the rows that are kept, and the groups that gave any value."""
    nonempty = [name for name, table in tables.items() if table.vectors or table.edge_keys or table.known_scalars()]
    return replace(join_tables(windows, tables), quotes={}, sequences={}).take(
        _is_kept(windows.users, cutoff)
    ), nonempty
