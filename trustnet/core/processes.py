"""Work in other processes, for Python code that threads cannot speed up."""

import multiprocessing
import os
import signal
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from functools import partial
from typing import Any

OrderedMap = Callable[[Callable[[Any], Any], Iterable[Any]], Iterator[Any]]

_TASKS_AHEAD = 6  # of each worker, so that it has work while the caller is busy
_ENVIRONMENT = {"POLARS_MAX_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}


@contextmanager
def process_map(max_workers: int) -> Iterator[OrderedMap]:
    """Yield a `map` that runs on at most `max_workers` cores. It keeps the order, and reads only a few tasks ahead."""
    import loky  # unlike multiprocessing, it does not run the user's script again in each worker

    workers = min(loky.cpu_count(), max_workers)
    if workers == 1 or multiprocessing.current_process().daemon:  # which may have no children
        yield map
        return
    pool = loky.ProcessPoolExecutor(workers, initializer=_follow_parent, env=_ENVIRONMENT)
    try:
        yield partial(_in_order, pool, workers * _TASKS_AHEAD)
    finally:
        pool.shutdown()


def _in_order(pool: Any, ahead: int, work: Callable[[Any], Any], tasks: Iterable[Any]) -> Iterator[Any]:
    pending: deque[Future[Any]] = deque()
    for task in tasks:
        pending.append(pool.submit(work, task))
        if len(pending) > ahead:
            yield pending.popleft().result()
    while pending:
        yield pending.popleft().result()


def _follow_parent() -> None:
    """Leave Ctrl-C to the parent, and end with it even if it is killed."""
    parent = os.getppid()

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(1)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
