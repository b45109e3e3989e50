"""UCSSVM's head: a soft-margin linear SVM on profile and content credibility."""

from dataclasses import dataclass
from typing import Literal, cast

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
from trustnet.heads.svm.fitted_ladders import FittedLadders
from trustnet.heads.svm.linear_svm import best_penalty, fit_linear_svm

_NEEDS = "UCSSVM needs profile texts such as screen_name, description or education"


@dataclass(frozen=True)
class SvmState:
    """What an `SvmHead` has fitted.

    Attributes:
        space: The two credibility axes, if they are the paper's.
        penalty: The C that was chosen.
        slope: The weight of each axis in the calibrated logit.
        intercept: The bias of that logit.
        centre: The mean training point.
        typical: The median point of genuine accounts.
        kinds: The classifier of kinds of fake.
        ladders: The two axes, if their ladders are fitted.
    """

    space: CredibilitySpace | None
    penalty: float | None
    slope: np.ndarray
    intercept: float
    centre: np.ndarray
    typical: np.ndarray
    kinds: KindModel
    ladders: FittedLadders | None = None

    def transform(self, table: FeatureTable) -> tuple[np.ndarray, np.ndarray]:
        """Return the point and the evidence of each account of `table`."""
        return cast(FittedLadders | CredibilitySpace, self.ladders or self.space).transform(table)


class SvmHead(Head):
    """A linear classifier on profile and content credibility.

    Attributes:
        steps: How many levels a count is quantised to.
        ladders: `fitted` takes the edges and values of steps from labelled accounts. `equal` is the paper's reading:
            equal steps on a log scale, with entropy weights.
        separator: `svm`, or `sum` for the paper's baseline, which adds the two credibilities.
    """

    state_type = SvmState
    steps: int = Field(10, ge=2)
    ladders: Literal["fitted", "equal"] = "fitted"
    separator: Literal["svm", "sum"] = "svm"

    _fitted: SvmState = PrivateAttr()

    def fit(self, table: FeatureTable, labels: pl.Series) -> None:
        everyone, (table, labels, is_fake) = table, labelled_rows(table, labels)
        space = ladders = None
        if self.ladders == "fitted":
            ladders = FittedLadders.fit(table, is_fake, self.steps)
            if not ladders.ladders:
                raise InputError(f"{_NEEDS}, followers and following, post_count, or posts with text or responses.")
            points = _out_of_fold_points(table, is_fake, self.steps, self.seed)
        else:
            space = CredibilitySpace.fit(everyone, self.steps)
            if not space.means:
                raise InputError(f"With equal ladders, {_NEEDS}, or posts with likes, comments or reposts.")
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
        intercept += float(line[2])
        self._fitted = SvmState(space, penalty, line[:2], intercept, points.mean(0), typical, kinds, ladders)

    def predict(self, table: FeatureTable) -> Prediction:
        fitted = self._fitted
        points, evidence = fitted.transform(table)
        return Prediction(expit(points @ fitted.slope + fitted.intercept), evidence, fitted.kinds.predict(table))

    def explain(self, table: FeatureTable, towards_fake: np.ndarray) -> pl.Series:
        fitted = self._fitted
        points = fitted.transform(table)[0]
        values, contributions, typical = (
            dict(zip(AXES, each.T, strict=True))
            for each in (points, (points - fitted.centre) * fitted.slope, fitted.typical)
        )
        axes = FeatureTable(len(table), values, descriptions={name: name for name in AXES})
        return strongest_reasons(axes, contributions, towards_fake, typical)


def _out_of_fold_points(table: FeatureTable, is_fake: np.ndarray, steps: int, seed: int) -> np.ndarray:
    """Place each account by ladders that did not see its label, or the line would trust the ladders too much."""
    points = np.zeros((len(table), 2))
    for train, test in inner_folds(is_fake, groups=table.groups, seed=seed):
        points[test] = FittedLadders.fit(table.take(train), is_fake[train], steps).transform(table.take(test))[0]
    return points
