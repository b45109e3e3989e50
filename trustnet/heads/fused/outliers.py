"""Detection of accounts that lie outside the training distribution."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from trustnet.features.table import FeatureTable
from trustnet.heads.scaling import signed_log

_MIN_STD = 0.25  # so that a feature which is constant in training cannot alone make an outlier
_SHRINKAGE = 0.3
_MARGIN = 2.0  # times the squared distance that most of training stays within
_ROWS = 20_000
_FOLDS = 4


@dataclass(frozen=True)
class MahalanobisOutliers:
    """An outlier detector by Mahalanobis distance on log-scaled scalars. It stores no training row.

    Attributes:
        names: The scalars that it reads.
        mean: Their mean.
        whitening: The matrix that whitens them.
        limit: The squared distance beyond which an account is an outlier.
    """

    names: list[str]
    mean: np.ndarray
    whitening: np.ndarray
    limit: float

    @classmethod
    def fit(cls, table: FeatureTable, names: list[str], quantile_level: float = 0.99) -> Self:
        """Fit the covariance, and set the limit from out-of-fold distances.

        Args:
            table: The features of the accounts.
            names: The scalars to use.
            quantile_level: The quantile of those distances on which the limit is based.
        """
        rows = signed_log(table.matrix(names)[np.random.default_rng(0).permutation(len(table))[:_ROWS]])
        fold = np.arange(len(rows)) % _FOLDS
        # In-sample distances are too small, so the limit is set on held-out rows.
        held_out = [
            cls._fit_gaussian(rows[fold != each], names)._distances(rows[fold == each]) for each in range(_FOLDS)
        ]
        limit = _MARGIN * max(np.quantile(np.concatenate(held_out), quantile_level), len(names))
        return replace(cls._fit_gaussian(rows, names), limit=float(limit))

    def is_inlier(self, table: FeatureTable, missing_penalty: float = 0) -> np.ndarray:
        """Return whether each account of `table` is within the limit.

        Each feature that the table lacks adds `missing_penalty` to the squared distance.
        """
        missing = len(set(self.names) - table.scalars.keys())
        return self._distances(signed_log(table.matrix(self.names))) + missing_penalty * missing <= self.limit

    @classmethod
    def _fit_gaussian(cls, rows: np.ndarray, names: list[str]) -> Self:
        known = np.maximum((~np.isnan(rows)).sum(0), 1)
        mean = np.nansum(rows, 0) / known
        centred = np.nan_to_num(rows - mean)
        spread = np.maximum(np.sqrt((centred**2).sum(0) / known), _MIN_STD)
        scaled = centred / spread
        covariance = (1 - _SHRINKAGE) * scaled.T @ scaled / len(rows) + _SHRINKAGE * np.eye(len(names))
        whitening = np.linalg.inv(np.linalg.cholesky(covariance)).T / spread[:, None]
        return cls(names, mean, whitening.astype(np.float32), np.inf)

    def _distances(self, rows: np.ndarray) -> np.ndarray:
        return ((np.nan_to_num(rows - self.mean) @ self.whitening) ** 2).sum(1)
