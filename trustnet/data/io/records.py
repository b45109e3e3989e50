"""The records of a JSON file, one at a time: its lines, the items of its array, or an array inside it."""

import itertools
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from decimal import Decimal
from pathlib import Path
from typing import Any

import ijson
import polars as pl

from trustnet.core.errors import InputError
from trustnet.data.io.bad_records import count_cut_off, count_lines
from trustnet.data.io.json_text import JsonText

JSON_FORMATS = (".json", ".jsonl", ".ndjson")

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
    if not text.has_lines:
        return _streamed(text, inside)
    keys = inside.split(".") if inside else []
    return (value for _, record in _by_line(text) for value in _values_at(record, keys))


def numbered_records(path: Path) -> Iterator[tuple[int, Any]]:
    """The records of the file at `path`, each after the number of its line, or else its place in the file."""
    text = JsonText(path)
    return _by_line(text) if text.has_lines else enumerate(_streamed(text, ""), 1)


def _by_line(text: JsonText) -> Iterator[tuple[int, Any]]:
    number = bad = 0
    first = ""
    lines = (line for piece in text.lines(1) for line in piece.splitlines(keepends=True))
    for number, line in enumerate(lines, 1):
        rest = line.decode().strip()
        try:
            while rest:  # files that were joined end to end can put two records on a line
                record, end = _DECODER.raw_decode(rest)
                yield number, record
                rest = rest[end:].lstrip(", \t")
        except ValueError:
            if number > 1 and not line.endswith(b"\n"):
                count_cut_off(text.path, f"line {number}")
            else:
                bad, first = bad + 1, first or f"{text.path}, line {number}: {line.decode()!r:.60} is not JSON."
    count_lines(text.path, "lines of JSON", number, bad, first)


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


def as_frame(rows: Sequence[Mapping[str, Any]]) -> pl.DataFrame:
    """Return `rows` as a frame of texts and lists of texts, so that no id passes through a float.

    A key that has only nulls is left out.
    """
    columns = {}
    for name in dict.fromkeys(itertools.chain.from_iterable(rows)):
        cells = [row.get(name) for row in rows]
        kinds = set(map(type, cells)) - {type(None)}
        if kinds == {list}:
            lists = [None if cell is None else list(map(str, cell)) for cell in cells]
            columns[name] = pl.Series(lists, dtype=pl.List(pl.String))
        elif kinds:
            texts = cells if kinds == {str} else [None if cell is None else str(cell) for cell in cells]
            columns[name] = pl.Series(texts, dtype=pl.String)
    return pl.DataFrame(columns)
