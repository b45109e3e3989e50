"""Cross-validation folds and out-of-fold predictions."""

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
    """An assignment of accounts to cross-validation folds.

    Attributes:
        labels: Each account's label, or null.
        fold: The fold in which each account is tested. One without a label or a fold is `NEVER_TESTED`, and only
            trains.
    """

    labels: pl.Series
    fold: np.ndarray

    @classmethod
    def of(cls, users: pl.DataFrame, count: int | None = None) -> Self:
        """Split `users` into `count` stratified folds. Without a count, use the `fold` column, or else five folds."""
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
        """Return the out-of-fold predictions. Training sees neither the features nor the label of a tested account.

        Args:
            estimator: The model.
            label_share: The share of the training accounts that keep their labels.
            account_share: The share of the training accounts that are used.
        """
        parts = []
        with progress("Cross-validating", len(self)) as advance:
            for number in range(len(self)):
                rows = np.flatnonzero(self.fold != number)
                rows = rows[_stratified_sample(self.labels.gather(rows), account_share, number)]
                labels = self.labels.gather(rows)
                labels = labels.set(pl.Series(~_stratified_sample(labels, label_share, number)), None)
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


def _stratified_sample(labels: pl.Series, share: float, seed: int) -> np.ndarray:
    """Return a mask of a stratified sample. With one seed, a smaller `share` is a subset of a larger."""
    classes = (labels != GENUINE).cast(pl.Int8).fill_null(-1).to_numpy()
    chosen, rng = np.zeros(len(labels), bool), np.random.default_rng(seed)
    for value in np.unique(classes):
        rows = rng.permutation(np.flatnonzero(classes == value))
        chosen[rows[: max(MIN_PER_CLASS, round(share * len(rows)))]] = True
    return chosen
