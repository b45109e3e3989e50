"""EGSLA's sparse graph of accounts, and the edges from new accounts into it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl
import xxhash
from scipy import sparse

from trustnet.features.table import FeatureTable
from trustnet.heads.neighbours import NeighbourIndex
from trustnet.heads.space import FeatureSpace


@dataclass(frozen=True)
class NeighbourEdges:
    """Edges to the nearest accounts in one space. An account that lacks the view has none."""

    name: str
    space: FeatureSpace
    points: np.ndarray
    members: np.ndarray

    @classmethod
    def fit(cls, name: str, table: FeatureTable, scalars: list[str], embeddings: list[str]) -> Self:
        space = FeatureSpace.fit(table, scalars, embeddings)
        points, known = space.transform(table)
        return cls(name, space, points[known > 0], np.flatnonzero(known > 0))

    @cached_property
    def index(self) -> NeighbourIndex:
        return NeighbourIndex(self.points)

    def edges(self, table: FeatureTable, neighbours: int) -> tuple[np.ndarray, np.ndarray]:
        points, known = self.space.transform(table)
        nearest = self.index.search(points[known > 0], neighbours)[1]
        return np.repeat(np.flatnonzero(known > 0), (nearest >= 0).sum(1)), self.members[nearest[nearest >= 0]]


@dataclass(frozen=True)
class KeyEdges:
    """Edges to the accounts that hold the same key: a name pattern, a followed account, a coordinated group."""

    name: str
    keys: np.ndarray  # hashed, and sorted
    members: np.ndarray

    @classmethod
    def fit(cls, name: str, table: FeatureTable) -> Self:
        rows, keys, _ = _held(table.edge_keys[name])
        order = np.lexsort((rows, keys))
        return cls(name, keys[order], rows[order])

    def edges(self, table: FeatureTable, neighbours: int) -> tuple[np.ndarray, np.ndarray]:
        """To at most `neighbours` holders of each key, so that a key which everyone holds stays cheap."""
        rows, keys, starts = _held(table.edge_keys.get(self.name, pl.Series([], dtype=pl.List(pl.String))))
        first, end = np.searchsorted(self.keys, keys), np.searchsorted(self.keys, keys, "right")
        counts = np.minimum(end - first, neighbours)
        use = np.repeat(np.arange(len(keys)), counts)
        step = np.arange(len(use)) - (counts.cumsum() - counts)[use]
        return rows[use], self.members[first[use] + (starts[use] + step) % (end - first)[use]]


@dataclass(frozen=True)
class Graph:
    accounts: int
    views: list[NeighbourEdges]
    edge_keys: list[KeyEdges]

    @classmethod
    def fit(cls, table: FeatureTable, scalars: list[str]) -> Self:
        views = [NeighbourEdges.fit("behaviour", table, scalars, [])] if scalars else []
        for name, vector in sorted(table.vectors.items()):
            if vector.is_dense and vector.present.any():
                views.append(NeighbourEdges.fit(table.descriptions[name], table, [], [name]))
        return cls(len(table), views, [KeyEdges.fit(name, table) for name in sorted(table.edge_keys)])

    def edges(self, table: FeatureTable, neighbours: int) -> dict[str, sparse.csr_array]:
        """From `table` into the graph, for each source. No source gives an account more weight than 1."""
        parts: list[NeighbourEdges | KeyEdges] = [*self.views, *self.edge_keys]
        edges = {}
        for part in parts:
            rows, columns = part.edges(table, neighbours)
            weights = 1 / np.maximum(np.bincount(rows)[rows], neighbours)
            edges[part.name] = sparse.csr_array((weights, (rows, columns)), shape=(len(table), self.accounts))
        return edges


def _held(keys: pl.Series) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each key held: the holder's row, the key's hash, and where among the other holders its edges start."""
    held = pl.DataFrame({"key": keys}).with_row_index("row").explode("key").drop_nulls().unique().sort("row", "key")
    hashes = np.fromiter(map(xxhash.xxh3_64_intdigest, held["key"].cast(pl.Binary)), np.uint64, held.height)
    rows = held["row"].to_numpy().astype(np.int64)
    # By all that the holder holds, and not by its row, so that its edges are the same in any input.
    mixed = np.zeros(len(keys), np.uint64)
    np.add.at(mixed, rows, hashes)
    return rows, hashes, (mixed[rows] >> np.uint64(33)).astype(np.int64)
