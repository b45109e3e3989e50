"""A raw frame to a table that follows its schema, or one message that names the bad cell."""

import re
from collections.abc import Callable
from pathlib import Path

import polars as pl

from trustnet.console import log
from trustnet.data import cells
from trustnet.data.files import ROW, read_file
from trustnet.data.schema import Kind, Schema
from trustnet.errors import InputError

_PARSERS: dict[Kind, tuple[Callable[[pl.Series], pl.Series], str]] = {
    "id": (cells.parse_id, "text or a whole number"),
    "text": (cells.parse_text, "text"),
    "list": (cells.parse_list, "a list, or items joined by ;"),
    "count": (cells.parse_count, "a count such as 1234, 1,234 or 1.2万"),
    "flag": (cells.parse_flag, "true or false"),
    "time": (cells.parse_time, "a time such as 2024-01-31 18:30:00+08:00"),
}
# Numbers that identify a row or date it. As features they would teach a model how the data was collected.
_BOOKKEEPING = re.compile(r"(unnamed|level|index_level)_\d+|index|row|no|u?id|id_str|.*_(id|at|date|time)|timestamp|")
_FOOTER = re.compile(r"(Grand )?Total:?|TOTAL:?|合计|总计|```")


def read_table(path: Path, schema: Schema) -> pl.DataFrame:
    return conform(read_file(path, schema), schema, str(path))


def conform(raw: pl.DataFrame, schema: Schema, source: str) -> pl.DataFrame:
    """Give the schema's columns their names and types, and keep further numbers where the schema allows them."""
    if ROW not in raw.columns:
        raw = raw.with_row_index(ROW, 1)
    raw = raw.with_columns(pl.col(pl.Categorical, pl.Enum, pl.Null).cast(pl.String))
    headers = _headers_by_column(raw, schema, source)
    is_filled = (
        pl.col(name).str.contains(r"\S") if raw.schema[name] == pl.String else pl.col(name).is_not_null()
        for name in headers.values()
    )
    raw = raw.filter(pl.any_horizontal(is_filled))
    if raw.height > 1 and _FOOTER.fullmatch(footer := str(raw.drop(ROW).row(-1)[0]).strip()):
        log.info("%s: the last row, %s, is not used.", source, footer)
        raw = raw.head(-1)
    columns, unused = {}, []
    for name, header in headers.items():
        if name in schema.columns:
            columns[name] = _parse(raw, header, schema.columns[name], source)
        elif (
            schema.keeps_extra_numbers
            and not _BOOKKEEPING.fullmatch(name)
            and (numbers := _as_numbers(raw, header, source)) is not None
        ):
            columns[name] = numbers
        else:
            unused.append(header)
    for name in schema.required:
        if columns[name].has_nulls():
            raise InputError(f"{source}, row {raw[ROW][columns[name].is_null().arg_true()[0]]}: {name} is empty.")
    if unused:
        log.info("%s: not used: %s", source, ", ".join(unused))
    return pl.DataFrame(columns)


def _headers_by_column(raw: pl.DataFrame, schema: Schema, source: str) -> dict[str, str]:
    headers: dict[str, str] = {}
    for header in raw.drop(ROW).columns:
        name = schema.column_for(header)
        if headers.setdefault(name, header) != header:
            raise InputError(f"{source}: {headers[name]!r} and {header!r} name the same column. Remove one.")
    if missing := [name for name in schema.required if name not in headers]:
        raise InputError(f"{source} has no {missing[0]} column. Its columns are: {', '.join(headers.values())}.")
    return headers


def _parse(raw: pl.DataFrame, header: str, kind: Kind, source: str) -> pl.Series:
    parser, expected = _PARSERS[kind]
    column = raw[header]
    # "NA" is a fair name or post, but no count or time.
    if column.dtype != pl.String or kind in ("count", "flag", "time"):
        column = cells.without_blanks(column)
    try:
        values = parser(column)
    except cells.AmbiguousCell as error:
        raise _bad_cell(raw, header, error.index, source, error.problem) from error
    except pl.exceptions.PolarsError as error:
        raise InputError(f"{source}, column {header}: holds {column.dtype}, but should hold {expected}.") from error
    if values.has_nulls() and (unread := values.is_null() & cells.without_blanks(column).is_not_null()).any():
        raise _bad_cell(raw, header, unread.arg_true()[0], source, f"is not {expected}")
    return values


def _as_numbers(raw: pl.DataFrame, header: str, source: str) -> pl.Series | None:
    """A further column's values, or None if it is not one of numbers or of true and false."""
    column = cells.without_blanks(raw[header])
    if not (column.dtype.is_numeric() or column.dtype in (pl.String, pl.Boolean)):
        return None
    numbers = cells.parse_number(column).fill_null(cells.parse_flag(column).cast(pl.Float64))
    if column.dtype != pl.String or numbers.count() == column.count():
        return numbers
    if numbers.count() > 0.5 * column.count():
        stray = (numbers.is_null() & column.is_not_null()).arg_true()[0]
        raise _bad_cell(raw, header, stray, source, "is not a number, unlike the rest of its column")
    return None


def _bad_cell(raw: pl.DataFrame, header: str, index: int, source: str, problem: str) -> InputError:
    return InputError(f"{source}, row {raw[ROW][index]}, column {header}: {raw[header][index]!r:.80} {problem}.")
