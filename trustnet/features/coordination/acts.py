"""What accounts can do alike: post a text, a link or a picture, or post at one moment."""

import polars as pl

from trustnet.data.picture_files import picture_keys
from trustnet.data.text import LINK, topic_wording
from trustnet.data.windows import ACCOUNT, Windows
from trustnet.features.coordination.sketches import near_copies

MOMENT_SECONDS = 15
_MIN_TEXT_BYTES = 24  # anyone may say "good morning"
_MAX_TEXT_CHARACTERS = 500


def acts_by_kind(windows: Windows) -> dict[str, pl.DataFrame]:
    """For each kind that the input has, the distinct rows of `account` and `act`, with an `example` of the act."""
    posts, kinds = windows.posts, {}
    if "text" in posts:
        kinds["texts"] = _texts(posts)
        links = posts.select(ACCOUNT, example=pl.col("text").str.extract_all(LINK)).explode("example").drop_nulls()
        kinds["links"] = links.with_columns(act=pl.col("example").str.strip_chars_end(".,;:!?)"))
    if "images" in posts:
        pictures = windows.picture_pairs().select(ACCOUNT, example="image")
        names = pictures["example"].unique()
        keys = names.to_frame().with_columns(
            act=pl.Series(picture_keys(windows.folder, names.to_list()), dtype=pl.Binary)
        )
        kinds["pictures"] = pictures.join(keys, on="example").filter(pl.col("act") != b"")
    if "created_at" in posts:
        times = posts.select(ACCOUNT, example="created_at").drop_nulls()
        kinds["moments"] = times.with_columns(act=pl.col("example").dt.epoch("s") // MOMENT_SECONDS)
    return {kind: rows.group_by(ACCOUNT, "act").agg(pl.col("example").min()) for kind, rows in kinds.items()}


def _texts(posts: pl.DataFrame) -> pl.DataFrame:
    letters = (
        topic_wording(pl.col("text").str.slice(0, _MAX_TEXT_CHARACTERS)).str.replace_all(" ", "").str.to_lowercase()
    )
    texts = posts.select(pl.col("text").unique()).with_columns(letters=letters)
    texts = texts.filter(pl.col("letters").str.len_bytes() >= _MIN_TEXT_BYTES)
    distinct = texts.select(pl.col("letters").unique().sort())
    acts = texts.join(distinct.with_columns(act=near_copies(distinct["letters"])), on="letters")
    return posts.select(ACCOUNT, "text").join(acts.select("text", "act"), on="text").rename({"text": "example"})
