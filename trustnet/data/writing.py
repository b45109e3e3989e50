"""Result tables to files."""

from collections.abc import Iterable
from pathlib import Path

import polars as pl

from trustnet.atomic import new_file
from trustnet.data.cells import FORMULA_START
from trustnet.data.schema import FOLLOWS, POSTS, USERS
from trustnet.errors import InputError

TABLE_SUFFIXES = (".csv", ".tsv", ".parquet", ".jsonl")
_INPUT_NAMES = (USERS.name, POSTS.name, FOLLOWS.name)


def check_output(out: Path, data: Path, suffixes: Iterable[str] = TABLE_SUFFIXES) -> None:
    """Called before the work starts, so that a slip costs no time."""
    if out.is_dir() or out.suffix.lower() not in suffixes:
        raise InputError(f"--out {out} should be a file that ends in {' or '.join(suffixes)}.")
    is_table_name = out.stem.lower() in _INPUT_NAMES
    is_input = data.is_dir() and any(
        path.stem.lower() in _INPUT_NAMES and path.resolve() == out.resolve() for path in data.iterdir()
    )
    if is_input or (is_table_name and out.parent.resolve() == data.resolve()):
        raise InputError(f"--out {out} would take the place of an input table. Choose another name.")


def write_table(table: pl.DataFrame, path: Path) -> None:
    with new_file(path) as draft:
        match path.suffix.lower():
            case ".parquet":
                table.write_parquet(draft)
            case ".jsonl":
                table.write_ndjson(draft)
            case suffix:
                # A leading apostrophe keeps a spreadsheet from running a cell. Our reader takes it off ids again.
                inert = pl.col(pl.String).str.replace(f"^({FORMULA_START})", "'${1}")
                table.with_columns(inert).write_csv(draft, separator="\t" if suffix == ".tsv" else ",")
