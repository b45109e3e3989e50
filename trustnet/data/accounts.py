"""The three tables together, checked against each other."""

import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

import polars as pl

from trustnet.atomic import restore
from trustnet.console import log
from trustnet.data.exports.registry import export_of
from trustnet.data.files import find_table, is_table
from trustnet.data.labels import normalise_labels, one_row_each, with_labels
from trustnet.data.layout import Layout
from trustnet.data.schema import FOLLOWS, LABELS, POSTS, SCHEMAS, USERS
from trustnet.data.tables import conform, read_table, table_pieces
from trustnet.data.tally import Tally
from trustnet.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

Frame: TypeAlias = "pl.DataFrame | pd.DataFrame"
Data: TypeAlias = "str | PathLike[str] | Accounts | Frame | Mapping[str, Frame]"
Labels: TypeAlias = "bool | str | PathLike[str] | Frame"


@dataclass(frozen=True)
class Accounts:
    """Validated tables. An absent table is empty; `users` always has `label`. Image paths start at `folder`."""

    users: pl.DataFrame
    posts: pl.DataFrame
    follows: pl.DataFrame
    folder: Path | None = None
    tally: Tally = field(default_factory=Tally)

    def label_counts(self) -> dict[str, int]:
        return dict(self.users["label"].drop_nulls().value_counts().sort("label").rows())


@dataclass(frozen=True)
class _Tables:
    users: pl.DataFrame
    posts: Iterable[pl.DataFrame] = ()
    follows: pl.DataFrame | None = None
    labels: pl.DataFrame | None = None


def read_accounts(
    data: Data,
    genuine: str | None = None,
    labels: Labels = True,
    pictures: str | PathLike[str] | None = None,
    layout: Layout | None = None,
) -> Accounts:
    """Read a data folder, an export, a table, a frame, or a mapping from `users`, `posts` and `follows` to frames.

    `genuine` names the label of genuine accounts. `labels` is a file or frame of labels to go before the data's own,
    or False to read none. `pictures` is the folder at which image paths start, if not the data folder.
    """
    if isinstance(data, Accounts):
        return data if isinstance(labels, bool) else _relabelled(data, read_labels(labels, layout), genuine)
    with open_accounts(data, genuine, labels, layout) as (accounts, pieces):
        return gathered(replace(accounts, folder=Path(pictures)) if pictures else accounts, pieces)


def gathered(accounts: Accounts, pieces: Iterable[pl.DataFrame]) -> Accounts:
    """What `open_accounts` gave, in memory."""
    posts = pl.concat([accounts.posts, *pieces], how="diagonal")
    distinct = without_repeats(posts)
    accounts.tally.count_posts(distinct)
    accounts.tally.repeats += posts.height - distinct.height
    log.info(accounts.tally)
    return replace(accounts, posts=distinct)


@contextmanager
def open_accounts(
    data: Data, genuine: str | None, labels: Labels, layout: Layout | None
) -> Iterator[tuple[Accounts, Iterator[pl.DataFrame]]]:
    """The accounts without their posts, and those in pieces."""
    layout, tally = layout or Layout(), Tally()
    path = Path(data) if isinstance(data, str | PathLike) else None
    marks = None if isinstance(labels, bool) else read_labels(labels, layout)
    with _from_path(path, layout, tally) if path else _from_frames(data, layout) as tables:
        users = tables.users
        _check_ids(users["user_id"])
        for given in (tables.labels, marks):
            if given is not None and labels is not False:
                users, found = with_labels(users, given)
                tally.unjoined += given.height - found
        if labels is False or "label" not in users.columns:
            users = users.with_columns(label=pl.lit(None, pl.String))
        users = users.with_columns(label=normalise_labels(users["label"], genuine))
        follows = pl.DataFrame(schema=dict.fromkeys(FOLLOWS.required, pl.String))
        if tables.follows is not None:
            follows = tables.follows.filter(pl.any_horizontal(pl.all().is_in(users["user_id"].implode())))
            tally.unjoined += tables.follows.height - follows.height
        folder = path and (path if path.is_dir() else path.parent)
        accounts = Accounts(users, users.select("user_id").clear(), follows.unique(maintain_order=True), folder, tally)
        tally.accounts, tally.labels = users.height, Counter(accounts.label_counts())
        yield accounts, (_checked(posts, users["user_id"]) for posts in tables.posts)


def read_labels(labels: "str | PathLike[str] | Frame", layout: Layout | None) -> pl.DataFrame:
    if isinstance(labels, str | PathLike):
        return one_row_each(read_table(Path(labels), LABELS, layout), str(labels))
    return one_row_each(conform(_as_polars(labels), LABELS, "labels", layout or Layout()), "labels")


def _relabelled(accounts: Accounts, labels: pl.DataFrame, genuine: str | None) -> Accounts:
    users = with_labels(accounts.users, labels)[0]
    return replace(accounts, users=users.with_columns(label=normalise_labels(users["label"], genuine)))


@contextmanager
def _from_path(path: Path, layout: Layout, tally: Tally) -> Iterator[_Tables]:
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


def _from_folder(folder: Path, layout: Layout) -> _Tables:
    paths = {name: path for name in SCHEMAS if (path := find_table(folder, name))}
    return _Tables(
        read_table(paths[USERS.name], USERS, layout),
        table_pieces(paths[POSTS.name], POSTS, layout) if POSTS.name in paths else (),
        read_table(paths[FOLLOWS.name], FOLLOWS, layout) if FOLLOWS.name in paths else None,
        read_labels(paths[LABELS.name], layout) if LABELS.name in paths else None,
    )


@contextmanager
def _from_frames(data: "Frame | Mapping[str, Frame]", layout: Layout) -> Iterator[_Tables]:
    from trustnet.data.exports.plain import table_by_columns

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
            with _from_path(Path(scratch), layout, Tally()) as converted:
                yield converted
        return
    tables = {name: conform(frame, SCHEMAS[name], name, layout) for name, frame in frames.items()}
    labels = one_row_each(tables[LABELS.name], LABELS.name) if LABELS.name in tables else None
    posts = [tables[POSTS.name]] if POSTS.name in tables else []
    yield _Tables(tables[USERS.name], posts, tables.get(FOLLOWS.name), labels)


def _as_polars(frame: Frame) -> pl.DataFrame:
    if isinstance(frame, pl.DataFrame):
        return frame
    if not hasattr(frame, "index") or not hasattr(frame, "columns"):
        raise InputError(f"Expected a folder, or pandas or polars frames; got {type(frame).__name__}.")
    return pl.from_pandas(frame, include_index=frame.index.name == "user_id" and "user_id" not in frame.columns)


def _check_ids(ids: pl.Series) -> None:
    if ids.is_empty():
        raise InputError("users has no rows.")
    if len(repeated := ids.filter(ids.is_duplicated()).unique().sort()):
        raise InputError(f"users has duplicate user_id values: {_some(repeated)}. Keep one row for each account.")


def _checked(posts: pl.DataFrame, ids: pl.Series) -> pl.DataFrame:
    posts = posts.drop("observed_at", strict=False)  # it has served to date the posts
    if posts.width < 2 and posts.height:
        raise InputError(
            f"posts needs user_id and at least one of: {', '.join(list(POSTS.columns)[1:])}. "
            "Rename its columns, or map them in a --config as `data: {posts: {text: YOUR_HEADER}}`."
        )
    authors = posts["user_id"].unique()
    if len(unknown := authors.filter(~authors.is_in(ids.implode())).sort()):
        raise InputError(
            f"posts has rows of unknown accounts: user_id {_some(unknown)}. Add them to users, or remove their posts."
        )
    return posts


def without_repeats(posts: pl.DataFrame) -> pl.DataFrame:
    """Overlapping crawls repeat posts. Without an id, a repeated row may be a real second post."""
    if "post_id" not in posts.columns:
        return posts
    is_repeat = pl.col("post_id").is_not_null() & pl.struct("user_id", "post_id").is_duplicated()
    if (repeats := posts.filter(is_repeat)).is_empty():
        return posts
    # A later crawl finds more likes on the same post.
    counts = [name for name in ("likes", "reposts", "comments") if name in posts]
    repeats = repeats.sort(*counts, "post_id").unique(posts.drop(counts).columns, keep="last", maintain_order=True)
    if len(clashes := repeats.filter(is_repeat)["post_id"].unique().sort()):
        raise InputError(f"posts has duplicate post_id values on rows that differ: {_some(clashes)}. Keep one of each.")
    return pl.concat([posts.filter(~is_repeat), repeats])


def _some(ids: pl.Series) -> str:
    return ", ".join(ids.head(3)) + (f" and {len(ids) - 3:,} more" if len(ids) > 3 else "")
