"""The three tables together, checked against each other."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path

import polars as pl

from trustnet.core.console import log
from trustnet.core.errors import InputError
from trustnet.data.coverage import Coverage, summarise_posts
from trustnet.data.duplicates import first_few, without_repeats
from trustnet.data.io.listing import root_of
from trustnet.data.io.zones import noting_zone
from trustnet.data.labels import normalise_labels, with_labels
from trustnet.data.layout import Layout
from trustnet.data.leakage import without_leaks
from trustnet.data.schema import FOLLOWS, POSTS
from trustnet.data.sources import Frame, from_frames, from_path, read_labels
from trustnet.data.summary import ReadSummary

type Data = str | PathLike[str] | Accounts | Frame | Mapping[str, Frame]
type Labels = bool | str | PathLike[str] | Frame


@dataclass(frozen=True)
class Accounts:
    """The validated tables of one input. A table that the input lacks is empty.

    Attributes:
        users: One row for each account. It always has `label`.
        posts: One row for each post.
        follows: Rows of `user_id` and `follows_id`.
        folder: The folder at which picture paths start.
        summary: Counts of what was read and dropped.
        coverage: What the crawl collected.
    """

    users: pl.DataFrame
    posts: pl.DataFrame
    follows: pl.DataFrame
    folder: Path | None = None
    summary: ReadSummary = field(default_factory=ReadSummary)
    coverage: Coverage = field(default_factory=Coverage)

    def label_counts(self) -> dict[str, int]:
        """Return how many accounts have each label."""
        return dict(self.users["label"].drop_nulls().value_counts().sort("label").rows())


def read_accounts(
    data: Data,
    genuine: str | None = None,
    labels: Labels = True,
    pictures: str | PathLike[str] | None = None,
    layout: Layout | None = None,
) -> Accounts:
    """Read and validate an input.

    Args:
        data: A data folder, an export, a table, a frame, or a mapping from `users`, `posts` and `follows` to frames.
        genuine: The label of genuine accounts, where its spelling is not a usual one.
        labels: A file or frame of labels that override the data's own, or False to read none.
        pictures: The folder at which picture paths start, if not the data folder.
        layout: The user's mapping from our columns to the files' headers.
    """
    if isinstance(data, Accounts):
        return data if isinstance(labels, bool) else _relabelled(data, read_labels(labels, layout), genuine, layout)
    with open_accounts(data, genuine, labels, layout) as (accounts, pieces):
        return with_posts(replace(accounts, folder=Path(pictures)) if pictures else accounts, pieces)


def with_posts(accounts: Accounts, pieces: Iterable[pl.DataFrame]) -> Accounts:
    """Return `accounts` with all the `pieces` of their posts in memory, without duplicates."""
    posts = pl.concat([accounts.posts, *pieces], how="diagonal")
    distinct = without_repeats(posts)
    accounts.summary.count_posts(distinct)
    accounts.summary.repeats += posts.height - distinct.height
    return with_coverage(replace(accounts, posts=distinct), [summarise_posts(distinct)])


def with_coverage(accounts: Accounts, summaries: list[pl.DataFrame]) -> Accounts:
    """Return `accounts` with their coverage, computed from the `summaries` of their posts, and log what was read."""
    coverage = Coverage.of(accounts.users, summaries)
    log.info(f"{accounts.summary} {coverage}".strip())
    return replace(accounts, coverage=coverage)


@contextmanager
def open_accounts(
    data: Data, genuine: str | None, labels: Labels, layout: Layout | None
) -> Iterator[tuple[Accounts, Iterator[pl.DataFrame]]]:
    """Yield the accounts without their posts, and an iterator over chunks of the posts.

    Args:
        data: The input, in any form that `read_accounts` takes.
        genuine: The label of genuine accounts, where its spelling is not a usual one.
        labels: A file or frame of labels that override the data's own, or False to read none.
        layout: The user's mapping from our columns to the files' headers.
    """
    layout, summary = layout or Layout(), ReadSummary()
    path = Path(data) if isinstance(data, str | PathLike) else None
    given_labels = None if isinstance(labels, bool) else read_labels(labels, layout)
    with noting_zone(summary), from_path(path, layout, summary) if path else from_frames(data, layout) as tables:
        users = tables.users
        _check_ids(users["user_id"])
        for given in (tables.labels, given_labels):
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
        no_posts, folder = users.select("user_id").clear(), path and root_of(path)
        accounts = Accounts(users, no_posts, follows.unique(maintain_order=True), folder, summary)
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
        raise InputError(f"users has duplicate user_id values: {first_few(repeated)}. Keep one row for each account.")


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
            f"posts has rows of unknown accounts: user_id {first_few(unknown)}. "
            "Add them to users, or remove their posts."
        )
    return posts
