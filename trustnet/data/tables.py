"""A raw frame to a table that follows its schema, or one message that names the bad cell."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path

import polars as pl

from trustnet.console import log
from trustnet.data import cells
from trustnet.data.files import ROW, possible_headers, read_pieces
from trustnet.data.labels import are_labels
from trustnet.data.layout import Layout
from trustnet.data.schema import Kind, Schema, plain, snake_case
from trustnet.data.times import parse_time
from trustnet.errors import InputError

Parser = Callable[[pl.Series], pl.Series]

_PARSERS: dict[Kind, tuple[Parser, str]] = {
    "id": (cells.parse_id, "text or a whole number"),
    "text": (cells.parse_text, "text"),
    "list": (cells.parse_list, "a list, or items joined by ;"),
    "count": (cells.parse_count, "a count such as 1234, 1,234 or 1.2万"),
    "flag": (cells.parse_flag, "true or false"),
    "time": (parse_time, "a time such as 2024-01-31 18:30:00+08:00"),
}
# Numbers that identify a row or date it. As features they would teach a model how the data was collected.
_BOOKKEEPING = re.compile(r"(unnamed|level|index_level)_\d+|index|row|no|u?id|id_str|.*_(id|at|date|time)|timestamp|")
_FOOTER = re.compile(r"(Grand )?Total:?|TOTAL:?|合计|总计|```")


def raw_pieces(path: Path, schema: Schema, layout: Layout) -> Iterator[pl.DataFrame]:
    key, given = schema.required[0], layout.headers(schema.name)
    pieces = read_pieces(path, lambda row: key in schema.match(row, given))
    if (first := next(pieces, None)) is None:
        raise _no_column(str(path), key, max([[], *possible_headers(path)[:5]], key=lambda row: len(row)), schema)
    yield first
    yield from pieces


def table_pieces(path: Path, schema: Schema, layout: Layout) -> Iterator[pl.DataFrame]:
    for number, raw in enumerate(raw_pieces(path, schema, layout)):
        yield conform(raw, schema, str(path), layout, quiet=number > 0)


def read_table(path: Path, schema: Schema, layout: Layout | None = None) -> pl.DataFrame:
    raw = pl.concat(raw_pieces(path, schema, layout or Layout()), how="diagonal_relaxed")
    return conform(raw, schema, str(path), layout or Layout())


def conform(raw: pl.DataFrame, schema: Schema, source: str, layout: Layout, quiet: bool = False) -> pl.DataFrame:
    """Give the schema's columns their names and types, and keep further numbers where the schema allows them."""
    if ROW not in raw.columns:
        raw = raw.with_row_index(ROW, 1)
    raw = raw.with_columns(pl.col(pl.Categorical, pl.Enum, pl.Null).cast(pl.String))
    headers = _headers_by_column(raw, schema, source, layout)
    raw = _without_filler(raw, source)
    columns: dict[str, pl.Series] = {}
    zone, crawled = str(layout.time_zone or "UTC"), None
    if layout.crawled_at is not None:
        crawled = parse_time(pl.Series([layout.crawled_at.isoformat()]), zone).new_from_index(0, raw.height)
    for name, kind in schema.columns.items():
        if name in headers:
            parser, expected = _PARSERS[kind]
            if kind == "time":
                parser = partial(
                    parse_time, zone=zone, day_first=layout.day_first, crawled=columns.get("observed_at", crawled)
                )
            columns[name] = _parse(raw, headers[name], kind, parser, expected, source)
    names, unused = {header: name for name, header in headers.items()}, []
    for header in raw.drop(ROW, *names).columns:
        name = snake_case(header)
        is_feature = schema.keeps_extra_numbers and name not in schema.columns and not _BOOKKEEPING.fullmatch(name)
        if is_feature and (numbers := _as_numbers(raw, header, source)) is not None:
            names[header], columns[name] = name, numbers
        else:
            unused.append(header)
    for name in schema.required:
        if columns[name].has_nulls():
            raise InputError(f"{source}, row {raw[ROW][columns[name].is_null().arg_true()[0]]}: {name} is empty.")
    if unused and not quiet:
        log.info("%s: not used: %s", source, ", ".join(unused))
    return pl.DataFrame({names[header]: columns[names[header]] for header in raw.columns if header in names})


def _headers_by_column(raw: pl.DataFrame, schema: Schema, source: str, layout: Layout) -> dict[str, str]:
    names, given = raw.drop(ROW).columns, layout.headers(schema.name)
    spellings: dict[str, str] = {}
    for header in names:
        if spellings.setdefault(plain(header), header) != header:
            raise InputError(f"{source}: {spellings[plain(header)]!r} and {header!r} name the same column. Remove one.")
    if absent := [header for header in given.values() if plain(header) not in spellings]:
        raise InputError(f"{source} has no column {absent[0]}, which the config names. It has: {', '.join(names)}.")
    headers = schema.match(names, given)
    # One word means both a profile's tags and a label.
    if headers.get("tags") == "标签" and "label" not in headers and are_labels(raw["标签"].cast(pl.String)):
        headers["label"] = headers.pop("tags")
    if missing := [name for name in schema.required if name not in headers]:
        raise _no_column(source, missing[0], names, schema)
    return headers


def _no_column(source: str, column: str, headers: Iterable[str], schema: Schema) -> InputError:
    return InputError(
        f"{source} has no {column} column among: {', '.join(headers):.300}. "
        f"Name it so, or map it in a --config as `data: {{{schema.name}: {{{column}: YOUR_HEADER}}}}`."
    )


def _without_filler(raw: pl.DataFrame, source: str) -> pl.DataFrame:
    """Empty rows, and a last row of totals."""
    is_filled = (
        pl.nth(index).str.contains(r"\S") if kind == pl.String else pl.nth(index).is_not_null()
        for index, (name, kind) in enumerate(raw.schema.items())
        if name != ROW
    )
    raw = raw.filter(pl.any_horizontal(is_filled))
    if raw.height > 1 and _FOOTER.fullmatch(footer := str(raw.drop(ROW).row(-1)[0]).strip()):
        log.info("%s: the last row, %s, is not used.", source, footer)
        return raw.head(-1)
    return raw


def _parse(raw: pl.DataFrame, header: str, kind: Kind, parser: Parser, expected: str, source: str) -> pl.Series:
    column = raw[header]
    # "NA" is a fair name or post, but no count or time.
    if column.dtype != pl.String or kind in ("count", "flag", "time"):
        column = cells.without_blanks(column)
    try:
        values = parser(column)
    except cells.BadCell as error:
        raise _bad_cell(raw, header, error.index, source, error.problem) from error
    except pl.exceptions.PolarsError as error:
        raise InputError(f"{source}, column {header}: holds {column.dtype}, but should hold {expected}.") from error
    if values.has_nulls() and (unread := values.is_null() & cells.without_blanks(column).is_not_null()).any():
        raise _bad_cell(raw, header, unread.arg_true()[0], source, f"is not {expected}")
    return values


def _as_numbers(raw: pl.DataFrame, header: str, source: str) -> pl.Series | None:
    """A further column's values, or None if it is not one of numbers or of true and false."""
    column = cells.without_blanks(raw[header].alias(""))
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
