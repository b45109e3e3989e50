"""Sets of accounts that do the same set of acts, by the iterative signature algorithm.

The sharers of each act are a seed. A round finds the acts that a set of accounts has in common, and then the
accounts that do those acts. Many seeds advance together, as the rows of sparse matrices.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import polars as pl
from scipy import sparse
from scipy.special import pdtrc

from trustnet.core.runs import runs
from trustnet.features.coordination.incidence import Incidence
from trustnet.features.coordination.products import overlaps

MIN_ACCOUNTS = 3
MIN_ACTS = 4
MANY_ACTS = 8  # more than the few popular things that anyone shares
_ROUNDS = 3
_SEEDS_PER_ACCOUNT = 30  # keeps the cost linear in the posts
_USES_AT_ONCE = 250_000
_MIN_COSINE = 0.3
_MIN_SHARE = 0.3  # of a bicluster's acts, that a member does; and of its members, that post at one of its moments
_FALSE_ACTS = 0.5  # expected in a bicluster by chance
_FALSE_MEMBER_SHARE = 0.02


class Biclusters(NamedTuple):
    """Sets of accounts, each with the acts that they share. They may overlap.

    Attributes:
        members: A binary matrix of biclusters x accounts.
        acts: A binary matrix of biclusters x acts.
    """

    members: sparse.csr_array
    acts: sparse.csr_array

    def take(self, rows: np.ndarray) -> "Biclusters":
        """Return the biclusters at `rows`."""
        return Biclusters(self.members[rows], self.acts[rows])


class Seeds(NamedTuple):
    """The sets of accounts from which a search starts.

    Attributes:
        members: A binary matrix of seeds x accounts.
        sizes: How many accounts of each seed are not background.
    """

    members: sparse.csr_array
    sizes: np.ndarray


def seed_batches(incidence: Incidence) -> Iterator[Seeds]:
    """Yield the seeds of `incidence` in batches that can be searched apart, those of the most prominent acts first.

    An account joins only the seeds of its own most prominent acts.
    """
    surplus = incidence.sharers - incidence.background
    prominence = surplus / np.sqrt(incidence.background + 1)
    order = np.argsort(-prominence, kind="stable")
    order = order[(incidence.sharers[order] >= MIN_ACCOUNTS) & (surplus[order] > MIN_ACCOUNTS - 1)]
    joined = np.zeros(len(incidence.activity), np.int64)
    for run in runs(incidence.sharers[order], _USES_AT_ONCE) or [slice(0, 0)]:
        acts = order[run]
        ranked = incidence.by_act[acts].T.tocsr()
        counts = np.diff(ranked.indptr)
        offsets = joined - ranked.indptr[:-1]
        place = np.arange(ranked.nnz) + offsets.repeat(counts)
        ranked.data[place >= _SEEDS_PER_ACCOUNT] = 0
        ranked.eliminate_zeros()
        joined += counts
        members = ranked.T.tocsr()
        yield Seeds(members, np.diff(members.indptr) - incidence.background[acts])


def find_biclusters(incidence: Incidence, seeds: Seeds) -> Biclusters:
    """Find candidate rings. Many are due to chance, or to acts that are merely popular.

    Args:
        incidence: The uses of one kind of act.
        seeds: Where the search starts.
    """
    members, sizes = seeds
    for step in range(_ROUNDS):
        acts = common_acts(incidence, members, sizes, _MIN_COSINE)
        # A seed holds only part of its ring, and may see only part of the acts.
        rows = _distinct_rows(acts, MIN_ACTS if step else MIN_ACTS - 1)
        found = Biclusters(_frequent_accounts(incidence, acts[rows], sizes[rows]), acts[rows])
        found = found.take(np.diff(found.members.indptr) >= MIN_ACCOUNTS)
        members, sizes = found.members, np.diff(found.members.indptr)
    return found


def common_acts(
    incidence: Incidence, members: sparse.csr_array, sizes: np.ndarray, min_cosine: float
) -> sparse.csr_array:
    """Sets x acts: the acts whose sharers resemble each set of accounts, and overlap it beyond chance.

    Args:
        incidence: The uses of one kind of act.
        members: Sets x accounts, of ones.
        sizes: How many accounts of each set are not background.
        min_cosine: The least cosine similarity between a set and an act's sharers.
    """
    accounts, activity = np.diff(members.indptr), members @ incidence.activity

    def is_common(row: np.ndarray, act: np.ndarray, count: np.ndarray) -> np.ndarray:
        keep = count >= min_cosine * np.sqrt(accounts[row] * incidence.sharers[act])
        # In a busy stream most of those who post at a ring's moment are bystanders, so the cosine is low.
        keep |= (incidence.background[act] > 0) & (count >= _MIN_SHARE * sizes[row])
        row, act, count = row[keep], act[keep], count[keep]
        chance = pdtrc(count - 1, incidence.expected(activity[row], accounts[row], act))
        keep[keep] = chance * len(incidence.acts) < _FALSE_ACTS
        return keep

    return overlaps(members, incidence.uses, is_common).sign()


def _frequent_accounts(incidence: Incidence, acts: sparse.csr_array, sizes: np.ndarray) -> sparse.csr_array:
    """Sets x accounts: those that did a good part of each set of acts, and more of them than a bystander would."""
    enough, background = np.minimum(_MIN_SHARE * np.diff(acts.indptr), MANY_ACTS), acts @ incidence.background
    false_members = _FALSE_MEMBER_SHARE * np.maximum(sizes, MIN_ACCOUNTS)

    def is_frequent(row: np.ndarray, account: np.ndarray, count: np.ndarray) -> np.ndarray:
        keep = count >= enough[row]
        row, account, count = row[keep], account[keep], count[keep]
        chance = pdtrc(count - 1, incidence.activity[account] * background[row])
        keep[keep] = chance * len(incidence.activity) < false_members[row]
        return keep

    return overlaps(acts, incidence.by_act, is_frequent).sign()


def _distinct_rows(matrix: sparse.csr_array, min_entries: int) -> np.ndarray:
    """The first of each set of equal rows that have enough entries. The seeds of one ring soon become equal."""
    rows = np.flatnonzero(np.diff(matrix.indptr) >= min_entries)
    sums = np.zeros(matrix.nnz + 1, np.uint64)
    sums[1:] = pl.Series(matrix.indices).hash().to_numpy().cumsum()  # they wrap around
    digests = sums[matrix.indptr[rows + 1]] - sums[matrix.indptr[rows]]
    _, firsts = np.unique(digests, return_index=True)
    firsts.sort()
    return rows[firsts]
