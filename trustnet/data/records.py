"""The records of a JSON file, one at a time: its lines, the items of its array, or an array inside it."""

import itertools
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import ijson
import numpy as np
import polars as pl

from trustnet.data.limits import MAX_NESTING, MAX_RECORD_BYTES, record_too_large
from trustnet.data.streams import blocks
from trustnet.errors import InputError

JSON_FORMATS = (".json", ".jsonl", ".ndjson")

_NOT_STRUCTURE = bytes(set(range(256)) - set(b'"[]{}'))
_STEP = np.zeros(256, np.int32)
_STEP[list(b"[{")], _STEP[list(b"]}")] = 1, -1
# Crawlers that cut a post short can leave half an emoji, which is not Unicode.
_SURROGATE = re.compile(rb"\\u[dD]")
_ESCAPE = re.compile(rb"(\\\\|\\ud[89ab]..\\ud[c-f]..)|\\ud[89a-f]..", re.IGNORECASE)
_NOT_A_NUMBER = re.compile(rb'(?<=[^\\]":) ?NaN(?=[,}\s])')  # as Python writes a missing value
_FIRST_RECORDS, _FIRST_EVENTS = 20, 100_000


def json_blocks(path: Path) -> Iterator[bytes]:
    """Checked for depth before any parser sees them, since depth costs parsers quadratic time or their stack."""
    depth, in_string, held = 0, 0, b""
    for block in itertools.chain(blocks(path), [b""]):
        block, held = _cut_between_values(held + block) if block else (held, b"")
        marks = block.replace(b"\\\\", b"").replace(b'\\"', b"").translate(None, _NOT_STRUCTURE)
        if marks:
            codes = np.frombuffer(marks, np.uint8)
            quoted = (in_string + np.cumsum(codes == ord('"'))) & 1
            depths = depth + np.cumsum(_STEP[codes] * (1 - quoted))
            if depths.max() > MAX_NESTING:
                raise InputError(f"{path} nests its JSON over {MAX_NESTING} levels deep, as no export does.")
            depth, in_string = depths[-1], quoted[-1]
        if len(held) > MAX_RECORD_BYTES:
            raise record_too_large(path)
        block = _NOT_A_NUMBER.sub(b"null", block) if b"NaN" in block else block
        if block:
            yield _ESCAPE.sub(lambda escape: escape[1] or b"?", block) if _SURROGATE.search(block) else block


def _cut_between_values(block: bytes) -> tuple[bytes, bytes]:
    end = max(block.rfind(mark) for mark in (b",", b"\n", b"[", b"{")) + 1
    return block[:end], block[end:]


def is_array(path: Path) -> bool:
    return next(blocks(path), b"").lstrip().startswith(b"[")


class _Source:
    """What ijson reads from. It refuses to feed one record without end."""

    def __init__(self, path: Path) -> None:
        self.path, self.since_record = path, 0
        self.is_array, self._blocks = is_array(path), json_blocks(path)

    def read(self, size: int) -> bytes:
        block = next(self._blocks, b"") if size else b""
        self.since_record += len(block)
        if self.since_record > MAX_RECORD_BYTES:
            raise record_too_large(self.path)
        return block


def records(path: Path, inside: str = "") -> Iterator[Any]:
    """`inside` is a path within each record, such as `feed.item`, whose values are given in its place."""
    source, count = _Source(path), 0
    prefix = ".".join(filter(None, ["item" * source.is_array, inside]))
    try:
        for record in ijson.items(source, prefix, multiple_values=True):
            count, source.since_record = count + 1, 0
            yield record
    except InputError:
        raise
    except (ijson.JSONError, ValueError) as error:
        problem = re.split(r"\.?(\\n|\n|$)", str(error).removeprefix("b'"))[0]
        raise InputError(
            f"{path} stops being JSON after record {count:,}: {problem:.100}. Mend or remove what follows it."
        ) from error


def first_keys(path: Path) -> list[list[str]]:
    """The keys of the first few records, as far as they can be read. Of a huge record, the first few keys."""
    found: list[list[str]] = []
    source = _Source(path)
    level = "item" * source.is_array
    with suppress(ijson.JSONError):  # reading the file will say so, if it is one to be read
        for prefix, event, value in itertools.islice(ijson.parse(source, multiple_values=True), _FIRST_EVENTS):
            if prefix == level and event == "start_map":
                if len(found) == _FIRST_RECORDS:
                    break
                found.append([])
            elif prefix == level and event == "map_key":
                found[-1].append(value)
    return found


def as_frame(rows: Sequence[Mapping[str, Any]]) -> pl.DataFrame:
    """Every cell as text or a list of texts, so that no id passes through a float. A key of only nulls is left out."""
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
