"""The definition of an export format, and helpers for its readers."""

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any
from zoneinfo import ZoneInfo

from trustnet.data.exports.reading import Piece, Reading
from trustnet.data.io.records import JSON_FORMATS
from trustnet.data.schema import plain

Record = dict[str, Any]

BEIJING = ZoneInfo("Asia/Shanghai")
TABLE_FORMATS = (".csv", ".tsv", ".txt", ".xlsx", ".parquet")


@lru_cache(64)  # each signature is tried on the same row
def _plain_keys(row: tuple[str, ...]) -> frozenset[str]:
    return frozenset(map(plain, row))


@dataclass(frozen=True)
class Signature:
    """How a file is recognised from its headers, or from the keys of one of its first records.

    Attributes:
        keys: Groups of keys, each joined by spaces. A record must have all the keys of any one group.
        sole_keys: Keys that are too common to tell, unless the record has no other.
        first_cells: A regular expression for the cells, joined by commas, of a file that has no header.
    """

    keys: Sequence[str] = ()
    sole_keys: Sequence[str] = ()
    first_cells: str | None = None

    @cached_property
    def _groups(self) -> list[frozenset[str]]:
        return [_plain_keys(tuple(group.split())) for group in self.keys]

    def __call__(self, row: Sequence[str]) -> bool:
        if self.first_cells:
            return bool(re.match(self.first_cells, ",".join(row)))
        known = _plain_keys(tuple(row))
        return any(group <= known for group in self._groups) or (len(row) == 1 and row[0] in self.sole_keys)


@dataclass(frozen=True, eq=False)
class Export:
    """One kind of file that a tool writes.

    Attributes:
        name: The tool's name, as a run prints it.
        signature: How its content is recognised.
        read: The reader of all the files of this kind in one input.
        zone: The zone of its times that name none.
        formats: The suffixes that its files can have.
        file_name: A regular expression that the name of such a file must match.
        is_side_file: Whether it is left out of a folder that holds other exports.
    """

    name: str
    signature: Signature
    read: Callable[[Reading], Iterable[Piece]]
    zone: ZoneInfo | None = None
    formats: Collection[str] = JSON_FORMATS
    file_name: str | None = None
    is_side_file: bool = False


def picked(record: Record, keys: dict[str, str]) -> Record:
    """The values of `record` under our column names. `keys` gives the record's key for each of our columns."""
    return {name: record.get(key) for name, key in keys.items()}


def nested(record: Any, *keys: str) -> Any:
    """Return the value in `record` under the nested `keys`, or None where one of them is absent."""
    for key in keys:
        record = record.get(key) if isinstance(record, dict) else None
    return record


def is_default_avatar(avatar: str | None, default: str) -> bool | None:
    """Whether the URL `avatar` has the mark of the platform's `default` picture. None without a URL."""
    return default in avatar if avatar else None
