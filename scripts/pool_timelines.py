"""Join the posting times of several data folders into one, without labels, to train the interval net on.

python scripts/pool_timelines.py OUT DATA [DATA ...]
"""

import sys
from pathlib import Path

import polars as pl

from trustnet import read_accounts


def main(out: Path, folders: list[str]) -> None:
    posts = pl.concat(
        read_accounts(folder, labels=False).posts.select(
            user_id=f"{number}:" + pl.col("user_id"), created_at="created_at"
        )
        for number, folder in enumerate(folders)
    )
    out.mkdir(parents=True)
    posts.write_parquet(out / "posts.parquet")
    posts.select(pl.col("user_id").unique().sort()).write_parquet(out / "users.parquet")


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
