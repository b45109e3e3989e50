"""The three tables together, checked against each other."""

from collections.abc import Mapping
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

import polars as pl

from trustnet.console import log
from trustnet.data.files import find_table
from trustnet.data.labels import normalise_labels
from trustnet.data.schema import FOLLOWS, POSTS, USERS
from trustnet.data.tables import conform, read_table
from trustnet.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

Frame: TypeAlias = "pl.DataFrame | pd.DataFrame"
Data: TypeAlias = "str | PathLike[str] | Accounts | Frame | Mapping[str, Frame]"

_SCHEMAS = {schema.name: schema for schema in (USERS, POSTS, FOLLOWS)}


@dataclass(frozen=True)
class Accounts:
    """Validated tables. An absent table is empty; `users` always has `label`. Image paths start at `folder`."""

    users: pl.DataFrame
    posts: pl.DataFrame
    follows: pl.DataFrame
    folder: Path | None = None

    def label_counts(self) -> dict[str, int]:
        return dict(self.users["label"].drop_nulls().value_counts().sort("label").rows())


def read_accounts(
    data: Data, genuine: str | None = None, labels: bool = True, pictures: str | PathLike[str] | None = None
) -> Accounts:
    """Read a data folder, a users frame, or a mapping from `users`, `posts` and `follows` to frames.

    `genuine` names the label of genuine accounts. Without `labels`, that column is not read.
    `pictures` is the folder at which image paths start, if not the data folder.
    """
    if isinstance(data, Accounts):
        return data
    folder = Path(data) if isinstance(data, str | PathLike) else None
    tables = _from_frames(data) if folder is None else _from_folder(folder)
    if "posts" in tables and tables["posts"].width < 2:
        raise InputError(f"posts needs user_id and at least one of: {', '.join(list(POSTS.columns)[1:])}.")
    users, posts, follows = (
        tables.get(name, pl.DataFrame(schema=dict.fromkeys(schema.required, pl.String)))
        for name, schema in _SCHEMAS.items()
    )
    _check_ids(users, posts)
    if not labels or "label" not in users.columns:
        users = users.with_columns(label=pl.lit(None, pl.String))
    users = users.with_columns(label=normalise_labels(users["label"], genuine))
    accounts = Accounts(
        users, _without_repeats(posts), follows.unique(maintain_order=True), Path(pictures) if pictures else folder
    )
    counts = ", ".join(f"{count:,} {label}" for label, count in accounts.label_counts().items())
    log.info(f"Read {users.height:,} accounts{counts and f' ({counts})'} and {accounts.posts.height:,} posts.")
    return accounts


def _from_folder(folder: Path) -> dict[str, pl.DataFrame]:
    if not folder.is_dir():
        problem = "is not a folder" if folder.exists() else "does not exist"
        raise InputError(f"{folder} {problem}. Give a folder with users.csv and, optionally, posts.csv.")
    paths = {name: path for name in _SCHEMAS if (path := find_table(folder, name))}
    if "users" not in paths:
        raise InputError(f"{folder} has no users table. Add users.csv (or .tsv, .parquet, .jsonl, .xlsx).")
    return {name: read_table(path, _SCHEMAS[name]) for name, path in paths.items()}


def _from_frames(data: "Frame | Mapping[str, Frame]") -> dict[str, pl.DataFrame]:
    frames = data if isinstance(data, Mapping) else {"users": data}
    if "users" not in frames or not frames.keys() <= _SCHEMAS.keys():
        raise InputError(f"Give the tables as users and, optionally, posts and follows; got {', '.join(frames)}.")
    return {name: conform(_as_polars(frame), _SCHEMAS[name], name) for name, frame in frames.items()}


def _as_polars(frame: Frame) -> pl.DataFrame:
    if isinstance(frame, pl.DataFrame):
        return frame
    if not hasattr(frame, "index") or not hasattr(frame, "columns"):
        raise InputError(f"Expected a folder, or pandas or polars frames; got {type(frame).__name__}.")
    return pl.from_pandas(frame, include_index=frame.index.name == "user_id" and "user_id" not in frame.columns)


def _check_ids(users: pl.DataFrame, posts: pl.DataFrame) -> None:
    ids = users["user_id"]
    if ids.is_empty():
        raise InputError("users has no rows.")
    if len(repeated := ids.filter(ids.is_duplicated()).unique().sort()):
        raise InputError(f"users has duplicate user_id values: {_some(repeated)}. Keep one row for each account.")
    authors = posts["user_id"].unique().sort()
    if len(unknown := authors.filter(~authors.is_in(ids.implode()))):
        raise InputError(
            f"posts has rows of unknown accounts: user_id {_some(unknown)}. Add them to users, or remove their posts."
        )


def _without_repeats(posts: pl.DataFrame) -> pl.DataFrame:
    """Overlapping crawls repeat posts. Without an id, a repeated row may be a real second post."""
    if "post_id" not in posts.columns:
        return posts
    has_id = pl.col("post_id").is_not_null()
    is_repeat = has_id & pl.struct("user_id", "post_id").is_duplicated()
    repeats = posts.filter(is_repeat).unique(maintain_order=True)
    if len(clashes := repeats.filter(is_repeat)["post_id"].unique().sort()):
        raise InputError(f"posts has duplicate post_id values on rows that differ: {_some(clashes)}. Keep one of each.")
    if repeats.is_empty():
        return posts
    distinct = pl.concat([posts.filter(~is_repeat), repeats])
    log.info("Dropped %s repeated posts.", f"{posts.height - distinct.height:,}")
    return distinct


def _some(ids: pl.Series) -> str:
    return ", ".join(ids.head(3)) + (f" and {len(ids) - 3:,} more" if len(ids) > 3 else "")
