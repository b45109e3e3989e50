"""A file as a stream of UTF-8, whatever its encoding, line ends and compression."""

import gzip
import io
import re
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import charset_normalizer
from compression import zstd

from trustnet.core.errors import InputError
from trustnet.data.io.bad_records import count_cut_off, count_lines
from trustnet.data.io.limits import MAX_RECORD_BYTES, check_expansion, record_too_large

_ENCODINGS = ["utf_16", "gb18030", "cp1252"]
_BLOCK = 1 << 20
_WITHIN_CHARACTERS = bytes(range(0x30, 0x100))  # no lower byte is part of a longer character
_UNDECODED = re.compile("[\udc80-\udcff]+")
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
            stream = io.TextIOWrapper(file, _encoding(file.read(_BLOCK), path), "surrogateescape")
            stream.seek(0)
            while text := stream.read(_BLOCK).removeprefix("\ufeff"):
                try:
                    block, is_cut = text.encode(), False
                except UnicodeEncodeError:
                    rows = enumerate(text.split("\n"), lines + 1)
                    damaged.update(number for number, line in rows if _UNDECODED.search(line))
                    block, is_cut = _UNDECODED.sub("\ufffd", text).encode(), bool(_UNDECODED.match(text[-1]))
                check_expansion(path, size, unpacked := unpacked + len(block))
                lines += block.count(b"\n")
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
            yield bytes(pending[:end])
            del pending[:end]
        elif len(pending) > MAX_RECORD_BYTES:
            raise record_too_large(path)
    if pending:
        yield bytes(pending)


def _unpacked(path: Path) -> Path:
    return Path((path.stem if path.suffix.lower() in _UNPACKERS else path.name).lower())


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
