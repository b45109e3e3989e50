"""DeepTrust's reputation: how well known, how influential and how positive an account is, each from 0 to 1."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from trustnet.features.table import FeatureTable
from trustnet.heads.ranges import LogRanges, nan_mean

# The platform's own counts, and those found within the input.
_REPLIES, _REPOSTS = ["comments_sum", "replies_received"], ["reposts_sum", "reposts_received"]
_ACQUAINTANCE = [["followers"], _REPLIES, ["mentions_received"], _REPOSTS]
_DESCRIPTIONS = {"acquaintance": "how well known it is", "influence": "its influence", "reputation": "its reputation"}


@dataclass(frozen=True)
class Reputation:
    """The transformer that computes `acquaintance`, `influence` and `reputation`.

    Attributes:
        ranges: The training range of each count.
    """

    ranges: LogRanges

    @classmethod
    def fit(cls, table: FeatureTable) -> Self:
        """Fit the ranges of the counts in `table`."""
        return cls(LogRanges.fit(table, [*(name for names in _ACQUAINTANCE for name in names), "likes_sum"]))

    def transform(self, table: FeatureTable) -> FeatureTable:
        """Return the three features for the accounts of `table`."""
        scaled, count = self.ranges.transform(table), len(table)
        followers, replies, mentions, reposts, likes = (
            nan_mean([scaled[name] for name in names if name in scaled], count)
            for names in (*_ACQUAINTANCE, ["likes_sum"])
        )
        acquaintance = nan_mean([followers, replies, mentions, reposts], count)
        influence = nan_mean([followers, reposts, likes], count)
        # Sentiment scales the rest, between a half and the whole: a cheerful account that nobody knows stays unknown.
        standing = nan_mean([acquaintance, influence], count)
        tone = np.nan_to_num(table.matrix(["sentiment_score"])[:, 0], nan=0.5)
        scalars = {"acquaintance": acquaintance, "influence": influence, "reputation": standing * (1 + tone) / 2}
        return FeatureTable(count, scalars, descriptions=_DESCRIPTIONS)
