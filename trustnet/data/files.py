"""A file to a raw frame: the right header, cells not yet interpreted."""

import csv
import io
import itertools
from collections.abc import Callable, Iterable
from pathlib import Path

import charset_normalizer
import polars as pl
from fastexcel import FastExcelError

from trustnet.data.schema import Schema
from trustnet.errors import InputError

ROW = "__row"  # the row number that the user sees in their file
_HEADER_SEARCH_ROWS = 50
_ENCODINGS = ["utf_8", "utf_16", "gb18030", "cp1252"]


def find_table(folder: Path, name: str) -> Path | None:
    found = sorted(path for path in folder.iterdir() if path.stem.lower() == name and path.suffix.lower() in _READERS)
    if len(found) > 1:
        raise InputError(f"{folder} holds both {found[0].name} and {found[1].name}. Keep one {name} table.")
    if not found and (other := next((path for path in folder.iterdir() if _is_unread(path, name)), None)):
        raise InputError(f"{other} is not in a format that can be read. Save it as one of {', '.join(_READERS)}.")
    return found[0] if found else None


def _is_unread(path: Path, name: str) -> bool:
    return path.is_file() and path.name.lower().startswith(f"{name}.")


def read_file(path: Path, schema: Schema) -> pl.DataFrame:
    if not path.is_file():
        raise InputError(f"{path} does not exist.")
    if path.suffix.lower() not in _READERS:
        raise InputError(f"{path} is not a table. Use one of {', '.join(_READERS)}.")
    try:
        return _READERS[path.suffix.lower()](path, schema)
    except (pl.exceptions.PolarsError, FastExcelError, csv.Error) as error:
        raise InputError(f"{path} cannot be read: {str(error).splitlines()[0]}") from error


def _text(path: Path) -> str:
    # Posts full of emoji look like noise to the detector, so no reading is too messy, and valid UTF-8 comes first.
    readings = charset_normalizer.from_path(path, cp_isolation=_ENCODINGS, threshold=100)
    match = min(readings, key=lambda reading: "utf_8" not in reading.could_be_from_charset, default=None)
    if match is None:
        raise InputError(f"{path} is not text. Save it as UTF-8.")
    return str(match).replace("\r\n", "\n").replace("\r", "\n")


def _read_delimited(path: Path, schema: Schema) -> pl.DataFrame:
    text = _text(path)
    for number, line in enumerate(itertools.islice(io.StringIO(text[:1_000_000]), _HEADER_SEARCH_ROWS)):
        header, separator = max(
            ((next(csv.reader([line], delimiter=mark, skipinitialspace=True), []), mark) for mark in ",;\t|"),
            key=lambda split: len(split[0]),
        )
        if _is_header(header, schema):
            cells = pl.read_csv(
                text.encode(), separator=separator, has_header=False, skip_lines=number, infer_schema=False
            )
            return _under_header(cells.with_row_index(ROW, number + 1), path)
    raise _no_header(path, schema)


def _read_workbook(path: Path, schema: Schema) -> pl.DataFrame:
    sheets = pl.read_excel(
        path, sheet_id=0, has_header=False, infer_schema_length=0, drop_empty_rows=False, raise_if_empty=False
    )
    tables = {}
    for name, cells in sheets.items():
        rows = enumerate(cells.head(_HEADER_SEARCH_ROWS).rows())
        if (number := next((number for number, row in rows if _is_header(row, schema)), None)) is not None:
            tables[name] = _under_header(cells.with_row_index(ROW, 1).slice(number), path)
    if len(tables) > 1:
        raise InputError(f"{path} has a table on each of the sheets {', '.join(tables)}. Keep one.")
    if not tables:
        raise _no_header(path, schema)
    return next(iter(tables.values()))


def _read_json_lines(path: Path, schema: Schema) -> pl.DataFrame:
    return pl.read_ndjson(_text(path).encode(), infer_schema_length=None).with_row_index(ROW, 1)


def _read_parquet(path: Path, schema: Schema) -> pl.DataFrame:
    return pl.read_parquet(path, glob=False).with_row_index(ROW, 1)


def _is_header(cells: Iterable[str | None], schema: Schema) -> bool:
    return schema.required[0] in {schema.column_for(cell) for cell in cells if cell}


def _no_header(path: Path, schema: Schema) -> InputError:
    return InputError(f"{path} has no {schema.required[0]} column. Name it in the header row.")


def _under_header(cells: pl.DataFrame, path: Path) -> pl.DataFrame:
    """Name the columns by the first row, and drop that row wherever files were joined end to end."""
    header = {column: name for column, name in cells.drop(ROW).row(0, named=True).items() if name and name.strip()}
    names = list(header.values())
    if repeated := [name for name in names if names.count(name) > 1]:
        raise InputError(f"{path} has two columns named {repeated[0]}. Remove or rename one.")
    repeats_header = pl.all_horizontal(pl.col(column).eq_missing(name) for column, name in header.items())
    return cells.filter(~repeats_header).select(ROW, *header).rename(header)


_READERS: dict[str, Callable[[Path, Schema], pl.DataFrame]] = {
    ".csv": _read_delimited,
    ".tsv": _read_delimited,
    ".parquet": _read_parquet,
    ".jsonl": _read_json_lines,
    ".ndjson": _read_json_lines,
    ".xlsx": _read_workbook,
}
