"""The cresci 2015 and 2017 benchmarks."""

import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import polars as pl

from trustnet.data.exports.base import TABLE_FORMATS, Export, Signature
from trustnet.data.exports.markup import column_without_markup
from trustnet.data.exports.reading import Piece, Reading
from trustnet.data.exports.rows import SKIPPED
from trustnet.data.exports.twitter import V1_USER
from trustnet.data.exports.uneven_rows import csv_rows, frames_of
from trustnet.data.io.files import FILE, ROW, read_pieces
from trustnet.data.io.streams import blocks
from trustnet.data.labels import FAKE, GENUINE
from trustnet.data.layout import Rule

_GROUPS = {
    GENUINE: re.compile(r"genuine_accounts|^(e13|tfp)(\b|_)"),
    FAKE: re.compile(r"_spambots?|fake_followers|^(fsf|int|twt)(\b|_)"),
}
_USERS = Signature(["id screen_name statuses_count friends_count geo_enabled"])
_TWEETS = Signature(["user_id text retweeted_status_id"])
_TWEET_HEADERS: dict[str, str | Rule] = {
    "user_id": "user_id",
    "post_id": "id",
    "created_at": "created_at",
    "text": "text",
    "client": "source",
    "reply_to": Rule(column="in_reply_to_user_id", null_if="^0$"),
    "is_repost": Rule(column="retweeted_status_id", matches="[1-9]"),
    "likes": Rule(column="favorite_count", unless="is_repost"),
    "reposts": Rule(column="retweet_count", unless="is_repost"),
}
# A row without a header has 25 cells, or one more among the empty ones in its middle. So those after it count back.
_PLACES = {"id": 0, "text": 1, "source": 2, "user_id": 3, "in_reply_to_user_id": 6, "retweeted_status_id": 8}
_PLACES |= {"retweet_count": -13, "favorite_count": -11, "created_at": -4}
_WIDTHS = (25, 26)
_HEADERLESS = Signature(first_cells=r"(?s)\d+,.*,\w{3} \w{3} \d\d [\d:]{8} \+0000 \d{4}(,\d{4}-[\d :-]{14}){3}$")


def _label(*names: str) -> str | None:
    """By the first of `names` that is a group's."""
    return next((label for name in names for label, group in _GROUPS.items() if group.search(name.lower())), None)


def _cleaned(raw: pl.DataFrame) -> pl.DataFrame:
    raw = raw.with_columns(pl.exclude(FILE, ROW).replace(["NULL", "\\N", ""], None))
    return raw.filter(pl.any_horizontal(pl.exclude(FILE, ROW).str.contains(r"\S"))).with_columns(
        pl.col("^createdat$").str.strip_suffix("L"),
        pl.col("^updated$").str.replace(r"^(\d\d)-(\d\d)-(\d{4}) (\d\d?)\.(\d\d)$", "${3}-${2}-${1} ${4}:${5}"),
    )


def _user_pieces(reading: Reading, raw: pl.DataFrame) -> Iterator[Piece]:
    raw = _cleaned(raw)
    labels = [pl.col(header) for header in ("label", "isfake") if header in raw]
    if "dataset" in raw:
        groups = {name: _label(name) for name in raw["dataset"].drop_nulls().unique()}
        labels.append(pl.col("dataset").replace_strict(groups, default=None, return_dtype=pl.String))
    files = {file: _label(Path(file).name, Path(file).resolve().parent.name) for file in raw[FILE].unique()}
    labels.append(pl.col(FILE).replace_strict(files, default=None, return_dtype=pl.String))
    raw = raw.with_columns(pl.col("^(verified|defaultprofileimage)$").fill_null("0"), label=pl.coalesce(labels))
    observed = "crawled_at" if "crawledat" in raw else "updated"
    yield reading.piece("users", raw, {**V1_USER, "user_id": "id", "label": "label", "observed_at": observed})


def _tweet_pieces(reading: Reading, raw: pl.DataFrame) -> Iterator[Piece]:
    raw = _cleaned(raw).with_columns(column_without_markup(pl.col("^(text|source)$")))
    yield reading.piece("posts", raw.drop_nulls("userid"), _TWEET_HEADERS)
    yield Piece(SKIPPED, raw.filter(pl.col("userid").is_null()))


def _by_place(row: list[str]) -> list[str | None]:
    """A row of any other width keeps only its id, and so counts as one without an author."""
    return [row[place] if len(row) in _WIDTHS or place == 0 else None for place in _PLACES.values()]


def _headerless_frames(path: Path) -> Iterator[pl.DataFrame]:
    """A dump from MySQL escapes with backslashes, which turns its null into `N`."""
    is_dump = re.search(rb',\\N,|href=\\"', next(blocks(path)))
    rows = csv_rows(path, escapechar="\\" if is_dump else None)
    cells = ((number, _by_place(row)) for number, row in rows)
    for raw in frames_of(cells, list(_PLACES)):
        yield raw.with_columns(pl.exclude(ROW, "text").replace("N", None))


def _read_headerless(reading: Reading) -> Iterator[Piece]:
    return reading.from_tables(_headerless_frames, _tweet_pieces)


def _read_users(reading: Reading) -> Iterator[Piece]:
    return reading.from_tables(partial(read_pieces, is_header=_USERS), _user_pieces)


def _read_tweets(reading: Reading) -> Iterator[Piece]:
    return reading.from_tables(partial(read_pieces, is_header=_TWEETS), _tweet_pieces)


EXPORTS = [
    Export("cresci", _USERS, _read_users, formats=TABLE_FORMATS),
    Export("cresci", _TWEETS, _read_tweets, formats=TABLE_FORMATS),
    Export("cresci", _HEADERLESS, _read_headerless, formats=[".csv"]),
]
