"""Evidence of conduct: what an account did to excess, as against being small, new or quiet."""

import numpy as np

from trustnet.features.table import FeatureTable

_MAX_COUNT = 2  # one habit often shows in several signals


def conduct_count(table: FeatureTable) -> np.ndarray:
    """Return how many conduct signals each account of `table` shows, up to two."""
    return _counted(table).sum(1).clip(max=_MAX_COUNT)


def conduct_contributions(table: FeatureTable, weight: float) -> dict[str, np.ndarray]:
    """Split `weight` times the conduct count of each account of `table` equally among its signals."""
    counted = _counted(table)
    return dict(zip(table.conduct, counted.T * weight * conduct_count(table) / counted.sum(1).clip(1), strict=True))


def _counted(table: FeatureTable) -> np.ndarray:
    """Flag the conduct signals of unverified accounts. Verified newsrooms also post on schedules and from templates."""
    return table.shows_conduct(list(table.conduct)) & (table.matrix(["verified"]) != 1)
