"""Workers that run independent tasks, and the scratch folder through which the tasks exchange data."""

import sys
import tempfile
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, Self

import polars as pl
from threadpoolctl import threadpool_limits

from trustnet.core.signals import exit_on_signals

_MAX_THREADS = 4  # each holds a shard in memory, and polars spreads its own work over all cores anyway


@dataclass(frozen=True)
class Workers:
    """Threads of this process, or the processes of a cluster. For a cluster, tasks and results go through cloudpickle.

    Attributes:
        count: How many tasks run at once.
        scratch: A temporary folder that every worker sees.
        start: Starts a function on one task, and returns a function that waits for the result. If None, tasks run on
            the calling thread.
        is_remote: Whether workers may be on other machines.
    """

    count: int
    scratch: Path
    start: Callable[[Callable[[Any], Any], Any], Callable[[], Any]] | None = None
    is_remote: bool = False

    def map[Task, Result](self, work: Callable[[Task], Result], tasks: Iterable[Task]) -> Iterator[Result]:
        """Yield the result of `work` on each of `tasks`, in order. They run at most `count` tasks ahead."""
        if self.start is None:
            yield from map(work, tasks)
            return
        started: deque[Callable[[], Result]] = deque()
        for task in tasks:
            started.append(self.start(work, task))
            if len(started) > self.count:
                yield started.popleft()()
        while started:
            yield started.popleft()()

    @contextmanager
    def with_own_scratch(self) -> Iterator[Self]:
        """Yield these workers with a scratch folder that is removed at the end of the block."""
        # After an error, tasks may still write there. The outer folder is removed once they have stopped.
        with tempfile.TemporaryDirectory(dir=self.scratch, ignore_cleanup_errors=True) as folder:
            yield replace(self, scratch=Path(folder))


@contextmanager
def scratch_folder(parent: Path | None = None) -> Iterator[Path]:
    """Yield a temporary folder in `parent`. It is removed at the end of the block, also after a request to stop."""
    with exit_on_signals(), tempfile.TemporaryDirectory(prefix="trustnet-", dir=parent) as folder:
        yield Path(folder).resolve()


@contextmanager
def local_workers(scratch: Path | None = None) -> Iterator[Workers]:
    """Yield as many threads as polars has, with a temporary folder in `scratch`."""
    count = min(pl.thread_pool_size(), _MAX_THREADS)
    # Each would start a full team of OpenMP threads, which spin while they wait. On Windows the limit would
    # hold for the whole process.
    cores = None if sys.platform == "win32" else pl.thread_pool_size() // count
    share_cores = partial(threadpool_limits, cores, "openmp")
    with scratch_folder(scratch) as folder, ThreadPoolExecutor(count, initializer=share_cores) as threads:
        yield Workers(count, folder, (lambda work, task: threads.submit(work, task).result) if count > 1 else None)
