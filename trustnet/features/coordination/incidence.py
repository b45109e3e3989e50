"""Which accounts did which acts of one kind, and how likely each of those uses is by chance."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl
from scipy import sparse

from trustnet.data.windows import ACCOUNT

# A ring can be most of its input, and would then be its own baseline. So the input is taken as a sample of a
# platform that has this many accounts at least, and on which an act reaches this share of them at most.
_MIN_POPULATION = 1000
_MAX_REACH = 0.1
# People of like interests, or with one app, meet in rare content this much more often than others.
_HOMOPHILY, _RARE = 2, 0.04


@dataclass(frozen=True)
class Incidence:
    """The incidence matrix of accounts and their shared acts, with a configuration model as the null hypothesis.

    Attributes:
        uses: A binary matrix of accounts x acts, for the acts that two or more accounts share.
        habits: For each stored use, its chance from the account's own rhythm; or one zero for all.
        acts: The key of each column.
        sharers: How many accounts did each act.
        background: How many sharers each act would have without coordination.
        reach: For each act, the highest chance that an account can have of it.
        activity: Each account's share of all posts.
        homophily: The factor on the chance of a rare act. It is 1 for moments.
    """

    uses: sparse.csr_array
    habits: np.ndarray
    acts: np.ndarray
    sharers: np.ndarray
    background: np.ndarray
    reach: np.ndarray
    activity: np.ndarray
    homophily: int

    @classmethod
    def of(
        cls,
        rows: pl.DataFrame,
        posts: np.ndarray,
        background: Callable[[np.ndarray, np.ndarray], np.ndarray] | None = None,
    ) -> Self:
        """Lay out rows as a sparse matrix.

        Args:
            rows: `account`, `act` and optionally `habit`. A use may be repeated.
            posts: How many posts each account has.
            background: From the sorted acts and their numbers of sharers, to the sharers that each has anyway.
                It is given for moments, and not for content.
        """
        rows = rows.sort("act")
        acts, times = (each.to_numpy() for each in rows["act"].rle().struct.unnest().select("value", "len"))
        by_act = (rows[ACCOUNT].cast(pl.Int32).to_numpy(), np.append(np.int32(0), times.cumsum(dtype=np.int32)))

        def matrix(values: np.ndarray) -> sparse.csr_array:
            summed = sparse.csc_array((values, *by_act), shape=(len(posts), len(acts))).tocsr()
            summed.sum_duplicates()
            return summed

        uses = matrix(np.ones(rows.height, np.int32))
        sharers = np.bincount(uses.indices, minlength=len(acts))
        shared = np.flatnonzero(sharers > 1)
        baseline = background(acts, sharers) if background else np.zeros(len(acts))
        # What its sharers do again and again is a stock phrase, and may well be common all over the platform.
        reach = np.maximum(np.bincount(uses.indices[uses.data > 1], minlength=len(acts)) / sharers, _MAX_REACH)
        uses = uses[:, shared]
        habits = matrix(rows["habit"].to_numpy())[:, shared].data if "habit" in rows else np.zeros(1, np.float32)
        activity = posts / max(posts.sum(), 1)
        homophily = 1 if background else _HOMOPHILY
        return cls(
            uses.sign(), habits, acts[shared], sharers[shared], baseline[shared], reach[shared], activity, homophily
        )

    @cached_property
    def by_act(self) -> sparse.csr_array:
        """The transpose of `uses`."""
        return self.uses.T.tocsr()

    @property
    def population(self) -> int:
        """How many accounts the null model assumes."""
        return max(len(self.activity), _MIN_POPULATION)

    def expected(self, activity: np.ndarray, accounts: np.ndarray | int, acts: np.ndarray) -> np.ndarray:
        """How many uses of each act chance gives to so many accounts, with so much activity between them.

        Args:
            activity: The accounts' share of all posts.
            accounts: How many they are.
            acts: The column of the act.
        """
        baseline = np.minimum(self.background[acts], self.sharers[acts])
        drawn = activity * (self.sharers[acts] - baseline) * len(self.activity) / self.population
        return activity * baseline + np.minimum(drawn, self.reach[acts] * accounts)

    def surprisal(self, factor: int = 1) -> sparse.csr_array:
        """Accounts x acts: minus the logarithm of each use's chance.

        Args:
            factor: By how much the chance of a rare use is raised first.
        """
        chance = self.expected(np.repeat(self.activity, np.diff(self.uses.indptr)), 1, self.uses.indices)
        chance = np.maximum(chance, np.minimum(factor * chance, _RARE))
        values = -np.log(np.minimum(np.maximum(chance, self.habits), 1), dtype=np.float32)
        return sparse.csr_array((values, self.uses.indices, self.uses.indptr), shape=self.uses.shape)
