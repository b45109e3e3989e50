"""The TwiBot benchmarks: TwiBot-20's accounts, and the nodes and edges of TwiBot-22's layout."""

import html
from collections.abc import Iterator
from functools import lru_cache, partial
from pathlib import Path

import polars as pl

from trustnet.data.exports.base import TABLE_FORMATS, Export, Record, Signature
from trustnet.data.exports.reading import Piece, Reading
from trustnet.data.exports.rows import SKIPPED, Row
from trustnet.data.exports.twitter import v1_user, v2_post, v2_rows
from trustnet.data.io.files import FILE, find_table, read_pieces
from trustnet.data.io.streams import name_of

_SPLITS = ("train", "dev", "test")
_EDGES = Signature(["source_id target_id"])
_SOURCE_FOLLOWS, _TARGET_FOLLOWS, _POSTED = ["following", "friend"], "followers", "post"


def _account_rows(fold: str | None, record: Record) -> Iterator[Row]:
    account = str(record["ID"]).strip()
    profile = {key: str(value).strip() for key, value in (record["profile"] or {}).items()}
    _, cells = v1_user({key: None if value == "None" else value for key, value in profile.items()} | {"id": account})
    yield "users", cells | {"user_id": account, "label": record.get("label"), "fold": fold}
    for number, text in enumerate(record.get("tweet") or []):
        post = {"post_id": f"{account}-{number}", "text": html.unescape(text), "is_repost": text.startswith("RT @")}
        yield "posts", post | {"user_id": account}
    neighbours = record.get("neighbor") or {}
    for other in neighbours.get("following") or []:
        yield "follows", {"user_id": account, "follows_id": other}
    for other in neighbours.get("follower") or []:
        yield "follows", {"user_id": other, "follows_id": account}


def _read_accounts(reading: Reading) -> Iterator[Piece]:
    def rows_in(path: Path) -> Iterator[Row]:
        return reading.rows_in(path, partial(_account_rows, name_of(path) if name_of(path) in _SPLITS else None))

    return reading.from_files(rows_in)


def _edge_pieces(reading: Reading, raw: pl.DataFrame) -> Iterator[Piece]:
    relation = pl.col("relation") if "relation" in raw else pl.lit(_SOURCE_FOLLOWS[0])
    forward, backward = raw.filter(relation.is_in(_SOURCE_FOLLOWS)), raw.filter(relation == _TARGET_FOLLOWS)
    yield reading.piece("follows", forward, {"user_id": "source_id", "follows_id": "target_id"})
    yield reading.piece("follows", backward, {"user_id": "target_id", "follows_id": "source_id"})
    yield Piece(SKIPPED, raw.filter(~relation.is_in([*_SOURCE_FOLLOWS, _TARGET_FOLLOWS, _POSTED])))


def _authors(folder: Path) -> pl.DataFrame:
    """The source of each post edge in the folder, sorted by the hash of its target, which is smaller than the id."""
    edges = find_table(folder, "edge")
    columns = {"post": pl.col("target_id").hash(), "author": pl.col("source_id").cast(pl.Categorical)}
    pieces = read_pieces(edges, Signature(["source_id relation target_id"])) if edges else ()
    found = [raw.filter(pl.col("relation") == _POSTED).select(**columns) for raw in pieces]
    last = pl.select(post=pl.lit(2**64 - 1, pl.UInt64), author=pl.lit(None, pl.Categorical))  # ends every search
    return pl.concat([*found, last]).sort("post")


def _node_rows(node: Record) -> Iterator[Row]:
    yield from [v2_post(node, {})] if "text" in node and "username" not in node else v2_rows(node)


def _read_nodes(reading: Reading) -> Iterator[Piece]:
    authors_in = lru_cache(1)(_authors)
    for table, raw in reading.raw_records(_node_rows):
        if table != "posts":
            yield reading.validated(table, raw)
            continue
        for (file,), posts in raw.partition_by(FILE, as_dict=True).items():
            authors, keys = authors_in(Path(file).parent), posts["post_id"].hash()
            edges = authors[authors["post"].search_sorted(keys)]
            by_edge = pl.when(edges["post"] == keys).then(edges["author"].cast(pl.String))
            named = posts.with_columns(user_id=pl.coalesce(pl.col("^user_id$"), by_edge))
            yield reading.piece(table, named.drop_nulls("user_id"))
            yield Piece(SKIPPED, named.filter(pl.col("user_id").is_null()))


def _read_edges(reading: Reading) -> Iterator[Piece]:
    return reading.from_tables(partial(read_pieces, is_header=_EDGES), _edge_pieces)


EXPORTS = [
    Export("TwiBot-20", Signature(["ID profile tweet"]), _read_accounts),
    Export("TwiBot-22", Signature(["id text", "id username"]), _read_nodes, file_name=r"node\.json.*"),
    Export("edges", _EDGES, _read_edges, formats=TABLE_FORMATS),
]
