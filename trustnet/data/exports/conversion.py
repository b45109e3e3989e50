"""An export of any size to our tables, with one piece of it in memory at a time."""

import itertools
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
from pyarrow import parquet

from trustnet.console import log, progress
from trustnet.data.exports.base import Piece, Reading
from trustnet.data.exports.plain import read_plain, table_named
from trustnet.data.exports.registry import export_of
from trustnet.data.files import is_table
from trustnet.data.labels import one_row_each, with_labels
from trustnet.data.layout import Layout
from trustnet.data.schema import FOLLOWS, LABELS, POSTS, SCHEMAS, USERS
from trustnet.data.tally import Tally
from trustnet.errors import InputError

_KEYS = {USERS.name: ["user_id"], POSTS.name: ["user_id", "post_id"], FOLLOWS.name: ["user_id", "follows_id"]}


def root_of(export: Path) -> Path:
    return export if export.is_dir() else export.parent


def write_tables(
    export: Path, layout: Layout, folder: Path, labels: pl.DataFrame | None = None, picture_prefix: str = ""
) -> Tally:
    """Write `users.parquet` and the rest into `folder`. After the prefix, picture paths start at `root_of(export)`."""
    tally = Tally()
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        spools = {name: _Spool(Path(scratch), name) for name in _KEYS}
        label_pieces: dict[Path, list[pl.DataFrame]] = defaultdict(list)
        for path, (table, rows) in _pieces(export, layout):
            if table == LABELS.name:
                label_pieces[path].append(rows.unique())
            elif table in spools:
                spools[table].add(rows)
            else:
                tally.skipped += rows.height
            if table == POSTS.name:  # an author without a profile is an account too
                spools[USERS.name].add(rows.select(pl.col("user_id").unique(maintain_order=True)))
        if not spools[USERS.name].rows:
            raise InputError(f"{export} has no rows of accounts or posts.")
        given = [one_row_each(pl.concat(parts, how="diagonal"), str(path)) for path, parts in label_pieces.items()]
        given += [] if labels is None else [labels]
        ids: list[pl.Series] = []

        def labelled(users: pl.DataFrame) -> pl.DataFrame:
            for table in given:
                users, found = with_labels(users, table)
                tally.unjoined -= found
            ids.append(users["user_id"].hash())
            tally.labels += Counter(users["label"].drop_nulls() if "label" in users else [])
            return users

        name = pl.element()
        prefixed = (
            pl.when(name.str.contains("://")).then(name).otherwise(picture_prefix + name.str.replace_all(r"\\", "/"))
        )

        def counted(posts: pl.DataFrame) -> pl.DataFrame:
            tally.count_posts(posts)
            return posts.with_columns(pl.col("^images$").list.eval(prefixed))

        def joined(follows: pl.DataFrame) -> pl.DataFrame:
            kept = follows.filter(pl.any_horizontal(pl.all().hash().is_in(pl.concat(ids).implode())))
            tally.unjoined += follows.height - kept.height
            return kept

        tally.unjoined += sum(table.height for table in given)
        _write(map(labelled, spools[USERS.name].distinct()), folder / "users.parquet")
        _write(map(counted, spools[POSTS.name].distinct()), folder / "posts.parquet")
        if spools[FOLLOWS.name].rows:
            _write(map(joined, spools[FOLLOWS.name].distinct()), folder / "follows.parquet")
    tally.accounts, tally.repeats = sum(map(len, ids)), spools[POSTS.name].rows - tally.posts
    return tally


def _pieces(export: Path, layout: Layout) -> Iterator[tuple[Path, Piece]]:
    paths = [export]
    if export.is_dir():
        visible = (path for path in export.rglob("*") if "/." not in f"/{path.relative_to(export).as_posix()}")
        paths = sorted(filter(is_table, visible))
    is_mapped = bool(layout.users or layout.posts)
    kinds = {path: None if is_mapped else export_of(path) for path in paths}
    plain = {path: table_named(path) for path, kind in kinds.items() if kind is None and path.parent == root_of(export)}
    if any(kinds.values()) or {USERS.name, POSTS.name} & set(plain.values()):
        plain = {path: table for path, table in plain.items() if table}
    elif list(plain.values()).count(None) != 1:
        raise InputError(
            f"{export} has no users table, no posts table and no export that trustnet knows. "
            "Add users.csv or posts.csv (or .tsv, .parquet, .jsonl, .xlsx), or name one file."
        )
    if unused := [str(path.relative_to(export)) for path in paths if not kinds[path] and path not in plain]:
        log.info("%s: not used: %s%s", export, ", ".join(unused[:5]), " and more" * (len(unused) > 5))
    if names := dict.fromkeys(kind.name for kind in kinds.values() if kind):
        log.info("%s is from %s.", export, ", ".join(names))
    with progress("Reading files", len(paths)) as advance:
        for path, kind in kinds.items():
            reading = Reading(path, root_of(export), layout)
            if kind is not None:
                zoned = layout.model_copy(update={"time_zone": layout.time_zone or kind.zone})
                yield from zip(itertools.repeat(path), kind.read(replace(reading, layout=zoned)))
            elif path in plain:
                pieces = read_plain(reading, plain[path], with_authors=USERS.name not in plain.values())
                yield from zip(itertools.repeat(path), pieces)
            advance(1)


class _Spool:
    """The pieces of one table on disk, and in memory only what decides between rows that repeat."""

    def __init__(self, folder: Path, table: str) -> None:
        self.folder, self.table, self.rows = folder, table, 0
        self._schema: dict[str, pl.DataType] = {"user_id": pl.String()}
        self._paths: list[Path] = []
        self._claims: list[pl.DataFrame] = []

    def add(self, rows: pl.DataFrame) -> None:
        if rows.is_empty():
            return
        keys = _KEYS[self.table]
        filled = (
            pl.nth(n) != "" if kind == pl.String else pl.nth(n).is_not_null()
            for n, kind in enumerate(rows.dtypes)
            if rows.columns[n] != "observed_at"
        )
        # A row without a whole key, such as a post without an id, repeats nothing.
        key = pl.when(pl.col(keys[-1]).is_not_null()).then(pl.struct(keys).hash()) if keys[-1] in rows else None
        self._claims.append(
            rows.select(
                key=pl.lit(key, pl.UInt64) if key is None else key,
                filled=pl.sum_horizontal(filled).cast(pl.UInt8, strict=False),
                seen=(pl.col("observed_at").dt.epoch("s") if "observed_at" in rows else pl.lit(0)).cast(
                    pl.UInt32, strict=False
                ),
            )
        )
        self._paths.append(self.folder / f"{self.table}-{len(self._paths)}.arrow")
        rows.write_ipc(self._paths[-1], compression="lz4")
        self._schema |= {name: kind for name, kind in rows.schema.items() if rows[name].count()}
        self.rows += rows.height

    def distinct(self) -> Iterator[pl.DataFrame]:
        """Of rows with one key, the fullest is kept, and among equals the one seen last."""
        names = dict.fromkeys(name for name in (*SCHEMAS[self.table].columns, *self._schema) if name in self._schema)
        blank = pl.DataFrame(schema={name: self._schema[name] for name in names})
        keep, start = self._winners(), 0
        yield blank
        for path in self._paths:
            rows = pl.read_ipc(path.read_bytes())
            yield pl.concat([blank, rows.filter(keep[start : start + rows.height])], how="diagonal").select(
                blank.columns
            )
            start += rows.height

    def _winners(self) -> np.ndarray:
        keep = np.ones(self.rows, bool)
        if self._claims:
            claims = pl.concat(self._claims).with_row_index("row")
            keys = np.sort(claims["key"].drop_nulls().to_numpy())
            rivals = claims.filter(pl.col("key").is_in(pl.Series(np.unique(keys[1:][keys[1:] == keys[:-1]])).implode()))
            rivals = rivals.sort("key", "filled", "seen", "row")
            keep[rivals.filter(pl.col("key") == pl.col("key").shift(-1))["row"].to_numpy()] = False
        return keep


def _write(pieces: Iterator[pl.DataFrame], path: Path) -> None:
    first = next(pieces).to_arrow()
    with parquet.ParquetWriter(path, first.schema, compression="zstd") as writer:
        for piece in pieces:
            if piece.height:
                writer.write_table(piece.to_arrow())
