"""The three tables together, checked against each other."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import TypeAlias

import polars as pl

from trustnet.core.console import log
from trustnet.core.errors import InputError
from trustnet.data.coverage import Coverage, summarise_posts
from trustnet.data.labels import normalise_labels, with_labels
from trustnet.data.layout import Layout
from trustnet.data.leakage import without_leaks
from trustnet.data.schema import FOLLOWS, POSTS
from trustnet.data.sources import Frame, from_frames, from_path, read_labels
from trustnet.data.summary import ReadSummary

Data: TypeAlias = "str | PathLike[str] | Accounts | Frame | Mapping[str, Frame]"
Labels: TypeAlias = "bool | str | PathLike[str] | Frame"

_RESPONSES = ("likes", "reposts", "comments")


@dataclass(frozen=True)
class Accounts:
    """Validated tables. An absent table is empty; `users` always has `label`. Image paths start at `folder`."""

    users: pl.DataFrame
    posts: pl.DataFrame
    follows: pl.DataFrame
    folder: Path | None = None
    summary: ReadSummary = field(default_factory=ReadSummary)
    coverage: Coverage = field(default_factory=Coverage)

    def label_counts(self) -> dict[str, int]:
        return dict(self.users["label"].drop_nulls().value_counts().sort("label").rows())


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
        return data if isinstance(labels, bool) else _relabelled(data, read_labels(labels, layout), genuine, layout)
    with open_accounts(data, genuine, labels, layout) as (accounts, pieces):
        return gathered(replace(accounts, folder=Path(pictures)) if pictures else accounts, pieces)


def gathered(accounts: Accounts, pieces: Iterable[pl.DataFrame]) -> Accounts:
    """What `open_accounts` gave, in memory."""
    posts = pl.concat([accounts.posts, *pieces], how="diagonal")
    distinct = without_repeats(posts)
    accounts.summary.count_posts(distinct)
    accounts.summary.repeats += posts.height - distinct.height
    return assessed(replace(accounts, posts=distinct), [summarise_posts(distinct)])


def assessed(accounts: Accounts, summaries: list[pl.DataFrame]) -> Accounts:
    """Work out what the crawl collected, and log it with what was read."""
    coverage = Coverage.of(accounts.users, summaries)
    log.info(f"{accounts.summary} {coverage}".strip())
    return replace(accounts, coverage=coverage)


@contextmanager
def open_accounts(
    data: Data, genuine: str | None, labels: Labels, layout: Layout | None
) -> Iterator[tuple[Accounts, Iterator[pl.DataFrame]]]:
    """The accounts without their posts, and those in pieces."""
    layout, summary = layout or Layout(), ReadSummary()
    path = Path(data) if isinstance(data, str | PathLike) else None
    marks = None if isinstance(labels, bool) else read_labels(labels, layout)
    with from_path(path, layout, summary) if path else from_frames(data, layout) as tables:
        users = tables.users
        _check_ids(users["user_id"])
        for given in (tables.labels, marks):
            if given is not None and labels is not False:
                users, found = with_labels(users, given)
                summary.unjoined += given.height - found
        if labels is False or "label" not in users.columns:
            users = users.with_columns(label=pl.lit(None, pl.String))
        users = without_leaks(users.with_columns(label=normalise_labels(users["label"], genuine)), layout.keep_columns)
        follows = pl.DataFrame(schema=dict.fromkeys(FOLLOWS.required, pl.String))
        if tables.follows is not None:
            follows = tables.follows.filter(pl.any_horizontal(pl.all().is_in(users["user_id"].implode())))
            summary.unjoined += tables.follows.height - follows.height
        folder = path and (path if path.is_dir() else path.parent)
        accounts = Accounts(
            users, users.select("user_id").clear(), follows.unique(maintain_order=True), folder, summary
        )
        summary.accounts, summary.labels = users.height, Counter(accounts.label_counts())
        yield accounts, (_checked(posts, users["user_id"]) for posts in tables.posts)


def _relabelled(accounts: Accounts, labels: pl.DataFrame, genuine: str | None, layout: Layout | None) -> Accounts:
    users = with_labels(accounts.users, labels)[0]
    users = users.with_columns(label=normalise_labels(users["label"], genuine))
    return replace(accounts, users=without_leaks(users, (layout or Layout()).keep_columns))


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


def post_key(posts: pl.DataFrame) -> pl.Expr:
    """A hash that repeats of one post share, within a run: of its id, or else of its content."""
    content = pl.struct(_content_columns(posts)).hash()
    if "post_id" not in posts:
        return content
    return pl.when(pl.col("post_id").is_null()).then(content).otherwise(pl.struct("user_id", "post_id").hash())


def without_repeats(posts: pl.DataFrame) -> pl.DataFrame:
    """Keep one row of each post, since overlapping crawls repeat them. The row with the highest counts stays."""
    is_repeat = posts.select(post_key(posts).is_duplicated()).to_series()
    if not is_repeat.any():
        return posts
    counts = [name for name in _RESPONSES if name in posts]
    repeats = posts.filter(is_repeat).sort("user_id", *counts)
    repeats = repeats.unique(_content_columns(posts), keep="last", maintain_order=True)
    if "post_id" in posts:
        clashes = repeats.drop_nulls("post_id").filter(pl.struct("user_id", "post_id").is_duplicated())["post_id"]
        if len(clashes := clashes.unique().sort()):
            raise InputError(
                f"posts has duplicate post_id values on rows that differ: {_some(clashes)}. Keep one of each."
            )
    return pl.concat([posts.filter(~is_repeat), repeats])


def _content_columns(posts: pl.DataFrame) -> list[str]:
    """A later crawl finds more likes on the same post, so counts tell posts apart only where nothing else can."""
    is_identified = {"post_id", "created_at", "text"} & set(posts.columns)
    return [name for name in posts.columns if name not in _RESPONSES or not is_identified]


def _some(ids: pl.Series) -> str:
    return ", ".join(ids.head(3)) + (f" and {len(ids) - 3:,} more" if len(ids) > 3 else "")
