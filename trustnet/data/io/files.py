"""Reading of table files in chunks, with the header found and the cells not yet parsed."""

import csv
import io
import itertools
import zipfile
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import polars as pl
from fastexcel import FastExcelError

from trustnet.core.console import log
from trustnet.core.errors import InputError
from trustnet.data.io.delimited import DelimitedReader
from trustnet.data.io.json_text import JsonText
from trustnet.data.io.records import JSON_FORMATS, as_frame, first_keys, numbered_records
from trustnet.data.io.streams import blocks, format_of, name_of
from trustnet.data.io.workbooks import log_error_values, sheets, with_rounding_shown
from trustnet.data.schema import SCHEMAS

IsHeader = Callable[[Sequence[str]], bool]

ROW = "__row"  # the row number that the user sees in their file
FILE = "__file"  # each row's file, in a frame that joins several
_HEADER_SEARCH_ROWS = 50
_PIECE_BYTES, _PIECE_ROWS, _PIECE_RECORDS = 24 << 20, 250_000, 50_000


def is_table(path: Path) -> bool:
    """Return whether `path` is a table file. A .txt counts as a note, unless it has the name of one of our tables."""
    is_note = path.name.startswith((".", "~$")) or (format_of(path) == ".txt" and name_of(path) not in SCHEMAS)
    return format_of(path) in _READERS and path.is_file() and not is_note


def find_table(folder: Path, name: str) -> Path | None:
    """The one file in `folder` that is called `name`, in any format. Two, or one that cannot be read, are refused."""
    named = sorted(path for path in folder.iterdir() if path.is_file() and path.name.lower().startswith(f"{name}."))
    found = [path for path in named if is_table(path) and name_of(path) == name]
    if len(found) > 1:
        raise InputError(f"{folder} holds both {found[0].name} and {found[1].name}. Keep one {name} table.")
    if named and not any(map(is_table, named)):
        raise InputError(f"{named[0]} is not in a format that can be read. Save it as one of {', '.join(_READERS)}.")
    return found[0] if found else None


def possible_headers(path: Path) -> list[list[str]]:
    """Return the candidate headers of the file `path`: its first rows, or the keys of its first records."""
    with _reading(path):
        if format_of(path) in JSON_FORMATS:
            return first_keys(path)
        if format_of(path) == ".parquet":
            return [list(pl.scan_parquet(path, glob=False).collect_schema())]
        if format_of(path) == ".xlsx":
            return [row for cells in sheets(path, _HEADER_SEARCH_ROWS).values() for row in _first_rows(cells)]
        return [cells for cells, _ in _first_lines(next(blocks(path), b""))]


def read_pieces(path: Path, is_header: IsHeader) -> Iterator[pl.DataFrame]:
    """Yield raw frames of the file `path`, under the first row that `is_header` accepts. Without one, yield none."""
    with _reading(path):
        yield from _READERS[format_of(path)](path, is_header)


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    if not path.is_file():
        raise InputError(f"{path} does not exist.")
    if format_of(path) not in _READERS:
        raise InputError(f"{path} is not a table. Use one of {', '.join(_READERS)}.")
    try:
        yield
    except (pl.exceptions.PolarsError, FastExcelError, zipfile.BadZipFile, csv.Error) as error:
        raise InputError(f"{path} cannot be read: {str(error).splitlines()[0]}") from error


def _first_lines(start: bytes) -> Iterator[tuple[list[str], str]]:
    """Yield the cells and the separator of each first line, by the separator that gives it the most cells."""
    for line in itertools.islice(io.StringIO(start[:120_000].decode(errors="ignore")), _HEADER_SEARCH_ROWS):
        marks = [mark for mark in ",;\t|" if mark in line] or [","]
        splits = ((next(csv.reader([line], delimiter=mark, skipinitialspace=True), []), mark) for mark in marks)
        yield max(splits, key=lambda split: len(split[0]))


def _read_delimited(path: Path, is_header: IsHeader) -> Iterator[pl.DataFrame]:
    stream = blocks(path)
    start = next(stream, b"")
    lines = enumerate(_first_lines(start))
    if (found := next(((number, mark) for number, (cells, mark) in lines if is_header(cells)), None)) is None:
        return
    titles, separator = found
    start, row = start.split(b"\n", titles)[-1], titles + 1
    text = io.StringIO(start.decode())
    header = next(csv.reader(text, delimiter=separator, skipinitialspace=True))
    reader = DelimitedReader(path, separator, len(header), row)
    for cells in reader.frames(itertools.chain([start], stream), _PIECE_BYTES):
        yield _under_header(cells, header, row, path)
        row += cells.height


def _first_rows(cells: pl.DataFrame) -> list[list[str]]:
    return [list(filter(None, row)) for row in cells.head(_HEADER_SEARCH_ROWS).rows()]


def _read_workbook(path: Path, is_header: IsHeader) -> Iterator[pl.DataFrame]:
    tables, filled = {}, sheets(path)
    for name, cells in filled.items():
        rows = enumerate(_first_rows(cells))
        if (number := next((number for number, row in rows if is_header(row)), None)) is not None:
            log_error_values(path, name, cells.row(number))
            shown = with_rounding_shown(cells, path, name).slice(number)
            tables[name] = _under_header(shown, cells.row(number), number + 1, path)
    if len(tables) > 1:
        raise InputError(f"{path} has a table on each of the sheets {', '.join(tables)}. Keep one.")
    if tables and (others := [name for name in filled if name not in tables]):
        log.info("%s: sheets not used: %s", path, ", ".join(others))
    yield from tables.values()


def _numbered(pieces: Iterator[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    row = 1
    for piece in pieces:
        yield piece.with_row_index(ROW, row)
        row += piece.height


def _read_json_lines(path: Path, is_header: IsHeader) -> Iterator[pl.DataFrame]:
    """Read with polars, and fall back to the tolerant reader from the first chunk that polars rejects."""
    text, done = JsonText(path), 0
    if text.has_lines:
        with suppress(pl.exceptions.PolarsError):
            for piece in text.lines(_PIECE_BYTES):
                rows, lines = pl.read_ndjson(piece, infer_schema_length=None), piece.count(b"\n")
                yield rows.with_row_index(ROW, done + 1)
                done += lines
            return
    yield from _read_json(path, is_header, done)


def _read_json(path: Path, is_header: IsHeader, skipped: int = 0) -> Iterator[pl.DataFrame]:
    rows = (pair for pair in numbered_records(path) if pair[0] > skipped and isinstance(pair[1], dict))
    while piece := list(itertools.islice(rows, _PIECE_RECORDS)):
        numbers, cells = zip(*piece, strict=True)
        yield pl.DataFrame([pl.Series(ROW, numbers, pl.UInt32), *as_frame(cells)])


def _read_parquet(path: Path, is_header: IsHeader) -> Iterator[pl.DataFrame]:
    table = pl.scan_parquet(path, glob=False)
    starts = range(0, max(table.select(pl.len()).collect().item(), 1), _PIECE_ROWS)
    return _numbered(table.slice(start, _PIECE_ROWS).collect() for start in starts)


def _under_header(cells: pl.DataFrame, header: Sequence[str | None], row: int, path: Path) -> pl.DataFrame:
    """Name the columns and number the rows. The header's row goes, also where files were joined end to end."""
    columns = [column.alias(name) for column, name in zip(cells, header, strict=True) if name and name.strip()]
    name, times = Counter(column.name for column in columns).most_common(1)[0]
    if times > 1:
        raise InputError(f"{path} has two columns named {name}. Remove or rename one.")
    named, first = pl.DataFrame(columns).with_row_index(ROW, row), columns[0]
    names = [_bare(column.name) for column in columns]
    again = [
        index
        for index in first.str.contains(names[0], literal=True).arg_true()
        if [_bare(cell or "") for cell in named.row(index)[1:]] == names
    ]
    return named.slice(1) if again == [0] else named.filter(~pl.int_range(pl.len()).is_in(again))


def _bare(header: str) -> str:
    return header.strip('\ufeff" \t')


_READERS: dict[str, Callable[[Path, IsHeader], Iterator[pl.DataFrame]]] = {
    ".csv": _read_delimited,
    ".tsv": _read_delimited,
    ".txt": _read_delimited,  # Excel's "Unicode text"
    ".parquet": _read_parquet,
    ".jsonl": _read_json_lines,
    ".ndjson": _read_json_lines,
    ".json": _read_json,
    ".xlsx": _read_workbook,
}
