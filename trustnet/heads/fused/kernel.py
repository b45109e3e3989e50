"""A smooth model over the numbers, which finds slanted borders that trees can only step along."""

from dataclasses import dataclass
from functools import cache
from typing import Self

import numpy as np

from trustnet.features.table import FeatureTable
from trustnet.heads.scaling import Scaler

_FREQUENCIES = 1024
_GAMMA = 0.7  # over the count of numbers
_PENALTY = 0.3
_MAX_ROWS = 20_000


@dataclass(frozen=True)
class KernelModel:
    """Ridge regression with a Gaussian kernel, by random Fourier features, so that it keeps no account's row."""

    names: list[str]
    scaler: Scaler
    coefficients: np.ndarray
    intercept: float

    @classmethod
    def fit(cls, table: FeatureTable, is_fake: np.ndarray) -> Self | None:
        from sklearn.linear_model import RidgeClassifier

        if not (names := table.known_scalars()):
            return None
        scaler = Scaler.fit(table.matrix(names))
        sample = np.random.default_rng(0).permutation(len(table))[:_MAX_ROWS]
        waves = _fourier_features(scaler.transform(table.matrix(names)[sample]))
        model = RidgeClassifier(_PENALTY * _FREQUENCIES).fit(waves.astype(np.float64), is_fake[sample])
        return cls(names, scaler, model.coef_.ravel().astype(np.float32), model.intercept_.item())

    def logits(self, table: FeatureTable) -> np.ndarray:
        return _fourier_features(self.scaler.transform(table.matrix(self.names))) @ self.coefficients + self.intercept

    def contributions(self, table: FeatureTable) -> dict[str, np.ndarray]:
        """Each number's distance from the training mean, times the slope halfway there."""
        rows, frequencies = self.scaler.transform(table.matrix(self.names)), _frequencies(len(self.names))
        angles, (of_cosines, of_sines) = rows / 2 @ frequencies, np.split(self.coefficients, 2)
        slopes = (np.cos(angles) * of_sines - np.sin(angles) * of_cosines) @ frequencies.T
        return dict(zip(self.names, (rows * slopes).T, strict=True))

    def evidence(self, table: FeatureTable) -> np.ndarray:
        return (~np.isnan(table.matrix(self.names))).mean(1)


def _fourier_features(rows: np.ndarray) -> np.ndarray:
    angles = rows @ _frequencies(rows.shape[1])
    return np.hstack([np.cos(angles), np.sin(angles)])


@cache
def _frequencies(scalars: int) -> np.ndarray:
    # NumPy never changes the stream of RandomState. Saved models depend on it.
    return np.random.RandomState(0).normal(0, (2 * _GAMMA / scalars) ** 0.5, (scalars, _FREQUENCIES)).astype(np.float32)
