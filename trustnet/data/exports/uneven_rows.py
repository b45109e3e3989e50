"""CSV files whose rows do not fit one header, read a row at a time."""

import csv
import io
import itertools
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import polars as pl

from trustnet.core.errors import InputError
from trustnet.data.exports.rows import ROWS_AT_ONCE
from trustnet.data.io.files import ROW
from trustnet.data.io.streams import blocks

NumberedRow = tuple[int, Sequence[str | None]]


def csv_rows(path: Path, **dialect: Any) -> Iterator[tuple[int, list[str]]]:
    """The number and cells of each row of `path` that is not empty. `dialect` is passed to `csv.reader`."""
    number = 0
    try:
        for number, row in enumerate(csv.reader(_lines(path), **dialect), 1):
            if row:
                yield number, row
    except csv.Error as error:
        raise InputError(f"{path}, row {number + 1}: {error}. Look for a quote that is never closed.") from error


def frames_of(rows: Iterable[NumberedRow], headers: Sequence[str]) -> Iterator[pl.DataFrame]:
    """Frames of `rows`, which have a cell for each of `headers`."""
    rows = iter(rows)
    while batch := list(itertools.islice(rows, ROWS_AT_ONCE)):
        numbers, cells = zip(*batch, strict=True)
        columns = (pl.Series(name, values, pl.String) for name, *values in zip(headers, *cells, strict=True))
        yield pl.DataFrame([pl.Series(ROW, numbers, pl.UInt32), *columns])


def _lines(path: Path) -> Iterator[str]:
    held = ""
    for block in blocks(path):
        whole, end, held = (held + block.decode()).rpartition("\n")
        yield from io.StringIO(whole + end)
    yield held
