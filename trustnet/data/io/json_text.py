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
_SURROGATE = re.compile(rb"\\u[dD]")
_ESCAPE = re.compile(rb"(\\\\|\\ud[89ab]..\\ud[c-f]..)|\\ud[89a-f]..", re.IGNORECASE)
_NOT_A_NUMBER = re.compile(rb'(?<=[^\\]":) ?(NaN|-?Infinity)(?=[,}\s])')  # as Python writes them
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
        """Whole lines, in pieces of about `size` bytes."""
        for piece in whole_lines(self._blocks, self.path, size):
            if piece.count(b"{") + piece.count(b"[") > MAX_NESTING:
                codes = _structure(piece)
                quoted = _sum_within_lines(codes == ord('"'), codes) & 1
                self._check_depth(_sum_within_lines(_STEP[codes] * (1 - quoted), codes))
            yield _standard(piece)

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
                self._check_depth(depths)
                depth, in_string = depths[-1], quoted[-1]
            if len(held) > MAX_RECORD_BYTES:
                raise record_too_large(self.path)
            if block:
                yield _standard(block)

    def _check_depth(self, depths: np.ndarray) -> None:
        """Before any parser sees the text, since depth costs parsers quadratic time or their stack."""
        if depths.max() > MAX_NESTING:
            raise InputError(f"{self.path} nests its JSON over {MAX_NESTING} levels deep, as no export does.")


def _structure(block: bytes) -> np.ndarray:
    return np.frombuffer(block.replace(b"\\\\", b"").replace(b'\\"', b"").translate(None, _NOT_STRUCTURE), np.uint8)


def _sum_within_lines(steps: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """A running sum that starts again on each line, so that a broken line does not affect the next."""
    sums, is_end = np.cumsum(steps, dtype=np.int32), codes == ord("\n")
    return sums - np.append(np.int32(0), sums[is_end])[np.cumsum(is_end, dtype=np.int32)]


def _standard(block: bytes) -> bytes:
    block = _NOT_A_NUMBER.sub(b"null", block) if b"NaN" in block or b"Infinity" in block else block
    return _ESCAPE.sub(lambda escape: escape[1] or b"?", block) if _SURROGATE.search(block) else block


def _cut_between_values(block: bytes) -> tuple[bytes, bytes]:
    end = max(block.rfind(mark) for mark in (b",", b"\n", b"[", b"{")) + 1
    return block[:end], block[end:]
