"""The classifier of kinds of fake."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from trustnet.data.labels import FAKE
from trustnet.features.table import FeatureTable
from trustnet.heads.scaling import Scaler


@dataclass(frozen=True)
class KindModel:
    """A multinomial logistic regression that predicts the kind of a fake account.

    Attributes:
        kinds: The classes.
        names: The scalars that it reads.
        scaler: The scaling of those scalars.
        coefficients: A row of weights for each kind.
        intercepts: The bias of each kind.
    """

    kinds: list[str]
    names: list[str]
    scaler: Scaler
    coefficients: np.ndarray
    intercepts: np.ndarray

    @classmethod
    def fit(cls, fakes: FeatureTable, labels: pl.Series) -> Self:
        """Fit on the features of `fakes` and their `labels`."""
        from sklearn.linear_model import LogisticRegression

        kinds, names = labels.unique().sort().to_list(), fakes.known_scalars()
        scaler = Scaler.fit(fakes.matrix(names))
        coefficients, intercepts = np.zeros((len(kinds), len(names))), np.zeros(len(kinds))
        if len(kinds) > 1 and names:
            model = LogisticRegression(max_iter=1000).fit(scaler.transform(fakes.matrix(names)), labels.to_numpy())
            # For two classes scikit-learn keeps only the second one's row.
            coefficients[-len(model.coef_) :], intercepts[-len(model.coef_) :] = model.coef_, model.intercept_
        return cls(kinds, names, scaler, coefficients, intercepts)

    def predict(self, table: FeatureTable) -> pl.Series:
        """Return the likeliest kind of each account of `table`, or null where that is plain `fake`."""
        logits = self.scaler.transform(table.matrix(self.names)) @ self.coefficients.T + self.intercepts
        return pl.Series(self.kinds).replace(FAKE, None).gather(logits.argmax(1))
