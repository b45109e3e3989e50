"""The bytes of picture files, from inside the data folder only."""

from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import xxhash

from trustnet.core.console import log
from trustnet.data.io.limits import MAX_PICTURE_BYTES


def read_picture(folder: Path | None, name: str) -> bytes | None:
    """Return the bytes of the picture `name`, or None unless it is a regular file inside `folder`.

    Symbolic links that lead outside are not followed, and a URL is never fetched.
    """
    if folder is None:
        return None
    try:
        path = (folder / name.replace("\\", "/")).resolve()
        if path.is_relative_to(folder.resolve()) and path.is_file() and path.stat().st_size <= MAX_PICTURE_BYTES:
            return path.read_bytes()
    except OSError, ValueError, RuntimeError:  # a name too long, a null byte, a loop of links
        pass
    return None


def picture_keys(folder: Path | None, names: Sequence[str]) -> list[bytes]:
    """Return a digest of the content of each of `names` in `folder`, or an empty one where there is no file."""

    def key(name: str) -> bytes:
        content = read_picture(folder, name)
        return b"" if content is None else xxhash.xxh3_128_digest(content)

    with ThreadPoolExecutor() as threads:
        return list(threads.map(key, names))


def report_unread(names: Iterable[str], read: Iterable[str], folder: Path | None, noun: str = "pictures") -> None:
    """Warn of the `names` in `folder` that are not among those `read`. The message calls them by `noun`."""
    if unread := (wanted := set(names)) - set(read):
        cause = "absent, damaged, too large or outside the data folder" if folder else "in no folder that was given"
        log.warning(
            f"{len(unread):,} of {len(wanted):,} {noun} count as missing ({cause}), such as {min(unread)!r:.100}."
        )
