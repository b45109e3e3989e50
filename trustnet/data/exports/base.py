"""What a reader of an export is."""

import html
import itertools
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

import polars as pl

from trustnet.data.files import ROW, read_pieces
from trustnet.data.layout import Layout
from trustnet.data.records import as_frame, records
from trustnet.data.schema import SCHEMAS, plain
from trustnet.data.tables import conform
from trustnet.errors import InputError

Row = tuple[str, dict[str, Any]]  # the name of one of our tables, and cells under our column names

BEIJING = ZoneInfo("Asia/Shanghai")
_ROWS_AT_ONCE, _CHARACTERS_AT_ONCE = 40_000, 10_000_000
_BREAK, _TAG = re.compile(r"<br\s*/?>|</p>\s*<p>"), re.compile(r"</?(a|p|span|img|em|strong|b|i|div)(\s[^<>]*)?/?>")


class Piece(NamedTuple):
    """Validated rows of a table. Rows of the table `skipped` stand for records that held no account or post."""

    table: str
    rows: pl.DataFrame


@dataclass(frozen=True)
class Reading:
    """One file of an export. Picture paths start at `root`."""

    path: Path
    root: Path
    layout: Layout

    def piece(self, table: str, raw: pl.DataFrame, headers: dict[str, str] | None = None) -> Piece:
        """`headers` gives the file's header for each of our columns. Without it, `raw` has our names."""
        schema, known = SCHEMAS[table], {plain(header) for header in raw.columns}
        given = {name: header for name, header in (headers or {}).items() if plain(header) in known}
        wanted = {plain(header) for header in (*given.values(), ROW, *(() if headers else schema.columns))}
        raw = raw.select(header for header in raw.columns if plain(header) in wanted)
        return Piece(table, conform(raw, schema, str(self.path), self.layout.model_copy(update={table: given})))

    def from_records(
        self, rows_of: Callable[[Any], Iterable[Row]], inside: str = "", first_only: bool = False
    ) -> Iterator[Piece]:
        waiting: dict[str, list[dict[str, Any]]] = {}
        rows = characters = 0
        for number, record in enumerate(itertools.islice(records(self.path, inside), 1 if first_only else None), 1):
            try:
                found = list(rows_of(record)) if isinstance(record, dict) else []
            except (KeyError, TypeError, AttributeError, IndexError) as error:
                problem = f"has no {error}" if isinstance(error, KeyError) else "is not laid out like the others"
                raise InputError(f"{self.path}, record {number:,}: it {problem}. Mend or remove it.") from error
            for table, cells in found or [("skipped", {})]:
                cells[ROW] = number
                waiting.setdefault(table, []).append(cells)
                rows, characters = rows + 1, characters + len(str(cells.get("text")))
            if rows >= _ROWS_AT_ONCE or characters >= _CHARACTERS_AT_ONCE:
                yield from self._emptied(waiting)
                rows = characters = 0
        yield from self._emptied(waiting)

    def _emptied(self, waiting: dict[str, list[dict[str, Any]]]) -> Iterator[Piece]:
        while waiting:
            table, rows = waiting.popitem()
            raw = as_frame(rows)
            if "user_id" not in raw.columns:
                raw = raw.with_columns(user_id=pl.lit(None, pl.String))
            yield self.piece(table, raw) if table in SCHEMAS else Piece(table, raw)


@dataclass(frozen=True)
class Export:
    name: str
    signatures: Sequence[str]  # keys or headers, all of which one of its records has. Any one signature will do
    read: Callable[[Reading], Iterable[Piece]]
    zone: ZoneInfo | None = None  # of its times that name none
    is_json: bool = True

    def recognises(self, keys: Iterable[str]) -> bool:
        known = set(map(plain, keys))
        return any(set(map(plain, signature.split())) <= known for signature in self.signatures)


def table_export(
    name: str, signature: str, read: Callable[[Reading, pl.DataFrame], Iterable[Piece]], zone: ZoneInfo | None = None
) -> Export:
    """An export of CSV or Excel files. `read` gets each raw piece with its headers in plain form."""

    def pieces(reading: Reading) -> Iterator[Piece]:
        for raw in read_pieces(reading.path, export.recognises):
            spelled = {header: plain(header) for header in raw.drop(ROW).columns if plain(header)}
            yield from read(
                reading, raw.select(ROW, *spelled).rename(spelled).with_columns(pl.exclude(ROW).cast(pl.String))
            )

    export = Export(name, [signature], pieces, zone, is_json=False)
    return export


def picked(record: dict[str, Any], keys: dict[str, str]) -> dict[str, Any]:
    """`keys` gives the record's key for each of our columns."""
    return {name: record.get(key) for name, key in keys.items()}


def without_markup(text: str | None) -> str | None:
    return text and html.unescape(_TAG.sub("", _BREAK.sub("\n", text)))


def column_without_markup(text: pl.Expr) -> pl.Expr:
    stripped = text.str.replace_all(_BREAK.pattern, "\n").str.replace_all(_TAG.pattern, "")
    return stripped.str.replace_many({"&amp;": "&", "&lt;": "<", "&gt;": ">", "&quot;": '"'})
