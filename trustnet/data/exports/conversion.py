"""An export of any size to our tables, with one piece of it in memory at a time."""

import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import polars as pl
from pyarrow import parquet

from trustnet.core.errors import InputError
from trustnet.data.exports.inputs import Input
from trustnet.data.exports.spool import SPOOLED, Spool
from trustnet.data.io.listing import root_of
from trustnet.data.labels import one_row_each, with_labels
from trustnet.data.layout import Layout
from trustnet.data.schema import FOLLOWS, LABELS, POSTS, USERS
from trustnet.data.summary import ReadSummary


def write_tables(
    export: Path, layout: Layout, folder: Path, labels: pl.DataFrame | None = None, picture_prefix: str = ""
) -> ReadSummary:
    """Write `users.parquet`, `posts.parquet` and any follows.

    Args:
        export: The file or folder to read.
        layout: The user's settings.
        folder: Where the tables go.
        labels: Labels that override the export's own.
        picture_prefix: What goes before each picture's path, which starts at `root_of(export)`.
    """
    summary, files = ReadSummary(), Input(export, root_of(export), layout)
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        spools = {name: Spool(Path(scratch), name) for name in SPOOLED}
        label_pieces: dict[Path, list[pl.DataFrame]] = defaultdict(list)
        for path, (table, rows) in files.pieces():
            if table == LABELS.name:
                label_pieces[path].append(rows.unique())
            elif table in spools:
                spools[table].add(rows)
            else:
                summary.skipped += rows.height
            if table == POSTS.name:  # an author without a profile is an account too
                spools[USERS.name].add(rows.select(pl.col("user_id").unique(maintain_order=True)))
        if not spools[USERS.name].rows:
            reasons = (f" {path.name}: {reason}." for path, reason in files.left_out.items())
            raise InputError(f"{export} has no rows of accounts or posts.{next(reasons, '')}")
        given = [one_row_each(pl.concat(parts, how="diagonal"), str(path)) for path, parts in label_pieces.items()]
        given += [] if labels is None else [labels]
        ids: list[pl.Series] = []

        def labelled(users: pl.DataFrame) -> pl.DataFrame:
            for table in given:
                users, found = with_labels(users, table)
                summary.unjoined -= found
            ids.append(users["user_id"].hash())
            summary.labels += Counter(users["label"].drop_nulls() if "label" in users else [])
            return users.with_columns(avatar=prefixed(pl.col("avatar"))) if "avatar" in users else users

        def prefixed(name: pl.Expr) -> pl.Expr:
            path = picture_prefix + name.str.replace_all(r"\\", "/")
            return pl.when(name.str.contains("://")).then(name).otherwise(path)

        def counted(posts: pl.DataFrame) -> pl.DataFrame:
            summary.count_posts(posts)
            return posts.with_columns(pl.col("^images$").list.eval(prefixed(pl.element())))

        def joined(follows: pl.DataFrame) -> pl.DataFrame:
            kept = follows.filter(pl.any_horizontal(pl.all().hash().is_in(pl.concat(ids).implode())))
            summary.unjoined += follows.height - kept.height
            return kept

        summary.unjoined += sum(table.height for table in given)
        _write(map(labelled, spools[USERS.name].distinct()), folder / "users.parquet")
        _write(map(counted, spools[POSTS.name].distinct()), folder / "posts.parquet")
        if spools[FOLLOWS.name].rows:
            _write(map(joined, spools[FOLLOWS.name].distinct()), folder / "follows.parquet")
    files.log_unused_files()
    summary.accounts, summary.repeats = sum(map(len, ids)), spools[POSTS.name].rows - summary.posts
    return summary


def _write(pieces: Iterator[pl.DataFrame], path: Path) -> None:
    first = next(pieces).to_arrow()
    with parquet.ParquetWriter(path, first.schema, compression="zstd") as writer, ThreadPoolExecutor(1) as thread:
        # One piece is compressed while the next is read.
        list(thread.map(writer.write_table, (piece.to_arrow() for piece in pieces if piece.height), buffersize=1))
