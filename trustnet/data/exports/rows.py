"""JSON records to rows of our tables, and rows to raw frames."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import polars as pl

from trustnet.data.io.bad_records import Tally
from trustnet.data.io.files import FILE, ROW
from trustnet.data.io.records import as_frame

Row = tuple[str, dict[str, Any]]  # the name of one of our tables, and cells under our column names
RowsOf = Callable[[Any], Iterable[Row]]
RawPiece = tuple[str, pl.DataFrame]  # the same, for many rows

SKIPPED = "skipped"  # the table of records that held no account or public post
ROWS_AT_ONCE, _CHARACTERS_AT_ONCE = 40_000, 10_000_000


def rows_of_records(found: Iterable[Any], rows_of: RowsOf, path: Path, tally: Tally) -> Iterator[Row]:
    """The rows of records, each with its `FILE` and `ROW`. A record that lacks what its format requires is bad.

    Args:
        found: The records.
        rows_of: The function that gives the rows of one record.
        path: Their file.
        tally: The count that they are added to.
    """
    file = str(path)
    for record in found:
        tally.total = number = tally.total + 1
        try:
            rows = list(rows_of(record)) if isinstance(record, dict) else []
        except KeyError as error:
            tally.add_bad(f"it has no {error}.")
        except TypeError, AttributeError, IndexError, ValueError, OverflowError:
            tally.add_bad("it is not laid out like the others.")
        else:
            for row in rows or [(SKIPPED, {})]:
                row[1][FILE], row[1][ROW] = file, number
                yield row


def batched(rows: Iterable[Row]) -> Iterator[RawPiece]:
    """The name and a raw frame of each table, for as many of `rows` at a time as memory allows."""
    waiting: dict[str, list[dict[str, Any]]] = defaultdict(list)
    count = characters = 0
    for table, cells in rows:
        waiting[table].append(cells)
        count, characters = count + 1, characters + len(str(cells.get("text")))
        if count >= ROWS_AT_ONCE or characters >= _CHARACTERS_AT_ONCE:
            yield from ((name, as_frame(found)) for name, found in waiting.items())
            waiting, count, characters = defaultdict(list), 0, 0
    yield from ((name, as_frame(found)) for name, found in waiting.items())
