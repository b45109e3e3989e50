"""Standardisation of heavy-tailed features."""

from dataclasses import dataclass
from typing import Self

import numpy as np

_CLIP = 4.0  # so that one celebrity's counts cannot decide every distance


@dataclass(frozen=True)
class Scaler:
    """A standard scaler on signed logarithms. It imputes missing values with the training mean.

    Attributes:
        mean: The mean of each column's logarithms.
        spread: Their standard deviation. Infinite for a constant column.
    """

    mean: np.ndarray
    spread: np.ndarray

    @classmethod
    def fit(cls, rows: np.ndarray) -> Self:
        """Fit on `rows`, in which each column has at least one value."""
        # A column at a time, since each step copies its input.
        moments = [(np.nanmean(column), np.nanstd(column)) for column in map(signed_log, rows.T)]
        mean, spread = np.reshape(moments, (-1, 2)).T.copy()
        return cls(mean, np.where(spread > 1e-6, spread, np.inf))

    def transform(self, rows: np.ndarray) -> np.ndarray:
        """Return `rows` as clipped standard scores."""
        scaled = (signed_log(rows) - self.mean) / self.spread
        return np.nan_to_num(scaled, copy=False).clip(-_CLIP, _CLIP).astype(np.float32, order="C")


def signed_log(rows: np.ndarray) -> np.ndarray:
    """Return sign(x) log(1 + abs(x)) for each value of `rows`."""
    return np.copysign(np.log1p(np.abs(rows)), rows)
