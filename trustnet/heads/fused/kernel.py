"""Kernel ridge regression on the scalar features. It fits the oblique boundaries that trees only approximate."""

from dataclasses import dataclass
from functools import cache
from typing import Self

import numpy as np

from trustnet.features.table import FeatureTable
from trustnet.heads.scaling import Scaler

_FREQUENCIES = 1024
_GAMMA = 0.7  # divided by the number of features
_PENALTY = 0.3
_MAX_ROWS = 20_000
_ROWS_AT_ONCE = 1000  # each has thousands of Fourier features


@dataclass(frozen=True)
class KernelModel:
    """Ridge regression with a Gaussian kernel, by random Fourier features, so that it stores no training row.

    Attributes:
        names: The scalars that it reads.
        scaler: The scaling of those scalars.
        coefficients: The weight of each Fourier feature.
        intercept: The bias.
    """

    names: list[str]
    scaler: Scaler
    coefficients: np.ndarray
    intercept: float

    @classmethod
    def fit(cls, table: FeatureTable, is_fake: np.ndarray) -> Self | None:
        """Fit on `table` and the classes `is_fake`. Return None if the table has no scalars."""
        from sklearn.linear_model import RidgeClassifier

        if not (names := table.known_scalars()):
            return None
        scaler = Scaler.fit(table.matrix(names))
        sample = np.random.default_rng(0).permutation(len(table))[:_MAX_ROWS]
        features = _fourier_features(scaler.transform(table.matrix(names)[sample])).astype(np.float64)
        model = RidgeClassifier(_PENALTY * _FREQUENCIES, copy_X=False).fit(features, is_fake[sample])
        return cls(names, scaler, model.coef_.ravel().astype(np.float32), model.intercept_.item())

    def logits(self, table: FeatureTable) -> np.ndarray:
        """Return the score of each account of `table`."""
        blocks = np.array_split(table.matrix(self.names), len(table) // _ROWS_AT_ONCE + 1)
        scores = [_fourier_features(self.scaler.transform(rows)) @ self.coefficients for rows in blocks]
        return np.concatenate(scores) + self.intercept

    def contributions(self, table: FeatureTable) -> dict[str, np.ndarray]:
        """Return each scalar's contribution for `table`: its offset from the mean, times the slope halfway there."""
        rows, frequencies = self.scaler.transform(table.matrix(self.names)), _frequencies(len(self.names))
        angles, (of_cosines, of_sines) = rows / 2 @ frequencies, np.split(self.coefficients, 2)
        slopes = (np.cos(angles) * of_sines - np.sin(angles) * of_cosines) @ frequencies.T
        return dict(zip(self.names, (rows * slopes).T, strict=True))

    def evidence(self, table: FeatureTable) -> np.ndarray:
        """Return the share of its scalars that each account of `table` has."""
        return (~np.isnan(table.matrix(self.names))).mean(1)


def _fourier_features(rows: np.ndarray) -> np.ndarray:
    angles = rows @ _frequencies(rows.shape[1])
    return np.hstack([np.cos(angles), np.sin(angles)])


@cache
def _frequencies(width: int) -> np.ndarray:
    # NumPy never changes the stream of RandomState. Saved models depend on it.
    return np.random.RandomState(0).normal(0, (2 * _GAMMA / width) ** 0.5, (width, _FREQUENCIES)).astype(np.float32)
