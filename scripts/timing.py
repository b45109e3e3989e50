"""For the benchmarks: one run of the command, in a process of its own. Linux only."""

import os
import subprocess
import sys
import time


def run(*arguments: object) -> tuple[float, float]:
    """Its seconds, and its peak memory in GB."""
    start = time.perf_counter()
    process = subprocess.Popen([sys.executable, "-m", "trustnet", *map(str, arguments)], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"trustnet {arguments[0]} failed")
    return time.perf_counter() - start, usage.ru_maxrss * 1024 / 1e9
