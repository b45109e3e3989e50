"""A linear model on one vector feature: an embedding, or counts of n-grams."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy import sparse

from trustnet.features.table import FeatureTable, VectorFeature

_DENSE_PENALTY, _SPARSE_PENALTY = 1.0, 0.1  # for rows of about unit length
_ACCOUNTS_PER_NGRAM = (3, 6)  # the least, in a small set and in a large one


@dataclass(frozen=True)
class LinearModel:
    """A ridge classifier on one vector feature. An account that lacks the feature scores zero.

    Attributes:
        name: The vector feature.
        columns: The columns of it that are used.
        scale: The factor for each column: an inverse standard deviation, or an inverse document frequency.
        enough: How many distinct n-grams give an account full evidence.
        coefficients: The weight of each column.
        intercept: The bias.
    """

    name: str
    columns: np.ndarray
    scale: np.ndarray
    enough: float
    coefficients: np.ndarray
    intercept: float

    @classmethod
    def unfitted(cls, name: str, vector: VectorFeature) -> Self:
        """Choose the columns and scales of the feature `vector`, called `name`. This uses unlabelled accounts too."""
        values, enough = vector.values[vector.present], 1.0
        if not vector.present.any():
            columns, scale = np.zeros(0, np.intp), np.zeros(0)
        elif vector.is_dense:
            columns = np.flatnonzero(values.std(0) > 1e-6)
            scale = 1 / (values[:, columns].std(0) * np.sqrt(len(columns)))
        else:
            accounts = np.bincount(values.indices, minlength=values.shape[1])
            columns = np.flatnonzero(accounts >= np.clip(values.shape[0] // 50, *_ACCOUNTS_PER_NGRAM))
            scale = np.log((1 + values.shape[0]) / (1 + accounts[columns])) + 1
            enough = float(np.quantile(np.diff(values.indptr), 0.02))
        return cls(name, columns.astype(np.int32), scale.astype(np.float32), enough, np.zeros(len(columns)), 0.0)

    def fit(self, table: FeatureTable, is_fake: np.ndarray) -> Self | None:
        """Return a copy fitted on `table` and `is_fake`, or None if the feature has no columns or only one class.

        It uses least squares, which ranks better than logistic regression where columns far outnumber accounts.
        """
        from sklearn.linear_model import RidgeClassifier

        vector = table.vectors[self.name]
        if len(np.unique(is_fake[vector.present])) < 2 or not len(self.columns):
            return None
        model = RidgeClassifier(
            _DENSE_PENALTY if vector.is_dense else _SPARSE_PENALTY, class_weight="balanced", tol=1e-3
        )
        model.fit(self._scaled(vector.values[vector.present]).astype(np.float64), is_fake[vector.present])
        return replace(self, coefficients=model.coef_.ravel().astype(np.float32), intercept=model.intercept_.item())

    def logits(self, table: FeatureTable) -> np.ndarray:
        """Return the score of each account of `table`."""
        if (vector := table.vectors.get(self.name)) is None:
            return np.zeros(len(table))
        if vector.is_dense:
            scores = self._scaled(vector.values) @ self.coefficients.astype(np.float64)
        else:  # as `_scaled` would give, without its slow choice of columns
            scale, weights = np.zeros((2, vector.values.shape[1]), np.float32)
            scale[self.columns], weights[self.columns] = self.scale, self.scale * self.coefficients
            counts = vector.values
            rows = sparse.csr_array((1 + np.log(counts.data), counts.indices, counts.indptr), counts.shape)
            scores = rows @ weights
            rows.data **= 2
            scores = scores / np.sqrt(rows @ scale**2).clip(1e-12).astype(np.float64)
        return np.where(vector.present, scores + self.intercept, 0)

    def contributions(self, table: FeatureTable) -> dict[str, np.ndarray]:
        """Return the scores for `table` as the contribution of the one feature."""
        return {self.name: self.logits(table)}

    def evidence(self, table: FeatureTable) -> np.ndarray:
        """Return how much of the feature each account of `table` has, from 0 to 1."""
        if (vector := table.vectors.get(self.name)) is None:
            return np.zeros(len(table))
        return vector.present * (1.0 if vector.is_dense else np.minimum(np.diff(vector.values.indptr) / self.enough, 1))

    def _scaled(self, values: Any) -> Any:
        """Dense values are standardised; sparse counts become TF-IDF rows of unit length."""
        rows = values[:, self.columns]
        if isinstance(rows, np.ndarray):
            return rows * self.scale
        rows.data = (1 + np.log(rows.data)) * self.scale[rows.indices]
        rows.data /= np.repeat(np.sqrt(rows.power(2).sum(1)), np.diff(rows.indptr))
        return rows
