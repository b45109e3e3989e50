"""Sharding of an input of any size into runs of whole accounts that fit in memory."""

import itertools
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from trustnet.core.workers import Workers, local_workers
from trustnet.data.accounts import (
    Accounts,
    Data,
    Labels,
    open_accounts,
    read_accounts,
    with_coverage,
    with_posts,
)
from trustnet.data.coverage import summarise_posts
from trustnet.data.duplicates import post_key, without_repeats
from trustnet.data.layout import Layout
from trustnet.data.spill import Block, spill_each
from trustnet.data.windows import ACCOUNT

SHARD_POSTS, SHARD_ACCOUNTS = 150_000, 10_000
_POSTS_IN_MEMORY = 600_000
_BLOCK_POSTS = 8192  # a shard reads whole blocks, so small ones waste little


@dataclass(frozen=True)
class Shard:
    """A run of consecutive accounts. It can be sent to another process, which then reads the posts itself.

    Attributes:
        first: The row of its first account in the whole input.
        accounts: Its accounts, without their posts if those are in `blocks`.
        blocks: The scratch blocks that hold its posts, among others.
    """

    first: int
    accounts: Accounts
    blocks: list[Block]

    def load(self) -> Accounts:
        """Return the accounts with their posts."""
        if not self.blocks:
            return self.accounts
        own = pl.col(ACCOUNT).is_between(self.first, self.first + self.accounts.users.height, "left")
        parts = (block.load().filter(own) for block in self.blocks)
        posts = pl.concat([self.accounts.posts, *parts], how="diagonal", rechunk=True).drop(ACCOUNT)
        return replace(self.accounts, posts=without_repeats(posts))


@dataclass(frozen=True)
class Shards:
    """An input, split into shards.

    Attributes:
        whole: All accounts. Its table of posts has the columns, but may have no rows.
        posts: How many posts the input has.
        parts: The shards, in order.
    """

    whole: Accounts
    posts: int
    parts: list[Shard]


@contextmanager
def open_shards(
    data: "Data | Shards",
    genuine: str | None,
    labels: Labels,
    layout: Layout,
    scratch: Path | None = None,
    shard_posts: int = SHARD_POSTS,
) -> Iterator[Shards]:
    """Yield an input as shards. The posts of a large one are spilled to temporary files.

    Args:
        data: The input, in any form that `read_accounts` takes. Shards that are open stay as they are.
        genuine: The label of genuine accounts, where its spelling is not a usual one.
        labels: A file or frame of labels that override the data's own, or False to read none.
        layout: The user's mapping from our columns to the files' headers.
        scratch: The folder for those files. If it is given, posts are always spilled.
        shard_posts: About how many posts a shard holds.
    """
    if isinstance(data, Shards):
        yield data
        return
    if isinstance(data, Accounts):
        yield _in_memory(read_accounts(data, genuine, labels, layout=layout), shard_posts)
        return
    with open_accounts(data, genuine, labels, layout) as (accounts, pieces):
        first: list[pl.DataFrame] = []
        while scratch is None and sum(map(len, first)) <= _POSTS_IN_MEMORY:
            if (piece := next(pieces, None)) is None:
                yield _in_memory(with_posts(accounts, first), shard_posts)
                return
            first.append(piece)
        with local_workers(scratch) as workers:
            early = (first.pop(0) for _ in range(len(first)))
            yield _on_disk(accounts, itertools.chain(early, pieces), workers, shard_posts)


def _in_memory(accounts: Accounts, shard_posts: int) -> Shards:
    if accounts.posts.height <= shard_posts and accounts.users.height <= SHARD_ACCOUNTS:
        return Shards(accounts, accounts.posts.height, [Shard(0, accounts, [])])
    posts = _by_account(accounts.posts, accounts.users)
    counts = np.bincount(posts[ACCOUNT].to_numpy(), minlength=accounts.users.height)
    starts = np.append(0, counts.cumsum()).tolist()
    parts = [
        _shard(replace(accounts, posts=posts[starts[first] : starts[end]].drop(ACCOUNT)), first, end, [])
        for first, end in _shard_bounds(counts, shard_posts)
    ]
    return Shards(accounts, posts.height, parts)


class _Piece(NamedTuple):
    """Posts that were written to blocks, each with the span of its accounts. `posts` keeps the counted columns."""

    spans: dict[Block, range]
    posts: pl.DataFrame
    blank: pl.DataFrame
    keys: pl.Series
    summary: pl.DataFrame


def _write_piece(folder: Path, users: pl.DataFrame, piece: pl.DataFrame) -> _Piece:
    posts = _by_account(piece, users)
    slices = list(posts.iter_slices(_BLOCK_POSTS))
    spans = [range(rows[ACCOUNT][0], rows[ACCOUNT][-1] + 1) for rows in slices]
    blocks = dict(zip(spill_each(folder, slices), spans, strict=True))
    keys = posts.select(post_key(piece)).to_series()
    return _Piece(blocks, posts.select(ACCOUNT, "^images$"), piece.clear(), keys, summarise_posts(piece))


def _on_disk(accounts: Accounts, pieces: Iterable[pl.DataFrame], workers: Workers, shard_posts: int) -> Shards:
    counts, summary, blank = np.zeros(accounts.users.height, np.int64), accounts.summary, accounts.posts
    spans: dict[Block, range] = {}
    keys, summaries = [pl.Series(dtype=pl.UInt64)], [summarise_posts(blank)]
    for piece in workers.map(partial(_write_piece, workers.scratch, accounts.users), pieces):
        blank = pl.concat([blank, piece.blank], how="diagonal")
        if (posts := piece.posts).height:
            spans |= piece.spans
            counts += np.bincount(posts[ACCOUNT].to_numpy(), minlength=len(counts))
            summary.count_posts(posts)
        keys.append(piece.keys)
        summaries.append(piece.summary)
    repeats = int((np.diff(pl.concat(keys).sort().to_numpy()) == 0).sum())
    summary.posts, summary.repeats = summary.posts - repeats, summary.repeats + repeats
    whole = with_coverage(
        replace(accounts, posts=blank, folder=accounts.folder and accounts.folder.resolve()), summaries
    )
    parts = [
        _shard(whole, first, end, [block for block, span in spans.items() if span.start < end and first < span.stop])
        for first, end in _shard_bounds(counts, shard_posts)
    ]
    return Shards(whole, summary.posts, parts)


def _by_account(posts: pl.DataFrame, users: pl.DataFrame) -> pl.DataFrame:
    return posts.join(users.select("user_id").with_row_index(ACCOUNT), "user_id").sort(ACCOUNT)


def _shard_bounds(counts: np.ndarray, shard_posts: int) -> Iterable[tuple[int, int]]:
    load = np.maximum(counts / shard_posts, 1 / SHARD_ACCOUNTS).cumsum()
    return itertools.pairwise([*np.unique(load.astype(int), return_index=True)[1].tolist(), len(counts)])


def _shard(accounts: Accounts, first: int, end: int, blocks: list[Block]) -> Shard:
    users = accounts.users[first:end]
    follows = accounts.follows.filter(pl.any_horizontal(pl.all().is_in(users["user_id"].implode())))
    return Shard(first, replace(accounts, users=users, follows=follows), blocks)
