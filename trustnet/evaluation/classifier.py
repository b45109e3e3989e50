"""A detector as a scikit-learn classifier."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
import polars as pl
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_consistent_length, check_is_fitted, column_or_1d

from trustnet.core.errors import InputError
from trustnet.data.accounts import Accounts, Data
from trustnet.data.duplicates import first_few
from trustnet.data.labels import GENUINE, normalise_labels
from trustnet.data.splits import TEST, TRAIN, groups_of
from trustnet.detector import Detector
from trustnet.pipeline.config import Config


class AccountClassifier(ClassifierMixin, BaseEstimator):
    """A `Detector` for `cross_val_score`, `GridSearchCV` and the like. Each row of `X` is an account.

    With `data`, `X` holds ids of its accounts, alone or as the column `user_id`. Otherwise `X` is a frame of users.

    Args:
        data: The whole input, in any form that `read_accounts` takes. Its own labels are never read.
        method: The name of a method.
        config: A YAML file or a mapping that changes the method or the run.
        genuine: The value of `y` that means genuine, where its spelling is not a usual one.
        device: Where encoders run: `auto`, `cpu`, `cuda` or `cuda:N`.
        random_state: The seed of training.

    Attributes:
        classes_: The two values of `y`, sorted.
        detector_: The fitted `Detector`.
    """

    def __init__(
        self,
        data: "Data | None" = None,
        method: str = "trustnet",
        config: Config | None = None,
        genuine: str | int | None = None,
        device: str = "auto",
        random_state: int | None = None,
    ) -> None:
        self.data, self.method, self.config = data, method, config
        self.genuine, self.device, self.random_state = genuine, device, random_state

    def fit(self, X: Any, y: Any) -> Self:
        """Train on the accounts `X`, whose classes are `y`. No other account of `data` trains."""
        check_consistent_length(X, y)
        classes, class_of = np.unique(column_or_1d(y), return_inverse=True)
        meanings = normalise_labels(pl.Series(classes.astype(str)), None if self.genuine is None else str(self.genuine))
        if len(classes) != 2 or meanings.has_nulls() or (meanings == GENUINE).sum() != 1:
            raise InputError(
                f"y needs one genuine class and one fake one, and has: {first_few(pl.Series(classes.astype(str)))}."
            )
        detector = Detector(self.method, self.config, self.device)
        accounts, rows = self._find(detector, X)
        ids, is_given = accounts.users["user_id"], np.isin(np.arange(accounts.users.height), rows)
        parts = ids.to_frame().with_columns(fold=np.where(is_given, TRAIN, TEST), group_id=groups_of(accounts.users))
        labels = parts.join(pl.DataFrame({"user_id": ids[rows], "label": meanings[class_of]}), "user_id", "left")
        self.detector_ = detector.fit(accounts, labels=labels, seed=self.random_state)
        self.classes_, self._is_genuine = classes, (meanings == GENUINE).to_numpy()
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return the probability of each of `classes_` for each account of `X`."""
        check_is_fitted(self)
        accounts, rows = self._find(self.detector_, X)
        distinct, back = np.unique(rows, return_inverse=True)
        prediction = self.detector_.predict(accounts, np.isin(np.arange(accounts.users.height), distinct))
        prediction = self.detector_.method.verdicts.at_fake_share(prediction, self.detector_.training.fake_share)
        fake = prediction.fake_probability[back, None]
        return np.where(self._is_genuine, 1 - fake, fake)

    def predict(self, X: Any) -> np.ndarray:
        """Return the likelier class of each account of `X`. For verdicts and reasons, use `detector_.score`."""
        likelier = self.predict_proba(X).argmax(1)
        return self.classes_[likelier]

    def _find(self, detector: Detector, X: Any) -> tuple[Accounts, np.ndarray]:
        """Return the input without its labels, and the row in it of each account of `X`."""
        accounts = detector.read({"users": X} if self.data is None else self.data, labels=False)
        accounts = replace(accounts, users=accounts.users.with_columns(label=pl.lit(None, pl.String)))
        if self.data is None:
            return accounts, np.arange(accounts.users.height)
        ids = pl.Series(column_or_1d(X["user_id"] if "user_id" in getattr(X, "columns", ()) else X).astype(str))
        rows = ids.replace_strict(accounts.users["user_id"], np.arange(accounts.users.height), default=None)
        if rows.has_nulls():
            raise InputError(f"X names accounts that are not in data: {first_few(ids.filter(rows.is_null()))}.")
        return accounts, rows.to_numpy()
