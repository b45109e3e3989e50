"""Acts that accounts can share: posting a text, a link or a picture, reposting a source, or posting at one moment."""

import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from trustnet.data.post_text import EMOJI, LINK, MENTION
from trustnet.data.windows import ACCOUNT, Windows
from trustnet.features.coordination.biclusters import MIN_ACTS
from trustnet.features.coordination.moments import as_moments, timed_posts
from trustnet.features.coordination.sketches import Numbered, idf_weights, near_copies
from trustnet.features.pictures.near_duplicates import near_duplicate_keys, picture_hashes

_WORDINGS = "wordings"  # no kind of act, but the letters behind those of texts
_MIN_TEXT_BYTES = 24  # anyone may say "good morning"
_MAX_TEXT_CHARACTERS = 500
_NOT_LETTERS = rf"{LINK}|{MENTION}|{EMOJI}|<[a-z/][^<>]*>|[^\p{{L}}\p{{N}}]"
_MIN_JACCARD, _MIN_WEIGHTED_JACCARD = 0.3, 0.5


class Acts(NamedTuple):
    """The acts of all accounts of an input.

    Attributes:
        by_kind: For each kind that the input has, rows of `account` and a numeric `act`.
        posts: How many posts each account has.
    """

    by_kind: dict[str, pl.DataFrame]
    posts: np.ndarray


def collect_acts(shards: Iterable[tuple[int, Windows]], accounts: int, examples: bool = False) -> Acts:
    """Read each shard once. Its rows wait on disk until all are read.

    Args:
        shards: Windows, each after the number of its first account.
        accounts: How many accounts the shards hold in all.
        examples: Whether rows keep an `example` of their act, as text. Moments need none.
    """
    parts: dict[str, list[Path]] = defaultdict(list)
    posts = np.zeros(accounts, np.int64)
    with tempfile.TemporaryDirectory(prefix="trustnet-") as scratch:
        for first, windows in shards:
            posts[first : first + len(windows)] = np.bincount(windows.posts[ACCOUNT], minlength=len(windows))
            for kind, rows in _acts(windows):
                rows = rows if examples else rows.drop("example", strict=False)
                parts[kind].append(Path(scratch) / f"{kind}-{first}")
                rows.with_columns(pl.col(f"^({ACCOUNT})$") + first).write_ipc(parts[kind][-1], compression="lz4")
        clusters = _text_clusters(parts.pop(_WORDINGS)) if _WORDINGS in parts else None
        by_kind: dict[str, pl.DataFrame] = {}
        for kind, paths in parts.items():
            if kind == "texts" and clusters is not None:
                by_kind |= _by_similarity(map(_load, paths), clusters)
            else:
                rows = pl.concat(map(_load, paths))
                rows = rows.with_columns(act=near_duplicate_keys(rows["act"])) if kind == "pictures" else rows
                rows = _one_per_post(rows) if "post" in rows else rows
                by_kind[kind] = as_moments(rows) if kind == "moments" else rows
    return Acts(by_kind, posts)


def _text_clusters(wordings: list[Path]) -> pl.DataFrame:
    """A row for each distinct text, sorted by its `act`, with its cluster at each degree of likeness.

    No one degree serves. Loose rewordings of a message are less alike than two messages from one template.
    """
    keys = np.concatenate([_load(path)["act"].to_numpy().copy() for path in wordings])
    keys.sort()
    keys = keys[np.append(True, keys[1:] != keys[:-1])[: len(keys)]]

    def each_text_once() -> Iterator[Numbered]:
        is_new = np.ones(len(keys), bool)
        for rows in map(_load, wordings):
            numbers = np.searchsorted(keys, rows["act"].to_numpy())
            yield numbers[is_new[numbers]], rows["letters"].filter(is_new[numbers])
            is_new[numbers] = False

    loose = near_copies(each_text_once(), len(keys), _MIN_JACCARD)
    # Only a cluster of several texts is worth splitting, and most texts are in none.
    is_split = np.bincount(loose)[loose] >= MIN_ACTS
    renumbered, count = is_split.cumsum(dtype=np.int32) - 1, int(is_split.sum())

    def each_text_to_split() -> Iterator[Numbered]:
        for numbers, texts in each_text_once():
            yield renumbered[numbers[is_split[numbers]]], texts.filter(is_split[numbers])

    weights = idf_weights((texts for _, texts in each_text_to_split()), count)
    close = loose + count
    close[is_split] = near_copies(each_text_to_split(), count, _MIN_WEIGHTED_JACCARD, weights)
    exact = np.arange(len(keys), dtype=np.int32)
    return pl.DataFrame({"act": keys, "copies": exact, "near copies": close, "rewordings": loose})


def _by_similarity(pieces: Iterable[pl.DataFrame], clusters: pl.DataFrame) -> dict[str, pl.DataFrame]:
    keys = clusters["act"].to_numpy()
    in_order = (rows.sort("act") for rows in pieces)  # searches in order stay in the processor's cache
    rows = pl.concat(rows.with_columns(act=np.searchsorted(keys, rows["act"].to_numpy())) for rows in in_order)
    return {each.name: rows.with_columns(act=each.gather(rows["act"])) for each in clusters.drop("act")}


def _load(path: Path) -> pl.DataFrame:
    return pl.read_ipc(path.read_bytes())


def _one_per_post(rows: pl.DataFrame) -> pl.DataFrame:
    """Keep one act for each post, so that nine pictures count once.

    Shared acts go first, then those that the account repeats least, then the most widely shared.
    """
    rows = rows.with_columns(sharers=pl.col(ACCOUNT).n_unique().over("act"), repeats=pl.len().over(ACCOUNT, "act"))
    rows = rows.sort(pl.col("sharers") == 1, "repeats", -pl.col("sharers").cast(pl.Int64), "act", pl.col("^example$"))
    return rows.unique([ACCOUNT, "post"], keep="first").drop("post", "sharers", "repeats")


def _acts(windows: Windows) -> Iterator[tuple[str, pl.DataFrame]]:
    posts = windows.posts.with_row_index("post")
    if "text" in posts:
        letters = pl.col("example").str.slice(0, _MAX_TEXT_CHARACTERS).str.replace_all(_NOT_LETTERS, "")
        texts = posts.select(example=pl.col("text").unique()).with_columns(letters=letters.str.to_lowercase())
        texts = texts.filter(pl.col("letters").str.len_bytes() >= _MIN_TEXT_BYTES).with_columns(
            act=pl.col("letters").hash()
        )
        yield _WORDINGS, texts.select("act", "letters").unique("act").sort("act")
        yield "texts", posts.select(ACCOUNT, example="text").join(texts.drop("letters"), "example")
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
