"""Large files of JSON lines, which several processes turn into rows."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from pathlib import Path

import polars as pl

from trustnet.core.processes import OrderedMap, process_map
from trustnet.data.exports.rows import ROWS_AT_ONCE, RawPiece, RowsOf, batched, rows_of_records
from trustnet.data.io.bad_records import Tally
from trustnet.data.io.files import ROW
from trustnet.data.io.json_text import JsonText
from trustnet.data.io.records import parse_lines, values_inside

_MAX_WORKERS = 4  # the process that validates their rows keeps up with no more
_LARGE_BYTES = 4 << 20
_WORKERS_FROM_BYTES = 48 << 20  # less is read in about the time that workers take to start
_TASK_BYTES = 1 << 20  # its rows fit in a core's cache
_BYTES_AT_ONCE = 20 << 20


def is_large_lines(path: Path) -> bool:
    """Whether the file at `path` holds enough JSON lines to be worth splitting."""
    return path.stat().st_size >= _LARGE_BYTES and JsonText(path).has_lines


def workers_for(paths: Iterable[Path]) -> AbstractContextManager[OrderedMap]:
    """The `map` with which to read the large files at `paths`."""
    is_worth_it = sum(path.stat().st_size for path in paths) >= _WORKERS_FROM_BYTES
    return process_map(_MAX_WORKERS) if is_worth_it else nullcontext(map)


def large_frames(path: Path, rows_of: RowsOf, inside: str, run: OrderedMap) -> Iterator[RawPiece]:
    """The raw frames of a file of JSON lines, in its order, with its bad lines and records counted.

    Args:
        path: The file.
        rows_of: The function that gives the rows of one record.
        inside: A path within each record, whose values are taken in its place.
        run: The `map` that spreads the work.
    """
    lines, records = Tally(), Tally()

    def renumbered() -> Iterator[RawPiece]:
        tasks = JsonText(path).raw_lines(_TASK_BYTES)
        for frames, own_lines, own_records in run(partial(_read_piece, path, rows_of, inside), tasks):
            for table, content in frames:
                raw = pl.read_ipc_stream(content)
                yield table, raw.with_columns(raw[ROW].cast(pl.Int64) + records.total)
            lines.extend(own_lines)
            records.extend(own_records)

    yield from _joined(renumbered())
    lines.report_lines(path)
    records.report_records(path)


def _read_piece(path: Path, rows_of: RowsOf, inside: str, piece: bytes) -> tuple[list[tuple[str, bytes]], Tally, Tally]:
    """Its frames go as Arrow streams, which take under half the time of pickles."""
    lines, records = Tally(), Tally()
    found = values_inside(parse_lines(piece, path, lines), inside)
    frames = batched(rows_of_records(found, rows_of, path, records))
    return [(table, raw.write_ipc_stream(None).getvalue()) for table, raw in frames], lines, records


def _joined(pieces: Iterable[RawPiece]) -> Iterator[RawPiece]:
    """Join the frames of each table, since validation has a fixed cost for each. A column can change to lists."""
    waiting: dict[str, list[pl.DataFrame]] = defaultdict(list)
    kinds: dict[tuple[str, str], pl.DataType] = {}
    rows = size = 0
    for table, raw in pieces:
        own = {(table, name): kind for name, kind in raw.schema.items()}
        is_alike = all(kinds.get(column, kind) == kind for column, kind in own.items())
        if rows >= ROWS_AT_ONCE or size >= _BYTES_AT_ONCE or not is_alike:
            yield from ((name, pl.concat(frames, how="diagonal", rechunk=True)) for name, frames in waiting.items())
            waiting, kinds, rows, size = defaultdict(list), {}, 0, 0
        waiting[table].append(raw)
        kinds, rows, size = kinds | own, rows + raw.height, size + int(raw.estimated_size())
    yield from ((name, pl.concat(frames, how="diagonal", rechunk=True)) for name, frames in waiting.items())
