"""The list of the files that `convert` wrote, by which a later run tells them from the user's."""

import hashlib
import re
from collections.abc import Collection
from pathlib import Path

from trustnet.core.atomic import carry_over
from trustnet.core.errors import InputError
from trustnet.data.io.listing import CONVERTED

_ENTRY = re.compile(r"^([0-9a-f]{64})  (.+)$", re.MULTILINE)  # as sha256sum writes it


def write_manifest(folder: Path, heading: str) -> None:
    """List every file in `folder` with its checksum, under the line `heading`."""
    entries = [
        f"{_checksum(folder / name)}  {name}" for name in _names(folder, [path.name for path in folder.iterdir()])
    ]
    (folder / CONVERTED).write_text("\n".join([heading, *entries, ""]), encoding="utf-8", errors="surrogateescape")


def _users_files(folder: Path, entries: Collection[str]) -> list[str]:
    """The paths, relative to `folder`, of files in or among `entries` that we did not write or that have changed."""
    if not (folder / CONVERTED).is_file():
        return []
    listing = (folder / CONVERTED).read_text(encoding="utf-8", errors="surrogateescape")
    written = {name: checksum for checksum, name in _ENTRY.findall(listing)}
    return [
        name for name in _names(folder, entries) if name not in written or written[name] != _checksum(folder / name)
    ]


def keep_users_files(folder: Path, draft: Path, entries: Collection[str]) -> None:
    """Copy the user's files into the draft, or refuse if one would be replaced by another.

    Args:
        folder: An earlier output.
        draft: What will take its place.
        entries: The names in it that `convert` may write.
    """
    for name in _users_files(folder, entries):
        if not (draft / name).exists():
            carry_over(folder / name, draft / name)
        elif (folder / name).is_symlink() or _checksum(draft / name) != _checksum(folder / name):
            raise InputError(
                f"{folder / name} is not as convert wrote it, so it stays. Move it, or choose another --out."
            )


def _names(folder: Path, entries: Collection[str]) -> list[str]:
    tops = [folder / entry for entry in entries]
    paths = (path for top in tops for path in ([top] if top.is_symlink() else [top, *top.rglob("*")]))
    return sorted(path.relative_to(folder).as_posix() for path in paths if path.is_symlink() or path.is_file())


def _checksum(path: Path) -> str | None:
    if path.is_symlink() or not path.is_file():
        return None
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
