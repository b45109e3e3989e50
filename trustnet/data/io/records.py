"""The records of a JSON file, one at a time: its lines, the items of its array, or an array inside it."""

import io
import itertools
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from decimal import Decimal
from operator import itemgetter
from pathlib import Path
from typing import Any

import ijson
import msgspec
import polars as pl

from trustnet.core.errors import InputError
from trustnet.data.io.bad_records import Tally, count_cut_off, count_lines
from trustnet.data.io.json_text import JsonText, check_lines, repaired

JSON_FORMATS = (".json", ".jsonl", ".ndjson")

_STRICT_DECODER = msgspec.json.Decoder(float_hook=Decimal)
_DECODER = json.JSONDecoder(parse_float=Decimal, parse_constant=lambda _: None, strict=False)
_FIRST_RECORDS, _FIRST_EVENTS = 20, 100_000
_SMALL_BYTES = 1 << 16


def records(path: Path, inside: str = "") -> Iterator[Any]:
    """The records of a file. Lines that are not JSON, and a cut-off end, are counted and left out.

    Args:
        path: A file of JSON lines, of an array, or of documents one after another.
        inside: A path within each record, such as `feed.item`, whose values are given in its place.
    """
    text = JsonText(path)
    return values_inside(_by_line(text), inside) if text.has_lines else _streamed(text, inside)


def numbered_records(path: Path) -> Iterator[tuple[int, Any]]:
    """The records of the file at `path`, each after the number of its line, or else its place in the file."""
    text = JsonText(path)
    return _by_line(text) if text.has_lines else enumerate(_streamed(text, ""), 1)


def parse_lines(piece: bytes, path: Path, lines: Tally) -> Iterator[tuple[int, Any]]:
    """The records of some JSON lines, each after the number of its line.

    Args:
        piece: Whole lines, as the file has them.
        path: Their file, for messages.
        lines: The count that they are added to.
    """
    check_lines(piece, path)
    for line in io.BytesIO(piece):
        lines.total += 1
        try:
            record = _STRICT_DECODER.decode(line)
        except msgspec.DecodeError, ValueError:
            yield from _parse_leniently(repaired(line).decode(), lines)
        else:
            yield lines.total, record


def values_inside(numbered: Iterable[tuple[int, Any]], inside: str) -> Iterator[Any]:
    """The `numbered` records without their numbers, or their values at the path `inside`."""
    found, keys = map(itemgetter(1), numbered), inside.split(".")
    return (value for record in found for value in _values_at(record, keys)) if inside else found


def _by_line(text: JsonText) -> Iterator[tuple[int, Any]]:
    lines = Tally()
    for piece in text.raw_lines(1):
        yield from parse_lines(piece, text.path, lines)
    lines.report_lines(text.path)


def _parse_leniently(line: str, lines: Tally) -> Iterator[tuple[int, Any]]:
    rest = line.strip()
    try:
        while rest:  # files that were joined end to end can put two records on a line
            record, end = _DECODER.raw_decode(rest)
            yield lines.total, record
            rest = rest[end:].lstrip(", \t")
    except ValueError:
        problem = f"{line!r:.60} is not JSON."
        if line.endswith("\n"):
            lines.add_bad(problem)
        else:
            lines.unended = problem


def _values_at(value: Any, keys: Sequence[str]) -> Iterator[Any]:
    if not keys:
        yield value
    elif isinstance(value, list) and keys[0] == "item":
        for item in value:
            yield from _values_at(item, keys[1:])
    elif isinstance(value, dict) and keys[0] in value:
        yield from _values_at(value[keys[0]], keys[1:])


def _streamed(text: JsonText, inside: str) -> Iterator[Any]:
    count, prefix = 0, ".".join(filter(None, ["item" * text.is_array, inside]))
    try:
        for record in ijson.items(text, prefix, multiple_values=True):
            count, text.since_record = count + 1, 0
            yield record
    except InputError:
        raise
    except (ijson.JSONError, ValueError) as error:
        problem = re.split(r"\.?(\\n|\n|$)", str(error).removeprefix("b'"))[0]
        message = f"{text.path} stops being JSON after record {count:,}: {problem:.100}. Mend or remove what follows."
        if not text.is_exhausted:
            raise InputError(message) from error
        if not count:
            count_lines(text.path, "JSON documents", 1, 1, message)
            return
        count_cut_off(text.path, f"record {count + 1}")
    count_lines(text.path, "JSON documents", 1, 0, "")


def first_keys(path: Path) -> list[list[str]]:
    """The keys of the first few records at `path`, as far as they can be read. Of a huge record, the first few."""
    text = JsonText(path)
    found: list[list[str]] = []
    if text.has_lines:
        lines = (line for piece in text.lines(1) for line in piece.split(b"\n", _FIRST_RECORDS))
        for line in itertools.islice(lines, _FIRST_RECORDS):
            with suppress(ValueError):  # reading the file will say so, if it is one to be read
                record = _DECODER.raw_decode(line.decode().lstrip())[0]
                found += [list(record)] if isinstance(record, dict) else []
        return found
    level = "item" * text.is_array
    if path.stat().st_size < _SMALL_BYTES:  # whole records come out of C faster than their events
        with suppress(ijson.JSONError):
            values = itertools.islice(ijson.items(text, level, multiple_values=True), _FIRST_RECORDS)
            return [list(value) for value in values if isinstance(value, dict)]
        text = JsonText(path)
    with suppress(ijson.JSONError):
        for prefix, event, value in itertools.islice(ijson.parse(text, multiple_values=True), _FIRST_EVENTS):
            if prefix == level and event == "start_map":
                if len(found) == _FIRST_RECORDS:
                    break
                found.append([])
            elif prefix == level and event == "map_key":
                found[-1].append(value)
    return found


def as_frame(rows: Sequence[dict[str, Any]]) -> pl.DataFrame:
    """Return `rows` as a frame of texts and lists of texts, so that no id passes through a float.

    A key that has only nulls is left out.
    """
    names = dict.fromkeys(
        itertools.chain.from_iterable(dict.fromkeys(map(tuple, rows)))
    )  # few rows differ in their keys
    columns = (_as_column(name, list(map(dict.get, rows, itertools.repeat(name)))) for name in names)
    return pl.DataFrame([column for column in columns if column is not None])


def _as_column(name: str, cells: list[Any]) -> pl.Series | None:
    if not (kinds := set(map(type, cells)) - {type(None)}):
        return None
    if kinds == {list}:
        return pl.Series(name, [None if cell is None else list(map(str, cell)) for cell in cells], pl.List(pl.String))
    if kinds == {int}:
        with suppress(TypeError, OverflowError):  # past 64 bits
            return pl.Series(name, cells, pl.Int64).cast(pl.String)
    texts = cells if kinds == {str} else [None if cell is None else str(cell) for cell in cells]
    return pl.Series(name, texts, pl.String)
