"""What a crawl collected. Crawlers write zero, false or nothing for what they did not fetch, which is no evidence."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self

import polars as pl

from trustnet.data.schema import USERS
from trustnet.data.time_precision import PRECISION_NAMES, SECOND, time_precision

MIN_ACCOUNTS = 50  # fewer can all lack something by chance
_MAX_FILLED_SHARE = 0.01  # so that one stray account does not make a column count as collected

_PROFILE_COUNTS = [name for name, kind in USERS.columns.items() if kind == "count"]
_PROFILE_TEXTS = [name for name, kind in USERS.columns.items() if kind == "text"]
_POST_COLUMNS = ["text", "is_repost", "repost_of", "reply_to", "likes", "reposts", "comments", "image_count"]
_EMPTY_MEANS_NO = ("repost_of", "reply_to")


@dataclass(frozen=True)
class Coverage:
    """What the accounts of one input show about how it was crawled.

    Attributes:
        uncollected: The columns that are zero, false or empty for nearly every account.
        precisions: How many accounts have each precision of times, in seconds.
        depth: How many posts the crawl took from an account that has many. None if it has too few accounts to tell.
    """

    uncollected: list[str] = field(default_factory=list)
    precisions: dict[int, int] = field(default_factory=dict)
    depth: int | None = None

    @classmethod
    def of(cls, users: pl.DataFrame, summaries: Sequence[pl.DataFrame]) -> Self:
        """Assess a crawl from its `users`, and from the `summaries` of its posts that `summarise_posts` gave."""
        timelines = (
            pl.concat(summaries, how="diagonal")
            .group_by("user_id")
            .agg(pl.col("posts").sum(), pl.col("^time_precision$").min(), pl.exclude("posts", "time_precision").max())
        )
        profiles = users.select(_is_filled(users, name) for name in _PROFILE_COUNTS + _PROFILE_TEXTS if name in users)
        uncollected = [
            filled.name
            for filled in (*profiles, *timelines.drop("user_id", "posts", "time_precision", strict=False))
            if filled.count() >= MIN_ACCOUNTS and filled.sum() <= _MAX_FILLED_SHARE * filled.count()
        ]
        precisions = timelines.get_column("time_precision", default=pl.Series([], dtype=pl.Int32)).drop_nulls()
        depth = int(timelines["posts"].quantile(0.95) or 0) if timelines.height >= MIN_ACCOUNTS else None
        return cls(uncollected, dict(sorted(precisions.value_counts().rows())), depth)

    @property
    def time_precision(self) -> int:
        """The precision of most accounts' times, in seconds."""
        if sum(self.precisions.values()) < MIN_ACCOUNTS:
            return SECOND
        return max(self.precisions, key=self.precisions.__getitem__)

    def collected(self, table: pl.DataFrame) -> pl.DataFrame:
        """Return `table`, the users or the posts, with null in place of what was not collected."""
        names = [name for name in self.uncollected if name in table]
        table = table.with_columns(pl.when(_is_filled(table, name)).then(name) for name in names)
        return table.drop(name for name in names if not table[name].count())

    def __str__(self) -> str:
        times = [f"{count:,} {PRECISION_NAMES[seconds]}" for seconds, count in self.precisions.items()]
        sentences = [f"Accounts by the precision of their times: {', '.join(times)}."] if times else []
        if self.uncollected:
            sentences.append(
                f"Taken as not collected, since nearly all are zero or empty: {', '.join(self.uncollected)}."
            )
        return " ".join(sentences)


def summarise_posts(posts: pl.DataFrame) -> pl.DataFrame:
    """Return a row for each author in one piece of `posts`, for `Coverage.of`."""
    filled = (_is_filled(posts, name).max() for name in _POST_COLUMNS if name in posts)
    summary = posts.group_by("user_id").agg(*filled, posts=pl.len())
    return summary.join(time_precision(posts, "user_id"), "user_id", "left") if "created_at" in posts else summary


def without_placeholder_counts(users: pl.DataFrame, has_posts: pl.Series) -> pl.DataFrame:
    """Make null the zero counts of `users` whose profile was never fetched.

    Those are the accounts whose `post_count` is zero although `has_posts` is true.
    """
    if "post_count" not in users:
        return users
    was_fetched = (pl.col("post_count") != 0).fill_null(True) | ~has_posts
    return users.with_columns(
        pl.when(was_fetched | (pl.col(name) != 0)).then(name) for name in _PROFILE_COUNTS if name in users
    )


def _is_filled(table: pl.DataFrame, name: str) -> pl.Expr:
    if name in _EMPTY_MEANS_NO:
        return pl.col(name).is_not_null()
    return pl.col(name) != "" if table.schema[name] == pl.String else pl.col(name).cast(pl.Boolean)
