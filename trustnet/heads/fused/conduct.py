"""Evidence of conduct: what an account did to excess, as against being small, new or quiet."""

import numpy as np

from trustnet.features.table import FeatureTable

_MOST_COUNTED = 3  # one habit often shows in several signals


def conduct_count(table: FeatureTable) -> np.ndarray:
    """How many signals count against each account, up to three."""
    return _counted(table).sum(1).clip(max=_MOST_COUNTED)


def conduct_contributions(table: FeatureTable, weight: float) -> dict[str, np.ndarray]:
    """`weight` times the count, shared equally among the signals that were counted."""
    counted = _counted(table)
    return dict(zip(table.conduct, counted.T * weight * conduct_count(table) / counted.sum(1).clip(1), strict=True))


def _counted(table: FeatureTable) -> np.ndarray:
    """Newsrooms and museums post by the clock and from templates. The platform has vouched for a verified one."""
    return table.shows_conduct(list(table.conduct)) & (table.matrix(["verified"]) != 1)
