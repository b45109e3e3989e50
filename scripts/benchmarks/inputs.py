"""Large inputs made from a real set, so that their texts are as long and as varied as real ones."""

import itertools
import json
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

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


def short_tweets(source: Path) -> Iterator[dict[str, Any]]:
    """v1.1 tweets with few keys, each with its author inside: many records for their size."""
    texts, rng = read_accounts(source).posts["text"].to_list(), np.random.default_rng(0)
    for number in itertools.count():
        author = int(rng.integers(number // 20 + 1))
        user = {"id_str": str(author), "screen_name": f"made_up_{author}", "description": texts[author % len(texts)]}
        user |= {"followers_count": author % 900, "friends_count": author % 700, "statuses_count": author % 5000}
        tweet = {"id_str": str(10**17 + number), "full_text": texts[number % len(texts)], "user": user}
        yield tweet | {"created_at": f"Thu Dec 10 {number % 24:02}:{number % 59:02}:00 +0000 2015", "retweet_count": 0}


def whole_tweets(source: Path) -> Iterator[dict[str, Any]]:
    """The same, padded with keys that no reader uses to 2.7 KB, near the size of the API's own records."""
    unused = {
        f"unused_{number}": [None, False, number, f"https://example.org/{number}"][number % 4] for number in range(44)
    }
    return (tweet | unused | {"user": tweet["user"] | unused} for tweet in short_tweets(source))


def twitter_export(tweets: Iterator[dict[str, Any]], gigabytes: float, path: Path) -> Path:
    """JSON lines if `path` ends in `.jsonl`, and otherwise one array."""
    start, between, end = (b"", b"\n", b"\n") if path.suffix == ".jsonl" else (b"[", b",", b"]")
    with path.open("wb") as file:
        while file.tell() < gigabytes * 1e9:
            file.write((between if file.tell() else start) + json.dumps(next(tweets), ensure_ascii=False).encode())
        file.write(end)
    return path


def merged_crawl(source: Path, rows: int, path: Path) -> Path:
    """The CSV files of weibo-crawler for many accounts, joined into one with a `uid` column."""
    posts = read_accounts(source).posts.sample(rows, with_replacement=True, seed=0)
    cells = {"id": pl.int_range(4 * 10**15, 4 * 10**15 + rows), "bid": pl.lit("Aa"), "正文": pl.col("text")}
    cells |= dict.fromkeys(("头条文章url", "原始图片url", "视频url", "位置"), pl.lit(None))
    cells |= {"日期": pl.col("created_at").dt.strftime("%F %T"), "工具": pl.lit("网页")}
    cells |= dict.fromkeys(("点赞数", "评论数", "转发数"), pl.int_range(rows) % 50)
    cells |= dict.fromkeys(("话题", "@用户"), pl.lit(None))
    posts.select(**cells, uid="user_id").write_csv(path, include_bom=True, line_terminator="\r\n")
    return path
