"""Tables in our own columns, or in those that a config maps to them."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from trustnet.data.exports.base import Piece, Reading
from trustnet.data.files import ROW, possible_headers
from trustnet.data.layout import Layout
from trustnet.data.schema import LABELS, POSTS, SCHEMAS, USERS
from trustnet.data.streams import name_of
from trustnet.data.tables import conform, raw_pieces

_LABEL_FILES = ("labels", "label", "split")
_POST_ONLY = POSTS.columns.keys() - USERS.columns.keys()


def table_named(path: Path) -> str | None:
    return LABELS.name if name_of(path) in _LABEL_FILES else name_of(path) if name_of(path) in SCHEMAS else None


def table_by_columns(headers: Iterable[Iterable[str]], layout: Layout) -> str:
    """Whether a lone table is one of posts or of users."""
    for row in map(list, headers):
        posts, users = POSTS.match(row, layout.posts), USERS.match(row, layout.users)
        if "user_id" in posts or "user_id" in users:
            only_times = "created_at" in posts and users.keys() <= {"created_at", *LABELS.columns}
            return POSTS.name if posts.keys() & _POST_ONLY or only_times or layout.posts else USERS.name
    return POSTS.name if layout.posts else USERS.name


def read_plain(reading: Reading, table: str | None, with_authors: bool) -> Iterator[Piece]:
    """`with_authors` also takes profile columns and labels from the rows of posts."""
    path, layout = reading.path, reading.layout
    table = table or table_by_columns(possible_headers(path), layout)
    for number, raw in enumerate(raw_pieces(path, SCHEMAS[table], layout)):
        if table == POSTS.name and with_authors:
            of_posts = POSTS.match(raw.drop(ROW).columns, layout.posts)
            others = [header for header in raw.drop(ROW).columns if header not in of_posts.values()]
            of_users = USERS.match(others, layout.users)
            key = {"user_id": of_posts["user_id"]} if "user_id" in of_posts else {}
            if of_labels := {name: of_users.pop(name) for name in ("label", "fold") if name in of_users}:
                yield reading.piece(LABELS.name, raw, key | of_labels)
            if of_users:
                yield reading.piece(USERS.name, raw, of_users | key)
            raw = raw.drop(*of_users.values(), *of_labels.values())
        yield Piece(table, conform(raw, SCHEMAS[table], str(path), layout, quiet=number > 0))
