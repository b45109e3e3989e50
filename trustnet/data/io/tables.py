"""Conversion of raw frames into tables that follow their schema."""

import itertools
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import cast

import polars as pl

from trustnet.core.console import log
from trustnet.core.errors import InputError
from trustnet.data.io.bad_records import counting
from trustnet.data.io.columns import PARSERS, ColumnReader, is_filled, own_headers
from trustnet.data.io.day_order import DAY_FIRST, with_day_order
from trustnet.data.io.files import FILE, ROW, possible_headers, read_pieces
from trustnet.data.io.times import parse_time
from trustnet.data.io.zones import note_zone
from trustnet.data.labels import are_labels
from trustnet.data.layout import Layout
from trustnet.data.schema import POSTS, Schema, plain, snake_case

_FOOTER = r"^\s*((Grand )?Total:?|TOTAL:?|合计|总计|```)\s*$"


def raw_pieces(path: Path, schema: Schema, layout: Layout) -> Iterator[pl.DataFrame]:
    """The cells of a file under its own headers, for `conform`.

    Args:
        path: A table file.
        schema: The table that it holds.
        layout: The user's mapping.
    """
    key, given = schema.required[0], layout.headers(schema.name)
    read = partial(read_pieces, is_header=lambda row: key in schema.match(row, given))
    pieces = read(path)
    if (first := next(pieces, None)) is None:
        raise _no_column(str(path), key, max([[], *possible_headers(path)[:5]], key=lambda row: len(row)), schema)
    matched = schema.match(first.columns, given) if layout.day_first is None else {}
    times = [header for name, header in matched.items() if schema.columns[name] == "time"]
    yield from with_day_order(itertools.chain([first], pieces), times, path, read)


def table_pieces(path: Path, schema: Schema, layout: Layout, keep_nulls: bool = False) -> Iterator[pl.DataFrame]:
    """Yield a file as chunks of a table that follows its schema.

    Args:
        path: A table file.
        schema: The table that it holds.
        layout: The user's mapping from our columns to the files' headers.
        keep_nulls: Whether a null text or list is unknown, and not empty.
    """
    for number, raw in enumerate(raw_pieces(path, schema, layout)):
        yield conform(raw, schema, str(path), layout, quiet=number > 0, keep_nulls=keep_nulls)


def read_table(path: Path, schema: Schema, layout: Layout | None = None, keep_nulls: bool = False) -> pl.DataFrame:
    """A whole file as a table that follows its schema.

    Args:
        path: A table file.
        schema: The table that it holds.
        layout: The user's mapping.
        keep_nulls: Whether a null text or list is unknown, and not empty.
    """
    with counting():
        raw = pl.concat(raw_pieces(path, schema, layout or Layout()), how="diagonal_relaxed")
        return conform(raw, schema, str(path), layout or Layout(), keep_nulls=keep_nulls)


def conform(
    raw: pl.DataFrame, schema: Schema, source: str, layout: Layout, quiet: bool = False, keep_nulls: bool = False
) -> pl.DataFrame:
    """Give the schema's columns their names and types, and keep further numbers where the schema allows them.

    Args:
        raw: Cells under the file's headers, and optionally `ROW` and `FILE`.
        schema: The table that they are read as. A row that lacks a required column is left out.
        source: Their file, for messages.
        layout: The user's mapping.
        quiet: Whether to keep from naming the columns that are not used.
        keep_nulls: Whether a null text or list is unknown, and not empty.
    """
    if ROW not in raw.columns:
        raw = raw.with_row_index(ROW, 1)
    raw = _without_filler(raw.with_columns(pl.col(pl.Categorical, pl.Enum, pl.Null).cast(pl.String)), source)
    computed = layout.rules(schema.name)
    raw, layout = layout.applied(raw, schema.name)
    headers = _headers_by_column(raw, schema, source, layout)
    reader, columns = ColumnReader(raw, schema, source), dict[str, pl.Series]()
    zone, crawled = str(layout.time_zone or "UTC"), None
    if layout.crawled_at is not None:
        crawled = parse_time(pl.Series([layout.crawled_at.isoformat()]), zone).new_from_index(0, raw.height)
    with counting():
        for name, kind in schema.columns.items():
            if (header := headers.get(name)) is None:
                continue
            parser = PARSERS[kind][0]
            if kind == "time":
                day_first = raw[DAY_FIRST + header].max() if DAY_FIRST + header in raw else layout.day_first
                observed = columns.get("observed_at", crawled)
                parser = partial(parse_time, zone=zone, day_first=cast(bool | None, day_first), crawled=observed)
                if schema is POSTS and name == "created_at":
                    note_zone(raw[header], layout.time_zone)
            columns[name] = reader.parse(name, header, parser)
            if kind in ("text", "list") and (keep_nulls or name in computed) and raw[header].has_nulls():
                columns[name] = pl.select(pl.when(raw[header].is_not_null()).then(columns[name])).to_series()
        names = {header: name for name, header in headers.items()}
        others = [header for header in own_headers(raw) if header not in names]
        for header, numbers in reader.extra_numbers(others, layout.keep_columns):
            names[header], columns[snake_case(header)] = snake_case(header), numbers
    if not quiet and (unused := [header for header in others if header not in names]):
        log.info("%s: not used: %s", source, ", ".join(unused))
    table = pl.DataFrame({names[header]: columns[names[header]] for header in raw.columns if header in names})
    return table.drop_nulls(schema.required) if any(table[name].has_nulls() for name in schema.required) else table


def _headers_by_column(raw: pl.DataFrame, schema: Schema, source: str, layout: Layout) -> dict[str, str]:
    names, given = own_headers(raw), layout.headers(schema.name)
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
    """Drop empty rows, and a last row of totals."""
    if not (headers := own_headers(raw)):
        return raw
    raw = raw.filter(is_filled(raw, headers))
    if raw[headers[0]].dtype != pl.String or not (is_total := raw[headers[0]].str.contains(_FOOTER)).any():
        return raw
    files = raw[FILE] if FILE in raw.columns else pl.repeat(source, raw.height, eager=True)
    is_footer = is_total.fill_null(False) & files.is_last_distinct() & ~files.is_first_distinct()
    for file, footer in zip(files.filter(is_footer), raw[headers[0]].filter(is_footer), strict=True):
        log.info("%s: the last row, %s, is not used.", file, footer.strip())
    return raw.filter(~is_footer)
