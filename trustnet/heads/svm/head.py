"""UCSSVM's head: a soft-margin SVM on the credibility plane."""

from dataclasses import dataclass
from pathlib import Path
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
from trustnet.heads.state import Json, load_state, save_state
from trustnet.heads.svm.credibility_space import AXES, CredibilitySpace

PENALTIES = [10.0**power for power in range(-3, 4)]


@dataclass(frozen=True)
class SvmState:
    space: CredibilitySpace
    penalty: float | None  # the C that was chosen
    slope: np.ndarray
    intercept: float  # with `slope`, a calibrated logit of being fake
    centre: np.ndarray
    typical: np.ndarray
    kinds: KindModel


class SvmHead(Head):
    steps: int = Field(10, ge=2)
    separator: Literal["svm", "sum"] = "svm"  # the sum of the two credibilities is the paper's baseline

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
            penalty = best_penalty(points, is_fake)
            line = fit_line(points, is_fake, penalty)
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

    def save(self, folder: Path) -> None:
        save_state(self._fitted, folder)

    def load(self, folder: Path, state: Json) -> None:
        self._fitted = load_state(SvmState, folder, state)


def best_penalty(points: np.ndarray, is_fake: np.ndarray) -> float:
    """The C of the best cross-validated balanced accuracy, and the smallest among equals."""
    right = np.zeros(len(PENALTIES))
    for train, test in inner_folds(is_fake):
        for index, penalty in enumerate(PENALTIES):
            line = fit_line(points[train], is_fake[train], penalty)
            correct = (points[test] @ line[:2] + line[2] > 0) == is_fake[test]
            right[index] += correct[is_fake[test]].mean() + correct[~is_fake[test]].mean()
    return PENALTIES[right.round(9).argmax()]


def fit_line(points: np.ndarray, is_fake: np.ndarray, penalty: float) -> np.ndarray:
    """Two slopes and an intercept. Ladders leave few distinct points, so any number of accounts is a small problem."""
    from sklearn.svm import SVC

    rows, copies = np.unique(np.column_stack([points.round(2), is_fake]), axis=0, return_counts=True)
    # Both classes weigh the same: where they overlap, the hinge loss would otherwise call everyone the larger one.
    balance = len(is_fake) / 2 / np.bincount(is_fake)[rows[:, 2].astype(int)]
    model = SVC(C=penalty, kernel="linear").fit(rows[:, :2], rows[:, 2], sample_weight=copies * balance)
    return np.append(model.coef_[0], model.intercept_)
