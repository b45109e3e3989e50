"""A table file to raw frames, a piece at a time: the right header, cells not yet interpreted."""

import csv
import io
import itertools
import zipfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import polars as pl
from fastexcel import FastExcelError

from trustnet.data.limits import check_expansion
from trustnet.data.records import JSON_FORMATS, as_frame, first_keys, is_array, json_blocks, records
from trustnet.data.schema import SCHEMAS
from trustnet.data.streams import blocks, format_of, name_of, whole_rows
from trustnet.errors import InputError

IsHeader = Callable[[Sequence[str]], bool]

ROW = "__row"  # the row number that the user sees in their file
_HEADER_SEARCH_ROWS = 50
_PIECE_BYTES, _PIECE_ROWS, _PIECE_RECORDS = 24 << 20, 250_000, 50_000


def is_table(path: Path) -> bool:
    """Of the files in a folder. A .txt is a note, unless it has the name of one of our tables."""
    is_note = path.name.startswith((".", "~$")) or (format_of(path) == ".txt" and name_of(path) not in SCHEMAS)
    return format_of(path) in _READERS and path.is_file() and not is_note


def find_table(folder: Path, name: str) -> Path | None:
    named = sorted(path for path in folder.iterdir() if path.is_file() and path.name.lower().startswith(f"{name}."))
    found = [path for path in named if is_table(path) and name_of(path) == name]
    if len(found) > 1:
        raise InputError(f"{folder} holds both {found[0].name} and {found[1].name}. Keep one {name} table.")
    if named and not found:
        raise InputError(f"{named[0]} is not in a format that can be read. Save it as one of {', '.join(_READERS)}.")
    return found[0] if found else None


def possible_headers(path: Path) -> list[list[str]]:
    """The first rows of a table, or the keys of the first records."""
    with _reading(path):
        if format_of(path) in JSON_FORMATS:
            return first_keys(path)
        if format_of(path) == ".parquet":
            return [list(pl.scan_parquet(path, glob=False).collect_schema())]
        if format_of(path) == ".xlsx":
            return [row for cells in _sheets(path, _HEADER_SEARCH_ROWS).values() for row in _first_rows(cells)]
        return [cells for cells, _ in _first_lines(next(blocks(path), b""))]


def read_pieces(path: Path, is_header: IsHeader) -> Iterator[pl.DataFrame]:
    """At least one piece, unless no row of the file is a header."""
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
    """Each split by the separator that gives it the most cells."""
    for line in itertools.islice(io.StringIO(start[:100_000].decode(errors="ignore")), _HEADER_SEARCH_ROWS):
        splits = ((next(csv.reader([line], delimiter=mark, skipinitialspace=True), []), mark) for mark in ",;\t|")
        yield max(splits, key=lambda split: len(split[0]))


def _read_delimited(path: Path, is_header: IsHeader) -> Iterator[pl.DataFrame]:
    stream = blocks(path)
    start = next(stream, b"")
    lines = enumerate(_first_lines(start))
    if (found := next(((number, mark) for number, (cells, mark) in lines if is_header(cells)), None)) is None:
        return
    row, separator = found
    start = start.split(b"\n", row)[-1]
    header = start.partition(b"\n")[0] + b"\n"
    for number, piece in enumerate(whole_rows(itertools.chain([start], stream), path, _PIECE_BYTES, quoted=True)):
        cells = pl.read_csv(header * bool(number) + piece, separator=separator, has_header=False, infer_schema=False)
        yield _under_header(cells.with_row_index(ROW, row + 1), path)
        row += cells.height - 1


def _sheets(path: Path, rows: int | None = None) -> dict[str, pl.DataFrame]:
    with zipfile.ZipFile(path) as archive:
        check_expansion(path, path.stat().st_size, sum(part.file_size for part in archive.infolist()))
    return pl.read_excel(
        path,
        sheet_id=0,
        has_header=False,
        infer_schema_length=0,
        drop_empty_rows=False,
        raise_if_empty=False,
        read_options={"n_rows": rows},
    )


def _first_rows(cells: pl.DataFrame) -> list[list[str]]:
    return [list(filter(None, row)) for row in cells.head(_HEADER_SEARCH_ROWS).rows()]


def _read_workbook(path: Path, is_header: IsHeader) -> Iterator[pl.DataFrame]:
    tables = {}
    for name, cells in _sheets(path).items():
        rows = enumerate(_first_rows(cells))
        if (number := next((number for number, row in rows if is_header(row)), None)) is not None:
            tables[name] = _under_header(cells.with_row_index(ROW, 1).slice(number), path)
    if len(tables) > 1:
        raise InputError(f"{path} has a table on each of the sheets {', '.join(tables)}. Keep one.")
    yield from tables.values()


def _numbered(pieces: Iterator[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    row = 1
    for piece in pieces:
        yield piece.with_row_index(ROW, row)
        row += piece.height


def _read_json_lines(path: Path, is_header: IsHeader) -> Iterator[pl.DataFrame]:
    if is_array(path):
        return _read_json(path, is_header)
    pieces = whole_rows(json_blocks(path), path, _PIECE_BYTES)
    return _numbered(pl.read_ndjson(piece, infer_schema_length=None) for piece in pieces)


def _read_json(path: Path, is_header: IsHeader) -> Iterator[pl.DataFrame]:
    rows = (record for record in records(path) if isinstance(record, dict))
    return _numbered(map(as_frame, iter(lambda: list(itertools.islice(rows, _PIECE_RECORDS)), [])))


def _read_parquet(path: Path, is_header: IsHeader) -> Iterator[pl.DataFrame]:
    table = pl.scan_parquet(path, glob=False)
    starts = range(0, max(table.select(pl.len()).collect().item(), 1), _PIECE_ROWS)
    return _numbered(table.slice(start, _PIECE_ROWS).collect() for start in starts)


def _under_header(cells: pl.DataFrame, path: Path) -> pl.DataFrame:
    """Name the columns by the first row, and drop that row wherever files were joined end to end."""
    header = {column: name for column, name in cells.drop(ROW).row(0, named=True).items() if name and name.strip()}
    names = list(header.values())
    if repeated := [name for name in names if names.count(name) > 1]:
        raise InputError(f"{path} has two columns named {repeated[0]}. Remove or rename one.")
    is_header = (pl.col(column).str.strip_prefix("\ufeff").eq_missing(name) for column, name in header.items())
    return cells.filter(~pl.all_horizontal(is_header)).select(ROW, *header).rename(header)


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
