"""Logistic regression over one block: an embedding, or counts of n-grams."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from trustnet.features.base import FeatureTable

_DENSE_C, _SPARSE_C = 1.0, 10.0  # for rows of about unit length
_MIN_ACCOUNTS_PER_NGRAM = 3


@dataclass(frozen=True)
class BlockModel:
    """Its logit is zero for an account that lacks the block, and for one about which the block says nothing."""

    name: str
    columns: np.ndarray
    scale: np.ndarray
    coefficients: np.ndarray
    intercept: float

    @classmethod
    def fit(cls, table: FeatureTable, name: str, is_fake: np.ndarray) -> Self | None:
        from sklearn.linear_model import LogisticRegression

        block = table.blocks[name]
        values, is_fake = block.values[block.present], is_fake[block.present]
        if len(np.unique(is_fake)) < 2:
            return None
        if block.is_dense:
            columns = np.flatnonzero(values.std(0) > 1e-6)
            scale = 1 / (values[:, columns].std(0) * np.sqrt(len(columns)))
            centre = values[:, columns].mean(0) * scale
        else:
            accounts = np.bincount(values.indices, minlength=values.shape[1])
            columns = np.flatnonzero(accounts >= _MIN_ACCOUNTS_PER_NGRAM)
            scale = np.log((1 + len(is_fake)) / (1 + accounts[columns])) + 1
        if not len(columns):
            return None
        rows = _scaled(values, columns, scale.astype(np.float32))
        if block.is_dense:
            model = LogisticRegression(C=_DENSE_C, class_weight="balanced", max_iter=500).fit(rows - centre, is_fake)
            model.intercept_ -= model.coef_ @ centre
        else:
            model = LogisticRegression(
                C=_SPARSE_C,
                class_weight="balanced",
                solver="liblinear",
                dual=True,
                tol=0.01,
                max_iter=1000,
                random_state=0,
            ).fit(rows, is_fake)
        coefficients = model.coef_[0].astype(np.float32)
        return cls(name, columns.astype(np.int32), scale.astype(np.float32), coefficients, float(model.intercept_[0]))

    def logits(self, table: FeatureTable) -> np.ndarray:
        if (block := table.blocks.get(self.name)) is None:
            return np.zeros(len(table))
        logits = _scaled(block.values, self.columns, self.scale) @ self.coefficients.astype(np.float64)
        return np.where(block.present, logits + self.intercept, 0)

    def evidence(self, table: FeatureTable) -> np.ndarray:
        return table.blocks[self.name].present if self.name in table.blocks else np.zeros(len(table), bool)


def _scaled(values: np.ndarray | sparse.csr_array, columns: np.ndarray, scale: np.ndarray) -> np.ndarray:
    """Dense values are standardised; sparse counts become TF-IDF rows of unit length."""
    if isinstance(values, np.ndarray):
        return values[:, columns] * scale
    rows = values[:, columns]
    rows.data = (1 + np.log(rows.data)) * scale[rows.indices]
    rows.data /= np.repeat(np.sqrt(rows.power(2).sum(1)), np.diff(rows.indptr))
    return rows
