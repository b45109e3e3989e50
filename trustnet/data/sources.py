"""Where tables come from: a folder of our own, an export, or frames."""

import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

import polars as pl

from trustnet.atomic import restore
from trustnet.data.exports.plain import table_by_columns
from trustnet.data.exports.registry import export_of
from trustnet.data.files import find_table, is_table
from trustnet.data.labels import one_row_each
from trustnet.data.layout import Layout
from trustnet.data.schema import FOLLOWS, LABELS, POSTS, SCHEMAS, USERS
from trustnet.data.tables import conform, read_table, table_pieces
from trustnet.data.tally import Tally
from trustnet.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

Frame: TypeAlias = "pl.DataFrame | pd.DataFrame"


@dataclass(frozen=True)
class Tables:
    users: pl.DataFrame
    posts: Iterable[pl.DataFrame] = ()
    follows: pl.DataFrame | None = None
    labels: pl.DataFrame | None = None


def read_labels(labels: "str | PathLike[str] | Frame", layout: Layout | None) -> pl.DataFrame:
    if isinstance(labels, str | PathLike):
        return one_row_each(read_table(Path(labels), LABELS, layout), str(labels))
    return one_row_each(conform(_as_polars(labels), LABELS, "labels", layout or Layout()), "labels")


@contextmanager
def from_path(path: Path, layout: Layout, tally: Tally) -> Iterator[Tables]:
    restore(path)
    if not path.exists():
        raise InputError(f"{path} does not exist. Give a folder with users.csv and posts.csv, or an export.")
    if _holds_our_tables(path, layout):
        yield _from_folder(path, layout)
        return
    from trustnet.data.exports.conversion import write_tables

    with tempfile.TemporaryDirectory(prefix="trustnet-") as scratch:
        converted = write_tables(path, layout, Path(scratch))
        tally.repeats, tally.unjoined, tally.skipped = converted.repeats, converted.unjoined, converted.skipped
        yield _from_folder(Path(scratch), Layout())


def _holds_our_tables(path: Path, layout: Layout) -> bool:
    if not path.is_dir():
        return False
    users, posts = find_table(path, USERS.name), find_table(path, POSTS.name)
    if users is None or layout.users or layout.posts:
        return users is not None
    return not any(map(export_of, [users, posts] if posts else filter(is_table, path.iterdir())))


def _from_folder(folder: Path, layout: Layout) -> Tables:
    paths = {name: path for name in SCHEMAS if (path := find_table(folder, name))}
    return Tables(
        read_table(paths[USERS.name], USERS, layout),
        table_pieces(paths[POSTS.name], POSTS, layout) if POSTS.name in paths else (),
        read_table(paths[FOLLOWS.name], FOLLOWS, layout) if FOLLOWS.name in paths else None,
        read_labels(paths[LABELS.name], layout) if LABELS.name in paths else None,
    )


@contextmanager
def from_frames(data: "Frame | Mapping[str, Frame]", layout: Layout) -> Iterator[Tables]:
    given = data if isinstance(data, Mapping) else {table_by_columns([_as_polars(data).columns], layout): data}
    if not given.keys() & {USERS.name, POSTS.name} or not given.keys() <= SCHEMAS.keys():
        raise InputError(
            f"Give the tables as users, posts and, optionally, follows and labels; got {', '.join(given)}."
        )
    frames = {name: _as_polars(frame) for name, frame in given.items()}
    if USERS.name not in frames:  # by the way of a file of posts, whose rows may hold their authors too
        with tempfile.TemporaryDirectory(prefix="trustnet-") as scratch:
            for name, frame in frames.items():
                frame.write_parquet(Path(scratch) / f"{name}.parquet")
            with from_path(Path(scratch), layout, Tally()) as converted:
                yield converted
        return
    tables = {name: conform(frame, SCHEMAS[name], name, layout) for name, frame in frames.items()}
    labels = one_row_each(tables[LABELS.name], LABELS.name) if LABELS.name in tables else None
    posts = [tables[POSTS.name]] if POSTS.name in tables else []
    yield Tables(tables[USERS.name], posts, tables.get(FOLLOWS.name), labels)


def _as_polars(frame: Frame) -> pl.DataFrame:
    if isinstance(frame, pl.DataFrame):
        return frame
    if not hasattr(frame, "index") or not hasattr(frame, "columns"):
        raise InputError(f"Expected a folder, or pandas or polars frames; got {type(frame).__name__}.")
    return pl.from_pandas(frame, include_index=frame.index.name == "user_id" and "user_id" not in frame.columns)
