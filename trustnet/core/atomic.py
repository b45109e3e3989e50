"""Atomic writes: an output appears whole or not at all, and never replaces something of another kind."""

import shutil
import tempfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

from trustnet.core.errors import InputError
from trustnet.core.signals import exit_on_signals


def require_replaceable(folder: Path, marker: str) -> None:
    """Refuse to replace `folder` unless it is absent or empty, or the file `marker` shows that we wrote it."""
    restore(folder)
    if folder.exists() and not (folder.is_dir() and ((folder / marker).is_file() or not any(folder.iterdir()))):
        raise InputError(f"{folder} exists and has no {marker}, so it will not be replaced. Choose another folder.")


def restore(folder: Path) -> None:
    """Put the earlier `folder` back, if a run was killed between the two renames that replace it."""
    if not folder.exists() and _set_aside(folder).is_dir():
        _set_aside(folder).rename(folder.resolve())


@contextmanager
def new_file(path: Path) -> Iterator[Path]:
    """Yield a temporary path that replaces `path` when the block succeeds."""
    with _scratch_beside(path) as scratch:
        yield scratch / path.name
        (scratch / path.name).replace(path)


@contextmanager
def new_folder(folder: Path, marker: str, ours: Collection[str] = ()) -> Iterator[Path]:
    """Yield a temporary folder that replaces the target when the block succeeds. The user's own files are kept.

    Args:
        folder: The target.
        marker: The file that shows that an existing target is our output.
        ours: The names in an existing target that are not carried over.
    """
    require_replaceable(folder, marker)
    folder = folder.resolve()
    with _scratch_beside(folder) as scratch:
        draft = scratch / "new"
        draft.mkdir()
        yield draft
        try:
            if folder.exists():
                for entry in folder.iterdir():
                    if entry.name not in ours and not (draft / entry.name).exists():
                        carry_over(entry, draft / entry.name)
                shutil.rmtree(_set_aside(folder), ignore_errors=True)
                folder.rename(_set_aside(folder))
            draft.rename(folder)
        finally:
            restore(folder)
        if _set_aside(folder).exists():
            _set_aside(folder).rename(scratch / "previous")


def carry_over(entry: Path, target: Path) -> None:
    """Copy a file or folder of the user's, `entry`, to `target` in a draft. A link stays a link."""
    target.parent.mkdir(parents=True, exist_ok=True)
    if entry.is_dir() and not entry.is_symlink():
        shutil.copytree(entry, target, symlinks=True)
    else:
        shutil.copy2(entry, target, follow_symlinks=False)


def _set_aside(folder: Path) -> Path:
    return folder.resolve().parent / f".{folder.resolve().name}.trustnet-previous"


@contextmanager
def _scratch_beside(path: Path) -> Iterator[Path]:
    # A rename is atomic only within one file system.
    path.parent.mkdir(parents=True, exist_ok=True)
    with exit_on_signals(), tempfile.TemporaryDirectory(prefix=f".{path.name}.", dir=path.parent) as scratch:
        yield Path(scratch)
