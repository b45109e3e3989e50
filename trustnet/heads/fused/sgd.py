"""Least squares on sparse rows, by averaged stochastic gradient descent."""

import numpy as np
from scipy import sparse

from trustnet.core.compiled import compiled

_INTERCEPT_RATE = 0.01  # every row updates the intercept, and only a few update any one column


class AveragedSGD:
    """As scikit-learn's `SGDRegressor` with a constant rate, averaging and no penalty, and several times as fast.

    Args:
        width: How many columns there are.
        rate: The learning rate.
    """

    def __init__(self, width: int, rate: float) -> None:
        # For each column, and last the intercept: the sum of its updates, and their sum weighted by the steps before.
        self._sums, self._steps, self._rate = np.zeros((width + 1, 2)), 0, rate

    def partial_fit(self, rows: sparse.csr_array, targets: np.ndarray, weights: np.ndarray) -> None:
        """Take a step for each of `rows` in turn, towards its one of `targets`, scaled by its one of `weights`."""
        _descend(rows.indptr, rows.indices, rows.data, targets, self._rate * weights, self._steps, self._sums)
        self._steps += len(targets)

    def average(self) -> tuple[np.ndarray, float]:
        """Return the mean coefficients and intercept over all steps."""
        means = self._sums[:, 0] - self._sums[:, 1] / self._steps
        return means[:-1], float(means[-1])


@compiled
def _descend(
    starts: np.ndarray,
    columns: np.ndarray,
    values: np.ndarray,
    targets: np.ndarray,
    rates: np.ndarray,
    steps: int,
    sums: np.ndarray,
) -> None:
    for row in range(len(targets)):
        entries, prediction = range(np.uint64(starts[row]), np.uint64(starts[row + 1])), sums[-1, 0]
        for entry in entries:
            prediction += sums[np.uint64(columns[entry]), 0] * values[entry]
        update = rates[row] * (targets[row] - prediction)
        for entry in entries:
            column, change = np.uint64(columns[entry]), update * values[entry]
            sums[column, 0] += change
            sums[column, 1] += change * (steps + row)
        sums[-1, 0] += update * _INTERCEPT_RATE
        sums[-1, 1] += update * _INTERCEPT_RATE * (steps + row)
