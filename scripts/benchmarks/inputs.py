"""Large inputs made from a real set, so that their texts are as long and as varied as real ones."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
from pyarrow import parquet

from trustnet import read_accounts


def enlarged(source: Path, posts: int, folder: Path, each: int | None = None) -> Path:
    """Copies of the accounts at other times. Each text is half of one real post and half of another.

    With `each`, every account has that many posts.
    """
    accounts = read_accounts(source)
    if each:
        kept = (
            accounts.posts.filter(pl.len().over("user_id") >= each).group_by("user_id", maintain_order=True).head(each)
        )
        accounts = replace(accounts, users=accounts.users.join(kept, "user_id", "semi"), posts=kept)
    copies = range(max(1, round(posts / accounts.posts.height)))
    folder.mkdir()
    pl.concat(accounts.users.with_columns(pl.col("user_id") + f"-{n}") for n in copies).write_csv(folder / "users.csv")
    with parquet.ParquetWriter(folder / "posts.parquet", accounts.posts.to_arrow().schema) as writer:
        for number in copies:
            writer.write_table(remixed(accounts.posts, number).to_arrow())
    return folder


def remixed(posts: pl.DataFrame, seed: int) -> pl.DataFrame:
    text, other = pl.col("text").shuffle(2 * seed), pl.col("text").shuffle(2 * seed + 1)
    return posts.with_columns(
        pl.col("user_id") + f"-{seed}",
        pl.col("created_at") + pl.duration(minutes=pl.col("user_id").hash(seed) % 500_000),
        text.str.slice(0, text.str.len_chars() // 2) + other.str.slice(other.str.len_chars() // 2),
    )


def twitter_export(source: Path, gigabytes: float, path: Path) -> Path:
    """One JSON array of short v1.1 tweets, each with its author inside: many records for its size."""
    texts, rng = read_accounts(source).posts["text"].to_list(), np.random.default_rng(0)
    with path.open("wb") as file:
        number = 0
        while file.tell() < gigabytes * 1e9:
            author = int(rng.integers(number // 20 + 1))
            user = {
                "id_str": str(author),
                "screen_name": f"made_up_{author}",
                "description": texts[author % len(texts)],
            }
            user |= {"followers_count": author % 900, "friends_count": author % 700, "statuses_count": author % 5000}
            tweet = {"id_str": str(10**17 + number), "full_text": texts[number % len(texts)], "user": user}
            tweet |= {"created_at": f"Thu Dec 10 {number % 24:02}:{number % 59:02}:00 +0000 2015", "retweet_count": 0}
            file.write((b"," if number else b"[") + json.dumps(tweet, ensure_ascii=False).encode())
            number += 1
        file.write(b"]")
    return path
