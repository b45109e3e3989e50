"""Folds, and predictions for accounts that a contender was not trained on."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl
from sklearn.model_selection import StratifiedKFold

from trustnet.core.console import progress
from trustnet.core.errors import InputError
from trustnet.data.labels import GENUINE, require_both_classes
from trustnet.evaluation.estimators import Estimator
from trustnet.heads.base import MIN_PER_CLASS, Prediction

NEVER_TESTED = -1


@dataclass(frozen=True)
class Folds:
    labels: pl.Series
    fold: np.ndarray  # in which each account is tested. One without a label, or with an empty `fold`, only trains

    @classmethod
    def of(cls, users: pl.DataFrame, count: int | None = None) -> Self:
        """Without a `count`, the `fold` column, or else five stratified folds."""
        labels = users["label"]
        require_both_classes(labels)
        rows, fold = np.flatnonzero(labels.is_not_null()), np.full(len(labels), NEVER_TESTED)
        if count is None and "fold" in users.columns and users["fold"].count():
            fold[rows] = (users["fold"].gather(rows).rank("dense").cast(pl.Int64) - 1).fill_null(NEVER_TESTED)
            if fold.max() < 1:
                raise InputError("The fold column needs at least two values. Give --folds for stratified ones.")
            require_both_classes(labels.filter(fold != NEVER_TESTED))
            return cls(labels, fold)
        count = 5 if count is None else count
        if count < 2:
            raise InputError("Cross-validation needs at least two folds.")
        require_both_classes(labels, count)
        splits = StratifiedKFold(count, shuffle=True, random_state=0).split(rows, labels.drop_nulls() != GENUINE)
        for number, (_, test) in enumerate(splits):
            fold[rows[test]] = number
        return cls(labels, fold)

    def __len__(self) -> int:
        return int(self.fold.max()) + 1

    @property
    def truth(self) -> np.ndarray:
        """The labels of the tested accounts."""
        return self.labels.filter(self.fold != NEVER_TESTED).to_numpy().astype(str)

    def predict(self, estimator: Estimator, label_share: float = 1, account_share: float = 1) -> Prediction:
        """Training sees neither the row nor the label of a tested account, and only those shares of the others."""
        parts = []
        with progress("Cross-validating", len(self)) as advance:
            for number in range(len(self)):
                rows = np.flatnonzero(self.fold != number)
                rows = rows[_some(self.labels.gather(rows), account_share, number)]
                labels = self.labels.gather(rows)
                labels = labels.set(pl.Series(~_some(labels, label_share, number)), None)
                test = estimator.table.take(self.fold == number)
                parts.append(estimator.fit_predict(estimator.table.take(rows), labels, test))
                advance(1)
        back = self.fold[self.fold != NEVER_TESTED].argsort(kind="stable").argsort()
        return Prediction(
            np.concatenate([part.fake_probability for part in parts])[back],
            np.concatenate([part.evidence for part in parts])[back],
            pl.concat([part.kind for part in parts]).gather(back),
            np.concatenate([np.broadcast_to(part.is_outlier, len(part.kind)) for part in parts])[back],
        )


def _some(labels: pl.Series, share: float, seed: int) -> np.ndarray:
    """A mask of `share` of each class. With one seed, a smaller share is part of a larger."""
    classes = (labels != GENUINE).cast(pl.Int8).fill_null(-1).to_numpy()
    chosen, rng = np.zeros(len(labels), bool), np.random.default_rng(seed)
    for value in np.unique(classes):
        rows = rng.permutation(np.flatnonzero(classes == value))
        chosen[rows[: max(MIN_PER_CLASS, round(share * len(rows)))]] = True
    return chosen
