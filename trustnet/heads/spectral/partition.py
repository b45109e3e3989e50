"""A sparse graph to clusters, by its leading eigenvectors."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import LinearOperator, eigsh

from trustnet.heads.neighbours import NeighbourIndex

_DENSE_UP_TO = 200
_CRUMB_SHARE = 0.02  # of an average cluster


def partition(graph: sparse.csr_array, points: np.ndarray, copies: np.ndarray, clusters: int) -> np.ndarray:
    """A cluster for each of `points`, which are distinct and stand for `copies` rows each.

    Each piece of a graph takes an eigenvector, however small it is. So crumbs are left out and then join the
    cluster nearest to them, and more pieces than clusters are merged by where they lie.
    """
    if len(points) <= clusters:
        return np.arange(len(points))
    _, piece = connected_components(graph, directed=False)
    sizes = np.bincount(piece, copies)
    kept = sizes[piece] >= min(_CRUMB_SHARE * copies.sum() / clusters, sizes.max())
    if kept.sum() <= clusters:
        kept[:] = True
    pieces, piece = np.unique(piece[kept], return_inverse=True)
    labels = np.empty(len(points), np.int64)
    if len(pieces) >= clusters:
        members = sparse.csr_array((copies[kept], (piece, np.arange(len(piece)))))
        labels[kept] = _k_means(members @ points[kept] / sizes[pieces, None], sizes[pieces], clusters)[piece]
    else:
        coordinates = spectral_embedding(graph if kept.all() else graph[kept][:, kept], piece, clusters)
        labels[kept] = _k_means(coordinates, copies[kept], clusters)
    if not kept.all():
        labels[~kept] = labels[kept][NeighbourIndex(points[kept]).search(points[~kept], 1)[1][:, 0]]
    return labels


def spectral_embedding(graph: sparse.csr_array, piece: np.ndarray, width: int) -> np.ndarray:
    """The leading eigenvectors of the random walk on a graph that has fewer than `width` pieces."""
    root_degree = np.sqrt(graph.sum(1))
    normalised = sparse.diags_array(1 / root_degree) @ graph @ sparse.diags_array(1 / root_degree)
    # Each piece has the eigenvalue 1, and Lanczos misses repeated eigenvalues. Those eigenvectors are known,
    # so they are moved to the bottom of the spectrum and only the others are sought.
    known = np.eye(piece.max() + 1)[piece] * root_degree[:, None]
    known /= np.linalg.norm(known, axis=0)
    count, wanted = len(piece), width - known.shape[1]

    def deflated(vectors: np.ndarray) -> np.ndarray:
        return normalised @ vectors - 3 * known @ (known.T @ vectors)

    if count <= _DENSE_UP_TO:
        found = np.linalg.eigh(deflated(np.eye(count)))[1][:, -wanted:]
    else:
        operator = LinearOperator((count, count), deflated, dtype=float)
        start = np.random.default_rng(0).normal(size=count)
        found = eigsh(operator, wanted, which="LA", v0=start, tol=1e-4)[1]
    return np.hstack([known, found]) / root_degree[:, None]


def _k_means(points: np.ndarray, weights: np.ndarray, clusters: int) -> np.ndarray:
    from sklearn.cluster import KMeans

    return KMeans(clusters, n_init=10, random_state=0).fit_predict(points, sample_weight=weights)
