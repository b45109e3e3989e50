"""Significance tests that tell rings from biclusters which chance or popularity explains."""

import numpy as np
from scipy import sparse
from scipy.special import gammaln, xlogy

from trustnet.features.coordination.biclusters import MANY_ACTS, Biclusters, common_acts
from trustnet.features.coordination.incidence import Incidence
from trustnet.features.coordination.products import masked_product

_MAX_FALSE_ALARMS = 0.01
_MIN_DENSITY = 0.53  # between doing half of the acts, and a ring whose members each do three of five
_MIN_LIFT = 5
_TAIL_COSINE, _TAIL_SHARE = 0.15, 0.05


def significant_biclusters(biclusters: Biclusters, incidence: Incidence) -> tuple[Biclusters, np.ndarray]:
    """The significant biclusters whose members do most of its acts, or else many acts that are rare outside it.

    They come with their `log_false_alarms`.

    Args:
        biclusters: The candidates.
        incidence: The uses in which they were found.
    """
    if not biclusters.members.nnz:
        return biclusters, np.zeros(0)
    alarms = log_false_alarms(biclusters, incidence)
    significant = np.flatnonzero(alarms < np.log(_MAX_FALSE_ALARMS))
    members, acts = biclusters = biclusters.take(significant)
    sharers = masked_product(members, incidence.uses, acts)
    exclusivity = _exclusivity(sharers, incidence)

    with_tail = (acts + _tail(members, incidence)).sign()
    width = _perplexity(masked_product(members, incidence.uses, with_tail))
    is_dense = exclusivity * _acts_per_member(members, with_tail, incidence) >= _MIN_DENSITY * width

    depth = exclusivity * _acts_per_member(members, acts, incidence)
    chance = np.exp(-incidence.surprisal(members, acts) / sharers.sum(1))
    is_deep = (depth >= MANY_ACTS) & (depth / _perplexity(sharers) >= _MIN_LIFT * chance)
    return biclusters.take(is_dense | is_deep), alarms[significant[is_dense | is_deep]]


def log_false_alarms(biclusters: Biclusters, incidence: Incidence) -> np.ndarray:
    """The logarithm of a union bound on how many biclusters like each one chance would give.

    It is the chance of a bicluster's uses, times the ways to choose its accounts, its acts, and the uses among them.

    Args:
        biclusters: The candidates.
        incidence: The uses in which they were found.
    """
    members, acts = biclusters
    height, width = np.diff(members.indptr).astype(float), np.diff(acts.indptr)
    uses = masked_product(members, incidence.uses, acts).sum(1)
    choices = _log_choose(incidence.population, height) + _log_choose(len(incidence.acts), width)
    return choices + _log_choose(height * width, uses) - incidence.surprisal(members, acts, incidence.homophily)


def _tail(members: sparse.csr_array, incidence: Incidence) -> sparse.csr_array:
    """Return the other acts that a fair share of the members do. Merely popular acts come with a long tail of these."""
    sizes = np.diff(members.indptr)
    tail = masked_product(members, incidence.uses, common_acts(incidence, members, sizes, _TAIL_COSINE))
    tail.data /= np.repeat(sizes, np.diff(tail.indptr))
    return (tail >= _TAIL_SHARE).astype(np.int32)


def _exclusivity(sharers: sparse.csr_array, incidence: Incidence) -> np.ndarray:
    """The members' mean share of an act's sharers, leaving out its background and two standard deviations of it."""
    background, shares = incidence.background[sharers.indices], sharers.copy()
    shares.data /= np.maximum(incidence.sharers[sharers.indices] - background - 2 * np.sqrt(background), sharers.data)
    return shares.sum(1) / np.diff(sharers.indptr)


def _acts_per_member(members: sparse.csr_array, acts: sparse.csr_array, incidence: Incidence) -> np.ndarray:
    """Return the mean number of acts of a member, weighted by that number so that fringe members count for less."""
    counts = masked_product(acts, incidence.by_act, members)
    return counts.power(2).sum(1) / counts.sum(1)


def _perplexity(sharers: sparse.csr_array) -> np.ndarray:
    """The effective number of acts, to which one with few sharers adds little."""
    terms, total = sharers.copy(), sharers.sum(1)
    terms.data = xlogy(terms.data, terms.data)
    return total * np.exp(-terms.sum(1) / total)


def _log_choose(total: np.ndarray | int, chosen: np.ndarray) -> np.ndarray:
    return gammaln(total + 1) - gammaln(chosen + 1) - gammaln(total - chosen + 1)
