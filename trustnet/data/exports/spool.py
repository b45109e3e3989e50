"""The pieces of a table on disk, until it is known which of the rows that repeat are kept."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl

from trustnet.data.duplicates import post_key
from trustnet.data.schema import FOLLOWS, POSTS, SCHEMAS, USERS

SPOOLED = (USERS.name, POSTS.name, FOLLOWS.name)


class Spool:
    """An on-disk buffer that deduplicates one table. Memory holds only what decides between duplicates.

    Args:
        folder: The scratch folder.
        table: The table's name.
    """

    def __init__(self, folder: Path, table: str) -> None:
        self.folder, self.table, self.rows = folder, table, 0
        self._schema: dict[str, pl.DataType] = {"user_id": pl.String()}
        self._paths: list[Path] = []
        self._priorities: list[pl.DataFrame] = []

    def add(self, rows: pl.DataFrame) -> None:
        """Append validated `rows`."""
        if rows.is_empty():
            return
        filled = (
            pl.nth(n) != "" if kind == pl.String else pl.nth(n).is_not_null()
            for n, kind in enumerate(rows.dtypes)
            if rows.columns[n] != "observed_at"
        )
        key = post_key(rows) if self.table == POSTS.name else pl.struct(SCHEMAS[self.table].required).hash()
        n_filled = pl.sum_horizontal(filled).cast(pl.UInt8, strict=False)
        seen = (pl.col("observed_at").dt.epoch("s") if "observed_at" in rows else pl.lit(0)).cast(
            pl.UInt32, strict=False
        )
        self._priorities.append(rows.select(key=key, filled=n_filled, seen=seen))
        self._paths.append(self.folder / f"{self.table}-{len(self._paths)}.arrow")
        rows.write_ipc(self._paths[-1], compression="lz4")
        self._schema |= {name: kind for name, kind in rows.schema.items() if rows[name].count()}
        self.rows += rows.height

    def distinct(self) -> Iterator[pl.DataFrame]:
        """Yield the deduplicated chunks.

        Of rows with one key the fullest is kept, and among equals the one seen last.
        """
        names = dict.fromkeys(name for name in (*SCHEMAS[self.table].columns, *self._schema) if name in self._schema)
        blank = pl.DataFrame(schema={name: self._schema[name] for name in names})
        keep, start = self._rows_to_keep(), 0
        yield blank
        for path in self._paths:
            rows = pl.read_ipc(path.read_bytes())
            kept = rows.filter(keep[start : start + rows.height])
            yield pl.concat([blank, kept], how="diagonal").select(blank.columns)
            start += rows.height

    def _rows_to_keep(self) -> np.ndarray:
        keep = np.ones(self.rows, bool)
        if self._priorities:
            priorities = pl.concat(self._priorities).with_row_index("row")
            keys = np.sort(priorities["key"].to_numpy())
            duplicates = priorities.filter(
                pl.col("key").is_in(pl.Series(np.unique(keys[1:][keys[1:] == keys[:-1]])).implode())
            )
            duplicates = duplicates.sort("key", "filled", "seen", "row")
            keep[duplicates.filter(pl.col("key") == pl.col("key").shift(-1))["row"].to_numpy()] = False
        return keep
