"""Stacking and calibration of scores, fitted on out-of-fold predictions."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Self

import numpy as np
import polars as pl
from scipy.special import expit

from trustnet.core.console import log
from trustnet.heads.folds import stratified_folds


def inner_folds(
    is_fake: np.ndarray, count: int = 5, groups: pl.Series | None = None, seed: int = 0
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield training and test rows for stratified folds. Every training part has both classes.

    Args:
        is_fake: Whether each account is fake.
        count: The most folds.
        groups: Each account's group, which is kept whole.
        seed: Seed of the shuffle.
    """
    fold = stratified_folds(is_fake, count, groups, seed)
    if groups is not None and any(len(np.unique(fold[rows])) < 2 for rows in (is_fake, ~is_fake)):
        if groups.n_unique() > 1:
            log.warning("The labels of a class span too few groups to keep them whole. Calibration may be too sure.")
        fold = stratified_folds(is_fake, count, seed=seed)
    return ((np.flatnonzero(fold != number), np.flatnonzero(fold == number)) for number in np.unique(fold))


def fit_stack(
    logits: np.ndarray,
    is_fake: np.ndarray,
    penalty: float = 1.0,
    prior_mean: np.ndarray | float = 0.0,
    weights: np.ndarray | float = 1.0,
) -> tuple[np.ndarray, float]:
    """Fit a logistic regression with non-negative weights, and return the weights and the intercept.

    Args:
        logits: A row for each account, with a column for each stacked model.
        is_fake: Whether each account is fake.
        penalty: The strength of the L2 penalty.
        prior_mean: The weights towards which the penalty pulls.
        weights: The sample weight of each account.
    """
    from scipy.optimize import minimize

    # Platt's targets: classes that happen to separate must not give probabilities of 0 and 1.
    fakes, genuine = is_fake.sum(), (~is_fake).sum()
    target = np.where(is_fake, (fakes + 1) / (fakes + 2), 1 / (genuine + 2))

    def loss(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        logit, shift = logits @ parameters[:-1] + parameters[-1], parameters[:-1] - prior_mean
        residual = weights * (expit(logit) - target)
        value = (weights * (np.logaddexp(0, logit) - target * logit)).sum() + penalty * shift @ shift / 2
        return value, np.append(residual @ logits + penalty * shift, residual.sum())

    bounds = [(0, None)] * logits.shape[1] + [(None, None)]
    best = minimize(loss, np.zeros(len(bounds)), jac=True, bounds=bounds, method="L-BFGS-B").x
    return best[:-1], float(best[-1])


@dataclass(frozen=True)
class BetaCalibration:
    """Beta calibration: a separate slope for positive and for negative logits.

    Some fakes behave just as genuine accounts do, so low scores are less sure than high ones.

    Attributes:
        slopes: The slopes for high and for low logits.
        offset: The intercept.
    """

    slopes: np.ndarray = field(default_factory=lambda: np.ones(2))
    offset: float = 0.0

    @classmethod
    def fit(cls, logits: np.ndarray, is_fake: np.ndarray) -> Self:
        """Fit on out-of-fold `logits` and the true classes `is_fake`."""
        slopes, offset = fit_stack(_sides(logits), is_fake, penalty=2.0, prior_mean=1.0)
        return cls(slopes.clip(1e-3), offset)  # never flat, so that it keeps the order of accounts

    def __call__(self, logits: np.ndarray) -> np.ndarray:
        """Return the calibrated `logits`."""
        return _sides(logits) @ self.slopes + self.offset


def _sides(logits: np.ndarray) -> np.ndarray:
    return np.column_stack([np.logaddexp(0, logits), -np.logaddexp(0, -logits)])
