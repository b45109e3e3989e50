"""Shares with their 95% intervals."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import betaincinv

TAILS = (0.025, 0.975)


@dataclass(frozen=True)
class Estimate:
    """A share, with its 95% interval.

    Attributes:
        value: The point estimate.
        low: The lower end of the interval.
        high: The upper end.
    """

    value: float
    low: float
    high: float

    @classmethod
    def of_proportion(cls, flags: np.ndarray) -> Self:
        """Return the share of `flags` that are true, with the exact interval of Clopper and Pearson."""
        hits, misses = int(flags.sum()), int((~flags).sum())
        low = betaincinv(hits, misses + 1, TAILS[0]) if hits else 0
        high = betaincinv(hits + 1, misses, TAILS[1]) if misses else 1
        return cls(hits / len(flags), float(low), float(high))

    def __str__(self) -> str:
        return f"{percent(self.value)} (95% interval {percent(self.low)} to {percent(self.high)})"


def percent(share: float) -> str:
    """Format `share` as a percentage of two significant digits, or with one decimal from 10%."""
    return f"{100 * share:.{3 if share >= 0.1 else 2}g}%"
