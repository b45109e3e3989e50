"""The share of fakes: among labels, and estimated in an input from its scores."""

import numpy as np
import polars as pl
from scipy.special import ndtri

from trustnet.data.labels import GENUINE
from trustnet.pipeline.false_alarms import HeldOutScores
from trustnet.pipeline.intervals import TAILS, Estimate

_SIGNIFICANCE = 0.001
_SHARES = np.linspace(0, 1, 10_001)


def label_share(labels: pl.Series) -> float:
    """Return the share of fakes among the `labels` that are not null."""
    return int((labels != GENUINE).sum()) / labels.count() if labels.count() else 1.0


def is_chosen_by_score(labels: pl.Series, probability: np.ndarray) -> bool:
    """Return whether the accounts with `labels` were chosen by the `probability` that a model gave them.

    It shows in labelled genuine accounts that outscore the unlabelled ones, which a fair sample of them cannot do.
    """
    from scipy.stats import mannwhitneyu

    genuine, unlabelled = probability[(labels == GENUINE).fill_null(False)], probability[labels.is_null()]
    return len(unlabelled) > 0 and mannwhitneyu(genuine, unlabelled, alternative="greater").pvalue < _SIGNIFICANCE


def estimate_fake_share(probability: np.ndarray, held_out: HeldOutScores) -> Estimate | None:
    """Estimate the share of fakes among accounts by the probabilistic adjusted count, with Fieller's interval.

    Their mean score lies between the two classes' means, in proportion to the share. That holds as long as each class
    scores as it did among the labels. None if there is nothing to estimate it from.

    Args:
        probability: The accounts' probabilities, as the head gives them.
        held_out: That head's scores of labelled accounts.
    """
    classes = [held_out.genuine, held_out.fake]
    if not all(map(len, [probability, *classes])) or held_out.fake.mean() <= held_out.genuine.mean():
        return None
    means, sizes = np.array([each.mean() for each in classes]), np.array([len(each) for each in classes])
    # A few labels can miss a class's rare extreme scores, so each variance is taken with a 0 and a 1 added.
    variances = np.array([np.append(each, [0, 1]).var(ddof=1) for each in classes])
    mixtures, observed = np.column_stack([1 - _SHARES, _SHARES]), probability.mean().clip(*means)
    error = np.sqrt(mixtures**2 @ (variances / sizes) + mixtures @ variances / len(probability))
    share = float((observed - means[0]) / (means[1] - means[0]))
    plausible = np.append(_SHARES[np.abs(mixtures @ means - observed) <= ndtri(TAILS[1]) * error], share)
    return Estimate(share, float(plausible.min()), float(plausible.max()))
