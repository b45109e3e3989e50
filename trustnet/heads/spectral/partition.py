"""Spectral partitioning of a sparse graph."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import LinearOperator, eigsh

from trustnet.heads.neighbours import NeighbourIndex

_DENSE_UP_TO = 200
_MIN_COMPONENT_SHARE = 0.02  # of an average cluster


def partition(
    graph: sparse.csr_array, points: np.ndarray, copies: np.ndarray, clusters: int, seed: int = 0
) -> np.ndarray:
    """Return a cluster for each point.

    Every connected component takes an eigenvector, however small it is. So tiny components are left out and then join
    the nearest cluster, and if components outnumber clusters, k-means merges them by their centroids.

    Args:
        graph: The affinity graph of the points.
        points: The distinct points.
        copies: How many accounts each point stands for.
        clusters: How many clusters to make.
        seed: Seed of k-means.
    """
    if len(points) <= clusters:
        return np.arange(len(points))
    _, component = connected_components(graph, directed=False)
    sizes = np.bincount(component, copies)
    kept = sizes[component] >= min(_MIN_COMPONENT_SHARE * copies.sum() / clusters, sizes.max())
    if kept.sum() <= clusters:
        kept[:] = True
    components, component = np.unique(component[kept], return_inverse=True)
    labels = np.empty(len(points), np.int64)
    if len(components) >= clusters:
        members = sparse.csr_array((copies[kept], (component, np.arange(len(component)))))
        labels[kept] = _k_means(members @ points[kept] / sizes[components, None], sizes[components], clusters, seed)[
            component
        ]
    else:
        coordinates = spectral_embedding(graph if kept.all() else graph[kept][:, kept], component, clusters)
        labels[kept] = _k_means(coordinates, copies[kept], clusters, seed)
    if not kept.all():
        labels[~kept] = labels[kept][NeighbourIndex(points[kept]).search(points[~kept], 1)[1][:, 0]]
    return labels


def spectral_embedding(graph: sparse.csr_array, component: np.ndarray, width: int) -> np.ndarray:
    """Return the leading eigenvectors of the random walk on a graph.

    Args:
        graph: The affinity graph.
        component: The connected component of each node. There are fewer components than `width`.
        width: How many eigenvectors to return.
    """
    root_degree = np.sqrt(graph.sum(1))
    normalised = sparse.diags_array(1 / root_degree) @ graph @ sparse.diags_array(1 / root_degree)
    # Each component has the eigenvalue 1, and Lanczos misses repeated eigenvalues. Those eigenvectors are known,
    # so they are moved to the bottom of the spectrum and only the others are sought.
    known = np.eye(component.max() + 1)[component] * root_degree[:, None]
    known /= np.linalg.norm(known, axis=0)
    count, wanted = len(component), width - known.shape[1]

    def deflated(vectors: np.ndarray) -> np.ndarray:
        return normalised @ vectors - 3 * known @ (known.T @ vectors)

    if count <= _DENSE_UP_TO:
        found = np.linalg.eigh(deflated(np.eye(count)))[1][:, -wanted:]
    else:
        operator = LinearOperator((count, count), deflated, dtype=float)
        start = np.random.default_rng(0).normal(size=count)
        found = eigsh(operator, wanted, which="LA", v0=start, tol=1e-4)[1]
    return np.hstack([known, found]) / root_degree[:, None]


def _k_means(points: np.ndarray, weights: np.ndarray, clusters: int, seed: int) -> np.ndarray:
    from sklearn.cluster import KMeans

    return KMeans(clusters, n_init=10, random_state=seed).fit_predict(points, sample_weight=weights)
