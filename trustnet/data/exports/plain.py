"""Tables in our own columns, or in those that a config maps to them."""

from collections.abc import Generator, Iterator
from functools import partial

import polars as pl

from trustnet.data.exports.reading import Piece, Reading
from trustnet.data.io.files import FILE, ROW
from trustnet.data.io.tables import conform, raw_pieces
from trustnet.data.schema import ANNOTATIONS, LABELS, MAYBE_OF_POSTS, POSTS, SCHEMAS, USERS, plain


def read_plain(reading: Reading, table: str, with_authors: bool) -> Iterator[Piece]:
    """The pieces of files that all hold one table.

    Args:
        reading: The files.
        table: The name of their table.
        with_authors: Whether to take profile columns and labels from the rows of posts too.
    """
    layout, seen = reading.layout, set()
    for raw in reading.batches(partial(raw_pieces, schema=SCHEMAS[table], layout=layout)):
        source = raw[FILE][0] if raw.height else str(reading.paths[0])
        if table == POSTS.name and with_authors:
            raw = yield from _author_pieces(reading, raw)
        yield Piece(table, conform(raw, SCHEMAS[table], source, layout, quiet=tuple(raw.columns) in seen))
        seen.add(tuple(raw.columns))


def _author_pieces(reading: Reading, raw: pl.DataFrame) -> Generator[Piece, None, pl.DataFrame]:
    """Returns the columns that are left for the posts."""
    layout, headers = reading.layout, raw.drop(FILE, ROW).columns
    of_posts = POSTS.match(headers, layout.headers(POSTS.name))
    taken = MAYBE_OF_POSTS.union(map(plain, (*of_posts.values(), *layout.headers(POSTS.name).values())))
    found = USERS.match((header for header in headers if plain(header) not in taken), layout.headers(USERS.name))
    of_users = {**found, **layout.users}
    of_users.pop("user_id", None)
    key = {"user_id": layout.posts.get("user_id", of_posts["user_id"])} if "user_id" in of_posts else {}
    if of_labels := {name: of_users.pop(name) for name in ANNOTATIONS if name in of_users}:
        yield reading.piece(LABELS.name, raw, key | of_labels)
    if of_users:
        yield reading.piece(USERS.name, raw, key | of_users)
    return raw.drop(found.values())
