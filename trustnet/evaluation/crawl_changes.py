"""Perturbations that imitate other crawls of the same accounts. A verdict should survive each."""

from collections.abc import Iterator

import polars as pl

from trustnet.data.accounts import Accounts, read_accounts


def changed_crawls(accounts: Accounts) -> Iterator[tuple[str, Accounts]]:
    """Yield the name and the result of each change that `accounts` has the columns for."""
    users, posts, time = accounts.users, accounts.posts, pl.col("created_at")

    def crawl(posts: pl.DataFrame = posts, users: pl.DataFrame = users) -> Accounts:
        return read_accounts({"users": users, "posts": posts}, pictures=accounts.folder)

    if "followers" in users and "post_count" in users:
        yield "zeros for counts", crawl(users=users.with_columns(followers=0, post_count=0))
    if posts.is_empty():
        return
    yield "repeated rows", crawl(pl.concat([posts, posts.gather_every(2)]).drop("post_id", strict=False))
    if "is_repost" in posts:
        yield "only originals", crawl(posts.filter(~pl.col("is_repost")))
        yield "empty repost_of", crawl(posts.drop("is_repost").with_columns(repost_of=pl.lit(None, pl.String)))
    if "created_at" in posts:
        yield "whole hours", crawl(posts.with_columns(time.dt.truncate("1h")))
        yield "dates only", crawl(posts.with_columns(time.dt.truncate("1d")))
        posts = posts.sort(time)
    timelines = posts.group_by("user_id", maintain_order=True)
    yield "ten posts", crawl(timelines.tail(10))
    if "created_at" in posts and "text" in posts:
        within_hours = time.max() + pl.duration(seconds=pl.int_range(pl.len()) * 7 % 7200)
        yield "one thread", crawl(timelines.tail(1).with_columns(within_hours, text="回复@host:" + pl.col("text")))
