"""CSV and TSV text to rows of cells. Regular text goes through polars, and the rest is split a line at a time."""

import itertools
import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import polars as pl

from trustnet.data.io.bad_records import count_cut_off, count_lines
from trustnet.data.io.limits import MAX_RECORD_BYTES, record_too_large

_SMALL_BYTES = 1 << 14  # under this, calling numpy and polars costs more than it saves
_SAMPLE_LINES = 50
_DIGITS = re.compile(r"\d+")
# What stands between the quotes of a cell.
_DOUBLED = r'(?:[^"]++|"")*+'  # RFC 4180
_BACKSLASHED = r'(?:[^"\\]++|\\.)*+'  # database dumps
_UNESCAPED = r".{0,5000}?"  # scripts that put quotes around a text, whatever it holds

_Row = tuple[list[str], int]  # its cells, and where the next row starts


class Delimiters(NamedTuple):
    """The places of the bytes that divide some lines of delimited text.

    Attributes:
        quotes: Each quote.
        breaks: Each line feed.
        marks: Each separator.
        cell_ends: The separators outside quotes.
        bounds: The start of each whole row, and the end of the last.
    """

    quotes: np.ndarray
    breaks: np.ndarray
    marks: np.ndarray
    cell_ends: np.ndarray
    bounds: np.ndarray

    @classmethod
    def of(cls, piece: bytes, separator: str) -> Self | None:
        """Find them in the whole lines `piece`, unless it is small or has a quote that encloses no whole cell."""
        if len(piece) < _SMALL_BYTES:
            return None
        codes = np.frombuffer(piece, np.uint8)
        quotes, breaks, marks = (np.flatnonzero(codes == ord(mark)) for mark in ('"', "\n", separator))
        neighbours = np.append(codes[quotes[::2] - 1], codes[quotes[1::2] + 1])
        is_end = np.searchsorted(quotes, breaks) % 2 == 0
        is_closed = is_end[-_SAMPLE_LINES:].any()
        if not is_closed or not np.isin(neighbours, list(f'"\n{separator}'.encode())).all():
            return None
        return cls(
            quotes, breaks, marks, marks[np.searchsorted(quotes, marks) % 2 == 0], np.append(0, breaks[is_end] + 1)
        )


class DelimitedReader:
    """The rows of one file. A row with too many cells, or a cut-off last one, is counted and left empty.

    Args:
        path: The file, for messages.
        separator: The character between cells.
        width: How many cells the header has.
        row: The number of the first row, as a spreadsheet shows it.
    """

    def __init__(self, path: Path, separator: str, width: int, row: int) -> None:
        self.path, self.separator, self.width, self.row = path, separator, width, row
        self._schema = {str(number): pl.String() for number in range(width)}
        self._bad, self._first, self._has_short_rows = 0, "", False

    def frames(self, stream: Iterator[bytes], size: int) -> Iterator[pl.DataFrame]:
        """One frame of text cells for about each `size` bytes of `stream`."""
        pending, wanted, first_row = bytearray(), size, self.row
        for block in itertools.chain(stream, [b"", None]):  # at the end, the whole lines and then what is left
            pending += block or b""
            if not pending or (block and len(pending) < wanted):
                continue
            if block is None:
                cells, used = self._line_by_line(pending.decode(), is_last=True)
            else:
                piece = bytes(pending[: pending.rfind(b"\n") + 1])
                cells, used = self._regular(piece) or self._line_by_line(piece.decode(), is_last=False)
            del pending[:used]
            if len(pending) > MAX_RECORD_BYTES:
                raise record_too_large(self.path)
            wanted, self.row = min(len(pending) + size, MAX_RECORD_BYTES), self.row + cells.height
            if cells.height:
                yield cells
        count_lines(self.path, "rows", self.row - first_row, self._bad, self._first)

    def _regular(self, piece: bytes) -> tuple[pl.DataFrame, int] | None:
        """The rows and their bytes, if quotes only enclose whole cells and each row has the header's width."""
        if self.width == 1 or (found := Delimiters.of(piece, self.separator)) is None:
            return None
        _, breaks, marks, cell_ends, bounds = found
        between_cells = np.diff(np.searchsorted(cell_ends, bounds))
        is_whole = (between_cells == self.width - 1) | (np.diff(bounds) == 1)
        if not is_whole.all() or not between_cells[0]:
            return None
        has_lines = np.diff(np.searchsorted(breaks, bounds)) > 1
        for row in np.flatnonzero(has_lines & (np.diff(np.searchsorted(marks, bounds)) >= 2 * between_cells)):
            if self._are_rows(piece[bounds[row] : bounds[row + 1]].decode()):
                return None
        cells = pl.read_csv(piece[: bounds[-1]], separator=self.separator, has_header=False, schema=self._schema)
        return cells, int(bounds[-1])

    def _line_by_line(self, text: str, is_last: bool) -> tuple[pl.DataFrame, int]:
        rows: list[list[str]] = []
        start = 0
        while start < len(text) and (found := self._next_row(text, start, is_last)):
            (cells, start), number = found, self.row + len(rows)
            is_short = len(cells) < self.width and any(cells)
            is_unended = start > len(text) and self.separator.join(cells).strip(" `") != ""
            if not cells or (is_unended and is_short and not self._has_short_rows):
                count_cut_off(self.path, f"row {number}")
                cells = []
            elif "".join(cells[self.width :]).strip():
                self._bad += 1
                self._first = self._first or (
                    f"{self.path}, row {number}: it has {len(cells)} cells under a header of {self.width}. "
                    f"Put quotes around a text that holds {self.separator!r}."
                )
                cells = []
            self._has_short_rows |= is_short
            rows.append(cells if len(cells) == self.width else (cells + [""] * self.width)[: self.width])
        columns = zip(self._schema, zip(*rows, strict=True), strict=False)
        frame = pl.DataFrame([pl.Series(name, [cell or None for cell in cells], pl.String) for name, cells in columns])
        return frame, len(text[:start].encode())

    def _next_row(self, text: str, start: int, is_last: bool) -> _Row | None:
        """None if the row goes on in the next piece. A row that the file ends in has no cells."""
        end = text.find("\n", start) % (len(text) + 1)
        literal = text[start:end].split(self.separator), end + 1
        if not any(cell.lstrip(" ").startswith('"') for cell in literal[0] if '"' in cell):
            return literal
        standard = self._split(text, start, _DOUBLED)
        if standard and len(standard[0]) == self.width:
            return standard
        if not standard and self._unclosed.match(text, start) and not self._are_rows(_first_lines(text, start)):
            if not is_last:
                return None
            if not text.endswith("\n") and text.count("\n", start) < _SAMPLE_LINES:
                return [], len(text)
        on_its_line = self._split(text[start:end], 0, _UNESCAPED)
        readings = [self._split(text, start, _BACKSLASHED), on_its_line and (on_its_line[0], end + 1), literal]
        fitting = (row for row in readings if row and len(row[0]) == self.width)
        return next(fitting, None) or standard or self._split(text, start, _UNESCAPED) or literal

    def _split(self, text: str, start: int, quoted: str) -> _Row | None:
        """The row at `start` under one way of quoting. None if that fails, or would swallow other rows."""
        cells, end, mark = [], start, re.escape(self.separator)
        pattern = re.compile(rf'(?: *"({quoted})" *|(?! *")([^{mark}\n]*+))({mark}|\n|\Z)', re.DOTALL)
        while cell := pattern.match(text, end):
            escaped = r'\\(["\\])' if quoted == _BACKSLASHED else '"(")'
            cells.append(cell[2] if cell[1] is None else re.sub(escaped, r"\1", cell[1]))
            end = cell.end() + (not cell[3])
            if cell[3] != self.separator:
                return None if self._are_rows(text[start:end]) else (cells, end)
        return None

    @cached_property
    def _unclosed(self) -> re.Pattern[str]:
        mark = re.escape(self.separator)
        return re.compile(rf'(?:(?: *"{_DOUBLED}" *|(?! *")[^{mark}\n]*+){mark})*+ *"{_DOUBLED}\Z')

    def _are_rows(self, text: str) -> bool:
        """Whether these lines are each a row of the table, and not the lines of one quoted text."""
        lines = [line.split(self.separator) for line in text.split("\n") if line]
        rows = [cells for cells in lines if len(cells) == self.width]
        if len(rows) < 2 or 2 * len(rows) <= len(lines):
            return False
        if self.separator == "\t":
            return True
        # A text may well hold commas, but not with an id or a time in the same place on each line.
        shapes = ({_DIGITS.sub("0", cell) for cell in column} for column in zip(*rows, strict=True))
        return len(rows) > _SAMPLE_LINES / 2 or any(len(shape) == 1 and "0" in min(shape) for shape in shapes)


def _first_lines(text: str, start: int) -> str:
    return "\n".join(text[start : start + 1000 * _SAMPLE_LINES].split("\n")[:_SAMPLE_LINES])
