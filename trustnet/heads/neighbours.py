"""Nearest neighbours with faiss, and the sparse graph that they make."""

from typing import Literal

import faiss
import numpy as np
from scipy import sparse

Affinity = Literal["neighbours", "gaussian"]

_EXACT_UP_TO = 10_000
_N_PROBE = 8


class NeighbourIndex:
    """A nearest-neighbour index of `points`, which are float32 rows.

    It is exact for small sets. Large ones use inverted lists, which unlike HNSW give the same result on every run.
    """

    def __init__(self, points: np.ndarray) -> None:
        count, width = points.shape
        self.count = count
        self._index: faiss.Index = faiss.IndexFlatL2(width)
        if count > _EXACT_UP_TO:
            self._index = faiss.IndexIVFFlat(self._index, width, int(2 * count**0.5))
            self._index.cp.max_points_per_centroid, self._index.nprobe = 40, _N_PROBE
            self._index.train(points)
        self._index.add(points)

    def search(self, queries: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
        """Return the squared distances and indices of the `count` nearest points to `queries`, nearest first.

        An index is -1 where the searched cells ran out of points.
        """
        return self._index.search(queries, min(count, self.count))


def affinity_graph(distances: np.ndarray, indices: np.ndarray, affinity: Affinity) -> sparse.csr_array:
    """Build a symmetric nearest-neighbour graph without self-loops.

    Args:
        distances: The squared distances from a search of the points among themselves.
        indices: The neighbours from that search.
        affinity: `neighbours` for equal weights, or `gaussian` for weights that fall with distance.
    """
    rows = np.broadcast_to(np.arange(len(indices), dtype=np.int32)[:, None], indices.shape)
    edge = (indices >= 0) & (indices != rows)
    weights = np.ones(edge.sum())
    if affinity == "gaussian" and edge.any():
        # The width follows the data. The floor keeps an outlier connected to its neighbours.
        weights = np.exp(-distances[edge] / (2 * max(np.median(distances[edge]), 1e-12))).clip(1e-3).astype(float)
    graph = sparse.csr_array((weights, (rows[edge], indices[edge].astype(np.int32))), shape=(len(indices),) * 2)
    return (graph + graph.T) / 2
