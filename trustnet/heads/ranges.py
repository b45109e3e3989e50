"""Min-max scaling of counts on a log scale."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from trustnet.features.table import FeatureTable


@dataclass(frozen=True)
class LogRanges:
    """A min-max scaler on log counts.

    Attributes:
        names: The scalars that it scales.
        low: The least logarithm of each in training.
        high: The greatest.
    """

    names: list[str]
    low: np.ndarray
    high: np.ndarray

    @classmethod
    def fit(cls, table: FeatureTable, wanted: list[str]) -> Self:
        """Fit on those of the `wanted` scalars that `table` has."""
        known = table.known_scalars()
        names = [name for name in wanted if name in known]
        logged = np.log1p(table.matrix(names))
        return cls(names, np.nanmin(logged, 0), np.nanmax(logged, 0))

    def transform(self, table: FeatureTable) -> dict[str, np.ndarray]:
        """Return the scalars of `table`, scaled and clipped to the range from 0 to 1."""
        scaled = (np.log1p(table.matrix(self.names)) - self.low) / np.maximum(self.high - self.low, 1e-12)
        return dict(zip(self.names, scaled.clip(0, 1).T, strict=True))


def nan_mean(columns: list[np.ndarray], accounts: int) -> np.ndarray:
    """Return the mean of `columns` for each of `accounts` rows, ignoring NaN. A row of only NaN gives NaN."""
    stacked = np.ma.masked_invalid(np.reshape(columns, (len(columns), accounts)))
    return np.ma.filled(stacked.mean(0), np.nan) if columns else np.full(accounts, np.nan)
