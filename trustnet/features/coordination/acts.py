"""What accounts can do alike: post a text, a link or a picture, or post at one moment."""

import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import numpy as np
import polars as pl

from trustnet.data.picture_files import picture_keys
from trustnet.data.text import LINK, topic_wording
from trustnet.data.windows import ACCOUNT, Windows
from trustnet.features.coordination.sketches import Numbered, near_copies

MOMENT_SECONDS = 15
_WORDINGS = "wordings"  # no kind of act, but the letters behind those of texts
_MIN_TEXT_BYTES = 24  # anyone may say "good morning"
_MAX_TEXT_CHARACTERS = 500


def acts_by_kind(shards: Iterable[tuple[int, Windows]], examples: bool = False) -> dict[str, pl.DataFrame]:
    """For each kind that the input has, the distinct rows of `account` and a numeric `act`.

    Moments keep an `example` of the act, and with `examples` all kinds do. Each shard's rows wait on disk.
    """
    parts: dict[str, list[Path]] = defaultdict(list)
    with tempfile.TemporaryDirectory(prefix="trustnet-") as scratch:
        for first, windows in shards:
            for kind, rows in _acts(windows).items():
                if kind != _WORDINGS:
                    rows = rows if examples or kind == "moments" else rows.drop("example")
                    rows = _distinct(rows.with_columns(pl.col(ACCOUNT) + first))
                parts[kind].append(Path(scratch) / f"{kind}-{first}")
                rows.write_ipc(parts[kind][-1], compression="lz4")
        as_leaders = _rewordings(parts.pop(_WORDINGS, []))
        return {
            kind: pl.concat(as_leaders(_load(path)) if kind == "texts" else _load(path) for path in paths)
            for kind, paths in parts.items()
        }


def _rewordings(wordings: list[Path]) -> Callable[[pl.DataFrame], pl.DataFrame]:
    """Texts are known by their exact letters so far. What this returns makes one act of each text's rewordings."""
    keys = np.concatenate([np.zeros(0, np.uint64), *(_load(path)["act"].to_numpy().copy() for path in wordings)])
    keys.sort()
    keys = keys[np.append(True, keys[1:] != keys[:-1])[: len(keys)]]

    def each_text_once() -> Iterator[Numbered]:
        is_new = np.ones(len(keys), bool)
        for rows in map(_load, wordings):
            numbers = np.searchsorted(keys, rows["act"].to_numpy())
            yield numbers[is_new[numbers]], rows["letters"].filter(is_new[numbers])
            is_new[numbers] = False

    leader = near_copies(each_text_once, len(keys))

    def as_leaders(rows: pl.DataFrame) -> pl.DataFrame:
        rows = rows.sort("act")  # searches in order stay in the processor's cache
        return _distinct(rows.with_columns(act=leader[np.searchsorted(keys, rows["act"].to_numpy())]))

    return as_leaders


def _load(path: Path) -> pl.DataFrame:
    return pl.read_ipc(path.read_bytes())


def _distinct(rows: pl.DataFrame) -> pl.DataFrame:
    return rows.group_by(ACCOUNT, "act").agg(pl.col("^example$").min())


def _acts(windows: Windows) -> dict[str, pl.DataFrame]:
    posts, kinds = windows.posts, {}
    if "text" in posts:
        letters = topic_wording(pl.col("example").str.slice(0, _MAX_TEXT_CHARACTERS)).str.replace_all(
            " ", "", literal=True
        )
        texts = posts.select(example=pl.col("text").unique()).with_columns(letters=letters.str.to_lowercase())
        texts = texts.filter(pl.col("letters").str.len_bytes() >= _MIN_TEXT_BYTES).with_columns(
            act=pl.col("letters").hash()
        )
        kinds[_WORDINGS] = texts.select("act", "letters").unique("act").sort("act")
        kinds["texts"] = posts.select(ACCOUNT, example="text").join(texts.drop("letters"), "example")
        links = posts.select(ACCOUNT, example=pl.col("text").str.extract_all(LINK)).explode("example").drop_nulls()
        kinds["links"] = links.with_columns(act=pl.col("example").str.strip_chars_end(".,;:!?)").hash())
    if "images" in posts:
        pictures = windows.picture_pairs().select(ACCOUNT, example="image")
        names = pictures["example"].unique()
        keys = names.to_frame().with_columns(
            act=pl.Series(picture_keys(windows.folder, names.to_list()), dtype=pl.Binary)
        )
        kinds["pictures"] = pictures.join(keys.filter(pl.col("act") != b""), "example").with_columns(
            pl.col("act").hash()
        )
    if "created_at" in posts:
        times = posts.select(ACCOUNT, example="created_at").drop_nulls()
        kinds["moments"] = times.with_columns(act=(pl.col("example").dt.epoch("s") // MOMENT_SECONDS).cast(pl.Int32))
    return kinds
