"""UCSSVM's two axes, with the edges and the value of each ladder's steps fitted on labelled accounts."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import logit

from trustnet.features.behaviour.credibility import MUTUAL_STAND_IN
from trustnet.features.table import FeatureTable
from trustnet.heads.svm.credibility_space import CONTENT_MEASURES, profile_grades, sum_by_axis

_PRIOR_ACCOUNTS = 10  # added to each step in the overall mix of classes, so that a rare step says little


@dataclass(frozen=True)
class FittedLadder:
    """The steps of one measure, each valued by its weight of evidence.

    Attributes:
        measure: The scalar that it grades.
        edges: The greatest value of each step but the last.
        credibility: For each step, the log odds that an account on it is genuine, less the overall log odds.
    """

    measure: str
    edges: np.ndarray
    credibility: np.ndarray

    @classmethod
    def fit(cls, measure: str, values: np.ndarray, is_fake: np.ndarray, steps: int) -> Self:
        """Fit on the accounts that have a value.

        Args:
            measure: The name of the measure.
            values: Each account's value, or NaN.
            is_fake: Whether each account is fake.
            steps: The most steps. They hold equal numbers of accounts, unless each distinct value can have its own.
        """
        known = ~np.isnan(values)
        values, is_fake = values[known], is_fake[known]
        tops = np.unique(values)
        if len(tops) > steps:
            tops = np.unique(np.quantile(values, np.linspace(0, 1, steps + 1)[1:], method="lower"))
        step, overall = np.searchsorted(tops, values), is_fake.mean()
        if overall in (0, 1):  # only one class has the measure, so its values tell no classes apart
            return cls(measure, tops[:0], np.zeros(1))
        fake_share = (np.bincount(step, is_fake) + _PRIOR_ACCOUNTS * overall) / (np.bincount(step) + _PRIOR_ACCOUNTS)
        return cls(measure, tops[:-1], logit(overall) - logit(fake_share))

    def grade(self, values: np.ndarray) -> np.ndarray:
        """Return the credibility of each of `values`. NaN stays NaN."""
        return np.where(np.isnan(values), np.nan, self.credibility[np.searchsorted(self.edges, values)])


@dataclass(frozen=True)
class FittedLadders:
    """The transformer from credibility measures to UCSSVM's two axes, each of which sums its ladders.

    Attributes:
        ladders: The ladder of each measure that training had.
    """

    ladders: list[FittedLadder]

    @classmethod
    def fit(cls, table: FeatureTable, is_fake: np.ndarray, steps: int) -> Self:
        """Fit on `table` and whether each of its accounts `is_fake`, with at most `steps` steps for a measure."""
        counts = ["mutual_followers", MUTUAL_STAND_IN]
        mutual = counts[np.isnan(table.matrix(counts)).sum(0).argmin()]  # the true count, unless fewer accounts have it
        known = table.known_scalars()
        names = [name for name in (*profile_grades(table), mutual, *CONTENT_MEASURES) if name in known]
        return cls([FittedLadder.fit(name, table.scalars[name], is_fake, steps) for name in names])

    def transform(self, table: FeatureTable) -> tuple[np.ndarray, np.ndarray]:
        """Return the point of each account of `table`, and the weighted share of its measures that are known."""
        grades = {each.measure: each.grade(table.matrix([each.measure])[:, 0]) for each in self.ladders}
        return sum_by_axis(grades, dict.fromkeys(grades, 0.0), len(table))
