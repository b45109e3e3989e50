"""Counts of the cells and lines that cannot be read. A few are reported, and too many refuse the input."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from trustnet.core.console import log
from trustnet.core.errors import InputError
from trustnet.data.io.limits import MAX_BAD_SHARE, MIN_ROWS_JUDGED_ALONE


class _Count(NamedTuple):
    total: int = 0
    bad: int = 0
    first: str = ""

    def plus(self, other: "_Count") -> "_Count":
        return _Count(self.total + other.total, self.bad + other.bad, self.first or other.first)


@dataclass
class Tally:
    """The count of the lines or records of a file, or of one piece of it.

    Attributes:
        total: How many were read.
        bad: How many of them cannot be used.
        first: The number of the first of those, and what is wrong with it.
        unended: What is wrong with a last line that has no line end.
    """

    total: int = 0
    bad: int = 0
    first: tuple[int, str] | None = None
    unended: str = ""

    def add_bad(self, problem: str) -> None:
        """Count the one that was read last as bad. `problem` is a sentence that says why."""
        self.bad, self.first = self.bad + 1, self.first or (self.total, problem)

    def extend(self, later: "Tally") -> None:
        """Add the count of the next piece."""
        if later.first and not self.first:
            self.first = self.total + later.first[0], later.first[1]
        self.total, self.bad, self.unended = self.total + later.total, self.bad + later.bad, later.unended

    def report_lines(self, path: Path) -> None:
        """Set it as the count of the lines of JSON at `path`."""
        if self.unended and self.total > 1:
            count_cut_off(path, f"line {self.total}")
        elif self.unended:
            self.add_bad(self.unended)
        first = "{}, line {}: {}".format(path, *self.first) if self.first else ""
        count_lines(path, "lines of JSON", self.total, self.bad, first)

    def report_records(self, path: Path) -> None:
        """Set it as the count of the records at `path`."""
        first = "{}, record {:,}: {}".format(path, *self.first) if self.first else ""
        count_lines(path, "records", self.total, self.bad, first)


class BadRecords:
    """The counts of one input, by what was counted and then by file."""

    def __init__(self) -> None:
        self.counts: dict[str, dict[str, _Count]] = defaultdict(dict)
        self.cut_off: dict[Path, str] = {}

    @property
    def lost_rows(self) -> int:
        """At most this many rows were left out whole."""
        whole_rows = (count.bad for what, count in self._totals().items() if "." not in what or "user_id" in what)
        return len(self.cut_off) + sum(whole_rows)

    @contextmanager
    def active(self) -> Iterator[None]:
        """Receive the counts of whatever is read inside."""
        token = _ACTIVE.set(self)
        try:
            yield
        except InputError:
            self._check()  # rows that were dropped are the likelier cause
            raise
        finally:
            _ACTIVE.reset(token)

    def report(self) -> None:
        """Refuse the input if too much of it is bad, and otherwise log what was lost."""
        self._check()
        for what, whole in self._totals().items():
            if whole.bad:
                log.warning(f"Could not read {whole.bad:,} of {whole.total:,} {what}. The first: {whole.first}")
        if self.cut_off:
            more = f" {len(self.cut_off):,} files are cut off in all." * (len(self.cut_off) > 1)
            log.warning(next(iter(self.cut_off.values())) + more)

    def _totals(self) -> dict[str, _Count]:
        totals: dict[str, _Count] = defaultdict(_Count)
        for what, files in self.counts.items():
            for count in files.values():
                totals[what] = totals[what].plus(count)
        return totals

    def _check(self) -> None:
        for what, whole in self._totals().items():
            for count in (*(own for own in self.counts[what].values() if own.total >= MIN_ROWS_JUDGED_ALONE), whole):
                if count.bad > MAX_BAD_SHARE * count.total + 0.5:
                    raise InputError(
                        f"{count.first} {count.bad:,} of {count.total:,} {what} cannot be read, "
                        f"which is over the limit of {MAX_BAD_SHARE:.0%}."
                    )


# Every layer from bytes to cells counts, under readers that need not know of it.
_ACTIVE: ContextVar[BadRecords] = ContextVar("bad_records")


@contextmanager
def counting() -> Iterator[BadRecords]:
    """Count over all that is read inside, and report at the end. Inside another count, add to that one."""
    if (outer := _ACTIVE.get(None)) is not None:
        yield outer
        return
    with (own := BadRecords()).active():
        yield own
    own.report()


def counted[Item](pieces: Iterator[Item]) -> Iterator[Item]:
    """`counting` for `pieces` that are read on demand. It reports after the last one."""
    own = BadRecords()
    while True:
        with own.active():
            piece = next(pieces, None)
        if piece is None:
            break
        yield piece
    own.report()


def count_cells(source: str, column: str, total: int, bad: int, first: str) -> None:
    """Add the cells of one piece of a file.

    Args:
        source: The file.
        column: Our table and column, such as `posts.likes`.
        total: How many rows the piece has.
        bad: How many of the cells cannot be read.
        first: A sentence that names the first of those.
    """
    with counting() as records:
        files = records.counts[f"cells of {column}"]
        files[source] = files.get(source, _Count()).plus(_Count(total, bad, first))


def count_lines(path: Path, what: str, total: int, bad: int, first: str) -> None:
    """Set the count of a whole file, so that reading it twice counts once.

    Args:
        path: The file.
        what: What was counted, such as `rows`.
        total: How many of them the file has.
        bad: How many cannot be read.
        first: A sentence that names the first of those.
    """
    with counting() as records:
        records.counts[what][str(path)] = _Count(total, bad, first)


def count_cut_off(path: Path, place: str) -> None:
    """Note that the file at `path` ends in the middle of `place`, such as `line 137`. That never refuses it."""
    with counting() as records:
        records.cut_off[path] = f"{path} is cut off in {place}, which is left out."
