"""The layouts of the public bot benchmarks: cresci, TwiBot-20, and TwiBot-22's edges."""

import html
import re
from collections.abc import Iterator
from typing import Any

import polars as pl

from trustnet.data.exports.base import Export, Piece, Reading, Row, column_without_markup, table_export
from trustnet.data.exports.twitter import V1_USER, v1_user
from trustnet.data.files import ROW
from trustnet.data.labels import FAKE, GENUINE
from trustnet.data.streams import name_of

_CRESCI_GROUPS = {
    GENUINE: re.compile(r"genuine_accounts|^(e13|tfp)(\b|_)"),
    FAKE: re.compile(r"_spambots?|fake_followers|^(fsf|int|twt)(\b|_)"),
}
_TWEET_HEADERS = {
    "user_id": "user_id",
    "post_id": "id",
    "created_at": "created_at",
    "text": "text",
    "client": "source",
    "reply_to": "in_reply_to_user_id",
    "is_repost": "is_repost",
    "likes": "favorite_count",
    "reposts": "retweet_count",
}
_SPLITS = ("train", "dev", "test")


def _cresci_label(*names: str) -> str | None:
    """By the first of `names` that is a group's."""
    found = (label for name in names for label, group in _CRESCI_GROUPS.items() if group.search(name.lower()))
    return next(found, None)


def _cresci_cells(raw: pl.DataFrame) -> pl.DataFrame:
    raw = raw.with_columns(pl.exclude(ROW).replace("NULL", None))
    return raw.with_columns(
        pl.col("^createdat$").str.strip_suffix("L"),
        pl.col("^updated$").str.replace(r"^(\d\d)-(\d\d)-(\d{4}) (\d\d?)\.(\d\d)$", "${3}-${2}-${1} ${4}:${5}"),
    )


def _cresci_users(reading: Reading, raw: pl.DataFrame) -> Iterator[Piece]:
    raw = _cresci_cells(raw).filter(pl.any_horizontal(pl.exclude(ROW).str.contains(r"\S")))
    labels = [pl.col(header) for header in ("label", "isfake") if header in raw]
    if "dataset" in raw:
        groups = {name: _cresci_label(name) for name in raw["dataset"].drop_nulls().unique()}
        labels.append(pl.col("dataset").replace_strict(groups, default=None, return_dtype=pl.String))
    by_path = pl.lit(_cresci_label(reading.path.name, reading.path.resolve().parent.name), pl.String)
    raw = raw.with_columns(
        pl.col("^(verified|defaultprofileimage)$").fill_null("0"), label=pl.coalesce(*labels, by_path)
    )
    observed = "crawled_at" if "crawledat" in raw else "updated"
    yield reading.piece("users", raw, V1_USER | {"user_id": "id", "label": "label", "observed_at": observed})


def _cresci_tweets(reading: Reading, raw: pl.DataFrame) -> Iterator[Piece]:
    raw = _cresci_cells(raw)
    is_repost = pl.col("retweetedstatusid").fill_null("0") != "0"
    posts = raw.filter(pl.col("userid").is_not_null()).with_columns(
        column_without_markup(pl.col("^(text|source)$")),
        pl.col("^inreplytouserid$").replace("0", None),
        *(pl.when(~is_repost).then(header) for header in ("favoritecount", "retweetcount") if header in raw),
        is_repost=is_repost,
    )
    yield reading.piece("posts", posts, _TWEET_HEADERS)
    yield Piece("skipped", raw.filter(pl.col("userid").is_null()))


def _edges(reading: Reading, raw: pl.DataFrame) -> Iterator[Piece]:
    relation = pl.col("relation") if "relation" in raw else pl.lit("following")
    for names, ends in (
        (["following", "friend"], {"user_id": "source_id", "follows_id": "target_id"}),
        (["followers"], {"user_id": "target_id", "follows_id": "source_id"}),
    ):
        yield reading.piece("follows", raw.filter(relation.is_in(names)), ends)


def _twibot_20(reading: Reading) -> Iterator[Piece]:
    fold = name_of(reading.path) if name_of(reading.path) in _SPLITS else None

    def rows(record: dict[str, Any]) -> Iterator[Row]:
        account = str(record["ID"]).strip()
        profile = {key: str(value).strip() for key, value in (record["profile"] or {}).items()}
        cells = v1_user({key: None if value == "None" else value for key, value in profile.items()} | {"id": account})[
            1
        ]
        yield "users", cells | {"user_id": account, "label": record.get("label"), "fold": fold}
        for number, text in enumerate(record.get("tweet") or []):
            post = {"post_id": f"{account}-{number}", "text": html.unescape(text), "is_repost": text.startswith("RT @")}
            yield "posts", post | {"user_id": account}
        neighbours = record.get("neighbor") or {}
        for other in neighbours.get("following") or []:
            yield "follows", {"user_id": account, "follows_id": other}
        for other in neighbours.get("follower") or []:
            yield "follows", {"user_id": other, "follows_id": account}

    return reading.from_records(rows)


EXPORTS = [
    Export("TwiBot-20", ["ID profile tweet"], _twibot_20),
    table_export("cresci", "id screen_name statuses_count friends_count geo_enabled", _cresci_users),
    table_export("cresci", "user_id text retweeted_status_id", _cresci_tweets),
    table_export("edges", "source_id target_id", _edges),
]
