"""MAPM's head: spectral clusters of accounts, to which new accounts are assigned by their neighbours."""

from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cached_property
from typing import Literal

import numpy as np
import polars as pl
from pydantic import Field, PositiveInt, PrivateAttr

from trustnet.core.errors import InputError
from trustnet.features.table import FeatureTable
from trustnet.heads.base import Head, Prediction
from trustnet.heads.neighbours import Affinity, NeighbourIndex, affinity_graph
from trustnet.heads.space import FeatureSpace
from trustnet.heads.spectral.partition import partition
from trustnet.heads.spectral.summaries import ClusterSummary, summarise_clusters

_SAME_POINT = 1e-3  # squared distance; above the rounding in faiss's float32 sums


@dataclass(frozen=True)
class Clustering:
    """What a `SpectralHead` has fitted.

    Attributes:
        space: The feature space.
        points: The distinct training points.
        clusters: The cluster of each point.
        summaries: The description of each cluster.
    """

    space: FeatureSpace
    points: np.ndarray
    clusters: np.ndarray
    summaries: list[ClusterSummary]

    @cached_property
    def index(self) -> NeighbourIndex:
        """The nearest-neighbour index of `points`."""
        return NeighbourIndex(self.points)


class SpectralHead(Head):
    """Spectral clustering on a nearest-neighbour graph of accounts.

    Attributes:
        clusters: How many clusters to fit.
        neighbours: The neighbours of each account in the graph. As in scikit-learn, it counts as its own nearest.
        affinity: How edges are weighted.
        space: Whether to compare accounts by scalar features (`numbers`) or by `embeddings`.
        numbers: The scalar features, as names or as patterns such as `topic_*`.
    """

    state_type = Clustering
    abilities = frozenset({"cluster", "embed"})

    clusters: PositiveInt = 3
    neighbours: int = Field(default=10, ge=2)
    affinity: Affinity = "neighbours"
    space: Literal["numbers", "embeddings"] = "numbers"
    numbers: list[str] = Field(default=["*"])

    _fitted: Clustering = PrivateAttr()

    @property
    def summaries(self) -> list[ClusterSummary]:
        return self._fitted.summaries

    def fit(self, table: FeatureTable, labels: pl.Series) -> None:
        self.fit_assign(table, labels)

    def fit_assign(self, table: FeatureTable, labels: pl.Series) -> np.ndarray:
        """Fit the clusters, numbered from the largest."""
        space = self._fit_space(table)
        # Copies of a row would fill each other's neighbour lists and break off the graph, so they count as one point.
        points, point_of, copies = _distinct_rows(space.transform(table)[0])
        # With a whole small set as neighbours, the graph would have no shape.
        neighbours = min(self.neighbours, max(2, len(points) // self.clusters))
        graph = affinity_graph(*NeighbourIndex(points).search(points, neighbours), self.affinity)
        clusters = np.unique(partition(graph, points, copies, self.clusters, self.seed), return_inverse=True)[1]
        clusters = np.argsort(np.argsort(-np.bincount(clusters, copies), kind="stable"))[clusters]
        self._fitted = Clustering(space, points, clusters, summarise_clusters(table, labels, clusters[point_of]))
        return clusters[point_of]

    def embed(self, table: FeatureTable) -> np.ndarray:
        return self._fitted.space.transform(table)[0]

    def assign(self, table: FeatureTable) -> np.ndarray:
        return self._membership(table)[0].argmax(1)

    def predict(self, table: FeatureTable) -> Prediction:
        """Score an account by the share of fakes among the labelled accounts of its neighbours' clusters."""
        labelled, fakes = np.array([(summary.labelled, summary.fakes) for summary in self.summaries]).T
        if not 0 < fakes.sum() < labelled.sum():
            raise InputError("These clusters were fitted without both classes of label, so they cannot score.")
        fake_share = (fakes + 2 * fakes.sum() / labelled.sum()) / (labelled + 2)  # small clusters lean on the whole
        membership, evidence = self._membership(table)
        kinds = pl.Series([summary.kind for summary in self.summaries], dtype=pl.String)
        return Prediction(membership @ fake_share, evidence, kinds.gather((membership * fake_share).argmax(1)))

    def explain(self, table: FeatureTable, towards_fake: np.ndarray) -> pl.Series:
        descriptions = [
            f"in cluster {number}, where {summary.fakes} of {summary.labelled} labelled accounts are fake"
            + (f": {summary.traits}" if summary.traits else "")
            for number, summary in enumerate(self.summaries)
        ]
        return pl.Series(descriptions).gather(self.assign(table))

    def _fit_space(self, table: FeatureTable) -> FeatureSpace:
        if self.space == "embeddings":
            embeddings = [name for name, vector in table.vectors.items() if vector.is_dense and vector.present.any()]
            if not embeddings:
                raise InputError("Clustering on embeddings needs posts with text or created_at.")
            return FeatureSpace.fit(table, [], sorted(embeddings))
        scalars = [name for name in table.known_scalars() if any(fnmatchcase(name, like) for like in self.numbers)]
        if not scalars:
            raise InputError(f"Clustering needs the columns behind at least one of: {', '.join(self.numbers)}.")
        return FeatureSpace.fit(table, scalars, [])

    def _membership(self, table: FeatureTable) -> tuple[np.ndarray, np.ndarray]:
        """Return each account's soft cluster membership, and its evidence. A training account keeps its own cluster."""
        fitted = self._fitted
        points, evidence = fitted.space.transform(table)
        distances, indices = fitted.index.search(points, self.neighbours)
        votes = np.where(indices >= 0, 1 / np.sqrt(distances.clip(_SAME_POINT)), 0)
        votes[distances[:, 0] <= _SAME_POINT, 1:] = 0
        neighbours = fitted.clusters[indices]
        membership = np.column_stack(
            [(votes * (neighbours == cluster)).sum(1) for cluster in range(len(self.summaries))]
        )
        return membership / membership.sum(1, keepdims=True), evidence


def _distinct_rows(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """As `np.unique(axis=0)`, several times faster. Sorted, so the order of the input cannot matter."""
    ranks = pl.from_numpy(rows, orient="row").select(pl.struct(pl.all()).rank("dense")).to_series().to_numpy() - 1
    _, first, copies = np.unique(ranks, return_index=True, return_counts=True)
    return rows[first], ranks, copies
