"""Withholding of the features that a shallower crawl than training's would distort."""

from dataclasses import dataclass

import numpy as np

from trustnet.features.base import MIN_SAMPLE_SIZE
from trustnet.features.table import FeatureTable


@dataclass(frozen=True)
class CrawlScope:
    """Which of an account's posts a crawl took.

    Attributes:
        depth: How many posts a full window holds. None where the input has too few accounts to tell.
        columns: Its columns, spelled like `posts.text`.
    """

    depth: float | None
    columns: frozenset[str]

    @property
    def has_reposts(self) -> bool:
        """Whether it took reposts, and marked them."""
        return bool(self.columns & {"posts.is_repost", "posts.repost_of"})


def withhold_incomparable(table: FeatureTable, scope: CrawlScope, trained: CrawlScope) -> FeatureTable:
    """Withhold the features that mean something else in this crawl than they did in training.

    Args:
        table: The features of the accounts.
        scope: The scope of this crawl.
        trained: The scope of the training crawl.
    """
    of_posts = [name for name in (*table.scalars, *table.vectors) if table.traits_of(name).source != "profile"]
    withheld = set[str]()
    if trained.has_reposts and not scope.has_reposts:
        withheld.update(name for name in of_posts if table.traits_of(name).source != "own posts")
    if any(name.startswith("posts.") for name in trained.columns - scope.columns):
        withheld.update(name for name in of_posts if table.traits_of(name).reads_all_columns)
    if scope.depth and trained.depth and 2 * scope.depth <= trained.depth:
        withheld.update(name for name in of_posts if table.traits_of(name).varies_with_depth)
        if scope.depth < 2 * MIN_SAMPLE_SIZE:  # shares of so few posts are noisier than the model has learnt
            withheld.update(name for name in of_posts if name in table.scalars)
        if scope.depth < MIN_SAMPLE_SIZE:  # a thread or a search, whose subject would stand for the account's wording
            withheld.update(of_posts)
    return table.with_withheld(withheld, np.ones(len(table), bool))
