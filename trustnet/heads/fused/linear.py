"""A linear model on one vector feature: an embedding, or counts of n-grams."""

import sys
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse

from trustnet.core.compiled import compiled
from trustnet.features.stored_rows import SparseRows, StoredRows, in_memory, row_blocks, row_lengths
from trustnet.features.table import FeatureTable, VectorFeature
from trustnet.heads.fused.sgd import AveragedSGD

_DENSE_PENALTY, _SPARSE_PENALTY = 1.0, 0.1  # for rows of about unit length
_ACCOUNTS_PER_NGRAM = (3, 6)  # the least, in a small set and in a large one
_MAX_ENTRIES_IN_MEMORY = 30_000_000  # the exact solver takes about 40 bytes for each
_ENTRIES_AT_ONCE = 4_000_000
_LOGS = np.log(np.arange(256).clip(1))
_EPOCHS, _LEARNING_RATE = 2, 0.5


@dataclass(frozen=True, eq=False)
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
            accounts = np.zeros(values.shape[1], np.int64)
            for _, rows in row_blocks(values, _ENTRIES_AT_ONCE):
                accounts += np.bincount(rows.indices, minlength=len(accounts))
            columns = np.flatnonzero(accounts >= np.clip(values.shape[0] // 50, *_ACCOUNTS_PER_NGRAM))
            scale = np.log((1 + values.shape[0]) / (1 + accounts[columns])) + 1
            enough = float(np.quantile(row_lengths(values), 0.02))
        return cls(name, columns.astype(np.int32), scale.astype(np.float32), enough, np.zeros(len(columns)), 0.0)

    def fit(self, table: FeatureTable, is_fake: np.ndarray) -> Self | None:
        """Return a copy fitted on `table` and `is_fake`, or None if the feature has no columns or only one class.

        It uses least squares, which ranks better than logistic regression where columns far outnumber accounts.
        """
        from sklearn.linear_model import RidgeClassifier

        vector = table.vectors[self.name]
        if len(np.unique(is_fake := is_fake[vector.present])) < 2 or not len(self.columns):
            return None
        values = vector.values[vector.present]
        if vector.is_dense:
            rows, penalty = self._standardised(values), _DENSE_PENALTY
        elif row_lengths(values).sum() <= _MAX_ENTRIES_IN_MEMORY:
            rows, penalty = self._tf_idf(in_memory(values))[:, self.columns], _SPARSE_PENALTY
        else:
            return self._fit_by_sgd(values, is_fake)
        model = RidgeClassifier(penalty, class_weight="balanced", tol=1e-3).fit(rows.astype(np.float64), is_fake)
        return replace(self, coefficients=model.coef_.ravel().astype(np.float32), intercept=model.intercept_.item())

    def logits(self, table: FeatureTable) -> np.ndarray:
        """Return the score of each account of `table`."""
        if (vector := table.vectors.get(self.name)) is None:
            return np.zeros(len(table))
        if self not in vector.scores:
            vector.scores[self] = np.where(vector.present, self._products(vector) + self.intercept, 0)
        return vector.scores[self]

    def contributions(self, table: FeatureTable) -> dict[str, np.ndarray]:
        """Return the scores for `table` as the contribution of the one feature."""
        return {self.name: self.logits(table)}

    def evidence(self, table: FeatureTable) -> np.ndarray:
        """Return how much of the feature each account of `table` has, from 0 to 1."""
        if (vector := table.vectors.get(self.name)) is None:
            return np.zeros(len(table))
        return vector.present * (1.0 if vector.is_dense else np.minimum(row_lengths(vector.values) / self.enough, 1))

    def _fit_by_sgd(self, counts: SparseRows, is_fake: np.ndarray) -> Self:
        """Minimise the same loss by averaged stochastic gradient descent, with one block of rows in memory."""
        # Averaging and stopping early take the place of the penalty.
        model = AveragedSGD(counts.shape[1], _LEARNING_RATE)
        sizes, rng = np.bincount(is_fake), np.random.default_rng(0)
        weights = (sizes.min() / sizes)[is_fake.astype(int)]  # none above 1, or a step could overshoot
        for _ in range(_EPOCHS):
            order = rng.permutation(len(is_fake))  # ids, and so the rows, often run by class
            for rows, block in row_blocks(counts[order], _ENTRIES_AT_ONCE):
                own = order[rows]
                model.partial_fit(self._tf_idf(block), 2.0 * is_fake[own] - 1, weights[own])
        coefficients, intercept = model.average()
        return replace(self, coefficients=coefficients[self.columns].astype(np.float32), intercept=intercept)

    def _products(self, vector: VectorFeature) -> np.ndarray:
        if vector.is_dense:
            return self._standardised(vector.values) @ self.coefficients.astype(np.float64)
        products = np.zeros(len(vector.present))
        is_stored = isinstance(vector.values, StoredRows)  # SciPy would copy each block of rows that are in memory
        for rows, counts in row_blocks(vector.values, _ENTRIES_AT_ONCE if is_stored else sys.maxsize):
            products[rows] = self._weigh(counts, np.empty(0, np.float32))
        return products

    def _standardised(self, values: np.ndarray) -> np.ndarray:
        return values[:, self.columns] * self.scale

    def _tf_idf(self, counts: sparse.csr_array) -> sparse.csr_array:
        """Return rows of unit length, with zeros in the columns that are not used."""
        self._weigh(counts, values := np.empty(counts.nnz, np.float32))
        return sparse.csr_array((values, counts.indices, counts.indptr), counts.shape)

    def _weigh(self, counts: sparse.csr_array, values: np.ndarray) -> np.ndarray:
        """Return the product of each row's TF-IDF with the coefficients. `values` gets the TF-IDF, if it has room."""
        if (width := counts.shape[1]) not in self._by_column:
            table = np.zeros((width, 2), np.float32)  # side by side, so that one read from memory gives both
            table[self.columns] = np.column_stack([self.scale, self.coefficients])
            self._by_column[width] = table
        products = np.empty(counts.shape[0])
        _weigh_rows(counts.indptr, counts.indices, counts.data, self._by_column[width], values, products)
        return products

    @cached_property
    def _by_column(self) -> dict[int, np.ndarray]:
        """The scale and the coefficient of every column, by the feature's width, which a model does not store."""
        return {}


@compiled
def _weigh_rows(
    starts: np.ndarray,
    columns: np.ndarray,
    counts: np.ndarray,
    table: np.ndarray,
    values: np.ndarray,
    products: np.ndarray,
) -> None:
    for row in range(len(products)):
        entries, product, squares = range(np.uint64(starts[row]), np.uint64(starts[row + 1])), 0.0, 0.0
        for entry in entries:
            column, count = np.uint64(columns[entry]), np.uint64(counts[entry])
            value = (1 + (_LOGS[count] if count < len(_LOGS) else np.log(count))) * table[column, 0]
            product += value * table[column, 1]
            squares += value * value
            if len(values):
                values[entry] = value
        norm = max(np.sqrt(squares), 1e-12)
        products[row] = product / norm
        if len(values):
            for entry in entries:
                values[entry] /= norm
