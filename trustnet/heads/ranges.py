"""Counts to the range from 0 to 1."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from trustnet.features.table import FeatureTable


@dataclass(frozen=True)
class LogRanges:
    """On a log scale, from the least to the greatest value among the training accounts."""

    names: list[str]
    low: np.ndarray
    high: np.ndarray

    @classmethod
    def fit(cls, table: FeatureTable, wanted: list[str]) -> Self:
        known = table.known_scalars()
        names = [name for name in wanted if name in known]
        logged = np.log1p(table.matrix(names))
        return cls(names, np.nanmin(logged, 0), np.nanmax(logged, 0))

    def transform(self, table: FeatureTable) -> dict[str, np.ndarray]:
        scaled = (np.log1p(table.matrix(self.names)) - self.low) / np.maximum(self.high - self.low, 1e-12)
        return dict(zip(self.names, scaled.clip(0, 1).T, strict=True))


def mean_of_known(columns: list[np.ndarray], accounts: int) -> np.ndarray:
    """NaN for an account that has none."""
    stacked = np.ma.masked_invalid(np.reshape(columns, (len(columns), accounts)))
    return np.ma.filled(stacked.mean(0), np.nan) if columns else np.full(accounts, np.nan)
