"""Exports that are declared in `mappings/`: they differ from our tables only in column names and spellings."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import polars as pl
import yaml

from trustnet.core.settings import Settings
from trustnet.data.exports.base import TABLE_FORMATS, Export, Record, Signature
from trustnet.data.exports.reading import Piece, Reading
from trustnet.data.exports.rows import SKIPPED, Row
from trustnet.data.io.files import FILE, ROW, read_pieces
from trustnet.data.io.records import JSON_FORMATS
from trustnet.data.layout import Layout
from trustnet.data.schema import ANNOTATIONS, LABELS, MAYBE_OF_POSTS, SCHEMAS, USERS, plain

MAPPINGS = Path(__file__).parent / "mappings"


class MappedExport(Settings):
    """One entry of a file in `mappings/`.

    Attributes:
        name: The tool's name.
        signature: The headers, joined by spaces, by which its files are recognised.
        data: The mapping, as in a config. A header that a file lacks leaves its column unknown.
        is_side_file: Whether it is left out of a folder that holds other exports.
    """

    name: str
    signature: str
    data: Layout
    is_side_file: bool = False

    def exports(self) -> Iterator[Export]:
        """The export as a table, and as flat JSON records."""
        for read, formats in ((self._read_tables, TABLE_FORMATS), (self._read_records, JSON_FORMATS)):
            signature = Signature([self.signature])
            yield Export(self.name, signature, read, self.data.time_zone, formats, is_side_file=self.is_side_file)

    def _read_tables(self, reading: Reading) -> Iterator[Piece]:
        return reading.from_tables(partial(read_pieces, is_header=Signature([self.signature])), self._pieces)

    def _read_records(self, reading: Reading) -> Iterator[Piece]:
        for table, raw in reading.raw_records(partial(_flat_rows, self.name)):
            yield from [Piece(table, raw)] if table == SKIPPED else self._pieces(reading, raw)

    def _pieces(self, reading: Reading, raw: pl.DataFrame) -> Iterator[Piece]:
        reading = reading.with_layout(day_first=self.data.day_first)
        tables = [table for table in SCHEMAS if self.data.mapping(table)]
        author = plain(self.data.headers(tables[0])["user_id"])
        has_author = pl.col(author).fill_null("") != "" if author in raw else pl.lit(False)
        yield Piece(SKIPPED, raw.filter(~has_author).select(FILE, ROW))
        if (raw := raw.filter(has_author)).height:
            yield from (reading.piece(table, raw, self.data.mapping(table)) for table in tables)
            found = USERS.match((header for header in raw.columns if plain(header) not in MAYBE_OF_POSTS), {})
            if added := {name: header for name, header in found.items() if name in ANNOTATIONS}:
                yield reading.piece(LABELS.name, raw, {"user_id": author, **added})


def _flat_rows(name: str, record: Record) -> Iterator[Row]:
    yield name, {plain(key): value for key, value in record.items()}


def declared() -> list[MappedExport]:
    """The entries of every file in `mappings/`."""
    files = (yaml.safe_load(path.read_text(encoding="utf-8")) for path in sorted(MAPPINGS.glob("*.yaml")))
    return [MappedExport.model_validate(entry) for entries in files for entry in entries]
