"""The default head: trees over the numbers and a linear model over each block, stacked and calibrated."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl
from pydantic import Field, PrivateAttr
from scipy.special import expit

from trustnet.errors import InputError
from trustnet.features.base import FeatureTable
from trustnet.heads.base import Head, Prediction, labelled_rows
from trustnet.heads.calibration import fit_stack, inner_folds
from trustnet.heads.kinds import KindModel
from trustnet.heads.linear import BlockModel
from trustnet.heads.reasons import genuine_medians, strongest_reasons
from trustnet.heads.state import load_state, save_state
from trustnet.heads.trees import TreeModel


@dataclass(frozen=True)
class Members:
    trees: TreeModel | None
    blocks: list[BlockModel | None]  # None where the training rows gave nothing to learn from

    @classmethod
    def fit(cls, table: FeatureTable, is_fake: np.ndarray) -> "Members":
        return cls(
            TreeModel.fit(table, is_fake), [BlockModel.fit(table, name, is_fake) for name in sorted(table.blocks)]
        )

    def logits(self, table: FeatureTable) -> np.ndarray:
        return np.column_stack([m.logits(table) if m else np.zeros(len(table)) for m in (self.trees, *self.blocks)])

    def evidence(self, table: FeatureTable) -> np.ndarray:
        return np.column_stack([m.evidence(table) if m else np.zeros(len(table)) for m in (self.trees, *self.blocks)])


@dataclass(frozen=True)
class Stack:
    members: Members
    weights: np.ndarray
    intercept: float
    reliance: np.ndarray  # each member's share of the spread of the final logit
    kinds: KindModel
    typical: np.ndarray  # the median of each of the trees' numbers among genuine accounts
    sentences: dict[str, str]


class FusedHead(Head):
    inner_folds: int = Field(5, ge=2)

    _stack: Stack = PrivateAttr()

    def fit(self, table: FeatureTable, labels: pl.Series) -> None:
        table, labels, is_fake = labelled_rows(table, labels)
        members = Members.fit(table, is_fake)
        if members.trees is None and not any(members.blocks):
            raise InputError("The labelled accounts have nothing to learn from. Add profile columns, or their posts.")
        # The stack sees only logits of accounts that the members were not trained on, which also calibrates it.
        unseen = np.zeros((len(table), 1 + len(members.blocks)))
        for train, test in inner_folds(is_fake, self.inner_folds):
            unseen[test] = Members.fit(table.take(train), is_fake[train]).logits(table.take(test))
        weights, intercept = fit_stack(unseen, is_fake)
        spread = weights * unseen.std(0)
        self._stack = Stack(
            members,
            weights,
            intercept,
            spread / max(spread.sum(), 1e-12),
            KindModel.fit(table.take(is_fake), labels.filter(is_fake)),
            genuine_medians(table, is_fake, members.trees.names if members.trees else []),
            table.sentences,
        )

    def predict(self, table: FeatureTable) -> Prediction:
        stack = self._stack
        probability = expit(stack.members.logits(table) @ stack.weights + stack.intercept)
        return Prediction(probability, stack.members.evidence(table) @ stack.reliance, stack.kinds.predict(table))

    def explain(self, table: FeatureTable) -> pl.Series:
        stack, trees = self._stack, self._stack.members.trees
        shares = stack.members.logits(table) * stack.weights
        numbers = trees.names if trees else []
        blocks = {block.name: shares[:, index] for index, block in enumerate(stack.members.blocks, 1) if block}
        push = np.column_stack([*([trees.contributions(table) * stack.weights[0]] if trees else []), *blocks.values()])
        sentences = [stack.sentences[name] for name in (*numbers, *blocks)]
        towards_fake = shares.sum(1) + stack.intercept >= 0
        return strongest_reasons(push, towards_fake, table.matrix(numbers), stack.typical, sentences)

    def save(self, folder: Path) -> None:
        save_state(self._stack, folder)

    def load(self, folder: Path) -> None:
        self._stack = load_state(Stack, folder)
