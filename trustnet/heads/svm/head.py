"""UCSSVM's head: a soft-margin linear SVM on profile and content credibility."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import polars as pl
from pydantic import Field, PrivateAttr
from scipy.special import expit

from trustnet.core.errors import InputError
from trustnet.features.table import FeatureTable
from trustnet.heads.base import Head, Prediction, labelled_rows
from trustnet.heads.calibration import fit_stack, inner_folds
from trustnet.heads.kinds import KindModel
from trustnet.heads.reasons import strongest_reasons
from trustnet.heads.svm.credibility_space import AXES, CredibilitySpace

PENALTIES = [10.0**power for power in range(-3, 4)]


@dataclass(frozen=True)
class SvmState:
    """What an `SvmHead` has fitted.

    Attributes:
        space: The two credibility axes.
        penalty: The C that was chosen.
        slope: The weight of each axis in the calibrated logit.
        intercept: The bias of that logit.
        centre: The mean training point.
        typical: The median point of genuine accounts.
        kinds: The classifier of kinds of fake.
    """

    space: CredibilitySpace
    penalty: float | None
    slope: np.ndarray
    intercept: float
    centre: np.ndarray
    typical: np.ndarray
    kinds: KindModel


class SvmHead(Head):
    """A linear classifier on profile and content credibility.

    Attributes:
        steps: How many levels a count is quantised to.
        separator: `svm`, or `sum` for the paper's baseline, which adds the two credibilities.
    """

    state_type = SvmState
    steps: int = Field(10, ge=2)
    separator: Literal["svm", "sum"] = "svm"

    _fitted: SvmState = PrivateAttr()

    def fit(self, table: FeatureTable, labels: pl.Series) -> None:
        space = CredibilitySpace.fit(table, self.steps)
        if not space.means:
            raise InputError(
                "UCSSVM needs profile texts such as screen_name, description or education, "
                "or posts with likes, comments or reposts."
            )
        table, labels, is_fake = labelled_rows(table, labels)
        points = space.transform(table)[0]
        penalty, line = None, np.array([-1.0, -1.0, points.sum(1).mean()])
        if self.separator == "svm":
            penalty = best_penalty(points, is_fake, table.groups, self.seed)
            line = fit_linear_svm(points, is_fake, penalty)
        # A line has three parameters and cannot memorise, so its own training margins serve to calibrate it.
        margins = points @ line[:2] + line[2]
        spread = max(margins.std(), 1e-9)
        (scale,), intercept = fit_stack(margins[:, None] / spread, is_fake)
        line *= scale / spread
        kinds = KindModel.fit(table.take(is_fake), labels.filter(is_fake))
        typical = np.median(points[~is_fake], 0)
        self._fitted = SvmState(space, penalty, line[:2], float(line[2] + intercept), points.mean(0), typical, kinds)

    def predict(self, table: FeatureTable) -> Prediction:
        fitted = self._fitted
        points, evidence = fitted.space.transform(table)
        return Prediction(expit(points @ fitted.slope + fitted.intercept), evidence, fitted.kinds.predict(table))

    def explain(self, table: FeatureTable, towards_fake: np.ndarray) -> pl.Series:
        fitted = self._fitted
        points = fitted.space.transform(table)[0]
        values, contributions, typical = (
            dict(zip(AXES, each.T, strict=True))
            for each in (points, (points - fitted.centre) * fitted.slope, fitted.typical)
        )
        axes = FeatureTable(len(table), values, descriptions={name: name for name in AXES})
        return strongest_reasons(axes, contributions, towards_fake, typical)


def best_penalty(points: np.ndarray, is_fake: np.ndarray, groups: pl.Series | None = None, seed: int = 0) -> float:
    """Return the C with the best cross-validated balanced accuracy on `points` and `is_fake`, the least if tied."""
    right = np.zeros(len(PENALTIES))
    for train, test in inner_folds(is_fake, groups=groups, seed=seed):
        for index, penalty in enumerate(PENALTIES):
            line = fit_linear_svm(points[train], is_fake[train], penalty)
            correct = (points[test] @ line[:2] + line[2] > 0) == is_fake[test]
            right[index] += correct[is_fake[test]].mean() + correct[~is_fake[test]].mean()
    return PENALTIES[right.round(9).argmax()]


def fit_linear_svm(points: np.ndarray, is_fake: np.ndarray, penalty: float) -> np.ndarray:
    """Fit a linear SVM, and return its two weights and its intercept.

    Quantising leaves few distinct points, so the problem is small for any number of accounts.

    Args:
        points: The two credibilities of each account.
        is_fake: Whether each account is fake.
        penalty: The SVM's C.
    """
    from sklearn.svm import SVC

    rows, copies = np.unique(np.column_stack([points.round(2), is_fake]), axis=0, return_counts=True)
    # Both classes weigh the same: where they overlap, the hinge loss would otherwise call everyone the larger one.
    balance = len(is_fake) / 2 / np.bincount(is_fake)[rows[:, 2].astype(int)]
    model = SVC(C=penalty, kernel="linear").fit(rows[:, :2], rows[:, 2], sample_weight=copies * balance)
    return np.append(model.coef_[0], model.intercept_)
