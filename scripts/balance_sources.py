"""Draw equally many rows from each `source` of a topics table, for the domain classifier's second stage.

python scripts/balance_sources.py topics/train.csv balanced.csv
"""

import sys

import polars as pl

if __name__ == "__main__":
    rows = pl.read_csv(sys.argv[1]).sample(fraction=1, shuffle=True, seed=0)
    rows.group_by("source", maintain_order=True).head(rows["source"].unique_counts().min()).write_csv(sys.argv[2])
