"""Rows and arrays that wait in scratch files, where any worker can read them."""

import itertools
import os
import uuid
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl


class Block(NamedTuple):
    """Rows in a scratch file.

    Attributes:
        path: The file.
        start: The offset of their first byte.
        size: How many bytes they take.
        height: How many rows there are.
    """

    path: Path
    start: int
    size: int
    height: int

    def load(self) -> pl.DataFrame:
        """Read the rows."""
        with self.path.open("rb") as file:
            if file.seek(0, os.SEEK_END) == self.size:
                file.seek(0)
                return pl.read_ipc(file)  # without a copy in between
            file.seek(self.start)
            return pl.read_ipc(file.read(self.size))


def load_blocks(blocks: Iterable[Block]) -> pl.DataFrame:
    """Read the rows of all `blocks`."""
    return pl.concat(block.load() for block in blocks)


def spill(folder: Path, rows: pl.DataFrame) -> Block:
    """Write `rows` to a new file in `folder`."""
    return spill_each(folder, [rows])[0]


def spill_by_key(folder: Path, rows: pl.DataFrame, first_keys: np.ndarray) -> list[Block]:
    """Write a block for each range of keys. Over the results of many tasks, `zip` gives the blocks of each range.

    Args:
        folder: Where the file is written.
        rows: Rows whose first column is the key. For more than one range, they must be sorted by it.
        first_keys: The lowest key of each range.
    """
    starts = [0, *np.searchsorted(rows.to_series().to_numpy(), first_keys[1:]).tolist()]
    return spill_each(folder, (rows[start:end] for start, end in itertools.pairwise([*starts, rows.height])))


def hash_ranges(count: int) -> np.ndarray:
    """Return the first keys of `count` equal ranges of 64-bit hashes. Hashes with equal upper halves share a range."""
    return (np.arange(count, dtype=np.uint64) << 32) // count << 32


def spill_array(folder: Path, array: np.ndarray) -> Path:
    """Write `array` to a new file in `folder`, for `map_array`."""
    np.save(path := folder / f"{uuid.uuid4().hex}.npy", array)
    return path


def map_array(path: Path) -> np.ndarray:
    """Map the array at `path` into memory, read-only. Only the pages that are used are read."""
    return np.asarray(np.load(path, mmap_mode="r"))


def spill_each(folder: Path, frames: Iterable[pl.DataFrame]) -> list[Block]:
    """Write each of `frames` as a block of one new file in `folder`."""
    path, blocks = folder / uuid.uuid4().hex, []  # a task that runs again never writes over its first attempt
    with path.open("wb", buffering=0) as file:
        for rows in frames:
            start = file.tell()
            rows.write_ipc(file)
            blocks.append(Block(path, start, file.tell() - start, rows.height))
    return blocks
