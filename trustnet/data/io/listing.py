"""The files under a data folder, and the notice that names those that were not read."""

import os
from collections import Counter
from collections.abc import Collection, Mapping
from pathlib import Path

from trustnet.core.console import log
from trustnet.data.io.files import is_table

CONVERTED = "CONVERTED.txt"  # marks a folder that `convert` wrote

_PICTURES = {".jpg", ".jpeg", ".png", ".gif", ".webp", ".bmp"}
_OUR_NOTES = {CONVERTED, "SYNTHETIC.txt"}
_MAX_NAMED = 30


def root_of(path: Path) -> Path:
    """Return the folder at which the picture paths of the input `path`, a file or a folder, start."""
    return path if path.is_dir() else path.parent


def files_in(folder: Path) -> list[Path]:
    """The files under `folder`, sorted, without hidden ones."""
    found = []
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith(".")]
        found += [Path(parent, name) for name in names if not name.startswith(".")]
    return sorted(found, key=lambda path: path.parts)


def log_unused_files(folder: Path, read: Collection[Path], reasons: Mapping[Path, str] | None = None) -> None:
    """Log the files that were not read: tables first, and past the first few a count for each suffix.

    Args:
        folder: The data folder.
        read: The files that were read. Pictures need not be among them, since they are read when a post names them.
        reasons: Why, for any of the others.
    """
    reasons, used = reasons or {}, set(read)
    others = (path for path in files_in(folder) if path not in used and path.name not in _OUR_NOTES)
    left = [path for path in others if path.suffix.lower() not in _PICTURES]
    left.sort(key=lambda path: (path not in reasons, not is_table(path), len(path.parts)))
    names = [
        path.relative_to(folder).as_posix() + (f" ({reasons[path]})" if path in reasons else "")
        for path in left[:_MAX_NAMED]
    ]
    rest = Counter(path.suffix.lower() or "other" for path in left[_MAX_NAMED:])
    names += [f"{count:,} more {suffix} file{'s' * (count > 1)}" for suffix, count in rest.most_common()]
    if names:
        log.info("%s: not used as its tables: %s", folder, ", ".join(names))
