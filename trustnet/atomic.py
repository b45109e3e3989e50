"""Outputs appear whole or not at all, and never replace something of another kind."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from trustnet.errors import InputError


def require_replaceable(folder: Path, marker: str) -> None:
    """A folder may be replaced if it is empty, or if the file `marker` shows that we wrote it."""
    if folder.exists() and not (folder.is_dir() and ((folder / marker).is_file() or not any(folder.iterdir()))):
        raise InputError(f"{folder} exists and has no {marker}, so it will not be replaced. Choose another folder.")


@contextmanager
def new_file(path: Path) -> Iterator[Path]:
    with _scratch_beside(path) as scratch:
        yield scratch / path.name
        (scratch / path.name).replace(path)


@contextmanager
def new_folder(folder: Path, marker: str) -> Iterator[Path]:
    """Yield a draft that becomes `folder`. Whatever else the user keeps in `folder` is carried over."""
    require_replaceable(folder, marker)
    folder = folder.resolve()
    with _scratch_beside(folder) as scratch:
        draft, previous = scratch / "new", scratch / "previous"
        draft.mkdir()
        yield draft
        if folder.exists():
            for entry in folder.iterdir():
                if not (draft / entry.name).exists():
                    (shutil.copytree if entry.is_dir() else shutil.copy2)(entry, draft / entry.name)
            folder.rename(previous)
        try:
            draft.rename(folder)
        finally:
            if previous.exists() and not folder.exists():
                previous.rename(folder)


@contextmanager
def _scratch_beside(path: Path) -> Iterator[Path]:
    # A rename is atomic only within one file system.
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=f".{path.name}.", dir=path.parent) as scratch:
        yield Path(scratch)
