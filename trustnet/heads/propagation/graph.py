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
    """A source of edges to the nearest training accounts in one feature space.

    An account that has none of the space's features gets no edges.

    Attributes:
        name: What reasons call this source.
        space: The feature space.
        points: The training accounts in that space.
        members: The graph node of each point.
    """

    name: str
    space: FeatureSpace
    points: np.ndarray
    members: np.ndarray

    @classmethod
    def fit(cls, name: str, table: FeatureTable, scalars: list[str], embeddings: list[str]) -> Self:
        """Index the training accounts.

        Args:
            name: What reasons call this source.
            table: The features of the accounts.
            scalars: The scalar features of the space.
            embeddings: Its vector features.
        """
        space = FeatureSpace.fit(table, scalars, embeddings)
        points, known = space.transform(table)
        return cls(name, space, points[known > 0], np.flatnonzero(known > 0))

    @cached_property
    def index(self) -> NeighbourIndex:
        """The nearest-neighbour index of `points`."""
        return NeighbourIndex(self.points)

    def edges(self, table: FeatureTable, neighbours: int) -> tuple[np.ndarray, np.ndarray]:
        """Return the rows and the graph nodes of edges from each account of `table` to its nearest `neighbours`."""
        points, known = self.space.transform(table)
        nearest = self.index.search(points[known > 0], neighbours)[1]
        return np.repeat(np.flatnonzero(known > 0), (nearest >= 0).sum(1)), self.members[nearest[nearest >= 0]]


@dataclass(frozen=True)
class KeyEdges:
    """A source of edges between accounts that share a key: a name pattern, a followed account, a coordinated group.

    Attributes:
        name: The entry of `FeatureTable.edge_keys` that it reads.
        keys: The hashed keys of the training accounts, sorted.
        members: The graph node that holds each key.
    """

    name: str
    keys: np.ndarray
    members: np.ndarray

    @classmethod
    def fit(cls, name: str, table: FeatureTable) -> Self:
        """Index the edge keys called `name` in `table`."""
        rows, keys, _ = _key_rows(table.edge_keys[name])
        order = np.lexsort((rows, keys))
        return cls(name, keys[order], rows[order])

    def edges(self, table: FeatureTable, neighbours: int) -> tuple[np.ndarray, np.ndarray]:
        """Return the rows and the graph nodes of edges from the accounts of `table` to others with their keys.

        Each key gives at most `neighbours` edges, so that a key which everyone holds stays cheap.
        """
        rows, keys, starts = _key_rows(table.edge_keys.get(self.name, pl.Series([], dtype=pl.List(pl.String))))
        first, end = np.searchsorted(self.keys, keys), np.searchsorted(self.keys, keys, "right")
        counts = np.minimum(end - first, neighbours)
        use = np.repeat(np.arange(len(keys)), counts)
        step = np.arange(len(use)) - (counts.cumsum() - counts)[use]
        return rows[use], self.members[first[use] + (starts[use] + step) % (end - first)[use]]


@dataclass(frozen=True)
class Graph:
    """The graph of the training accounts, as its sources of edges.

    Attributes:
        accounts: The number of nodes.
        views: The nearest-neighbour sources.
        edge_keys: The shared-key sources.
    """

    accounts: int
    views: list[NeighbourEdges]
    edge_keys: list[KeyEdges]

    @classmethod
    def fit(cls, table: FeatureTable, scalars: list[str]) -> Self:
        """Build the sources from `table`: one view of `scalars`, one of each embedding, and each kind of edge key."""
        views = [NeighbourEdges.fit("behaviour", table, scalars, [])] if scalars else []
        for name, vector in sorted(table.vectors.items()):
            if vector.is_dense and vector.present.any():
                views.append(NeighbourEdges.fit(table.descriptions[name], table, [], [name]))
        return cls(len(table), views, [KeyEdges.fit(name, table) for name in sorted(table.edge_keys)])

    def edges(self, table: FeatureTable, neighbours: int) -> dict[str, sparse.csr_array]:
        """Return, for each source, a matrix of edges from the accounts of `table` to about `neighbours` nodes each.

        An account's weights from one source sum to at most 1.
        """
        parts: list[NeighbourEdges | KeyEdges] = [*self.views, *self.edge_keys]
        edges = {}
        for part in parts:
            rows, columns = part.edges(table, neighbours)
            weights = 1 / np.maximum(np.bincount(rows)[rows], neighbours)
            edges[part.name] = sparse.csr_array((weights, (rows, columns)), shape=(len(table), self.accounts))
        return edges


def _key_rows(keys: pl.Series) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the row and the hash of each key, and the offset among the key's holders at which its edges start."""
    pairs = pl.DataFrame({"key": keys}).with_row_index("row").explode("key").drop_nulls().unique().sort("row", "key")
    hashes = np.fromiter(map(xxhash.xxh3_64_intdigest, pairs["key"].cast(pl.Binary)), np.uint64, pairs.height)
    rows = pairs["row"].to_numpy().astype(np.int64)
    # The offset depends on the account's keys and not on its row, so that its edges are the same in any input.
    mixed = np.zeros(len(keys), np.uint64)
    np.add.at(mixed, rows, hashes)
    return rows, hashes, (mixed[rows] >> np.uint64(33)).astype(np.int64)
