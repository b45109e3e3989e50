"""Preprocessing of JSON text for a parser: a limit on depth, and repair of what Python or a crawler adds."""

import itertools
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from trustnet.core.errors import InputError
from trustnet.data.io.limits import MAX_NESTING, MAX_RECORD_BYTES, record_too_large
from trustnet.data.io.streams import blocks, format_of, whole_lines

_NOT_STRUCTURE = bytes(set(range(256)) - set(b'"[]{}\n'))
_STEP = np.zeros(256, np.int32)
_STEP[list(b"[{")], _STEP[list(b"]}")] = 1, -1
# Crawlers that cut a post short can leave half an emoji, which is not Unicode.
_HIGH, _LOW = rb"\\u[dD][89abAB]..", rb"\\u[dD][c-fC-F]"
_MAY_BE_HALF = re.compile(rb"\\u[dD](?:(?<=\\\\u.)|[89abAB]..(?!%b)|(?<!%b\\u.)[c-fC-F])" % (_LOW, _HIGH))
_ESCAPE = re.compile(rb"(\\\\|\\ud[89ab]..\\ud[c-f]..)|\\ud[89a-f]..", re.IGNORECASE)
_NOT_A_NUMBER = re.compile(rb'":(?<=[^\\]":) ?(NaN|-?Infinity)(?=[,}\s])')  # as Python writes them
_ASSIGNMENT = re.compile(rb"^\s*window\.YTD\.[\w.]+\s*=\s*")  # in Twitter's archives
_RECORD_START = re.compile(rb'\{\s*"')
_DOCUMENT_START = re.compile(rb"\{(.*[\[{,:])?\s*$")  # a first line that goes on in the next


class JsonText:
    """A JSON file that is read once: by `lines` if it `has_lines`, and otherwise by `read`.

    Attributes:
        is_array: Whether its records are the items of an array.
        has_lines: Whether each line is a record.
        since_record: The bytes read since the caller last set this to 0.
        is_exhausted: Whether `read` has reached the end.
    """

    def __init__(self, path: Path) -> None:
        stream = blocks(path)
        start = _ASSIGNMENT.sub(b"", next(stream, b""))
        self.path, self._blocks = path, itertools.chain([start] if start else [], stream)
        self.is_array, self.since_record, self.is_exhausted = start.lstrip().startswith(b"["), 0, False
        lines = [line for line in start.split(b"\n", 20)[:20] if line.strip()]
        is_record = [bool(_RECORD_START.match(line)) for line in lines]
        # One long line in a .json file may be a document too large for memory.
        may_have_lines = not self.is_array and (len(lines) > 1 or format_of(path) != ".json")
        self.has_lines = may_have_lines and 2 * sum(is_record) > len(lines) and not _DOCUMENT_START.match(lines[0])
        self._values = self._between_values()

    def lines(self, size: int) -> Iterator[bytes]:
        """Whole lines, checked and repaired, in pieces of about `size` bytes."""
        for piece in self.raw_lines(size):
            check_lines(piece, self.path)
            yield repaired(piece)

    def raw_lines(self, size: int) -> Iterator[bytes]:
        """Whole lines as the file has them, in pieces of about `size` bytes. Call `check_lines` before any parser."""
        return whole_lines(self._blocks, self.path, size)

    def read(self, size: int) -> bytes:
        """The next block, as ijson asks for it. `size` matters only if it is 0."""
        if not size:
            return b""
        block = next(self._values, b"")
        self.since_record, self.is_exhausted = self.since_record + len(block), not block
        if self.since_record > MAX_RECORD_BYTES:
            raise record_too_large(self.path)
        return block

    def _between_values(self) -> Iterator[bytes]:
        depth, in_string, held = 0, 0, b""
        for block in itertools.chain(self._blocks, [b""]):
            block, held = _cut_between_values(held + block) if block else (held, b"")
            if len(codes := _structure(block)):
                quoted = (in_string + np.cumsum(codes == ord('"'))) & 1
                depths = depth + np.cumsum(_STEP[codes] * (1 - quoted))
                _check_depth(depths, self.path)
                depth, in_string = depths[-1], quoted[-1]
            if len(held) > MAX_RECORD_BYTES:
                raise record_too_large(self.path)
            if block:
                yield repaired(block)


def check_lines(piece: bytes, path: Path) -> None:
    """Refuse the file at `path` if a line of `piece` nests too deeply."""
    codes = np.frombuffer(piece, np.uint8)
    openings, ends = np.flatnonzero((codes == ord("[")) | (codes == ord("{"))), np.flatnonzero(codes == ord("\n"))
    if np.diff(openings.searchsorted(ends), prepend=0, append=len(openings)).max() > MAX_NESTING:
        codes = _structure(piece)
        quoted = _sum_within_lines(codes == ord('"'), codes) & 1
        _check_depth(_sum_within_lines(_STEP[codes] * (1 - quoted), codes), path)


def repaired(block: bytes) -> bytes:
    """Return `block` with null for each NaN and infinity, and `?` for each half of a character."""
    block = _NOT_A_NUMBER.sub(b'":null', block) if b"NaN" in block or b"Infinity" in block else block
    return _ESCAPE.sub(lambda escape: escape[1] or b"?", block) if _MAY_BE_HALF.search(block) else block


def _check_depth(depths: np.ndarray, path: Path) -> None:
    """Before any parser sees the text, since depth costs parsers quadratic time or their stack."""
    if depths.max() > MAX_NESTING:
        raise InputError(f"{path} nests its JSON over {MAX_NESTING} levels deep, as no export does.")


def _structure(block: bytes) -> np.ndarray:
    """The brackets, line ends and unescaped quotes of `block`."""
    codes = np.frombuffer(block, np.uint8)
    is_slash = codes == ord("\\")
    if len(escaped := np.flatnonzero(is_slash[:-1] & (codes[1:] == ord('"'))) + 1):
        # A quote is escaped by an odd number of backslashes.
        starts = np.flatnonzero(is_slash & ~np.append(False, is_slash[:-1]))
        codes = codes.copy()
        codes[escaped[(escaped - starts[starts.searchsorted(escaped) - 1]) % 2 == 1]] = ord(" ")
        block = codes.tobytes()
    return np.frombuffer(block.translate(None, _NOT_STRUCTURE), np.uint8)


def _sum_within_lines(steps: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """A running sum that starts again on each line, so that a broken line does not affect the next."""
    sums, is_end = np.cumsum(steps, dtype=np.int32), codes == ord("\n")
    return sums - np.append(np.int32(0), sums[is_end])[np.cumsum(is_end, dtype=np.int32)]


def _cut_between_values(block: bytes) -> tuple[bytes, bytes]:
    end = max(block.rfind(mark) for mark in (b",", b"\n", b"[", b"{")) + 1
    return block[:end], block[end:]
