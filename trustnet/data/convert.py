"""`convert`: an export as a data folder that stands alone."""

import itertools
from contextlib import suppress
from os import PathLike
from pathlib import Path

import polars as pl

from trustnet.core.atomic import new_folder
from trustnet.core.console import log
from trustnet.core.errors import InputError
from trustnet.data.exports.conversion import write_tables
from trustnet.data.io.bad_records import counting
from trustnet.data.io.listing import CONVERTED, root_of
from trustnet.data.io.manifest import keep_users_files, write_manifest
from trustnet.data.io.picture_files import read_picture
from trustnet.data.io.writing import write_parquet
from trustnet.data.labels import UnclearLabels, normalise_labels, without_denials
from trustnet.data.layout import Layout
from trustnet.data.leakage import without_leaks
from trustnet.data.sources import read_labels
from trustnet.data.summary import ReadSummary

PICTURES = "pictures"
_WRITTEN = ("users.parquet", "posts.parquet", "follows.parquet", PICTURES)


def convert(
    export: str | PathLike[str],
    out: str | PathLike[str],
    labels: str | PathLike[str] | None = None,
    layout: Layout | None = None,
) -> ReadSummary:
    """Write `users.parquet`, `posts.parquet`, any follows, and a copy of the pictures and avatars that they name.

    Args:
        export: A file or a folder.
        out: A new or empty folder, or an earlier output. Files that the user added or changed there are never replaced.
        labels: A table of labels, which override the export's own.
        layout: A mapping from our columns to the files' headers.
    """
    export, out, layout = Path(export), Path(out), layout or Layout()
    if not export.exists():
        raise InputError(f"{export} does not exist.")
    if export.resolve().is_relative_to(out.resolve()):
        raise InputError(f"--out {out} holds the input. Choose another folder.")
    if labels is not None and Path(labels).resolve() in [out.resolve() / name for name in _WRITTEN]:
        raise InputError(f"--out {out} would take the place of the labels in {labels}. Choose another folder.")
    given_labels = None if labels is None else read_labels(labels, layout)
    with new_folder(out, CONVERTED, ours=_WRITTEN) as draft:
        with counting():
            summary = write_tables(export, layout, draft, given_labels, picture_prefix=f"{PICTURES}/")
        if summary.labels:
            _check_labels(draft / "users.parquet", layout)
        _copy_pictures(root_of(export), draft)
        write_manifest(draft, f"Made by `trustnet convert`. {summary}")
        keep_users_files(out, draft, _WRITTEN)
    log.info(summary)
    return summary


def _check_labels(path: Path, layout: Layout) -> None:
    """Refuse typos and drop leaks. The spellings stay, so that `--genuine` can still name one."""
    users = pl.read_parquet(path.read_bytes())
    with suppress(UnclearLabels):  # the command that reads them asks for --genuine
        normalised = users.with_columns(label=normalise_labels(users["label"]))
        users = users[without_leaks(normalised, layout.keep_columns).columns]
    write_parquet(users.with_columns(label=without_denials(users["label"])), path)


def _copy_pictures(root: Path, draft: Path) -> None:
    named = {"posts": pl.col("^images$").explode(), "users": pl.col("^avatar$")}
    tables = (pl.scan_parquet(draft / f"{table}.parquet", glob=False).select(named[table].unique()) for table in named)
    for name in itertools.chain.from_iterable(names.drop_nulls() for table in tables for names in table.collect()):
        target = (draft / name).resolve()
        content = read_picture(root, name.removeprefix(f"{PICTURES}/"))
        if content is not None and target.is_relative_to(draft / PICTURES):
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_bytes(content)
