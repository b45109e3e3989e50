"""What accounts can do alike: post a text, a link or a picture, or post at one moment."""

from collections import defaultdict
from collections.abc import Iterable

import polars as pl

from trustnet.data.picture_files import picture_keys
from trustnet.data.text import LINK, topic_wording
from trustnet.data.windows import ACCOUNT, Windows
from trustnet.features.coordination.sketches import near_copies

MOMENT_SECONDS = 15
_MIN_TEXT_BYTES = 24  # anyone may say "good morning"
_MAX_TEXT_CHARACTERS = 500


def acts_by_kind(shards: Iterable[tuple[int, Windows]], examples: bool = False) -> dict[str, pl.DataFrame]:
    """For each kind that the input has, the distinct rows of `account` and a numeric `act`.

    Moments keep an `example` of the act, and with `examples` all kinds do.
    """
    parts: dict[str, list[pl.DataFrame]] = defaultdict(list)
    wordings: list[pl.DataFrame] = []
    for first, windows in shards:
        for kind, rows in _acts(windows, wordings).items():
            rows = rows.with_columns(pl.col(ACCOUNT) + first)
            parts[kind].append(_distinct(rows if examples or kind == "moments" else rows.drop("example")))
    acts = {kind: pl.concat(rows) for kind, rows in parts.items()}
    if wordings:
        # Texts are known by their exact letters so far. Rewordings of one text become one act.
        distinct = pl.concat(wordings, rechunk=False).filter(pl.col("act").is_first_distinct())
        wordings.clear()
        keys = distinct["act"]
        leaders = pl.DataFrame({"act": keys, "leader": near_copies(distinct["letters"], keys.arg_sort().to_numpy())})
        del distinct
        acts["texts"] = _distinct(acts["texts"].join(leaders, "act").drop("act").rename({"leader": "act"}))
    return acts


def _distinct(rows: pl.DataFrame) -> pl.DataFrame:
    return rows.group_by(ACCOUNT, "act").agg(pl.col("^example$").min())


def _acts(windows: Windows, wordings: list[pl.DataFrame]) -> dict[str, pl.DataFrame]:
    """Each distinct wording is added to `wordings`."""
    posts, kinds = windows.posts, {}
    if "text" in posts:
        letters = topic_wording(pl.col("example").str.slice(0, _MAX_TEXT_CHARACTERS)).str.replace_all(
            " ", "", literal=True
        )
        texts = posts.select(example=pl.col("text").unique()).with_columns(letters=letters.str.to_lowercase())
        texts = texts.filter(pl.col("letters").str.len_bytes() >= _MIN_TEXT_BYTES).with_columns(
            act=pl.col("letters").hash()
        )
        wordings.append(texts.select("act", "letters").unique("act"))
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
