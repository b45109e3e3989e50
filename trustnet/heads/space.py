"""The feature space in which accounts are compared: chosen scalars, or embeddings."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from trustnet.features.table import FeatureTable
from trustnet.heads.scaling import Scaler

_COMPONENTS = 16


@dataclass(frozen=True)
class Projection:
    """A PCA of one embedding, scaled so that every embedding has the same total variance.

    Attributes:
        name: The vector feature.
        mean: Its training mean.
        axes: The scaled principal components, as columns.
    """

    name: str
    mean: np.ndarray
    axes: np.ndarray

    @classmethod
    def fit(cls, table: FeatureTable, name: str) -> Self:
        """Fit on the vector feature `name` of `table`."""
        values = table.vectors[name].values[table.vectors[name].present]
        variances, axes = np.linalg.eigh(np.cov(values, rowvar=False, bias=True))
        total = max(variances[-_COMPONENTS:].sum(), 1e-12)
        return cls(name, values.mean(0), axes[:, -_COMPONENTS:] / np.sqrt(total))

    def transform(self, table: FeatureTable) -> np.ndarray:
        """Project the accounts of `table`. Those that lack the embedding get NaN."""
        if (vector := table.vectors.get(self.name)) is None:
            return np.full((len(table), self.axes.shape[1]), np.nan)
        return np.where(vector.present[:, None], (vector.values - self.mean) @ self.axes, np.nan)


@dataclass(frozen=True)
class FeatureSpace:
    """Standardised scalars, concatenated with projected embeddings.

    Attributes:
        names: The scalars.
        scaler: The scaling of those scalars.
        projections: The PCA of each embedding.
        commonness: For each coordinate, the share of training accounts that have it.
    """

    names: list[str]
    scaler: Scaler
    projections: list[Projection]
    commonness: np.ndarray

    @classmethod
    def fit(cls, table: FeatureTable, scalars: list[str], embeddings: list[str]) -> Self:
        """Fit the scaler and the projections.

        Args:
            table: The features of the accounts.
            scalars: The names of the scalar features.
            embeddings: The names of the vector features.
        """
        projections = [Projection.fit(table, name) for name in embeddings]
        known = ~np.isnan(np.hstack([table.matrix(scalars), *(each.transform(table) for each in projections)]))
        return cls(scalars, Scaler.fit(table.matrix(scalars)), projections, known.mean(0))

    def transform(self, table: FeatureTable) -> tuple[np.ndarray, np.ndarray]:
        """Return the point of each account of `table`, and the weighted share of its coordinates that are known."""
        scalars, projected = table.matrix(self.names), [projection.transform(table) for projection in self.projections]
        points = np.hstack([self.scaler.transform(scalars), *map(np.nan_to_num, projected)], dtype=np.float32)
        known = ~np.isnan(np.hstack([scalars, *projected]))
        return np.ascontiguousarray(points), known @ self.commonness / self.commonness.sum()
