"""The windows of a whole input, which are in memory only a few shards at a time."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple, Self

from trustnet.core.workers import Workers, local_workers
from trustnet.data.shards import Shard, Shards
from trustnet.data.spill import Block, spill
from trustnet.data.windows import Windows, cut_windows


class WindowShard(NamedTuple):
    """The windows of one shard.

    Attributes:
        first: The row of its first account in the whole input.
        load: Gives the windows.
    """

    first: int
    load: Callable[[], Windows]


@dataclass(frozen=True)
class ShardedWindows:
    """Iterating gives the windows of each shard, after the row of its first account.

    Attributes:
        parts: The shards, in order.
        posts: The most posts that they hold in all.
        workers: Where work on the shards can run.
    """

    parts: list[WindowShard]
    posts: int
    workers: Workers

    @classmethod
    def of(cls, shards: Shards, workers: Workers, max_posts: int, max_days: float | None = None) -> Self:
        """Describe the windows of a sharded input. Each is cut when it is loaded.

        Args:
            shards: The input.
            workers: Where work on the shards can run.
            max_posts: The most posts to keep of an account.
            max_days: How many days to reach back from the account's own last post.
        """
        parts = [WindowShard(each.first, partial(_cut, each, max_posts, max_days)) for each in shards.parts]
        return cls(parts, shards.posts, workers)

    def spilled(self) -> Self:
        """Cut the windows now and keep them in scratch files, for work that reads them more than once."""
        folder = self.workers.scratch
        parts = self.workers.map(lambda part: _spill(folder, part.first, part.load()), self.parts)
        return replace(self, parts=list(parts))

    def __iter__(self) -> Iterator[tuple[int, Windows]]:
        return ((part.first, part.load()) for part in self.parts)


@contextmanager
def as_sharded(shards: Iterable[tuple[int, Windows]]) -> Iterator[ShardedWindows]:
    """Yield `shards` with workers and a scratch folder of their own. Plain windows get the threads of this process."""
    if isinstance(shards, ShardedWindows):
        with shards.workers.with_own_scratch() as workers:
            yield replace(shards, workers=workers)
        return
    with local_workers() as workers:
        parts, posts = [], 0
        for first, windows in shards:
            parts.append(_spill(workers.scratch, first, windows))
            posts += windows.posts.height
        yield ShardedWindows(parts, posts, workers)


def _cut(shard: Shard, max_posts: int, max_days: float | None) -> Windows:
    return cut_windows(shard.load(), max_posts, max_days)


def _spill(folder: Path, first: int, windows: Windows) -> WindowShard:
    without_posts = replace(windows, posts=windows.posts.clear())
    return WindowShard(first, partial(_with_posts, without_posts, spill(folder, windows.posts)))


def _with_posts(windows: Windows, posts: Block) -> Windows:
    return replace(windows, posts=posts.load())
