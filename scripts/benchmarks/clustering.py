"""Spectral clustering of overlapping blobs in 22 dimensions, as many as MAPM has numbers."""

import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.cluster import SpectralClustering
from sklearn.metrics import adjusted_rand_score

from benchmarks.measuring import Row, python, timed, times
from trustnet.features.table import FeatureTable
from trustnet.heads.spectral.head import SpectralHead


def blobs(count: int) -> tuple[np.ndarray, np.ndarray]:
    rng = np.random.default_rng(0)
    centres, truth = rng.normal(0, 0.9, (3, 22)), rng.integers(3, size=count)
    return 20 + centres[truth] + rng.normal(size=(count, 22)), truth


def ours(points: np.ndarray) -> np.ndarray:
    scalars = {str(column): values for column, values in enumerate(points.T)}
    table = FeatureTable(len(points), scalars, descriptions={name: name for name in scalars})
    return SpectralHead().fit_assign(table, pl.repeat(None, len(points), dtype=pl.String, eager=True))


def spectral() -> Iterator[Row]:
    points, truth = blobs(100_000)
    clusters, seconds = timed(ours, points)
    results = {}
    for solver in ("lobpcg", "amg"):  # arpack factorises the graph, which takes far longer at this size
        model = SpectralClustering(3, affinity="nearest_neighbors", eigen_solver=solver, random_state=0, n_jobs=-1)
        with warnings.catch_warnings(action="ignore"):
            results[solver] = timed(model.fit_predict, points)
    best = min(results, key=lambda solver: results[solver][1])
    agreements = [adjusted_rand_score(truth, found) for found in (clusters, results[best][0])]
    yield Row(
        "spectral clustering, 100,000 accounts",
        f"{seconds:.1f} s",
        f"{results[best][1]:.1f} s, scikit-learn with {best}",
        times(results[best][1], seconds),
        "adjusted Rand index {:.3f} against {:.3f}".format(*agreements),
    )
    program = f"import sys; sys.path.append({str(Path(__file__).parent.parent)!r}); from benchmarks.clustering import *"
    yield Row("the same, 1M accounts", str(python("-c", f"{program}; ours(blobs(10**6)[0])")))
