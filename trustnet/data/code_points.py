"""Texts as bytes, for work on single characters. A table lookup is several times as fast as a regular expression."""

import sys
from functools import cache
from typing import NamedTuple, Self

import numpy as np
import polars as pl
import pyarrow as pa

from trustnet.core.compiled import compiled

_CODE_POINTS = sys.maxunicode + 1
_ASSIGNED = 0x40000  # later planes hold only tags, variation selectors and private use
_SURROGATES = slice(0xD800, 0xE000)
CONTEXTUAL_CAPITALS = "İΣ"  # their lower case is two characters, or depends on the neighbours


class Utf8(NamedTuple):
    """Texts, stored end to end.

    Attributes:
        content: Their bytes.
        offsets: Text i is `content[offsets[i]:offsets[i + 1]]`.
    """

    content: np.ndarray
    offsets: np.ndarray

    @classmethod
    def of(cls, texts: pl.Series) -> Self:
        """Copy `texts`. A null is empty."""
        offsets = np.append(0, texts.str.len_bytes().fill_null(0).to_numpy().cumsum(dtype=np.int64))
        array = texts.fill_null("").to_arrow(compat_level=pl.CompatLevel.oldest())
        content = np.frombuffer(array.buffers()[2], np.uint8)
        content.flags.writeable = False  # numba compiles once for each kind of array
        return cls(content, offsets)


@compiled
def decode(content: np.ndarray, at: int) -> tuple[np.int64, int]:
    """Return the code point that begins `at` this byte of valid UTF-8 `content`, and where the next one begins."""
    first = np.int64(content[at])
    if first < 0x80:
        return first, at + 1
    point = (first & 0x1F) << 6 | content[at + 1] & 0x3F
    if first < 0xE0:
        return point, at + 2
    point = point << 6 | content[at + 2] & 0x3F
    if first < 0xF0:
        return point, at + 3
    return (point & 0x7FFF) << 6 | content[at + 3] & 0x3F, at + 4


@cache
def lower_case() -> np.ndarray:
    """Return the lower case of every code point, as a single one."""
    table, characters = np.arange(_CODE_POINTS, dtype=np.int32), _characters().replace("İ", "I").replace("Σ", "σ")
    table[_points(_characters())] = _points(characters.lower())
    return table


def keep_in_lower_case(texts: pl.Series, characters: str) -> pl.Series:
    """Reduce `texts` to the `characters`, a class of a regular expression, in lower case. A null becomes empty."""
    content, offsets = Utf8.of(texts)
    # A few letters take three bytes in lower case, and two as capitals.
    kept, ends = np.empty(len(content) * 3 // 2 + 4, np.uint8), np.zeros_like(offsets)
    _translate(content, offsets, _encodings(characters), kept, ends)
    return pl.Series(texts.name, pa.LargeStringArray.from_buffers(len(texts), pa.py_buffer(ends), pa.py_buffer(kept)))


def count_characters(texts: pl.Series, classes: dict[str, str]) -> pl.DataFrame:
    """Count the characters of `texts` in each of the named `classes`, which must not overlap. Null stays null."""
    counts = np.zeros((len(texts), len(classes) + 1), np.uint32)
    _count(*Utf8.of(texts), _class_numbers(*classes.values()), counts)
    found = pl.DataFrame(counts[:, 1:], list(classes), orient="row")
    return found.select(pl.when(texts.is_not_null()).then(pl.all())) if texts.has_nulls() else found


@cache
def _characters() -> str:
    return np.delete(np.arange(_ASSIGNED, dtype="<u4"), _SURROGATES).tobytes().decode("utf-32-le")


def _points(text: str) -> np.ndarray:
    return np.frombuffer(text.encode("utf-32-le"), "<u4")


def _members(characters: str) -> np.ndarray:
    """Ask polars for the code points of a class, so that it means the same here as in any other expression."""
    return _points(pl.Series([_characters()]).str.replace_all(f"[^{characters}]+", "").item())


@cache
def _class_numbers(*classes: str) -> np.ndarray:
    table = np.zeros(_CODE_POINTS, np.uint8)
    for number, characters in enumerate(classes, 1):
        table[_members(characters)] = number
    return table


@cache
def _encodings(characters: str) -> np.ndarray:
    """For each code point, the UTF-8 of its lower case as an integer, with the number of its bytes above."""
    table, members = np.zeros(_CODE_POINTS, np.int64), _members(characters)
    content = lower_case()[members].astype("<u4").tobytes().decode("utf-32-le").encode()
    starts = np.flatnonzero(np.frombuffer(content, np.int8) >= -64)  # not a continuation byte
    words = np.ndarray(len(content), "<u4", content + bytes(3), strides=1)[starts]
    table[members] = np.diff(starts, append=len(content)) << 32 | words
    return table


@compiled
def _translate(
    content: np.ndarray, offsets: np.ndarray, encodings: np.ndarray, out: np.ndarray, ends: np.ndarray
) -> None:
    at = size = 0
    for text in range(1, len(offsets)):
        while at < offsets[text]:
            point, at = decode(content, at)
            encoding = encodings[point]
            for byte in range(4):  # writing too many is faster than branching
                out[np.uint64(size + byte)] = encoding >> 8 * byte
            size += encoding >> 32
        ends[text] = size


@compiled
def _count(content: np.ndarray, offsets: np.ndarray, classes: np.ndarray, counts: np.ndarray) -> None:
    at = 0
    for text in range(len(counts)):
        while at < offsets[text + 1]:
            point, at = decode(content, at)
            number = classes[point]
            if number:
                counts[text, number] += 1
