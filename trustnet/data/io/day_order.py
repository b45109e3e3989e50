"""Day first or month first, decided once for a column that is read in pieces."""

import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import polars as pl

from trustnet.data.io.bad_records import BadRecords
from trustnet.data.io.files import is_table
from trustnet.data.io.times import DayOrder

Reader = Callable[[Path], Iterator[pl.DataFrame]]

DAY_FIRST = "__day_first "  # before a header, the column that holds the decision for that header
_MAX_OTHER_PARTS = 32  # a month of daily files


def with_day_order(
    pieces: Iterable[pl.DataFrame], headers: list[str], path: Path, read: Reader
) -> Iterator[pl.DataFrame]:
    """The pieces, with a `DAY_FIRST` column for each column of dates such as `01/02/2024` whose order is known.

    Args:
        pieces: The raw pieces of a file.
        headers: Its columns of times.
        path: The file. It is read once more for each column that has such dates.
        read: What gives the raw pieces of a file.
    """
    decided: dict[str, bool | None] = {}
    for piece in pieces:
        for header in headers:
            if header not in decided and any(_day_order([piece], header)):
                decided[header] = _decide(path, header, read)
        known = {DAY_FIRST + header: pl.lit(order) for header, order in decided.items() if order is not None}
        yield piece.with_columns(**known) if known else piece


def _decide(path: Path, header: str, read: Reader) -> bool | None:
    """By the file's own dates, or else by those of the table's other parts, if they agree."""
    with BadRecords().active():  # reading for good counts them
        if (own := _day_order(read(path), header)).day_first or own.month_first:
            return own.is_day_first
        parts = (part for part in sorted(path.parent.iterdir()) if _unnumbered(part) == _unnumbered(path))
        others = [part for part in parts if part != path and is_table(part)][:_MAX_OTHER_PARTS]
        orders = {_day_order(read(part), header).is_day_first for part in others} - {None}
    return orders.pop() if len(orders) == 1 else None


def _day_order(pieces: Iterable[pl.DataFrame], header: str) -> DayOrder:
    counts = [DayOrder.of(piece[header]) for piece in pieces if piece.schema.get(header) == pl.String]
    return DayOrder(*map(sum, zip(DayOrder(0, 0, 0), *counts, strict=True)))


def _unnumbered(path: Path) -> str:
    return re.sub(r"[\W\d_]", "", path.name.lower())
