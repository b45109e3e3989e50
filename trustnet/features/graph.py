"""A sparse graph of follows, and means over each account's neighbours in it."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl
from scipy import sparse

# The neighbours of an account, as reasons call them.
RELATIONS = {
    "followers": "its followers",
    "followed": "the accounts that it follows",
    "co_followers": "the other followers of those it follows",
}


@dataclass(frozen=True)
class FollowGraph:
    """The follows of one input, and the place in them of some of its accounts. It holds no labels.

    Attributes:
        adjacency: A one where the row follows the column. The input's accounts come first, then the others.
        scalars: Features of all the input's accounts.
        nodes: The node of each account of the table that holds the graph.
    """

    adjacency: sparse.csr_array
    scalars: dict[str, np.ndarray]
    nodes: np.ndarray

    @classmethod
    def of(cls, ids: pl.Series, follows: pl.DataFrame) -> Self:
        """Build the graph of the accounts `ids` from rows of `follows`. Following oneself does not count."""
        follows = follows.filter(pl.col("user_id") != pl.col("follows_id")).unique(maintain_order=True)
        named = pl.concat([ids, follows["user_id"], follows["follows_id"]]).unique(maintain_order=True)
        ends = tuple(follows[end].cast(pl.Enum(named)).to_physical().to_numpy() for end in ("user_id", "follows_id"))
        return cls(sparse.csr_array((np.ones(follows.height), ends), (len(named), len(named))), {}, np.arange(len(ids)))

    def at(self, nodes: np.ndarray) -> Self:
        """Return the same graph, for the accounts at `nodes`."""
        return replace(self, nodes=nodes)

    def neighbour_means(self, values: np.ndarray) -> dict[str, np.ndarray]:
        """Return the mean of `values` over each account's neighbours, by relation. It is NaN where none has a value.

        `values` starts at the first node, and may leave out those beyond the input's accounts.
        """
        padded = np.pad(values, (0, self.adjacency.shape[0] - len(values)), constant_values=np.nan)
        own = np.column_stack([np.nan_to_num(padded), ~np.isnan(padded)])  # a sum and a count
        out_edges, of_followers = self.adjacency[self.nodes], self.adjacency.T @ own
        # Each followed account counts once, however many follow it. The account itself is left out of its followers.
        account, followed = out_edges.nonzero()
        others = _ratio(of_followers[followed] - own[self.nodes[account]])
        known = ~np.isnan(others)
        of_others = [np.bincount(account[known], each, len(self.nodes)) for each in (others[known], None)]
        totals = [of_followers[self.nodes], out_edges @ own, np.column_stack(of_others)]
        # Rounded, since the last digits of a sum depend on the order of the accounts.
        return {relation: _ratio(each).round(9) for relation, each in zip(RELATIONS, totals, strict=True)}


def _ratio(totals: np.ndarray) -> np.ndarray:
    return totals[:, 0] / np.where(totals[:, 1] > 0, totals[:, 1], np.nan)
