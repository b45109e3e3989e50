"""Plant rings among synthetic accounts, and grade `trustnet groups` on them, with its time and peak memory.

python scripts/evaluate_groups.py [--users N] [--rings N]
"""

import tempfile
from pathlib import Path

import polars as pl
from benchmarks.measuring import command
from jsonargparse import auto_cli


def main(users: int = 100_000, rings: int = 200, seed: int = 1) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        data, out = Path(scratch) / "data", Path(scratch) / "groups.parquet"
        command("synth", "--users", users, "--rings", rings, "--seed", seed, "--out", data)
        seconds, gigabytes = command("groups", data, "--out", out)
        found, truth = pl.read_parquet(out), pl.read_csv(data / "rings.csv")
    both = found.join(truth, on="user_id")

    def pairs(rows: pl.DataFrame, *by: str) -> int:
        return rows.group_by(by).len().select((pl.col("len") * (pl.col("len") - 1) // 2).sum()).item()

    right = pairs(both, "group", "ring")
    print(f"accounts: precision {both.height / found.height:.3f}, recall {both.height / truth.height:.3f}")
    print(f"pairs:    precision {right / pairs(found, 'group'):.3f}, recall {right / pairs(truth, 'ring'):.3f}")
    print(f"{seconds:.1f} s, {gigabytes:.2f} GB at the peak")


if __name__ == "__main__":
    auto_cli(main)
