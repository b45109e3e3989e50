"""Tables to the tensors that networks train on."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import torch

from trustnet.core.console import log
from trustnet.core.errors import InputError
from trustnet.data.batches.decoding import decode_picture
from trustnet.data.batches.pretrained import Tokenizer
from trustnet.data.batches.ragged import Ragged
from trustnet.data.batches.tensors import UNLABELLED, Part, WindowTensors
from trustnet.data.io.picture_files import read_picture
from trustnet.data.io.tables import read_table
from trustnet.data.labels import FAKE, GENUINE
from trustnet.data.post_text import caption_wording, topic_wording
from trustnet.data.schema import FEATURE_ROWS, PICTURES, TOPIC_TEXTS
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
    windows: Windows, parts: Sequence[Part], tokenizer: Tokenizer | None = None, features: Path | None = None
) -> WindowTensors:
    """Turn account windows into tensors.

    Args:
        windows: The accounts and their latest posts.
        parts: What the tensors should hold.
        tokenizer: The tokenizer, needed for `texts`.
        features: A table from `trustnet features` to use as `profile`, in place of the numeric columns of `users`.
    """
    for part in parts:
        if part in _NEEDED_COLUMN and _NEEDED_COLUMN[part] not in windows.posts.columns:
            raise InputError(f"Batches of {part} need the {_NEEDED_COLUMN[part]} column in posts.")
    values: dict[str, Any] = {}
    if "texts" in parts and tokenizer is not None:
        values["texts"], distinct = _indexed(windows.worded_posts(), "text", len(windows))
        values["tokens"] = tokenizer(distinct)
    if "gaps" in parts:
        values["gaps"] = gap_minutes(windows)
    if "images" in parts:
        values["images"], values["image_names"] = _indexed(windows.picture_pairs(), "image", len(windows))
        values["image_folder"] = str(windows.folder or ".")
    if "profile" in parts:
        rows = _profile_rows(windows.users, features)
        values["profile"], values["profile_columns"] = rows.to_torch(dtype=pl.Float32), rows.columns
    labels = (windows.users["label"] != GENUINE).cast(pl.Int64).fill_null(UNLABELLED).to_torch()
    return WindowTensors(labels, [GENUINE, FAKE], **values)


def gap_minutes(windows: Windows) -> Ragged:
    """Return the minutes between consecutive posts, for each account of `windows`."""
    gaps = windows.posts.select(ACCOUNT, pl.col("gap") / 60).drop_nulls()
    return _by_account(gaps[ACCOUNT], gaps["gap"].cast(pl.Float32), len(windows))


def _classes(names: pl.Series) -> tuple[torch.Tensor, list[str]]:
    return (names.rank("dense").cast(pl.Int64) - 1).to_torch(), names.unique().sort().to_list()


def _readable(rows: pl.DataFrame, folder: Path) -> pl.DataFrame:
    names = rows["image"].unique().sort()
    with ThreadPoolExecutor() as threads:
        unread = names.filter(list(threads.map(lambda name: decode_picture(read_picture(folder, name)) is None, names)))
    if len(unread):
        log.warning(f"Left out {len(unread):,} of {len(names):,} pictures that cannot be read, such as {unread[0]!r}.")
    return rows.filter(~pl.col("image").is_in(unread.implode()))


def _profile_rows(users: pl.DataFrame, features: Path | None) -> pl.DataFrame:
    if features is not None:
        table = read_table(features, FEATURE_ROWS).drop("label", "fold", strict=False)
        if table["user_id"].is_duplicated().any() or not users["user_id"].is_in(table["user_id"].implode()).all():
            raise InputError(f"{features} needs one row for each account. Make it with `trustnet features`.")
        users = users.select("user_id").join(table, on="user_id", how="left", maintain_order="left")
    rows = users.select(pl.col(pl.Float64, pl.Boolean))
    if not rows.width:
        raise InputError("users has no numeric column. Run `trustnet features`, and give its file as --data.features.")
    return rows


def _indexed(rows: pl.DataFrame, column: str, accounts: int) -> tuple[Ragged, list[str]]:
    """For each account, the indices of its values among the distinct ones; and those distinct values."""
    indices = rows[column].rank("dense").cast(pl.Int64) - 1
    return _by_account(rows[ACCOUNT], indices, accounts), rows[column].unique().sort().to_list()


def _by_account(owners: pl.Series, values: pl.Series, accounts: int) -> Ragged:
    return Ragged.from_lengths(values.to_torch(), torch.from_numpy(np.bincount(owners.to_numpy(), minlength=accounts)))
