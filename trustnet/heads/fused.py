"""The default head: trees over the numbers and a linear model over each block, stacked and calibrated."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl
from pydantic import Field, PrivateAttr
from scipy.special import expit

from trustnet.data.labels import GENUINE, require_both_classes
from trustnet.errors import InputError
from trustnet.features.base import FeatureTable
from trustnet.heads.base import Head, Prediction
from trustnet.heads.kinds import KindModel
from trustnet.heads.linear import BlockModel
from trustnet.heads.reasons import strongest_reasons
from trustnet.heads.state import load_state, save_state
from trustnet.heads.trees import TreeModel

_MIN_PER_CLASS = 2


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
        from sklearn.model_selection import StratifiedKFold

        require_both_classes(labels, _MIN_PER_CLASS)
        table, labels = table.take(labels.is_not_null().to_numpy()), labels.drop_nulls()
        is_fake = (labels != GENUINE).to_numpy()
        members = Members.fit(table, is_fake)
        if members.trees is None and not any(members.blocks):
            raise InputError("The labelled accounts have nothing to learn from. Add profile columns, or their posts.")
        # The stack sees only logits of accounts that the members were not trained on, which also calibrates it.
        unseen = np.zeros((len(table), 1 + len(members.blocks)))
        folds = StratifiedKFold(int(min(self.inner_folds, *np.bincount(is_fake))), shuffle=True, random_state=0)
        for train, test in folds.split(unseen, is_fake):
            unseen[test] = Members.fit(table.take(train), is_fake[train]).logits(table.take(test))
        weights, intercept = fit_stack(unseen, is_fake)
        spread = weights * unseen.std(0)
        genuine = table.take(~is_fake)
        medians = {name: np.nanmedian(genuine.numbers[name]) for name in genuine.known_numbers()}
        self._stack = Stack(
            members,
            weights,
            intercept,
            spread / max(spread.sum(), 1e-12),
            KindModel.fit(table.take(is_fake), labels.filter(is_fake)),
            np.array([medians.get(name, np.nan) for name in (members.trees.names if members.trees else [])]),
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


def fit_stack(logits: np.ndarray, is_fake: np.ndarray, penalty: float = 1.0) -> tuple[np.ndarray, float]:
    """Logistic regression whose weights cannot be negative, so that no member is read backwards."""
    from scipy.optimize import minimize

    # Platt's targets: classes that happen to separate must not give probabilities of 0 and 1.
    fakes, genuine = is_fake.sum(), (~is_fake).sum()
    target = np.where(is_fake, (fakes + 1) / (fakes + 2), 1 / (genuine + 2))

    def loss(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        weights = parameters[:-1]
        logit = logits @ weights + parameters[-1]
        residual = expit(logit) - target
        value = (np.logaddexp(0, logit) - target * logit).sum() + penalty * weights @ weights / 2
        return value, np.append(residual @ logits + penalty * weights, residual.sum())

    bounds = [(0, None)] * logits.shape[1] + [(None, None)]
    best = minimize(loss, np.zeros(len(bounds)), jac=True, bounds=bounds, method="L-BFGS-B").x
    return best[:-1], float(best[-1])
