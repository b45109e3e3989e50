"""Columns of very different ranges to comparable ones."""

from dataclasses import dataclass
from typing import Self

import numpy as np

_CLIP = 4.0  # so that one celebrity's counts cannot decide every distance


@dataclass(frozen=True)
class Scaler:
    """Standard scores of logarithms. A missing value takes the training mean, where it pulls in no direction."""

    mean: np.ndarray
    spread: np.ndarray

    @classmethod
    def fit(cls, rows: np.ndarray) -> Self:
        """Each column has at least one value."""
        logged = signed_log(rows)
        spread = np.nanstd(logged, 0)
        return cls(np.nanmean(logged, 0), np.where(spread > 1e-6, spread, np.inf))

    def transform(self, rows: np.ndarray) -> np.ndarray:
        scaled = (signed_log(rows) - self.mean) / self.spread
        return np.nan_to_num(scaled, copy=False).clip(-_CLIP, _CLIP).astype(np.float32, order="C")


def signed_log(rows: np.ndarray) -> np.ndarray:
    return np.copysign(np.log1p(np.abs(rows)), rows)
