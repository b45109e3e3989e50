"""`convert`: an export as a data folder that stands alone."""

from os import PathLike
from pathlib import Path

import polars as pl

from trustnet.atomic import new_folder
from trustnet.console import log
from trustnet.data.bad_records import counting
from trustnet.data.exports.conversion import root_of, write_tables
from trustnet.data.layout import Layout
from trustnet.data.picture_files import read_picture
from trustnet.data.sources import read_labels
from trustnet.data.tally import Tally
from trustnet.errors import InputError

MARKER = "CONVERTED.txt"
PICTURES = "pictures"


def convert(
    export: str | PathLike[str],
    out: str | PathLike[str],
    labels: str | PathLike[str] | None = None,
    layout: Layout | None = None,
) -> Tally:
    """Write `users.parquet`, `posts.parquet`, any follows, and a copy of the pictures that the posts name."""
    export, out = Path(export), Path(out)
    if not export.exists():
        raise InputError(f"{export} does not exist.")
    if export.resolve().is_relative_to(out.resolve()):
        raise InputError(f"--out {out} holds the input. Choose another folder.")
    marks = None if labels is None else read_labels(labels, layout)
    with new_folder(out, MARKER, ours=["follows.parquet", PICTURES]) as draft:
        with counting():
            tally = write_tables(export, layout or Layout(), draft, marks, picture_prefix=f"{PICTURES}/")
        if tally.pictures:
            names = pl.scan_parquet(draft / "posts.parquet", glob=False).select(pl.col("images").explode().unique())
            for name in names.drop_nulls().collect().to_series():
                target = (draft / name).resolve()
                content = read_picture(root_of(export), name.removeprefix(f"{PICTURES}/"))
                if content is not None and target.is_relative_to(draft / PICTURES):
                    target.parent.mkdir(parents=True, exist_ok=True)
                    target.write_bytes(content)
        (draft / MARKER).write_text(f"Made by `trustnet convert`. {tally}\n", encoding="utf-8")
    log.info(tally)
    return tally
