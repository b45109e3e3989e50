"""The default head."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Self

import numpy as np
import polars as pl
from pydantic import Field, PrivateAttr
from scipy.special import expit

from trustnet.features.table import FeatureTable
from trustnet.heads.base import Head, Prediction
from trustnet.heads.fused.general import fit_general
from trustnet.heads.fused.stack import Stack
from trustnet.heads.reasons import strongest_reasons


class FusedHead(Head):
    """A calibrated stack of boosted trees, a kernel model and linear models.

    Attributes:
        inner_folds: How many folds give the out-of-fold predictions on which the stack is fitted.
    """

    state_type = Stack
    max_unlabelled = 10_000
    reads_stored_rows = True
    abilities = frozenset({"finetune"})

    inner_folds: int = Field(5, ge=2)

    _fitted: Stack = PrivateAttr()

    def fit(self, table: FeatureTable, labels: pl.Series) -> None:
        self._fitted = Stack.fit(table, labels, self.inner_folds)

    def fit_general(self, sets: Sequence[tuple[FeatureTable, pl.Series]]) -> None:
        self._fitted = fit_general(sets)

    def finetuned(self, table: FeatureTable, labels: pl.Series, seen: np.ndarray) -> Self:
        """Fit a new stack that has the current one as a member."""
        logits = np.where(seen, np.nan, self._fitted.logits(table))
        head = self.model_copy()
        head._fitted = replace(Stack.fit(table, labels, self.inner_folds, logits), prior=self._fitted)
        return head

    def scalars_read(self) -> set[str] | None:
        """A general model reads few of the features that it was offered. Any other reads them all."""
        stack = self._fitted
        if stack.conduct_weight is None:
            return None
        readers = (*filter(None, stack.members.trees), stack.outliers, stack.kinds)
        return {"window_posts", "verified"}.union(*(each.names for each in readers))  # for masking, and for conduct

    def predict(self, table: FeatureTable) -> Prediction:
        stack, logits = self._fitted, self._fitted.logits(table)
        return Prediction(
            expit(logits),
            stack.evidence_for(table, logits),
            stack.kinds.predict(table),
            stack.is_outlier(table, logits),
            stack.lacks_conduct(table),
        )

    def explain(self, table: FeatureTable, towards_fake: np.ndarray) -> pl.Series:
        return strongest_reasons(table, self._fitted.contributions(table), towards_fake, self._fitted.typical)
