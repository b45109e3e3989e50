"""Each account's latest posts: the unit that every feature and network reads."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import polars as pl

from trustnet.core.errors import InputError
from trustnet.data.accounts import Accounts
from trustnet.data.coverage import without_placeholder_counts
from trustnet.data.post_text import has_contact, is_notice, wording
from trustnet.data.schema import POSTS
from trustnet.data.time_precision import time_precision

ACCOUNT = "account"
# The columns that `cut_windows` makes of an input column.
_DERIVED = {"created_at": ["gap", "time_precision"], "text": ["is_notice"]}


@dataclass(frozen=True)
class Windows:
    """Accounts, each with its latest posts.

    Beside the input columns, `posts` has `gap`, the seconds since the account's previous post; `time_precision`, the
    seconds to which the account's times are rounded; and `is_notice`.

    Attributes:
        users: One row for each account.
        posts: Sorted by `account`, the author's row in `users`, and then from oldest to newest.
        folder: The folder at which picture paths start.
        follows: Rows of `user_id` and `follows_id`.
    """

    users: pl.DataFrame
    posts: pl.DataFrame
    folder: Path | None = None
    follows: pl.DataFrame | None = None

    def __len__(self) -> int:
        return self.users.height

    @cached_property
    def has_contact(self) -> pl.Series:
        """Whether each post gives contact details. The search is slow, and several feature groups read it."""
        return self.posts.select(has_contact(pl.col("text"))).to_series()

    def worded_posts(self) -> pl.DataFrame:
        """A row of `account` and `text` for each post that has words, as encoders read them."""
        if "text" not in self.posts:
            return pl.DataFrame(schema={ACCOUNT: pl.UInt32, "text": pl.String})
        return self.posts.select(ACCOUNT, wording(pl.col("text"))).drop_nulls()

    def picture_pairs(self) -> pl.DataFrame:
        """A row of `account`, `post`, `text` and `image` for each picture. `post` is a row of `posts`."""
        absent = {"images": pl.List(pl.String), "text": pl.String()}
        posts = self.posts.with_columns(
            **{name: pl.lit(None, kind) for name, kind in absent.items() if name not in self.posts}
        )
        pairs = posts.with_row_index("post").select(ACCOUNT, "post", "text", image="images")
        return pairs.explode("image").drop_nulls("image")

    def without(self, columns: Collection[str]) -> "Windows":
        """Return the windows as they would be if the input lacked `columns`, spelled like `posts.text`."""
        users, posts = (
            [name.partition(".")[2] for name in columns if name.startswith(table)] for table in ("users.", "posts.")
        )
        posts += [name for given in posts for name in _DERIVED.get(given, [])]
        return replace(self, users=self.users.drop(users, strict=False), posts=self.posts.drop(posts, strict=False))

    def per_account(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Align `rows`, keyed by `account`, with `users`. An account that has no row gets nulls."""
        order = pl.select(pl.int_range(len(self), dtype=pl.UInt32).alias(ACCOUNT))
        return order.join(rows, on=ACCOUNT, how="left", maintain_order="left").drop(ACCOUNT)


def cut_windows(accounts: Accounts, max_posts: int, max_days: float | None = None) -> Windows:
    """Cut each account's window of latest posts. What the crawl did not collect becomes null.

    Args:
        accounts: The input.
        max_posts: The most posts to keep. An account without times keeps an even sample.
        max_days: How many days to reach back from the account's own last post.
    """
    if max_posts < 1:
        raise InputError("max_posts must be at least 1.")
    coverage, rows = accounts.coverage, accounts.users.select("user_id").with_row_index(ACCOUNT)
    posts = coverage.collected(accounts.posts).join(rows, on="user_id").drop("user_id")
    given, time = set(posts.columns), pl.col("created_at")
    posts = latest_posts(posts, max_posts)
    if "created_at" in given:
        if max_days is not None:
            age = (time.max().over(ACCOUNT) - time).dt.total_seconds()
            posts = posts.filter(age.fill_null(0) <= max_days * 86400)
        same_account = pl.col(ACCOUNT) == pl.col(ACCOUNT).shift()
        posts = posts.with_columns(gap=pl.when(same_account).then(time.diff().dt.total_milliseconds() / 1000))
        precisions = time_precision(posts, ACCOUNT, coverage.time_precision)
        posts = posts.join(precisions, ACCOUNT, "left", maintain_order="left")
    if "text" in given:
        notice = is_notice(pl.col("text"))
        posts = posts.with_columns(is_notice=notice, text=pl.when(~notice).then("text"))
    if "images" in given and "image_count" not in given:
        posts = posts.with_columns(image_count=pl.col("images").list.len().cast(pl.Float64))
    if "repost_of" in given and "is_repost" not in given:
        is_original = None if "repost_of" in coverage.uncollected else False
        posts = posts.with_columns(is_repost=pl.when(pl.col("repost_of").is_null()).then(is_original).otherwise(True))
    has_posts = rows[ACCOUNT].is_in(posts[ACCOUNT].unique().implode())
    users = without_placeholder_counts(coverage.collected(accounts.users), has_posts)
    return Windows(users, posts, accounts.folder, accounts.follows)


def latest_posts(posts: pl.DataFrame, max_posts: int) -> pl.DataFrame:
    """Return the latest `max_posts` of each `account` among `posts`, by account and then from oldest to newest."""
    # Posts of one time, or of none, are ordered by content, so that the order of rows cannot matter.
    content = [name for name in POSTS.columns if name in posts and name not in ("created_at", "text", "post_id")]
    posts = posts.sort(ACCOUNT, *(name for name in ("created_at", "text") if name in posts), *content)
    rank, count = pl.int_range(pl.len()), pl.len().cast(pl.Int64)
    is_latest, is_sampled = rank >= count - max_posts, rank * max_posts % count < max_posts
    is_dated = pl.col("created_at").count() > 0 if "created_at" in posts else pl.lit(False)
    too_long = posts.group_by(ACCOUNT).len().filter(pl.col("len") > max_posts)
    return (
        posts.filter(pl.when(is_dated).then(is_latest).otherwise(is_sampled).over(ACCOUNT)) if len(too_long) else posts
    )
