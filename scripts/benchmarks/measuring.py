"""Times, peak memory and the machine's own limit. Linux only."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

# A child starts with its parent's peak memory on record, so it is started by a small process in between.
_LAUNCHER = """
import os, subprocess, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL).pid, 0)
print(time.perf_counter() - start, usage.ru_maxrss * 1024 / 1e9)
sys.exit(bool(status))
"""


class Row(NamedTuple):
    work: str
    ours: str
    baseline: str = ""
    ratio: str = ""
    note: str = ""


class Cost(NamedTuple):
    seconds: float
    gigabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:,.1f} s, {self.gigabytes:.2f} GB"


def times(slower: float, faster: float) -> str:
    ratio = slower / faster
    return f"{ratio:,.{0 if ratio >= 100 else 1}f}x"


def timed(work: Callable[..., Any], *arguments: Any) -> tuple[Any, float]:
    start = time.perf_counter()
    return work(*arguments), time.perf_counter() - start


def python(*arguments: object) -> Cost:
    """One run in a process of its own."""
    command = [sys.executable, "-c", _LAUNCHER, sys.executable, *map(str, arguments)]
    return Cost(*map(float, subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout.split()))


def command(*arguments: object) -> Cost:
    return python("-m", "trustnet", *arguments)


@contextmanager
def scratch_with_empty_cache() -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        os.environ["TRUSTNET_CACHE"] = str(Path(folder) / "cache")
        yield Path(folder)


def matrix_peak(device: Any, dtype: Any) -> float:
    """The best rate of a large matrix product, in operations a second."""
    import torch

    side = 8192 if device.type == "cuda" else 2048
    left, right = (torch.randn(side, side, device=device).to(dtype) for _ in range(2))
    return 2 * side**3 / min(timed(lambda: (left @ right.T)[0, 0].item())[1] for _ in range(20))
