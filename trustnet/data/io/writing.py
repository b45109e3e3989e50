"""Result tables to files."""

import io
from collections.abc import Iterable
from pathlib import Path

import polars as pl

from trustnet.core.atomic import new_file
from trustnet.core.errors import InputError
from trustnet.data.exports.registry import export_of
from trustnet.data.io.cells import FORMULA_START
from trustnet.data.io.files import is_table
from trustnet.data.io.folders import has_columns, table_named, tables_by_name
from trustnet.data.io.listing import files_in
from trustnet.data.layout import Layout
from trustnet.data.schema import POSTS, USERS

TABLE_SUFFIXES = (".csv", ".tsv", ".parquet", ".jsonl")


def check_output(
    out: Path, data: Path | None, *others: Path | None, suffixes: Iterable[str] = TABLE_SUFFIXES, option: str = "--out"
) -> None:
    """Refuse an output path of the wrong type, or one that would replace an input. Call it before the work starts.

    Args:
        out: The output file.
        data: The input file or folder, if it is one.
        others: Further input files.
        suffixes: The suffixes that the output may have.
        option: What messages call the output.
    """
    if out.is_dir() or out.suffix.lower() not in suffixes:
        raise InputError(f"{option} {out} should be a file that ends in {' or '.join(suffixes)}.")
    inputs = [*filter(None, [data, *others]), *(_tables_of(data) if data and out.exists() else [])]
    is_input = any(out.exists() and path.exists() and out.samefile(path) for path in inputs)
    if data and out.resolve().is_relative_to(data.resolve()):
        is_input |= bool(table_named(out) or (is_table(out) and (export_of(out) or _is_only_table(out, data))))
    if is_input:
        raise InputError(f"{option} {out} would take the place of an input file. Choose another name.")


def _tables_of(data: Path) -> list[Path]:
    """The files that `data` would be read from, but for those of an export."""
    tables = list(filter(is_table, files_in(data)))
    named = tables_by_name(tables, data, Layout())
    if {USERS.name, POSTS.name} & set(named.values()):
        return list(named)
    return [*named, *(path for path in tables if path.parent == data and has_columns(path, POSTS.name, Layout()))]


def _is_only_table(path: Path, folder: Path) -> bool:
    return all(other.samefile(path) for other in folder.rglob("*") if is_table(other))


def write_table(table: pl.DataFrame, path: Path) -> None:
    """Write `table` atomically, in the format that the suffix of `path` names."""
    with new_file(path) as draft:
        match path.suffix.lower():
            case ".parquet":
                write_parquet(table, draft)
            case ".jsonl":
                table.write_ndjson(draft)
            case suffix:
                # A leading apostrophe keeps a spreadsheet from running a cell. Our reader takes it off ids again.
                escaped = pl.col(pl.String).str.replace(f"^({FORMULA_START})", "'${1}")
                table.with_columns(escaped).write_csv(draft, separator="\t" if suffix == ".tsv" else ",")


def write_parquet(table: pl.DataFrame, path: Path) -> None:
    """Write `table` to `path` through a buffer, since polars reports a full disk as a fault in the format."""
    table.write_parquet(content := io.BytesIO())
    path.write_bytes(content.getbuffer())
