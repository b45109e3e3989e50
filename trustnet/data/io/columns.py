"""Parsing of a raw frame's columns. A cell that cannot be read is counted, and becomes null."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import polars as pl

from trustnet.core.errors import InputError
from trustnet.data.io import cells
from trustnet.data.io.bad_records import count_cells
from trustnet.data.io.day_order import DAY_FIRST
from trustnet.data.io.files import FILE, ROW
from trustnet.data.io.limits import MAX_EXTRA_COLUMNS
from trustnet.data.io.times import is_relative, parse_time
from trustnet.data.leakage import is_leaky_name
from trustnet.data.schema import POSTS, Kind, Schema, plain, snake_case

Parser = Callable[[pl.Series], pl.Series]

PARSERS: dict[Kind, tuple[Parser, str]] = {
    "id": (cells.parse_id, "text or a whole number"),
    "text": (cells.parse_text, "text"),
    "list": (cells.parse_list, "a list, or items joined by ;"),
    "count": (cells.parse_count, "a count such as 1234, 1,234 or 1.2万"),
    "flag": (cells.parse_flag, "true or false"),
    "time": (parse_time, "a time such as 2024-01-31 18:30:00+08:00"),
}


def own_headers(raw: pl.DataFrame) -> list[str]:
    """The headers of `raw`, without the columns that reading has added."""
    return [header for header in raw.columns if header not in (ROW, FILE) and not header.startswith(DAY_FIRST)]


def is_filled(raw: pl.DataFrame, headers: Iterable[str]) -> pl.Expr:
    """Whether a row of `raw` has anything under `headers`."""
    columns = ((pl.nth(raw.get_column_index(header)), raw[header].dtype) for header in headers)
    filled = (cell.str.contains(r"\S") if kind == pl.String else cell.is_not_null() for cell, kind in columns)
    return pl.any_horizontal(filled).fill_null(False)


@dataclass(frozen=True)
class ColumnReader:
    """Parses the columns of one raw frame, and counts their bad cells.

    Attributes:
        raw: Cells under the file's headers, with `ROW`.
        schema: The table that they are read as.
        source: Their file, for messages.
    """

    raw: pl.DataFrame
    schema: Schema
    source: str

    def parse(self, name: str, header: str, parser: Parser) -> pl.Series:
        """Parse one column, and count its bad cells.

        Args:
            name: Our name for the column.
            header: The file's header for it.
            parser: The parser for its kind.
        """
        column, kind = self.raw[header], self.schema.columns[name]
        expected = PARSERS[kind][1]
        # "NA" is a fair name or post, but no count or time.
        if column.dtype != pl.String or kind in ("count", "flag", "time"):
            column = cells.without_blanks(column)
        try:
            values = parser(column)
        except cells.BadCell as error:
            raise InputError(self._sentence(header, error.index, error.problem)) from error
        except pl.exceptions.PolarsError as error:
            raise InputError(
                f"{self.source}, column {header}: holds {column.dtype}, but should hold {expected}."
            ) from error
        if name == "user_id" and self.schema is POSTS:
            values = self._without_fragments(values, header)
        if not values.has_nulls():
            count_cells(self.source, f"{self.schema.name}.{name}", len(values), 0, "")
            return values
        unread = values.is_null()
        if name not in self.schema.required:
            unread &= cells.without_blanks(column).is_not_null()
        self._count(name, header, unread, f"is not {expected}")
        return values

    def extra_numbers(self, headers: list[str], kept: list[str]) -> Iterator[tuple[str, pl.Series]]:
        """Those of `headers` that hold numbers or true and false, with their values. `kept` may have any name."""
        found, wanted = 0, set(map(plain, kept))
        for header in headers if self.schema.keeps_extra_numbers else ():
            name, column = snake_case(header), self.raw[header].alias("")
            is_feature = name not in self.schema.columns and (plain(header) in wanted or not is_leaky_name(header))
            if not is_feature or not (column.dtype.is_numeric() or column.dtype in (pl.String, pl.Boolean)):
                continue
            column = cells.without_blanks(column)
            numbers = cells.parse_number(column).fill_null(cells.parse_flag(column).cast(pl.Float64))
            if column.dtype == pl.String:
                if column.count() and numbers.count() <= 0.5 * column.count():
                    continue
                unread = numbers.is_null() & column.is_not_null()
                self._count(name, header, unread, "is not a number, unlike the rest of its column")
            if (found := found + 1) > MAX_EXTRA_COLUMNS:
                raise InputError(
                    f"{self.source} has over {MAX_EXTRA_COLUMNS:,} extra columns of numbers, which is the limit. "
                    "Keep the most useful, or reduce them, as by PCA."
                )
            yield header, numbers

    def _without_fragments(self, ids: pl.Series, header: str) -> pl.Series:
        """Make null the ids that are fragments of text, left by a line break in an unquoted cell."""
        others = [other for other in own_headers(self.raw) if other != header]
        if len(others) < 2 or not (has_words := ids.str.contains(r"[\s，。！？]")).any():
            return ids
        return ids.set(has_words.fill_null(False) & ~self.raw.select(is_filled(self.raw, others)).to_series(), None)

    def _count(self, name: str, header: str, unread: pl.Series, problem: str) -> None:
        column = f"{self.schema.name}.{name}"
        if not unread.any():
            count_cells(self.source, column, len(unread), 0, "")
            return
        rows = pl.DataFrame({"file": self.raw[FILE] if FILE in self.raw.columns else self.source, "unread": unread})
        first = pl.col("index").filter("unread").first()
        by_file = rows.with_row_index().group_by("file", maintain_order=True).agg(pl.len(), pl.sum("unread"), first)
        for file, total, bad, index in by_file.rows():
            count_cells(file, column, total, bad, self._sentence(header, index, problem) if bad else "")

    def _sentence(self, header: str, index: int, problem: str) -> str:
        cell = self.raw[header][index]
        place = f"{self.raw[FILE][index] if FILE in self.raw else self.source}, row {self.raw[ROW][index]}"
        if cell is None or not str(cell).strip():
            return f"{place}: {header} is empty."
        if "a time" in problem and is_relative(str(cell)):
            problem = (
                "counts from the time of the crawl, which is not given. "
                "Add an observed_at column, or set data.crawled_at in a --config"
            )
        return f"{place}, column {header}: {cell!r:.80} {problem}."
