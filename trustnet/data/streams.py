"""A file as a stream of UTF-8, whatever its encoding, line ends and compression."""

import gzip
import io
import zlib
from collections.abc import Iterator
from pathlib import Path

import charset_normalizer

from trustnet.data.limits import MAX_RECORD_BYTES, check_expansion, record_too_large
from trustnet.errors import InputError

_ENCODINGS = ["utf_8", "utf_16", "gb18030", "cp1252"]
_BLOCK = 1 << 20
_WITHIN_CHARACTERS = bytes(range(0x30, 0x100))  # no lower byte is part of a longer character


def format_of(path: Path) -> str:
    """`.csv` for `Users.CSV.gz`."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def name_of(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).stem


def blocks(path: Path) -> Iterator[bytes]:
    size, unpacked = path.stat().st_size, 0
    try:
        with (gzip.open if path.suffix.lower() == ".gz" else open)(path, "rb") as file:
            text = io.TextIOWrapper(file, _encoding(file.read(_BLOCK), path))
            text.seek(0)
            while block := text.read(_BLOCK).removeprefix("\ufeff").encode():
                check_expansion(path, size, unpacked := unpacked + len(block))
                yield block
    except UnicodeError as error:
        raise InputError(f"{path} is not in one encoding throughout. Save it as UTF-8.") from error
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{path} is not a whole gzip file ({error}). Copy it again.") from error


def whole_rows(stream: Iterator[bytes], path: Path, size: int, quoted: bool = False) -> Iterator[bytes]:
    """Pieces of about `size` that end where a line does, and with `quoted` only outside quotes."""
    pending = bytearray()
    for block in stream:
        pending += block
        if len(pending) < size:
            continue
        end = pending.rfind(b"\n") + 1
        if quoted and pending.count(b'"', 0, end) % 2:
            end = pending.rfind(b"\n", 0, pending.rfind(b'"', 0, end)) + 1
            end *= pending.count(b'"', 0, end) % 2 == 0
        if end:
            yield bytes(pending[:end])
            del pending[:end]
        elif len(pending) > MAX_RECORD_BYTES:
            raise record_too_large(path)
    if pending.strip():
        yield bytes(pending)


def _encoding(start: bytes, path: Path) -> str:
    if len(start) == _BLOCK:
        start = start[: len(start.rstrip(_WITHIN_CHARACTERS)) // 2 * 2]
    # Posts full of emoji look like noise to the detector, so no reading is too messy, and valid UTF-8 comes first.
    readings = charset_normalizer.from_bytes(start, cp_isolation=_ENCODINGS, threshold=100)
    match = min(readings, key=lambda reading: "utf_8" not in reading.could_be_from_charset, default=None)
    if match is None:
        raise InputError(f"{path} is not text. Save it as UTF-8.")
    return "utf_8" if "utf_8" in match.could_be_from_charset else match.encoding
