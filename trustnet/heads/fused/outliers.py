"""Whether an account is like any that a model was trained on."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from trustnet.features.table import FeatureTable
from trustnet.heads.scaling import signed_log

_LEAST_SPREAD = 0.25  # so that a number which training never saw vary does not, alone, make an account strange
_SHRINKAGE = 0.3
_MARGIN = 2.0  # times the squared distance that most of training stays within
_ROWS = 20_000
_FOLDS = 4


@dataclass(frozen=True)
class MahalanobisOutliers:
    """An ellipsoid around the logarithms of the numbers. It holds no account's own row."""

    names: list[str]
    mean: np.ndarray
    whitening: np.ndarray
    limit: float

    @classmethod
    def fit(cls, table: FeatureTable, names: list[str], most: float = 0.99) -> Self:
        rows = signed_log(table.matrix(names)[np.random.default_rng(0).permutation(len(table))[:_ROWS]])
        fold = np.arange(len(rows)) % _FOLDS
        # An ellipsoid hugs the rows that shaped it, so its size is set on others.
        held_out = [cls._around(rows[fold != each], names)._distances(rows[fold == each]) for each in range(_FOLDS)]
        limit = _MARGIN * max(np.quantile(np.concatenate(held_out), most), len(names))
        return replace(cls._around(rows, names), limit=float(limit))

    def is_inlier(self, table: FeatureTable, missing_penalty: float = 0) -> np.ndarray:
        """The cost is added to the squared distance for each number whose columns the input lacks."""
        lacks = len(set(self.names) - table.scalars.keys())
        return self._distances(signed_log(table.matrix(self.names))) + missing_penalty * lacks <= self.limit

    @classmethod
    def _around(cls, rows: np.ndarray, names: list[str]) -> Self:
        known = np.maximum((~np.isnan(rows)).sum(0), 1)
        mean = np.nansum(rows, 0) / known
        centred = np.nan_to_num(rows - mean)
        spread = np.maximum(np.sqrt((centred**2).sum(0) / known), _LEAST_SPREAD)
        scaled = centred / spread
        covariance = (1 - _SHRINKAGE) * scaled.T @ scaled / len(rows) + _SHRINKAGE * np.eye(len(names))
        whitening = np.linalg.inv(np.linalg.cholesky(covariance)).T / spread[:, None]
        return cls(names, mean, whitening.astype(np.float32), np.inf)

    def _distances(self, rows: np.ndarray) -> np.ndarray:
        return ((np.nan_to_num(rows - self.mean) @ self.whitening) ** 2).sum(1)
