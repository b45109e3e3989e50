"""The sizes past which input is refused. Each is far above real use, and is checked while reading."""

from pathlib import Path

from trustnet.core.errors import InputError

MAX_TEXT_CHARACTERS = 200_000
MAX_RECORD_BYTES = 64 << 20  # a line, a row or one JSON record
MAX_NESTING = 100
MAX_EXTRA_COLUMNS = 1000
MAX_BAD_SHARE = 0.05  # of a column's cells, or of a file's lines
MIN_ROWS_JUDGED_ALONE = 100  # a shorter file, such as one account's in a crawl, counts only towards the whole input
MAX_PICTURE_BYTES = 50_000_000
MAX_PIXELS = 64_000_000
_MAX_EXPANSION, _ALWAYS_EXPANDED = 500, 128 << 20


def check_expansion(path: Path, packed: int, unpacked: int) -> None:
    """Refuse a decompression bomb.

    Args:
        path: The compressed file.
        packed: Its size in bytes.
        unpacked: The bytes that it has unpacked to so far.
    """
    if unpacked > max(_ALWAYS_EXPANDED, _MAX_EXPANSION * packed):
        raise InputError(f"{path} unpacks to over {_MAX_EXPANSION} times its size. If it is real data, unpack it.")


def record_too_large(path: Path) -> InputError:
    """Return the error for a line or record of `path` that is over the size limit."""
    return InputError(
        f"{path} has a line or record of over {MAX_RECORD_BYTES >> 20} MB. Look for a quote that is never closed, "
        "or split the record."
    )
