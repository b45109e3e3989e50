"""The space in which accounts are compared: chosen numbers, or the learned embeddings."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from trustnet.features.table import FeatureTable
from trustnet.heads.scaling import Scaler

_COMPONENTS = 16


@dataclass(frozen=True)
class Projection:
    """An embedding's principal components, scaled so that each embedding counts the same."""

    name: str
    mean: np.ndarray
    axes: np.ndarray

    @classmethod
    def fit(cls, table: FeatureTable, name: str) -> Self:
        values = table.vectors[name].values[table.vectors[name].present]
        variances, axes = np.linalg.eigh(np.cov(values, rowvar=False, bias=True))
        total = max(variances[-_COMPONENTS:].sum(), 1e-12)
        return cls(name, values.mean(0), axes[:, -_COMPONENTS:] / np.sqrt(total))

    def transform(self, table: FeatureTable) -> np.ndarray:
        """NaN for the accounts that lack the embedding."""
        if (vector := table.vectors.get(self.name)) is None:
            return np.full((len(table), self.axes.shape[1]), np.nan)
        return np.where(vector.present[:, None], (vector.values - self.mean) @ self.axes, np.nan)


@dataclass(frozen=True)
class FeatureSpace:
    names: list[str]
    scaler: Scaler
    projections: list[Projection]
    commonness: np.ndarray  # for each coordinate, the share of the training accounts that have it

    @classmethod
    def fit(cls, table: FeatureTable, scalars: list[str], embeddings: list[str]) -> Self:
        projections = [Projection.fit(table, name) for name in embeddings]
        known = ~np.isnan(np.hstack([table.matrix(scalars), *(each.transform(table) for each in projections)]))
        return cls(scalars, Scaler.fit(table.matrix(scalars)), projections, known.mean(0))

    def transform(self, table: FeatureTable) -> tuple[np.ndarray, np.ndarray]:
        """Each account's point, and the share that it has of the usual coordinates."""
        scalars, projected = table.matrix(self.names), [projection.transform(table) for projection in self.projections]
        points = np.hstack([self.scaler.transform(scalars), *map(np.nan_to_num, projected)], dtype=np.float32)
        known = ~np.isnan(np.hstack([scalars, *projected]))
        return np.ascontiguousarray(points), known @ self.commonness / self.commonness.sum()
