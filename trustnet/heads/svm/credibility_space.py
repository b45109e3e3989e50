"""UCSSVM's feature space, with the two axes profile credibility and content credibility."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.stats import entropy

from trustnet.features.table import FeatureTable
from trustnet.heads.ranges import LogRanges

AXES = ["profile credibility", "content credibility"]
_BREADTHS = ["influence_breadth", "spread_breadth"]
CONTENT_MEASURES = [*_BREADTHS, "post_count", "hashtags_per_post", "symbols_per_post"]


def quantise(scaled: np.ndarray, steps: int) -> np.ndarray:
    """Quantise `scaled`, from 0 to 1, into `steps` equal levels, also from 0 to 1."""
    return np.minimum(np.floor(scaled * steps), steps - 1) / (steps - 1)


def entropy_weights(columns: list[np.ndarray]) -> np.ndarray:
    """Return a weight for each of `columns` by the entropy weight method.

    The weights are the normalised leading eigenvector of the matrix of ratios of 1 - normalised entropy.
    """
    counts = [np.unique(column[~np.isnan(column)], return_counts=True)[1] for column in columns]
    # A column of one value has no entropy, but it tells no accounts apart either.
    order = np.array([1 - entropy(count) / np.log(len(count)) if len(count) > 1 else 0 for count in counts]).clip(1e-9)
    values, vectors = np.linalg.eig(order[:, None] / order)
    leading = np.abs(vectors[:, values.real.argmax()].real)
    return leading / leading.sum()


@dataclass(frozen=True)
class CredibilitySpace:
    """The transformer from credibility measures to UCSSVM's two axes, as the paper has it. It reads no labels.

    Attributes:
        steps: How many levels a count is quantised to.
        ranges: The training range of each count.
        weights: The entropy weight of each measure of the profile's influence.
        means: The training mean of each measure, for imputation.
    """

    steps: int
    ranges: LogRanges
    weights: dict[str, float]
    means: dict[str, float]

    @classmethod
    def fit(cls, table: FeatureTable, steps: int) -> Self:
        """Fit on `table`, with counts quantised to `steps` levels."""
        ranges = LogRanges.fit(table, ["mutual_followers", *_BREADTHS])
        measures = _measures(table, profile_grades(table), ranges, steps)
        influence = [name for name in measures if name not in ("integrity", *_BREADTHS)]
        weights = entropy_weights([measures[name] for name in influence]).tolist() if influence else []
        means = {name: float(np.nanmean(values)) for name, values in measures.items()}
        return cls(steps, ranges, dict(zip(influence, weights, strict=True)), means)

    def transform(self, table: FeatureTable) -> tuple[np.ndarray, np.ndarray]:
        """Return the point of each account of `table`, and the weighted share of its measures that are known."""
        measures = _measures(table, list(self.means), self.ranges, self.steps)
        grades = {name: self.weights.get(name, 1) * values for name, values in measures.items()}
        means = {name: self.weights.get(name, 1) * mean for name, mean in self.means.items()}
        return sum_by_axis(grades, means, len(table))


def profile_grades(table: FeatureTable) -> list[str]:
    """Return the names of the profile measures of `table` that run from 0 to 1: its texts' steps, and integrity."""
    return [name for name in table.known_scalars() if name.endswith("_step") or name == "integrity"]


def sum_by_axis(
    grades: dict[str, np.ndarray], imputed: dict[str, float], accounts: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return each account's two credibilities, and the weighted share of its measures that are known.

    Args:
        grades: What each measure adds to its axis, or NaN.
        imputed: What each adds where it is NaN.
        accounts: The number of accounts.
    """
    points, known = np.zeros((accounts, 2)), np.zeros(accounts)
    for name, values in grades.items():
        points[:, int(name in CONTENT_MEASURES)] += np.nan_to_num(values, nan=imputed[name])
        known += ~np.isnan(values) * _evidence_weight(name)
    return points, known / (sum(map(_evidence_weight, grades)) or 1)


def _evidence_weight(name: str) -> float:
    """Return a measure's weight as evidence.

    Profile measures weigh little: a blank profile is too little to judge by.
    """
    return 2.0 if name in CONTENT_MEASURES else 0.5


def _measures(table: FeatureTable, given: list[str], ranges: LogRanges, steps: int) -> dict[str, np.ndarray]:
    counts = {name: quantise(values, steps) for name, values in ranges.transform(table).items()}
    return dict(zip(given, table.matrix(given).T, strict=True)) | counts
