"""Work in other processes, for Python code that threads cannot speed up."""

import gc
import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor
from contextlib import contextmanager
from functools import partial
from typing import Any

OrderedMap = Callable[[Callable[[Any], Any], Iterable[Any]], Iterator[Any]]

_TASKS_AHEAD = 6  # of each worker, so that it has work while the caller is busy
_OBJECTS_BETWEEN_COLLECTIONS = 200_000  # more than a task makes, so that none is searched for cycles
_ONE_CORE = {"POLARS_MAX_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
_SAFE_PATH = "PYTHONSAFEPATH"


@contextmanager
def process_map(max_workers: int) -> Iterator[OrderedMap]:
    """Yield a `map` that runs on at most `max_workers` cores. It keeps the order, and reads only a few tasks ahead."""
    import loky  # unlike multiprocessing, it does not run the user's script again in each worker

    workers = min(loky.cpu_count(), max_workers)
    if workers == 1 or multiprocessing.current_process().daemon:  # which may have no children
        yield map
        return
    with _safe_path(), loky.ProcessPoolExecutor(workers, initializer=_start_worker, env=_ONE_CORE) as pool:
        yield partial(Executor.map, pool, buffersize=workers * _TASKS_AHEAD)  # loky's own would read every task first


@contextmanager
def _safe_path() -> Iterator[None]:
    """Keep a pool's processes from importing files in the current folder, which may be a stranger's export."""
    if os.environ.get(_SAFE_PATH):
        yield
        return
    os.environ[_SAFE_PATH] = "1"  # the pool's `env` does not reach its resource trackers
    try:
        yield
    finally:
        os.environ.pop(_SAFE_PATH, None)


def _start_worker() -> None:
    """Leave Ctrl-C to the parent, and end with it even if it is killed."""
    parent = os.getppid()

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(1)
        os._exit(1)

    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
