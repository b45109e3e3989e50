"""CSV files whose rows do not fit one header."""

import csv
import io
import itertools
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from trustnet.core.errors import InputError
from trustnet.data.exports.rows import ROWS_AT_ONCE
from trustnet.data.io.delimited import Delimiters
from trustnet.data.io.files import ROW
from trustnet.data.io.streams import blocks, whole_lines

NumberedRow = tuple[int, Sequence[str | None]]

CELLS = "__cells"
CELL_END = "\r"  # no text has one, since `blocks` makes it a line feed
_PIECE_BYTES = 1 << 20
_ROW_END, _DROPPED = b"\xff", b"\xfe"  # no UTF-8 has them


def csv_rows(path: Path, **dialect: Any) -> Iterator[tuple[int, list[str]]]:
    """The number and cells of each row of `path` that is not empty. `dialect` is passed to `csv.reader`."""
    return ((number, row) for number, row in _numbered_rows(blocks(path), path, 0, **dialect) if row)


def joined_cells(path: Path) -> Iterator[pl.DataFrame]:
    """Frames of each `ROW` of `path` and its `CELLS`, as `csv.reader` gives them, joined by `CELL_END`.

    Neither polars nor Arrow tells a short row from one that ends in empty cells, and `csv.reader` is several times as
    slow as they are. So it takes over only from the first piece that is small or oddly quoted.
    """
    pieces, done, rest = whole_lines(blocks(path), path, _PIECE_BYTES), 0, b""
    for piece in pieces:
        rest += piece
        found = Delimiters.of(rest[: rest.rfind(b"\n") + 1], ",")
        if found is None or np.diff(found.bounds).max() > csv.field_size_limit():
            break
        rows, rest = _unquoted_rows(rest, found), rest[found.bounds[-1] :]
        yield pl.DataFrame({CELLS: rows}).with_row_index(ROW, done + 1)
        done += len(rows)
    texts = (CELL_END.join(row) for _, row in _numbered_rows(itertools.chain([rest], pieces), path, done))
    while batch := list(itertools.islice(texts, ROWS_AT_ONCE)):
        yield pl.DataFrame([pl.Series(CELLS, batch, pl.String)]).with_row_index(ROW, done + 1)
        done += len(batch)


def frames_of(rows: Iterable[NumberedRow], headers: Sequence[str]) -> Iterator[pl.DataFrame]:
    """Frames of `rows`, which have a cell for each of `headers`."""
    rows = iter(rows)
    while batch := list(itertools.islice(rows, ROWS_AT_ONCE)):
        numbers, cells = zip(*batch, strict=True)
        columns = (pl.Series(name, values, pl.String) for name, *values in zip(headers, *cells, strict=True))
        yield pl.DataFrame([pl.Series(ROW, numbers, pl.UInt32), *columns])


def _unquoted_rows(piece: bytes, found: Delimiters) -> pl.Series:
    codes, opening = np.frombuffer(piece, np.uint8).copy(), found.quotes[::2]
    doubled = opening[1:][opening[1:] == found.quotes[1::2][: len(opening) - 1] + 1]
    codes[found.quotes], codes[doubled] = ord(_DROPPED), ord('"')
    codes[found.cell_ends], codes[found.bounds[1:] - 1] = ord(CELL_END), ord(_ROW_END)
    return pl.Series(codes.tobytes().replace(_DROPPED, b"").split(_ROW_END)[:-1], dtype=pl.Binary).cast(pl.String)


def _numbered_rows(stream: Iterable[bytes], path: Path, done: int, **dialect: Any) -> Iterator[tuple[int, list[str]]]:
    number = done
    try:
        for number, row in enumerate(csv.reader(_lines(stream), **dialect), done + 1):
            yield number, row
    except csv.Error as error:
        raise InputError(f"{path}, row {number + 1}: {error}. Look for a quote that is never closed.") from error


def _lines(stream: Iterable[bytes]) -> Iterator[str]:
    held = b""
    for block in stream:
        whole, end, held = (held + block).rpartition(b"\n")
        yield from map(bytes.decode, io.BytesIO(whole + end))
    yield held.decode()
