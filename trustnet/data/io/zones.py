"""The zone in which an input writes its times. Tables hold UTC, so it is noted while they are read."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import UTC, datetime, tzinfo

import polars as pl

from trustnet.data.summary import ReadSummary

_OFFSET = r":\d\d(?:\.\d+)? ?([+-][01]\d)(?::?([0-5]\d))?(?: \d{4})?$"
_UNIVERSAL = r"(?:Z|UTC|GMT)$|^(?:\d{9,13}|\d{15,19})(?:\.\d*)?$"  # or an epoch. Fourteen digits are a date and a clock

_SUMMARY: ContextVar[ReadSummary | None] = ContextVar("summary", default=None)


@contextmanager
def noting_zone(summary: ReadSummary) -> Iterator[None]:
    """Let `summary` receive the zone of the first posts that are read inside."""
    token = _SUMMARY.set(summary)
    try:
        yield
    finally:
        _SUMMARY.reset(token)


def note_zone(cells: pl.Series, given: tzinfo | None) -> None:
    """Note the zone of the posting times `cells`. `given` is that of the config or the export, if any."""
    if (summary := _SUMMARY.get()) and summary.time_zone is None and cells.count():
        summary.time_zone = given or written_zone(cells.drop_nulls()[0])


def written_zone(cell: object) -> tzinfo | None:
    """Return the zone in which the time `cell` shows its author's clock, which is UTC where it names none.

    An epoch or an explicit UTC gives None: programs store times so, wherever their authors live.
    """
    if isinstance(cell, datetime) and cell.tzinfo:
        return cell.tzinfo if cell.utcoffset() else None
    if offset := re.search(_OFFSET, text := str(cell).strip()):
        zone = datetime.strptime(offset[1] + (offset[2] or "00"), "%z").tzinfo
        return None if zone == UTC else zone
    return None if re.search(_UNIVERSAL, text) else UTC
