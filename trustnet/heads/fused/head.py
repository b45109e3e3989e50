"""The default head."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Self

import numpy as np
import polars as pl
from pydantic import Field, PrivateAttr
from scipy.special import expit

from trustnet.features.table import FOLLOWS, FeatureTable
from trustnet.heads.base import Head, Prediction
from trustnet.heads.fused.general import fit_general
from trustnet.heads.fused.linear import LinearModel
from trustnet.heads.fused.members import Members
from trustnet.heads.fused.neighbour_scores import cross_fit_neighbour_scores, with_neighbour_scores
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
        self._fit(table, labels)

    def fit_general(self, sets: Sequence[tuple[FeatureTable, pl.Series]]) -> None:
        self._fitted = fit_general(sets, self.seed)

    def finetuned(self, table: FeatureTable, labels: pl.Series, seen: np.ndarray) -> Self:
        """Fit a new stack that has the current one as a member."""
        head = self.unfitted()
        head._fit(table, labels, self._fitted, seen)
        return head

    def with_neighbour_scores(self, table: FeatureTable) -> FeatureTable:
        trees = self._fitted.neighbour_trees
        return with_neighbour_scores(table, trees) if trees and table.graphs else super().with_neighbour_scores(table)

    def predict(self, table: FeatureTable) -> Prediction:
        table = self.with_neighbour_scores(table)
        stack, logits = self._fitted, self._fitted.logits(table)
        return Prediction(
            expit(logits),
            stack.evidence_for(table, logits),
            stack.kinds.predict(table),
            stack.is_outlier(table, logits),
            stack.lacks_conduct(table),
        )

    def explain(self, table: FeatureTable, towards_fake: np.ndarray) -> pl.Series:
        table = self.with_neighbour_scores(table)
        return strongest_reasons(table, self._fitted.contributions(table), towards_fake, self._fitted.typical)

    def _fit_members(self, table: FeatureTable, is_fake: np.ndarray, unfitted: list[LinearModel], seed: int) -> Members:
        return Members.fit(table, is_fake, unfitted, seed)

    def _fit(
        self, table: FeatureTable, labels: pl.Series, prior: Stack | None = None, seen: np.ndarray | bool = False
    ) -> None:
        trees = prior.neighbour_trees if prior else None
        if FOLLOWS in table.graphs:
            table, trees = cross_fit_neighbour_scores(table, labels, self.inner_folds, self.seed)
        prior_logits = np.where(seen, np.nan, prior.logits(table)) if prior else None
        stack = Stack.fit(table, labels, self.inner_folds, prior_logits, self.seed, self._fit_members)
        self._out_of_fold = expit(stack.out_of_fold)
        self._fitted = replace(stack, prior=prior, neighbour_trees=trees, out_of_fold=None)
