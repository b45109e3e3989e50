"""Joining of prepared shards on disk, so that a training set need not fit in memory."""

import math
import tempfile
from collections.abc import Iterable, Sequence
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from trustnet.data.batches.ragged import UNKNOWN, Ragged
from trustnet.data.batches.tensors import WindowTensors


def join_on_disk(shards: Iterable[WindowTensors]) -> WindowTensors:
    """Join `shards`, holding one in memory at a time. The result is mapped from files that vanish with it."""
    with tempfile.TemporaryDirectory(prefix="trustnet-", ignore_cleanup_errors=True) as folder:
        parts = []
        for number, shard in enumerate(shards):
            shard.save(path := Path(folder) / f"{number}.safetensors")
            parts.append(WindowTensors.load(path))
        return _joined(parts)


def _joined(parts: Sequence[WindowTensors]) -> WindowTensors:
    # Indices into a shard's distinct texts and pictures move up by those of the shards before it.
    texts = np.cumsum([0, *(len(part.tokens or part.characters or ()) for part in parts)])
    images = np.cumsum([0, *(len(part.image_names) for part in parts)])
    shifts = {"texts": texts, "profile_texts": texts, "images": images}
    joined: dict[str, Any] = {}
    for name in (entry.name for entry in fields(WindowTensors)):
        pieces = [getattr(part, name) for part in parts]
        if isinstance(pieces[0], Ragged):
            values = _concatenated([piece.values for piece in pieces], shifts.get(name))
            joined[name] = Ragged.from_lengths(values, torch.cat([piece.lengths() for piece in pieces]))
        elif isinstance(pieces[0], Tensor) and name != "profile":
            joined[name] = torch.cat(pieces)
    if parts[0].profile is not None:
        joined["profile_columns"] = columns = list(
            dict.fromkeys(name for each in parts for name in each.profile_columns)
        )
        joined["columns_of_posts"] = sorted({name for each in parts for name in each.columns_of_posts})
        joined["profile"] = profile = _mapped((sum(map(len, parts)), len(columns)), torch.float32).fill_(torch.nan)
        for rows, part in zip(profile.split(list(map(len, parts))), parts, strict=True):
            rows[:, [columns.index(name) for name in part.profile_columns]] = part.profile
    return replace(parts[0], **joined, image_names=[name for part in parts for name in part.image_names])


def _concatenated(pieces: Sequence[Tensor], shifts: np.ndarray | None) -> Tensor:
    whole = _mapped((sum(map(len, pieces)), *pieces[0].shape[1:]), pieces[0].dtype)
    for number, (place, piece) in enumerate(zip(whole.split(list(map(len, pieces))), pieces, strict=True)):
        place.copy_(piece if shifts is None else piece + int(shifts[number]) * (piece != UNKNOWN))
    return whole


def _mapped(shape: tuple[int, ...], dtype: torch.dtype) -> Tensor:
    """An uninitialised tensor in a temporary file, whose pages the system may drop."""
    size = math.prod(shape) * dtype.itemsize
    with tempfile.TemporaryFile(prefix="trustnet-") as file:
        return torch.from_numpy(np.memmap(file, np.uint8, "w+", shape=max(size, 8)))[:size].view(dtype).view(shape)
