"""Overlapping biclusters, merged into groups that share no account."""

import numpy as np
import polars as pl
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from trustnet.data.windows import ACCOUNT
from trustnet.features.coordination.biclusters import MIN_ACCOUNTS
from trustnet.features.coordination.products import overlaps


def merge(members: sparse.csr_array, log_false_alarms: np.ndarray) -> tuple[pl.DataFrame, np.ndarray]:
    """Rows of `account`, `group` and `group_size`; and the group of each bicluster, or -1. Group 0 is the largest.

    Args:
        members: Biclusters x accounts, of ones.
        log_false_alarms: For each bicluster. An account in two groups is listed in the one that has the lowest.
    """
    union = _unions(members)
    bicluster, account = members.nonzero()
    lowest = np.zeros(len(union))
    np.minimum.at(lowest, union, log_false_alarms)
    listed = pl.DataFrame({ACCOUNT: account, "union": union[bicluster], "alarms": lowest[union[bicluster]]})
    listed = listed.sort("alarms", "union").unique(ACCOUNT, keep="first").cast({ACCOUNT: pl.UInt32})
    listed = listed.with_columns(group_size=pl.len().over("union")).filter(pl.col("group_size") >= MIN_ACCOUNTS)
    number = pl.struct(-pl.col("group_size").cast(pl.Int64), pl.col(ACCOUNT).min().over("union")).rank("dense") - 1
    listed = listed.with_columns(group=number)
    group = np.full(len(union), -1)
    group[listed["union"].to_numpy()] = listed["group"].to_numpy()
    return listed.select(ACCOUNT, "group", "group_size"), group[union]


def _unions(sets: sparse.csr_array) -> np.ndarray:
    """A label for each set. It joins one larger set that holds most of it, so no small set bridges two rings."""
    label = np.arange(sets.shape[0])
    while True:
        order = np.argsort(-np.diff(sets.indptr), kind="stable")
        sets, label = sets[order], np.argsort(order)[label]
        overlap = _mostly_within(sets).tocoo()
        if not overlap.nnz:
            return label
        best = np.lexsort((overlap.col, -overlap.data, overlap.row))
        best = best[np.unique(overlap.row[best], return_index=True)[1]]
        links = sparse.coo_array((overlap.data[best], (overlap.row[best], overlap.col[best])), shape=overlap.shape)
        piece = connected_components(links, directed=False)[1]
        pieces = sparse.csr_array((np.ones(len(piece), np.int32), (piece, np.arange(len(piece)))))
        sets, label = (pieces @ sets).sign(), piece[label]


def _mostly_within(sets: sparse.csr_array) -> sparse.csr_array:
    """How many accounts a set shares with each earlier one, where that is over half of its own."""
    sizes = np.diff(sets.indptr)
    return overlaps(sets, sets.T.tocsr(), lambda own, other, count: (other < own) & (2 * count > sizes[own]))
