"""Features of a crawl that took fewer posts from each account than a model's training crawl did."""

import numpy as np

from trustnet.features.base import MIN_FOR_A_HABIT
from trustnet.features.table import FeatureTable


def comparable(table: FeatureTable, depth: float | None, trained_depth: float | None) -> FeatureTable:
    """Withhold what would make every account of a shallow crawl look like a quiet one of training.

    Args:
        table: The features of one group.
        depth: How many posts this crawl took from an account, if that is known.
        trained_depth: The same for the model's training crawl.
    """
    if depth is None or trained_depth is None or 2 * depth > trained_depth:
        return table
    is_thread = depth < MIN_FOR_A_HABIT  # or a search, which gives a post or two on one subject
    names = [
        name
        for name, own in table.traits.items()
        if own.varies_with_depth or (is_thread and own.source in ("times", "posts"))
    ]
    return table.withholding(names, np.ones(len(table), bool))
