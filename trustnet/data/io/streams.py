"""A file as a stream of UTF-8, whatever its encoding, line ends and compression."""

import codecs
import gzip
import io
import itertools
import re
import zlib
from collections.abc import Callable, Iterator
from compression import zstd
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

import charset_normalizer
import numpy as np
import polars as pl

from trustnet.core.errors import InputError
from trustnet.data.io.bad_records import count_cut_off, count_lines
from trustnet.data.io.limits import MAX_RECORD_BYTES, check_expansion, record_too_large

_ENCODINGS = ["utf_16", "gb18030", "cp1252"]
_BLOCK = 1 << 20
_WITHIN_CHARACTERS = bytes(range(0x30, 0x100))  # no lower byte is part of a longer character
_UNDECODED = re.compile("[\udc80-\udcff]+")
_MAY_GO_ON = re.compile(rb"(\r|[\xc0-\xff][\x80-\xbf]*)\Z")  # a line end or a character
_UNPACKERS: dict[str, Callable[..., Any]] = {
    ".gz": gzip.open,
    ".zst": partial(zstd.open, options={zstd.DecompressionParameter.window_log_max: 31}),  # as Reddit's dumps need
}


def format_of(path: Path) -> str:
    """Return the format of `path`: `.csv` for `Users.CSV.gz`. A `.zst` file that names none holds JSON lines."""
    suffix = _unpacked(path).suffix
    return ".jsonl" if path.suffix.lower() == ".zst" and not suffix[1:].isalpha() else suffix


def name_of(path: Path) -> str:
    """Return the bare name of `path`: `users` for `Users.CSV.gz`."""
    return _unpacked(path).stem


def blocks(path: Path) -> Iterator[bytes]:
    """The text of the file at `path`, about a megabyte at a time. Bytes that are no character become U+FFFD."""
    size, unpacked, lines, damaged, is_cut = path.stat().st_size, 0, 0, set[int](), False
    try:
        with _UNPACKERS.get(path.suffix.lower(), open)(path, "rb") as file:
            for block in _as_utf_8(file, path):
                is_cut = False
                if not _is_utf_8(block):
                    text = block.decode(errors="surrogateescape")
                    rows = enumerate(text.split("\n"), lines + 1)
                    damaged.update(number for number, line in rows if _UNDECODED.search(line))
                    block, is_cut = _UNDECODED.sub("\ufffd", text).encode(), bool(_UNDECODED.match(text[-1]))
                check_expansion(path, size, unpacked := unpacked + len(block))
                lines += int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\n")))  # faster than block.count
                yield block
    except UnicodeError as error:
        raise InputError(f"{path} is not in one encoding throughout. Save it as UTF-8.") from error
    except (gzip.BadGzipFile, zstd.ZstdError, EOFError, zlib.error) as error:
        packer = "gzip" if path.suffix.lower() == ".gz" else "zstd"
        raise InputError(f"{path} is not a whole {packer} file ({error}). Copy it again, or unpack it.") from error
    if is_cut:
        damaged.discard(lines + 1)
        count_cut_off(path, "its last character")
    first = f"{path}, line {min(damaged):,}: it is not in one encoding throughout. Save it as UTF-8." if damaged else ""
    count_lines(path, "lines of text", lines + 1, len(damaged), first)


def whole_lines(stream: Iterator[bytes], path: Path, size: int) -> Iterator[bytes]:
    """Join blocks into pieces that end where a line does.

    Args:
        stream: The blocks.
        path: Their file, for messages.
        size: The bytes from which a piece is given.
    """
    pending = bytearray()
    for block in stream:
        pending += block
        if len(pending) < size:
            continue
        if end := pending.rfind(b"\n") + 1:
            yield bytes(memoryview(pending)[:end])
            del pending[:end]
        elif len(pending) > MAX_RECORD_BYTES:
            raise record_too_large(path)
    if pending:
        yield bytes(pending)


def _unpacked(path: Path) -> Path:
    return Path((path.stem if path.suffix.lower() in _UNPACKERS else path.name).lower())


def _as_utf_8(file: BinaryIO, path: Path) -> Iterator[bytes]:
    """Blocks of whole characters, whose lines end in a line feed. What the encoding cannot read is invalid UTF-8."""
    encoding, held = _encoding(file.read(_BLOCK), path), b""
    file.seek(0)
    if encoding == "utf_8":  # decoding it only to encode it again would take longer than parsing it
        chunks = iter(partial(file.read, _BLOCK), b"")
    else:
        stream = io.TextIOWrapper(file, encoding, "surrogateescape", newline="")
        chunks = iter(lambda: stream.read(_BLOCK).encode(errors="surrogatepass"), b"")
    for chunk in itertools.chain(chunks, [b""]):
        block, held = held + chunk, b""
        if len(chunk) >= _BLOCK and (tail := _MAY_GO_ON.search(block[-3:])):
            block, held = block.removesuffix(tail[0]), tail[0]
        if b"\r" in block:
            block = re.sub(rb"\r\n?", b"\n", block)
        if block := block.removeprefix(codecs.BOM_UTF8):
            yield block


def _is_utf_8(block: bytes) -> bool:
    """By polars, which checks Chinese many times as fast as Python decodes it."""
    try:
        pl.Series([block]).cast(pl.String)
    except pl.exceptions.ComputeError:
        return False
    return True


def _encoding(start: bytes, path: Path) -> str:
    whole_characters = start[: len(start.rstrip(_WITHIN_CHARACTERS)) // 2 * 2]
    if len(start) == _BLOCK or not whole_characters.isascii():
        start = whole_characters
    # The detector would take UTF-8 with one damaged character for another encoding, and garble all of it.
    text = start.decode(errors="ignore")
    invalid, beyond_ascii = len(start) - len(text.encode()), len(text) - len(text.encode("ascii", "ignore"))
    if 3 * invalid <= beyond_ascii:
        return "utf_8"
    # Posts full of emoji look like noise to the detector, so no reading is too messy.
    match = charset_normalizer.from_bytes(start, cp_isolation=_ENCODINGS, threshold=100).best()
    if match is None:
        raise InputError(f"{path} is not text. Save it as UTF-8.")
    return match.encoding
