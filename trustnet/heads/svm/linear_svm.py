"""A soft-margin linear SVM for a few dimensions, and the choice of its C."""

import numpy as np
import polars as pl
from scipy.special import expit

from trustnet.heads.calibration import inner_folds

PENALTIES = [10.0**power for power in range(-3, 4)]
_CORNER = 0.003  # the width over which the hinge is rounded, so that it has a gradient


def best_penalty(points: np.ndarray, is_fake: np.ndarray, groups: pl.Series | None = None, seed: int = 0) -> float:
    """Return the C with the best cross-validated balanced accuracy on `points` and `is_fake`, the least if tied."""
    right = np.zeros(len(PENALTIES))
    for train, test in inner_folds(is_fake, groups=groups, seed=seed):
        classes = is_fake[test].astype(int)  # a fold of whole groups can lack one
        for index, penalty in enumerate(PENALTIES):
            line = fit_linear_svm(points[train], is_fake[train], penalty)
            correct = (points[test] @ line[:2] + line[2] > 0) == is_fake[test]
            right[index] += correct @ (1 / np.bincount(classes)[classes])
    return PENALTIES[right.round(9).argmax()]


def fit_linear_svm(points: np.ndarray, is_fake: np.ndarray, penalty: float) -> np.ndarray:
    """Fit a linear SVM, and return its weights and then its intercept.

    It solves the primal problem, in time linear in the accounts. LIBSVM solves the dual, which takes minutes for a
    thousand accounts where the classes overlap and C is large.

    Args:
        points: The two credibilities of each account.
        is_fake: Whether each account is fake.
        penalty: The SVM's C.
    """
    from scipy.optimize import minimize

    signed = np.column_stack([points, np.ones(len(points))]) * np.where(is_fake, 1, -1)[:, None]
    # Both classes weigh the same: where they overlap, the hinge loss would otherwise call everyone the larger one.
    shares = 0.5 / np.bincount(is_fake)[is_fake.astype(int)]
    shrinkage = np.append(np.ones(points.shape[1]), 0) / (penalty * len(points))

    def loss(line: np.ndarray) -> tuple[float, np.ndarray]:
        slack = (1 - signed @ line) / _CORNER
        value = _CORNER * shares @ np.logaddexp(0, slack) + shrinkage @ line**2 / 2
        return value, shrinkage * line - (shares * expit(slack)) @ signed

    return minimize(loss, np.zeros(len(shrinkage)), jac=True, method="L-BFGS-B", tol=1e-10).x
