"""Where tables come from: a folder of our own, an export, or frames."""

import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, cast

import polars as pl

from trustnet.core.atomic import restore
from trustnet.core.errors import InputError
from trustnet.core.signals import exit_on_signals
from trustnet.data.exports.registry import export_of
from trustnet.data.io.bad_records import BadRecords, counted, counting
from trustnet.data.io.files import find_table, is_table
from trustnet.data.io.folders import plain_tables, table_by_rows, table_named, tables_by_name
from trustnet.data.io.listing import CONVERTED, files_in, log_unused_files
from trustnet.data.io.tables import conform, read_table, table_pieces
from trustnet.data.labels import one_row_each
from trustnet.data.layout import Layout
from trustnet.data.schema import FOLLOWS, LABELS, POSTS, SCHEMAS, USERS, Schema
from trustnet.data.summary import ReadSummary

if TYPE_CHECKING:
    import pandas as pd

type Frame = pl.DataFrame | pd.DataFrame


@dataclass(frozen=True)
class Tables:
    """The parsed tables of an input, before they are checked against each other.

    Attributes:
        users: The accounts.
        posts: Their posts, in chunks.
        follows: Who follows whom, if given.
        labels: A separate table of labels, if given.
    """

    users: pl.DataFrame
    posts: Iterable[pl.DataFrame] = ()
    follows: pl.DataFrame | None = None
    labels: pl.DataFrame | None = None


def read_labels(labels: "str | PathLike[str] | Frame", layout: Layout | None) -> pl.DataFrame:
    """Read `labels`, a file or a frame, with one row for each account. `layout` maps its headers."""
    if isinstance(labels, str | PathLike):
        return one_row_each(read_table(Path(labels), LABELS, layout), str(labels))
    return one_row_each(conform(_as_polars(labels), LABELS, "labels", layout or Layout()), "labels")


@contextmanager
def from_path(path: Path, layout: Layout, summary: ReadSummary) -> Iterator[Tables]:
    """The tables of a folder, a file or an export. Its posts can be read for as long as the context lasts.

    Args:
        path: The input.
        layout: The user's mapping.
        summary: Receives the counts of what an export dropped.
    """
    restore(path)
    if not path.exists():
        raise InputError(f"{path} does not exist. Give a folder with users.csv and posts.csv, or an export.")
    with exit_on_signals():
        if tables := _our_tables(path, layout):
            log_unused_files(path, tables)
            yield _from_files(tables, layout, keep_nulls=(path / CONVERTED).is_file())
            return
        from trustnet.data.exports.conversion import write_tables

        with tempfile.TemporaryDirectory(prefix="trustnet-") as scratch:
            with counting():
                converted = write_tables(path, layout, Path(scratch))
            summary.repeats, summary.unjoined = converted.repeats, converted.unjoined
            summary.skipped = converted.skipped
            tables = {file: file.stem for file in Path(scratch).iterdir()}
            yield _from_files(tables, Layout(keep_columns=layout.keep_columns), keep_nulls=True)


def _our_tables(folder: Path, layout: Layout) -> dict[Path, str]:
    """The table of each file, if this is a folder with a users table and no export."""
    if not folder.is_dir():
        return {}
    for name in SCHEMAS:
        find_table(folder, name)
    top = list(filter(is_table, folder.iterdir()))
    if USERS.name not in map(table_named, top):
        return {}
    tables = tables_by_name(filter(is_table, files_in(folder)), folder, layout)
    main = [path for path, table in tables.items() if table in (USERS.name, POSTS.name)]
    if not (layout.users or layout.posts) and any(map(export_of, main if POSTS.name in tables.values() else top)):
        return {}
    return tables if USERS.name in plain_tables(tables, folder, layout).values() else {}


def _from_files(tables: dict[Path, str], layout: Layout, keep_nulls: bool) -> Tables:
    def whole(schema: Schema) -> pl.DataFrame | None:
        parts = [read_table(path, schema, layout, keep_nulls) for path in tables if tables[path] == schema.name]
        if len(parts) < 2:
            return next(iter(parts), None)
        return pl.concat(parts, how="diagonal").unique(maintain_order=True)  # parts may overlap

    def posts() -> Iterator[pl.DataFrame]:
        for path in (path for path in tables if tables[path] == POSTS.name):
            yield from table_pieces(path, POSTS, layout, keep_nulls)

    with counting() as bad:
        users = cast(pl.DataFrame, whole(USERS))
    if bad.lost_rows:  # which costs their accounts the profile, but not the posts
        with BadRecords().active():
            authors = pl.concat([users.select("user_id"), *(piece.select("user_id").unique() for piece in posts())])
        unknown = authors.unique().join(users, "user_id", "anti").sort("user_id")
        users = pl.concat([users, unknown.head(bad.lost_rows)], how="diagonal")
    labels = whole(LABELS)
    source = " and ".join(str(path) for path in tables if tables[path] == LABELS.name)
    return Tables(users, counted(posts()), whole(FOLLOWS), None if labels is None else one_row_each(labels, source))


@contextmanager
def from_frames(data: "Frame | Mapping[str, Frame]", layout: Layout) -> Iterator[Tables]:
    """The tables of `data`, a frame or a mapping from table names to frames, with `layout` as the user's mapping."""
    given = data if isinstance(data, Mapping) else {table_by_rows(_as_polars(data), "The frame", layout): data}
    if not given.keys() & {USERS.name, POSTS.name} or not given.keys() <= SCHEMAS.keys():
        raise InputError(
            f"Give the tables as users, posts and, optionally, follows and labels; got {', '.join(given)}."
        )
    frames = {name: _as_polars(frame) for name, frame in given.items()}
    if USERS.name not in frames:  # by the way of a file of posts, whose rows may hold their authors too
        with exit_on_signals(), tempfile.TemporaryDirectory(prefix="trustnet-") as scratch:
            for name, frame in frames.items():
                frame.write_parquet(Path(scratch) / f"{name}.parquet")
            with from_path(Path(scratch), layout, ReadSummary()) as converted:
                yield converted
        return
    tables = {name: conform(frame, SCHEMAS[name], name, layout) for name, frame in frames.items()}
    labels = one_row_each(tables[LABELS.name], LABELS.name) if LABELS.name in tables else None
    posts = [tables[POSTS.name]] if POSTS.name in tables else []
    with exit_on_signals():  # the caller may put posts in scratch files
        yield Tables(tables[USERS.name], posts, tables.get(FOLLOWS.name), labels)


def _as_polars(frame: Frame) -> pl.DataFrame:
    if isinstance(frame, pl.DataFrame):
        return frame
    if not hasattr(frame, "index") or not hasattr(frame, "columns"):
        raise InputError(f"Expected a folder, or pandas or polars frames; got {type(frame).__name__}.")
    return pl.from_pandas(frame, include_index=frame.index.name == "user_id" and "user_id" not in frame.columns)
