"""The columns of posts as tensors, with one item for each post."""

import numpy as np
import polars as pl
import torch
import xxhash
from torch import Tensor

from trustnet.data.batches.batch import COUNTS, KINDS, NAME_BUCKETS, SIGNALS, TEXT_END
from trustnet.data.batches.ragged import UNKNOWN, Ragged
from trustnet.data.post_text import REPLY, RETWEET
from trustnet.data.time_precision import MINUTE
from trustnet.data.windows import ACCOUNT

_GOLDEN_RATIO = 0.6180339887


def in_batch_order(posts: pl.DataFrame) -> pl.DataFrame:
    """Interleave each account's undated `posts`. Windows sort those by text, so a run would be no fair sample."""
    place, is_undated = pl.int_range(pl.len()).over(ACCOUNT), _column(posts, "created_at", pl.Datetime).is_null()
    if not posts.with_columns(undated=is_undated)["undated"].any():
        return posts
    return posts.sort(ACCOUNT, pl.when(is_undated).then(place * _GOLDEN_RATIO % 1).otherwise(place + 1))


def post_columns(posts: pl.DataFrame) -> dict[str, Tensor]:
    """Return each field of a batch but the texts, for `posts`. A column that they lack is unknown."""
    has_clock = _column(posts, "time_precision") <= MINUTE
    minute = _column(posts, "created_at", pl.Datetime).dt.epoch("s") // MINUTE
    text, is_repost = _column(posts, "text", pl.String), _column(posts, "is_repost", pl.Boolean)
    kind = (
        pl.when(_column(posts, "is_notice", pl.Boolean))
        .then(KINDS.index("deleted"))
        .when(is_repost | text.str.contains(RETWEET))
        .then(KINDS.index("repost"))
        .when(_column(posts, "reply_to", pl.String).is_not_null() | text.str.contains(REPLY))
        .then(KINDS.index("reply"))
        .when(is_repost.is_not_null() | text.is_not_null())
        .then(KINDS.index("original"))
    )

    def floats(*columns: pl.Expr) -> Tensor:
        rows = posts.with_columns(each.alias(str(n)) for n, each in enumerate(columns))
        return torch.from_numpy(rows[:, -len(columns) :].cast(pl.Float32).to_numpy(order="c", writable=True))

    def integers(column: pl.Expr) -> Tensor:
        return posts.with_columns(value=column)["value"].cast(pl.Int16).fill_null(UNKNOWN).to_torch()

    return {
        "gaps": floats(_column(posts, "gap") / MINUTE)[:, 0],
        "clock": integers(pl.when(has_clock).then(minute % 1440)),
        "kinds": integers(kind),
        "clients": integers(_hashed(posts, "client")),
        "topics": integers(_hashed(posts, "topic")),
        "counts": floats(*(_column(posts, name) for name in COUNTS)),
        "signals": floats(*(_column(posts, name) for name in SIGNALS)),
    }


def post_texts(posts: pl.DataFrame) -> pl.Series:
    """Return the text of each of `posts`, or null."""
    return posts.with_columns(text=_column(posts, "text", pl.String))["text"]


def profile_texts(users: pl.DataFrame) -> pl.Series:
    """Return the names and the description of each of `users` as one text."""
    columns = (_column(users, name, pl.String) for name in ("screen_name", "name", "description"))
    return users.with_columns(text=pl.concat_str(columns, separator="\n", ignore_nulls=True))["text"]


def characters(texts: pl.Series) -> Ragged:
    """Return the UTF-16 code units of `texts`, none of which is empty or holds a null character."""
    joined = (texts + TEXT_END).str.join("").item() or ""
    units = np.frombuffer(bytearray(joined, "utf-16-le"), np.int16)
    ends = np.flatnonzero(units == 0)[len(TEXT_END) - 1 :: len(TEXT_END)] + 1
    # U+FFFF reads as `UNKNOWN` here, which is harmless, since characters are never padded.
    return Ragged(torch.from_numpy(units), torch.from_numpy(np.append(0, ends)))


def _column(rows: pl.DataFrame, name: str, kind: type[pl.DataType] = pl.Float64) -> pl.Expr:
    return pl.col(name) if name in rows else pl.lit(None, kind)


def _hashed(posts: pl.DataFrame, column: str) -> pl.Expr:
    """A hash that stays the same across versions, as polars's does not."""
    if column not in posts:
        return pl.lit(None)
    names = posts[column].drop_nulls().unique().to_list()
    buckets = {name: xxhash.xxh3_64_intdigest(name.encode()) % NAME_BUCKETS for name in names if name}
    return pl.col(column).replace_strict(buckets, default=None, return_dtype=pl.Int16)
