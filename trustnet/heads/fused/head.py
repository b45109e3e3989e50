"""The default head."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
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
from trustnet.heads.state import Json, load_state, save_state


class FusedHead(Head):
    unlabelled_wanted = 10_000
    abilities = frozenset({"finetune"})

    inner_folds: int = Field(5, ge=2)

    _stack: Stack = PrivateAttr()

    def fit(self, table: FeatureTable, labels: pl.Series) -> None:
        self._stack = Stack.fit(table, labels, self.inner_folds)

    def fit_general(self, sets: Sequence[tuple[FeatureTable, pl.Series]]) -> None:
        self._stack = fit_general(sets)

    def finetuned(self, table: FeatureTable, labels: pl.Series, seen: np.ndarray) -> Self:
        """A head that has this one as a member. `seen` marks the accounts whose labels this one was trained on."""
        logits = np.where(seen, np.nan, self._stack.logits(table))
        head = self.model_copy()
        head._stack = replace(Stack.fit(table, labels, self.inner_folds, logits), prior=self._stack)
        return head

    def predict(self, table: FeatureTable) -> Prediction:
        stack, logits = self._stack, self._stack.logits(table)
        return Prediction(
            expit(logits),
            stack.evidence_for(table, logits),
            stack.kinds.predict(table),
            stack.is_outlier(table, logits),
            stack.lacks_conduct(table),
        )

    def explain(self, table: FeatureTable, towards_fake: np.ndarray) -> pl.Series:
        return strongest_reasons(table, self._stack.contributions(table), towards_fake, self._stack.typical)

    def save(self, folder: Path) -> None:
        save_state(self._stack, folder)

    def load(self, folder: Path, state: Json) -> None:
        self._stack = load_state(Stack, folder, state)
