"""Rows that repeat one post, as overlapping crawls give them."""

import polars as pl

from trustnet.core.errors import InputError

_RESPONSES = ("likes", "reposts", "comments")


def post_key(posts: pl.DataFrame) -> pl.Expr:
    """Return a hash that duplicates among `posts` share within a run: of the id, or else of the content."""
    content = pl.struct(_content_columns(posts)).hash()
    if "post_id" not in posts:
        return content
    return pl.when(pl.col("post_id").is_null()).then(content).otherwise(pl.struct("user_id", "post_id").hash())


def without_repeats(posts: pl.DataFrame) -> pl.DataFrame:
    """Deduplicate `posts`, which overlapping crawls repeat. The row with the highest counts is kept."""
    is_repeat = posts.select(post_key(posts).is_duplicated()).to_series()
    if not is_repeat.any():
        return posts
    counts = [name for name in _RESPONSES if name in posts]
    repeats = posts.filter(is_repeat).sort("user_id", *counts)
    repeats = repeats.unique(_content_columns(posts), keep="last", maintain_order=True)
    if "post_id" in posts:
        clashes = repeats.drop_nulls("post_id").filter(pl.struct("user_id", "post_id").is_duplicated())["post_id"]
        if len(clashes := clashes.unique().sort()):
            raise InputError(
                f"posts has duplicate post_id values on rows that differ: {first_few(clashes)}. Keep one of each."
            )
    return pl.concat([posts.filter(~is_repeat), repeats])


def _content_columns(posts: pl.DataFrame) -> list[str]:
    """Return the columns that identify a post. Counts grow between crawls, so they are the last resort."""
    is_identified = {"post_id", "created_at", "text"} & set(posts.columns)
    return sorted(set(posts.columns) - {"observed_at", *(_RESPONSES if is_identified else ())})


def first_few(ids: pl.Series) -> str:
    """Return the first three `ids` for a message, with a count of the rest."""
    return ", ".join(ids.head(3)) + (f" and {len(ids) - 3:,} more" if len(ids) > 3 else "")
