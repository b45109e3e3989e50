"""Plant rings among synthetic accounts, and grade `trustnet groups` on them, with its time and peak memory.

python scripts/benchmark_groups.py [--users N] [--rings N]
"""

import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import polars as pl
from jsonargparse import auto_cli

from trustnet import synthesize


def main(users: int = 100_000, rings: int = 200, seed: int = 1) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        data, out = Path(scratch) / "data", Path(scratch) / "groups.parquet"
        synthesize(data, users, rings=rings, seed=seed)
        start = time.perf_counter()
        subprocess.run(
            [sys.executable, "-m", "trustnet", "groups", data, "--out", out], check=True, stdout=subprocess.DEVNULL
        )
        seconds = time.perf_counter() - start
        found, truth = pl.read_parquet(out), pl.read_csv(data / "rings.csv")
    both = found.join(truth, on="user_id")

    def pairs(rows: pl.DataFrame, *by: str) -> int:
        return rows.group_by(by).len().select((pl.col("len") * (pl.col("len") - 1) // 2).sum()).item()

    right = pairs(both, "group", "ring")
    print(f"accounts: precision {both.height / found.height:.3f}, recall {both.height / truth.height:.3f}")
    print(f"pairs:    precision {right / pairs(found, 'group'):.3f}, recall {right / pairs(truth, 'ring'):.3f}")
    print(
        f"{seconds:.1f} s, {resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1e6:.2f} GB at the peak (on Linux)"
    )


if __name__ == "__main__":
    auto_cli(main)
