"""Which files of a folder hold which of our tables."""

import re
from collections.abc import Collection, Iterable
from pathlib import Path

import polars as pl

from trustnet.core.errors import InputError
from trustnet.data.io.bad_records import BadRecords
from trustnet.data.io.files import ROW, possible_headers
from trustnet.data.io.streams import name_of
from trustnet.data.io.tables import raw_pieces
from trustnet.data.layout import Layout
from trustnet.data.schema import FOLLOWS, LABELS, POSTS, SCHEMAS, USERS

_PART = r"([\W_]*(part|page|batch|chunk)?[\W\d_]*\d\)?)?"  # as in posts_2, posts (1) and posts-2024-01
_NAMES = {
    USERS.name: re.compile(f"users{_PART}"),
    POSTS.name: re.compile(f"(posts?|tweets?|statuses|toots|weibos|微博|帖子){_PART}"),
    FOLLOWS.name: re.compile(f"follows{_PART}"),
    LABELS.name: re.compile("labels?|split"),
}
_OTHER_NAMES_OF_USERS = re.compile(f"(user|accounts|profiles|用户|账号){_PART}")
_POST_ONLY = POSTS.columns.keys() - USERS.columns.keys()


def table_named(path: Path) -> str | None:
    """Return the table that the name of `path` says it holds, whole or in part, or None."""
    return next((table for table, names in _NAMES.items() if names.fullmatch(name_of(path))), None)


def plain_tables(paths: Iterable[Path], root: Path, layout: Layout) -> dict[Path, str]:
    """`tables_by_name`, but a table of users that has a row for each post is one of posts.

    Args:
        paths: Table files that are no export.
        root: The data folder. Tables lie in it, or in parts in a folder such as `posts/`.
        layout: The user's mapping.
    """
    tables = tables_by_name(paths, root, layout)
    if POSTS.name in tables.values():
        return tables
    doubtful = (path for path, table in tables.items() if table == USERS.name and has_columns(path, table, layout))
    return tables | {path: _table_by_repeats(path, layout) for path in doubtful}


def tables_by_name(paths: Iterable[Path], root: Path, layout: Layout) -> dict[Path, str]:
    """The table of each file whose name says it. A part, or a file under another word, must have its columns too.

    Args:
        paths: Table files that are no export.
        root: The data folder. Tables lie in it, or in parts in a folder such as `posts/`.
        layout: The user's mapping.
    """
    beside = [path for path in paths if root in (path.parent, path.parent.parent)]
    top = [path for path in beside if path.parent == root]
    named = {path: table_named(path if path.parent == root else Path(f"{path.parent.name}.csv")) for path in beside}
    if USERS.name not in named.values():
        named |= {path: USERS.name for path in top if _OTHER_NAMES_OF_USERS.fullmatch(name_of(path))}
    if any(name_of(path) == LABELS.name for path in top):
        named |= {path: None for path in top if name_of(path) == "label"}
    tables = {
        path: table
        for path, table in named.items()
        if table and ((path in top and name_of(path) in SCHEMAS) or has_columns(path, table, layout))
    }
    # Under any other ending, such as posts_march, only the very same columns show a part.
    columns = {_header(path, POSTS.name, layout) for path, table in tables.items() if table == POSTS.name}
    for path in top:
        is_candidate = path not in tables and _NAMES[POSTS.name].match(name_of(path))
        if is_candidate and _header(path, POSTS.name, layout) in columns - {frozenset()}:
            tables[path] = POSTS.name
    return dict(sorted(tables.items()))


def unnamed_tables(paths: Iterable[Path], root: Path, layout: Layout) -> dict[Path, str]:
    """The tables of an input in which no name says users or posts: one table of either, or several of posts.

    Args:
        paths: Table files that are no export.
        root: The folder that they lie in.
        layout: The user's mapping.
    """
    top = [path for path in paths if path.parent == root]
    named = plain_tables(top, root, layout)
    unnamed = [path for path in top if path not in named]
    if len(unnamed) == 1:
        return named | {unnamed[0]: _lone_table(unnamed[0], layout)}
    found = {path: POSTS.name for path in unnamed if has_columns(path, POSTS.name, layout)}
    if layout.users:
        found = {path: USERS.name for path in unnamed if has_columns(path, USERS.name, layout)} | found
    if not found:
        raise InputError(
            f"{root} has no users table, no posts table and no export that trustnet knows. "
            "Add users.csv or posts.csv (or .tsv, .parquet, .jsonl, .xlsx), or name one file."
        )
    return named | found


def table_by_rows(raw: pl.DataFrame, source: str, layout: Layout) -> str:
    """Whether a lone table is one of posts or of users.

    Args:
        raw: Its first rows, under its own headers.
        source: Its name, for messages.
        layout: The user's mapping.
    """
    users = USERS.match(raw.columns, layout.headers(USERS.name))
    if _are_posts(raw.columns, layout):
        return POSTS.name
    if "user_id" not in users or not (repeats := raw.filter(raw[users["user_id"]].is_duplicated())).height:
        return USERS.name
    ids = repeats[users["user_id"]]
    varying = [
        column for column in repeats if pl.DataFrame({"id": ids, "cell": column}).n_unique() > 1.5 * ids.n_unique()
    ]
    if any(column.name == users.get("created_at") for column in varying):  # an account is created once
        return POSTS.name
    for column in varying:
        is_text = column.dtype == pl.String and column.str.contains(r"\p{L}").any()
        if is_text and column.name not in users.values() and 2 * repeats.height > raw.height:
            raise InputError(
                f"{source} has several rows for each account, as posts do, but no column of posts. If {column.name} "
                f"is their text, name it text, or map it in a --config as `data: {{posts: {{text: {column.name}}}}}`."
            )
    return USERS.name


def _header(path: Path, table: str, layout: Layout) -> frozenset[str]:
    """The file's headers as a table of this kind. Empty if it has none."""
    schema, given = SCHEMAS[table], layout.headers(table)
    rows = (row for row in possible_headers(path) if schema.match(row, given).keys() >= {*schema.required, *given})
    return frozenset(next(rows, ()))


def has_columns(path: Path, table: str, layout: Layout) -> bool:
    """Return whether a file has the columns of one of our tables.

    Args:
        path: The file.
        table: The table's name.
        layout: The user's mapping from our columns to the files' headers.
    """
    header = _header(path, table, layout)
    if table == LABELS.name:
        return len(LABELS.match(header, layout.headers(table))) > 1
    return bool(header) and (table != POSTS.name or _are_posts(header, layout))


def _are_posts(headers: Collection[str], layout: Layout) -> bool:
    posts, users = (schema.match(headers, layout.headers(schema.name)) for schema in (POSTS, USERS))
    only_times = "created_at" in posts and users.keys() <= {"created_at", *LABELS.columns}
    return bool(posts.keys() & _POST_ONLY or only_times or layout.posts)


def _lone_table(path: Path, layout: Layout) -> str:
    is_posts = layout.posts or has_columns(path, POSTS.name, layout)
    return POSTS.name if is_posts else _table_by_repeats(path, layout)


def _table_by_repeats(path: Path, layout: Layout) -> str:
    with BadRecords().active():  # reading for good counts them
        first = next(raw_pieces(path, USERS, layout)).drop(ROW)
    ids = first[USERS.match(first.columns, layout.headers(USERS.name)).get("user_id", first.columns[0])]
    return (
        table_by_rows(first, str(path), layout) if 2 * ids.drop_nulls().is_duplicated().sum() > len(ids) else USERS.name
    )
