"""The files of one export to validated pieces. Small files share a piece, since each piece has a fixed cost."""

import itertools
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, Self

import polars as pl

from trustnet.data.exports.large_lines import is_large_lines, large_frames, workers_for
from trustnet.data.exports.rows import ROWS_AT_ONCE, SKIPPED, RawPiece, Row, RowsOf, batched, rows_of_records
from trustnet.data.io.bad_records import Tally
from trustnet.data.io.day_order import DAY_FIRST
from trustnet.data.io.files import FILE, ROW
from trustnet.data.io.records import records
from trustnet.data.io.tables import conform
from trustnet.data.layout import Layout, Rule
from trustnet.data.schema import SCHEMAS, USERS, plain

NOTHING_PUBLIC = "no account or public post"
_FRAMES_AT_ONCE = 500  # each column of a frame takes a few kilobytes, however few its rows


class Piece(NamedTuple):
    """A chunk of validated `rows`, with the name of their `table`."""

    table: str
    rows: pl.DataFrame


@dataclass(frozen=True)
class Reading:
    """The files of one kind in an input.

    Attributes:
        paths: The files.
        root: The folder at which picture paths start.
        layout: The user's settings.
        left_out: The reason for each file that was not read, shared by the readers of the input.
        advance: The function that advances the progress bar.
    """

    paths: Sequence[Path]
    root: Path
    layout: Layout
    left_out: dict[Path, str]
    advance: Callable[[int], None]

    def with_layout(self, **settings: Any) -> Self:
        """A copy with these `settings` in its layout, where the user has not set them."""
        unset = {name: value for name, value in settings.items() if getattr(self.layout, name) is None}
        return replace(self, layout=self.layout.model_copy(update=unset))

    def files(self) -> Iterator[Path]:
        """The files, each counted as done when the next is asked for."""
        for path in self.paths:
            yield path
            self.advance(1)

    def piece(self, table: str, raw: pl.DataFrame, mapping: dict[str, str | Rule] | None = None) -> Piece:
        """Validate rows. A null cell stays unknown, unless `mapping` reads it from a file's column.

        Args:
            table: The name of one of our tables.
            raw: Cells, with the `FILE` and `ROW` of each row.
            mapping: The header or rule of each of our columns, where `raw` has it. Without it, `raw` has our names.
        """
        layout, known = self.layout.model_copy(update={table: mapping or {}}), set(map(plain, raw.columns))
        if mapping:
            found = {name: mapping[name] for name, header in layout.headers(table).items() if plain(header) in known}
            raw, layout = layout.model_copy(update={table: found}).applied(raw, table)
            computed = [header for name, header in layout.headers(table).items() if isinstance(found[name], Rule)]
            wanted = set(map(plain, layout.headers(table).values()))
            raw = raw.select(FILE, ROW, *(header for header in raw.drop(FILE, ROW).columns if plain(header) in wanted))
            raw = raw.with_columns(pl.col(pl.String).exclude(computed).fill_null(""))
        if table == USERS.name:  # a profile comes again with each post
            raw = raw.unique(raw.drop(FILE, ROW).columns, keep="last", maintain_order=True)
        return Piece(table, conform(raw, SCHEMAS[table], str(self.root), layout, quiet=True, keep_nulls=True))

    def rows_in(self, path: Path, rows_of: RowsOf, inside: str = "", limit: int | None = None) -> Iterator[Row]:
        """The rows of a JSON file's records. A record that lacks what its format requires is counted as bad.

        Args:
            path: The file.
            rows_of: The function that gives the rows of one record.
            inside: A path within each record, such as `feed.item`, whose values are taken in its place.
            limit: The most records to read.
        """
        tally = Tally()
        yield from rows_of_records(itertools.islice(records(path, inside), limit), rows_of, path, tally)
        tally.report_records(path)

    def from_records(self, rows_of: RowsOf, inside: str = "") -> Iterator[Piece]:
        """Yield the pieces of all the JSON files. `rows_of` and `inside` are as in `rows_in`."""
        return itertools.starmap(self.validated, self.raw_records(rows_of, inside))

    def raw_records(self, rows_of: RowsOf, inside: str = "") -> Iterator[RawPiece]:
        """The same before validation. `rows_of` may run in another process, so it must keep no state."""
        large = set(filter(is_large_lines, self.paths))
        with workers_for(large) as run:
            for is_large, paths in itertools.groupby(self.paths, large.__contains__):
                some = replace(self, paths=list(paths))
                if is_large:
                    yield from some.each_file(partial(large_frames, rows_of=rows_of, inside=inside, run=run))
                else:
                    yield from batched(some.each_file(partial(self.rows_in, rows_of=rows_of, inside=inside)))

    def from_files(self, rows_in: Callable[[Path], Iterable[Row]]) -> Iterator[Piece]:
        """The pieces of all the files. `rows_in` gives the rows of one, each with its `FILE` and `ROW`."""
        return itertools.starmap(self.validated, batched(self.each_file(rows_in)))

    def each_file[Rows: (Row, RawPiece)](self, rows_in: Callable[[Path], Iterable[Rows]]) -> Iterator[Rows]:
        """The rows, or frames, that `rows_in` gives for each file. A file that has only skipped records is left out."""
        for path in self.files():
            tables = set()
            for row in rows_in(path):
                tables.add(row[0])
                yield row
            if tables == {SKIPPED}:
                self.left_out[path] = NOTHING_PUBLIC

    def validated(self, table: str, raw: pl.DataFrame) -> Piece:
        """Validate `raw`, a batch of rows of `table` under our column names."""
        if table == SKIPPED:
            return Piece(table, raw)
        absent = (pl.lit(None, pl.String).alias(name) for name in SCHEMAS[table].required if name not in raw)
        return self.piece(table, raw.with_columns(absent))

    def from_tables(
        self, frames_in: Callable[[Path], Iterable[pl.DataFrame]], read: Callable[[Self, pl.DataFrame], Iterable[Piece]]
    ) -> Iterator[Piece]:
        """The pieces of all the table files.

        Args:
            frames_in: The function that gives the raw frames of one file.
            read: The function that gives the pieces of a batch. It gets text cells, under headers in plain form.
        """
        for raw in self.batches(frames_in):
            yield from read(self, under_plain_headers(raw))

    def batches(self, frames_in: Callable[[Path], Iterable[pl.DataFrame]]) -> Iterator[pl.DataFrame]:
        """The frames that `frames_in` gives for each file, with their `FILE`. Those that are alike are joined."""
        waiting: dict[tuple[Any, ...], list[pl.DataFrame]] = defaultdict(list)
        rows = count = 0
        for path in self.files():
            for raw in frames_in(path):
                orders = [raw[header].max() for header in raw.columns if header.startswith(DAY_FIRST)]
                file = pl.Series(FILE, [str(path)]).new_from_index(0, raw.height)
                waiting[(*raw.columns, *raw.dtypes, *orders)].append(raw.hstack([file]))
                rows, count = rows + raw.height, count + 1
                if rows >= ROWS_AT_ONCE or count >= _FRAMES_AT_ONCE:
                    yield from (pl.concat(frames, rechunk=True) for frames in waiting.values())
                    waiting, rows, count = defaultdict(list), 0, 0
        yield from (pl.concat(frames, rechunk=True) for frames in waiting.values())


def under_plain_headers(raw: pl.DataFrame) -> pl.DataFrame:
    """The `FILE` and `ROW` of `raw`, and its cells as text under headers in plain form."""
    # twarc-csv has both author_id and author.id.
    spelled = {plain(header): header for header in reversed(raw.drop(FILE, ROW).columns) if plain(header)}
    scalars = {name: header for name, header in spelled.items() if not raw[header].dtype.is_nested()}
    cells = (pl.col(header).cast(pl.String).alias(name) for name, header in reversed(scalars.items()))
    return raw.select(FILE, ROW, *cells)
