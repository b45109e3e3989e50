"""Acts that accounts can share: posting a text, a link or a picture, reposting a source, or posting at one moment."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from trustnet.core.workers import Workers
from trustnet.data.code_points import keep_in_lower_case
from trustnet.data.post_text import LINK, MENTION, NAMED_EMOJI, PICTOGRAPH
from trustnet.data.sharded_windows import ShardedWindows, WindowShard, as_sharded
from trustnet.data.spill import Block, load_blocks, map_array, spill, spill_array, spill_by_key
from trustnet.data.windows import ACCOUNT, Windows
from trustnet.features.coordination.moments import as_moments, timed_posts
from trustnet.features.coordination.sharers import count_sharers, partitions
from trustnet.features.coordination.texts import by_likeness
from trustnet.features.pictures.near_duplicates import near_duplicate_keys, picture_hashes

_MIN_TEXT_BYTES = 24  # anyone may say "good morning"
_MAX_TEXT_CHARACTERS = 500
_PARTITION_TEXTS = 200_000
_MARKUP = rf"{LINK}|{MENTION}|{NAMED_EMOJI}|<[a-z/][^<>]*>"
_LETTERS = rf"[\p{{L}}\p{{N}}--{PICTOGRAPH}]"


class Acts(NamedTuple):
    """The acts of all accounts of an input, in memory.

    Attributes:
        by_kind: For each kind that the input has, rows of `account` and a numeric `act`.
        posts: How many posts each account has.
    """

    by_kind: dict[str, pl.DataFrame]
    posts: np.ndarray


class StoredActs(NamedTuple):
    """The acts of all accounts of an input, in scratch files.

    Attributes:
        by_kind: For each kind that the input has, a block for each shard, with rows of `account` and a numeric `act`.
        posts: How many posts each account has.
        acted: Whether each account did any act.
    """

    by_kind: dict[str, list[Block]]
    posts: np.ndarray
    acted: np.ndarray


class _ShardActs(NamedTuple):
    """What one shard gives. `letters` has a block of its texts for each range of hashes."""

    by_kind: dict[str, Block]
    several_per_post: set[str]
    letters: list[Block]
    posts: np.ndarray
    acted: np.ndarray


def collect_acts(shards: Iterable[tuple[int, Windows]], accounts: int, examples: bool = False) -> Acts:
    """Return the acts of an input that fits in memory.

    Args:
        shards: Windows of consecutive accounts, each after the number of its first.
        accounts: How many accounts there are at least.
        examples: Whether rows keep an `example` of their act, as text. Moments need none.
    """
    with as_sharded(shards) as sharded:
        acts = store_acts(sharded, examples)
        by_kind = {kind: load_blocks(blocks) for kind, blocks in acts.by_kind.items()}
    return Acts(by_kind, np.pad(acts.posts, (0, max(accounts - len(acts.posts), 0))))


def store_acts(shards: ShardedWindows, examples: bool = False) -> StoredActs:
    """Read each shard once, and leave its acts in the workers' scratch folder.

    Args:
        shards: The windows of all accounts.
        examples: Whether rows keep an `example` of their act, as text. Moments need none.
    """
    workers, by_kind = shards.workers, dict[str, list[Block]]()
    read = partial(_read_shard, workers.scratch, partitions(workers, shards.posts, _PARTITION_TEXTS), examples)
    found = list(workers.map(read, shards.parts))
    for kind in dict.fromkeys(kind for shard in found for kind in shard.by_kind):
        having = [shard for shard in found if kind in shard.by_kind]
        blocks = [shard.by_kind[kind] for shard in having]
        blocks = _by_near_duplicates(workers.scratch, blocks) if kind == "pictures" else blocks
        if kind == "texts":
            by_kind |= by_likeness(workers, blocks, zip(*(shard.letters for shard in having), strict=True))
        elif kind == "moments":
            by_kind[kind] = as_moments(workers, blocks)
        else:
            by_kind[kind] = _one_per_post(workers, blocks) if kind in having[0].several_per_post else blocks
    posts, acted = np.concatenate([shard.posts for shard in found]), np.concatenate([shard.acted for shard in found])
    return StoredActs(by_kind, posts, acted)


def _read_shard(folder: Path, ranges: np.ndarray, examples: bool, shard: WindowShard) -> _ShardActs:
    windows = shard.load()
    posts = np.bincount(windows.posts[ACCOUNT].to_numpy(), minlength=len(windows))
    found = _ShardActs({}, set(), [], posts, np.zeros(len(windows), bool))
    for kind, rows in _acts(windows):
        found.acted[rows[ACCOUNT].to_numpy()] = True
        if "post" in rows:
            found.several_per_post.add(kind)
        if "letters" in rows:
            found.letters.extend(spill_by_key(folder, rows.select("act", "letters").sort("act"), ranges))
        rows = rows.drop("letters", *["example"] * (not examples), strict=False)
        found.by_kind[kind] = spill(folder, rows.with_columns(pl.col(ACCOUNT) + shard.first))
    return found


def _by_near_duplicates(folder: Path, shards: Sequence[Block]) -> list[Block]:
    """Replace each picture's hash by a number that its near-duplicates in all shards share."""
    hashes = pl.concat(shard.load()["act"].unique() for shard in shards).unique()
    keys = pl.DataFrame({"hash": hashes, "act": near_duplicate_keys(hashes)})
    keyed = (shard.load().rename({"act": "hash"}).join(keys, "hash", maintain_order="left") for shard in shards)
    return [spill(folder, rows.drop("hash")) for rows in keyed]


def _one_per_post(workers: Workers, shards: Sequence[Block]) -> list[Block]:
    """Keep one act for each post, so that nine pictures count once.

    Shared acts go first, then those that the account repeats least, then the most widely shared.
    """
    folder, counts = workers.scratch, count_sharers(workers, shards)
    acts, sharers = (spill_array(folder, counts[name].to_numpy()) for name in ("act", "sharers"))

    def choose(shard: Block) -> Block:
        shared = pl.DataFrame({"act": map_array(acts), "sharers": map_array(sharers)})
        rows = shard.load().join(shared, "act", "left").with_columns(repeats=pl.len().over(ACCOUNT, "act"))
        by_sharers = -pl.col("sharers").cast(pl.Int64)
        rows = rows.sort(by_sharers.is_null(), "repeats", by_sharers, "act", pl.col("^example$"))
        return spill(folder, rows.unique([ACCOUNT, "post"], keep="first").drop("post", "sharers", "repeats"))

    return list(workers.map(choose, shards))


def _acts(windows: Windows) -> Iterator[tuple[str, pl.DataFrame]]:
    posts = windows.posts.with_row_index("post")
    if "text" in posts:
        words = posts["text"].str.slice(0, _MAX_TEXT_CHARACTERS).str.replace_all(_MARKUP, "")
        texts = posts.select(ACCOUNT, example="text", letters=keep_in_lower_case(words, _LETTERS))
        texts = texts.filter(pl.col("letters").str.len_bytes() >= _MIN_TEXT_BYTES)
        yield "texts", texts.with_columns(act=pl.col("letters").hash())
        links = posts.select(ACCOUNT, "post", example=pl.col("text").str.extract_all(LINK)).explode("example")
        yield "links", links.drop_nulls().with_columns(act=pl.col("example").str.strip_chars_end(".,;:!?)").hash())
    if "images" in posts:
        pictures = posts.select(ACCOUNT, "post", example="images").explode("example").drop_nulls()
        hashes = picture_hashes(windows.folder, pictures["example"].unique().to_list())
        yield "pictures", pictures.join(hashes.select(example="image", act="hash"), "example")
    if "repost_of" in posts:
        # The column names an author. To repost one again and again is to follow them, which is no single act.
        reposts = posts.select(ACCOUNT, example="repost_of").drop_nulls().unique(keep="none")
        yield "reposts", reposts.with_columns(act=pl.col("example").hash())
    if "created_at" in posts:
        yield "moments", timed_posts(posts)
