"""The default head."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Self

import numpy as np
import polars as pl
from pydantic import Field, PrivateAttr
from scipy.special import expit, logit

from trustnet.data.labels import GENUINE
from trustnet.features.table import FeatureTable
from trustnet.heads.base import GENERAL_FAKE_SHARE, Head, Prediction
from trustnet.heads.fused.fusion import Fusion
from trustnet.heads.fused.portable import fit_portable
from trustnet.heads.fused.stack import Stack
from trustnet.heads.reasons import clockwork, strongest_reasons
from trustnet.heads.state import load_state, save_state


class FusedHead(Head):
    unlabelled_wanted = 10_000

    inner_folds: int = Field(5, ge=2)

    _fusion: Fusion = PrivateAttr()

    def fit(self, table: FeatureTable, labels: pl.Series) -> None:
        self._fusion = Fusion([Stack.fit(table, labels, self.inner_folds)], None, None)

    def fit_general(self, sets: Sequence[tuple[FeatureTable, pl.Series]]) -> None:
        """Learn what carries over to any platform, and each platform that can be told by its columns."""
        stacks, numbers = [], [set(table.known_numbers()) for table, _ in sets]
        for index, (table, labels) in enumerate(sets):
            # Times alone, say, may come from anywhere, and what they meant in this set need not hold there.
            if numbers[index].difference(*numbers[:index], *numbers[index + 1 :]):
                stack, share = Stack.fit(table, labels, self.inner_folds), (labels != GENUINE).mean()
                stacks.append(replace(stack, bend=stack.bend.shifted(logit(GENERAL_FAKE_SHARE) - logit(share))))
        self._fusion = Fusion(stacks, fit_portable(sets), None)

    def finetuned(self, table: FeatureTable, labels: pl.Series, seen: np.ndarray) -> Self:
        """A head that has this one as a member. `seen` marks the accounts whose labels this one was trained on."""
        logits = np.where(seen, np.nan, self._fusion.logits(table))
        head = self.model_copy()
        head._fusion = Fusion([Stack.fit(table, labels, self.inner_folds, logits)], None, self._fusion)
        return head

    def predict(self, table: FeatureTable) -> Prediction:
        logits, evidence = np.zeros((2, len(table)))
        strange, kind = np.zeros(len(table), bool), pl.repeat(None, len(table), dtype=pl.String, eager=True)
        for stack, rows, part in self._fusion.assignments(table):
            logits[rows] = stack.logits(part, self._fusion.prior)
            evidence[rows] = stack.evidence(part, self._fusion.prior)
            strange[rows] = stack.is_strange(part, logits[rows])
            kind.scatter(np.flatnonzero(rows), stack.kinds.predict(part))
        return Prediction(expit(logits), evidence, kind, strange)

    def explain(self, table: FeatureTable, towards_fake: np.ndarray) -> pl.Series:
        reasons = pl.repeat("", len(table), eager=True)
        for stack, rows, part in self._fusion.assignments(table):
            pushes = stack.pushes(part, self._fusion.prior)
            numbers = [name for name in pushes if name in table.numbers]
            signals = [*numbers, *(name for name in pushes if name in table.blocks)]
            worded = strongest_reasons(
                np.reshape([pushes[name] for name in signals], (len(signals), len(part))).T,
                towards_fake[rows],
                part.matrix(numbers),
                np.array([stack.typical.get(name, np.nan) for name in numbers]),
                [table.sentences[name] for name in signals],
                table.units(signals),
            )
            rhythm = pl.when(pl.Series(towards_fake[rows])).then(clockwork(part, pushes, stack.typical))
            reasons.scatter(
                np.flatnonzero(rows),
                pl.select(pl.concat_str(rhythm, worded, separator="; ", ignore_nulls=True)).to_series(),
            )
        return reasons

    def save(self, folder: Path) -> None:
        save_state(self._fusion, folder)

    def load(self, folder: Path) -> None:
        self._fusion = load_state(Fusion, folder)
