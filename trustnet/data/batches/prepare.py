"""Tables to the tensors that networks train on."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import torch

from trustnet.core.console import log
from trustnet.core.errors import InputError
from trustnet.data.batches.batch import Part
from trustnet.data.batches.decoding import decode_picture
from trustnet.data.batches.posts import characters, in_batch_order, post_columns, post_texts, profile_texts
from trustnet.data.batches.pretrained import Tokenizer
from trustnet.data.batches.ragged import UNKNOWN, Ragged
from trustnet.data.batches.tensors import UNLABELLED, WindowTensors
from trustnet.data.io.picture_files import read_picture
from trustnet.data.io.tables import read_table
from trustnet.data.labels import FAKE, GENUINE
from trustnet.data.post_text import caption_wording, character_wording, topic_wording, wording
from trustnet.data.schema import PICTURES, TOPIC_TEXTS
from trustnet.data.windows import ACCOUNT, Windows

_NEEDED_COLUMN = {"texts": "text", "gaps": "created_at", "images": "images"}


def prepare_topic_texts(path: Path, tokenizer: Tokenizer) -> WindowTensors:
    """Read the table of `text` and `topic` at `path` as windows of one post each, cut by `tokenizer`."""
    rows = read_table(path, TOPIC_TEXTS).with_columns(topic_wording(pl.col("text"))).drop_nulls()
    texts, distinct = _indexed(rows.with_row_index(ACCOUNT), "text", rows.height)
    return WindowTensors(*_classes(rows["topic"]), texts=texts, tokens=tokenizer(distinct))


def prepare_pictures(path: Path) -> WindowTensors:
    """Tables of `image`, `kind` and optionally `mask`, as windows of one picture each.

    `path` is one table, or a folder with files named labels.csv below it. With a `split`, only `train` rows are read.
    """
    folder, tables = (path, sorted(path.rglob("labels.csv"))) if path.is_dir() else (path.parent, [path])
    if not tables:
        raise InputError(f"{path} holds no labels.csv with the columns image and kind.")
    parts = []
    for table in tables:
        rows = read_table(table, PICTURES)
        rows = rows.filter(pl.col("split").str.to_lowercase() == "train") if "split" in rows else rows
        below = f"{table.parent.relative_to(folder).as_posix()}/"
        mask = pl.col("mask") if "mask" in rows else pl.lit(None, pl.String)
        parts.append(rows.select(pl.col("kind").str.to_lowercase(), image=below + pl.col("image"), mask=below + mask))
    rows = _readable(pl.concat(parts), folder)
    return WindowTensors(
        *_classes(rows["kind"]),
        images=Ragged(torch.arange(rows.height), torch.arange(rows.height + 1)),
        image_folder=str(folder),
        image_names=rows["image"].to_list(),
        mask_names=rows["mask"].to_list(),
    )


def prepare_pairs(pairs: pl.DataFrame, folder: Path) -> WindowTensors:
    """Turn `pairs` of `image` and `text` into windows of one pair each. Picture paths start at `folder`."""
    rows = _readable(
        pairs.select("image", caption_wording(pl.col("text"))).drop_nulls().unique(maintain_order=True), folder
    )
    images, names = _indexed(rows.with_row_index(ACCOUNT), "image", rows.height)
    unlabelled = torch.full((rows.height,), UNLABELLED)
    return WindowTensors(
        unlabelled, [], images=images, image_folder=str(folder), image_names=names, captions=rows["text"].to_list()
    )


def prepare_windows(
    windows: Windows, parts: Sequence[Part], tokenizer: Tokenizer | None = None, profile: pl.DataFrame | None = None
) -> WindowTensors:
    """Turn account windows into tensors.

    Args:
        windows: The accounts and their latest posts.
        parts: What the tensors should hold.
        tokenizer: The tokenizer of the texts. Without one they are kept as characters.
        profile: The scalar features of each account. By default the numeric columns of `users`.
    """
    for part in parts:
        if part in _NEEDED_COLUMN and _NEEDED_COLUMN[part] not in windows.posts.columns:
            raise InputError(f"Batches of {part} need the {_NEEDED_COLUMN[part]} column in posts.")
    posts, values = in_batch_order(windows.posts), dict[str, Any]()
    by_window = partial(_by_account, posts[ACCOUNT], accounts=len(windows))
    if "posts" in parts or "gaps" in parts:
        values |= {name: by_window(column) for name, column in post_columns(posts).items()}
    if "posts" in parts or "texts" in parts:
        worded = (wording if tokenizer else character_wording)(pl.col("text"))
        texts = pl.concat([post_texts(posts), profile_texts(windows.users)]).to_frame("text").select(worded)["text"]
        indices, distinct = _numbered(texts)
        values["texts"] = by_window(indices[: posts.height])
        values["profile_texts"] = Ragged(indices[posts.height :], torch.arange(len(windows) + 1))
        values |= {"tokens": tokenizer(distinct.to_list())} if tokenizer else {"characters": characters(distinct)}
    if "images" in parts:
        pictures = posts.select(ACCOUNT, image="images", place=pl.int_range(pl.len()).over(ACCOUNT))
        pictures = pictures.explode("image").drop_nulls()
        values["images"], values["image_names"] = _indexed(pictures, "image", len(windows))
        values["image_posts"] = _by_account(pictures[ACCOUNT], pictures["place"].to_torch(), len(windows))
        values["image_folder"] = str(windows.folder or ".")
    if "profile" in parts:
        rows = windows.users.select(pl.col(pl.Float64, pl.Boolean)) if profile is None else profile
        values["profile"] = rows.to_torch(dtype=pl.Float32) if rows.width else torch.zeros(len(windows), 0)
        values["profile_columns"] = rows.columns
    labels = (windows.users["label"] != GENUINE).cast(pl.Int64).fill_null(UNLABELLED).to_torch()
    return WindowTensors(labels, [GENUINE, FAKE], **values)


def gap_minutes(windows: Windows) -> Ragged:
    """Return the minutes between consecutive posts, for each account of `windows`."""
    gaps = windows.posts.select(ACCOUNT, pl.col("gap") / 60).drop_nulls()
    return _by_account(gaps[ACCOUNT], gaps["gap"].cast(pl.Float32).to_torch(), len(windows))


def feature_rows(users: pl.DataFrame, table: pl.DataFrame, path: Path) -> pl.DataFrame:
    """Return the features of `users` from `table`, which was read from the file `path`."""
    if table["user_id"].is_duplicated().any() or not users["user_id"].is_in(table["user_id"].implode()).all():
        raise InputError(f"{path} needs one row for each account. Make it with `trustnet features`.")
    rows = users.select("user_id").join(table.drop("label", "fold", strict=False), "user_id", maintain_order="left")
    return rows.select(pl.col(pl.Float64, pl.Boolean))


def _classes(names: pl.Series) -> tuple[torch.Tensor, list[str]]:
    return (names.rank("dense").cast(pl.Int64) - 1).to_torch(), names.unique().sort().to_list()


def _readable(rows: pl.DataFrame, folder: Path) -> pl.DataFrame:
    names = rows["image"].unique().sort()
    with ThreadPoolExecutor() as threads:
        unread = names.filter(list(threads.map(lambda name: decode_picture(read_picture(folder, name)) is None, names)))
    if len(unread):
        log.warning(f"Left out {len(unread):,} of {len(names):,} pictures that cannot be read, such as {unread[0]!r}.")
    return rows.filter(~pl.col("image").is_in(unread.implode()))


def _indices(values: pl.Series) -> torch.Tensor:
    """The index of each value among the distinct ones, sorted."""
    return (values.rank("dense").cast(pl.Int64) - 1).fill_null(UNKNOWN).to_torch()


def _numbered(texts: pl.Series) -> tuple[torch.Tensor, pl.Series]:
    """The index of each text among the distinct ones, and those in the order in which they first occur."""
    distinct = texts.drop_nulls().unique(maintain_order=True).to_frame("text")
    rows = texts.to_frame("text").join(distinct.with_row_index(), "text", "left", maintain_order="left")
    return rows["index"].cast(pl.Int64).fill_null(UNKNOWN).to_torch(), distinct["text"]


def _indexed(rows: pl.DataFrame, column: str, accounts: int) -> tuple[Ragged, list[str]]:
    """For each account, the indices of its values among the distinct ones; and those distinct values."""
    return _by_account(rows[ACCOUNT], _indices(rows[column]), accounts), rows[column].unique().sort().to_list()


def _by_account(owners: pl.Series, values: torch.Tensor, accounts: int) -> Ragged:
    return Ragged.from_lengths(values, torch.from_numpy(np.bincount(owners.to_numpy(), minlength=accounts)))
