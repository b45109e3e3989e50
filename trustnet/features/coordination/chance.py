"""The pairs of accounts that share more acts than chance allows."""

import itertools
from collections.abc import Iterator

import numpy as np
import polars as pl
from scipy import sparse
from scipy.special import pdtrc

from trustnet.data.windows import ACCOUNT

VIRAL = 1000  # accounts. An act that more of them share says nothing, and would cost quadratic time
MIN_SHARED = 3
# Rare acts are also tested alone, since the popular ones that everyone shares would drown them.
# People of like interests meet in popular acts, so for those chance is given an allowance.
_ALLOWANCE_BY_MOST_SHARERS = {40: 1, 200: 3, VIRAL: 3}
_FALSE_TIES_PER_ACCOUNT = 0.01
_PARTNERS_KEPT = 30
_PAIRS_AT_ONCE = 2_000_000
_SURROUNDING_SECONDS = 600


def unlikely_pairs(acts: pl.DataFrame, accounts: int, moment_seconds: int | None = None) -> pl.DataFrame:
    """Rows of `account` and `partner`. Give `moment_seconds` where the acts are moments of that length.

    By chance, each other use of an account's act falls to a partner in proportion to how active that partner is.
    """
    uses = _incidence(acts[ACCOUNT], acts["act"], accounts)
    nearby = None if moment_seconds is None else _surroundings(acts, accounts)
    found = []
    for fewest, most in itertools.pairwise([1, *_ALLOWANCE_BY_MOST_SHARERS]):
        for pairs in _beyond_chance(uses, fewest, most):
            if nearby is not None and moment_seconds:
                # Two accounts that are awake in the same minutes meet far more often than their totals suggest.
                own, other, count = (pairs[name].to_numpy() for name in (ACCOUNT, "partner", "count"))
                expected = (nearby[own] * nearby[other]).sum(1) * moment_seconds / _SURROUNDING_SECONDS
                pairs = _strongest(own, other, count, expected, accounts)
            found.append(pairs.drop("count"))
    return pl.concat(found).unique()


def _beyond_chance(uses: sparse.csr_array, tested_before: int, most_sharers: int) -> Iterator[pl.DataFrame]:
    accounts, sharers, activity = uses.shape[0], uses.sum(0), uses.sum(1) / max(uses.nnz, 1)
    shared = np.flatnonzero((sharers > 1) & (sharers <= most_sharers))
    uses = uses[:, shared]
    exposure = uses @ (sharers[shared] - 1.0)
    # An account with only rarer acts than these has had an easier test already.
    is_tested = (uses.sum(1) >= MIN_SHARED) & (uses @ (sharers[shared] > tested_before) > 0)
    uses, allowance = sparse.diags_array(is_tested, dtype=np.int32) @ uses, _ALLOWANCE_BY_MOST_SHARERS[most_sharers]
    work = (exposure * is_tested).cumsum() // _PAIRS_AT_ONCE
    by_act = uses.T.tocsr()
    for rows in np.split(np.arange(accounts), np.unique(work, return_index=True)[1][1:]):
        counts = (uses[rows] @ by_act).tocoo()
        keep = np.flatnonzero(counts.data >= MIN_SHARED)
        keep = keep[rows[counts.row[keep]] != counts.col[keep]]
        own, other, count = rows[counts.row[keep]], counts.col[keep], counts.data[keep]
        expected = allowance * np.maximum(exposure[own] * activity[other], exposure[other] * activity[own])
        yield _strongest(own, other, count, expected, accounts)


def _strongest(
    own: np.ndarray, other: np.ndarray, count: np.ndarray, expected: np.ndarray, accounts: int
) -> pl.DataFrame:
    pairs = pl.DataFrame({ACCOUNT: own, "partner": other, "count": count}).cast(pl.UInt32)
    pairs = pairs.filter(pdtrc(count - 1, expected) < _FALSE_TIES_PER_ACCOUNT / accounts)
    return pairs.sort("count", "partner", descending=True).group_by(ACCOUNT).head(_PARTNERS_KEPT)


def _surroundings(moments: pl.DataFrame, accounts: int) -> sparse.csr_array:
    return _incidence(moments[ACCOUNT], moments["example"].dt.epoch("s") // _SURROUNDING_SECONDS, accounts)


def _incidence(owners: pl.Series, acts: pl.Series, accounts: int) -> sparse.csr_array:
    columns = acts.rank("dense").cast(pl.Int32).to_numpy()
    shape = (accounts, columns.max(initial=0) + 1)
    return sparse.csr_array((np.ones(len(acts), np.int32), (owners.cast(pl.Int32).to_numpy(), columns)), shape=shape)
