"""All that the default head has learnt, and which of its stacks judges each account."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from trustnet.features.base import FeatureTable
from trustnet.heads.fused.stack import Stack

# A stack takes an account for one of its own platform only where all of these hold, and its territory does too.
_SHARED_NUMBERS = 0.8  # of those that either the stack or the input has
_EVIDENCE = 0.6


@dataclass(frozen=True)
class Fusion:
    stacks: list[Stack]  # one for each set of training
    portable: Stack | None  # for other platforms. It takes several sets to train
    prior: "Fusion | None"  # the model that this one was fine-tuned from

    def assignments(self, table: FeatureTable) -> Iterator[tuple[Stack, np.ndarray, FeatureTable]]:
        """Each stack with the rows that it judges, and their table."""
        left = np.ones(len(table), bool)
        if self.portable is not None:
            likeness = [_overlap(set(stack.territory.names), set(table.numbers)) for stack in self.stacks]
            for index in np.argsort(likeness, kind="stable")[::-1]:
                if likeness[index] >= _SHARED_NUMBERS:
                    stack = self.stacks[index]
                    own = left & stack.territory.holds(table) & (stack.evidence(table, None) >= _EVIDENCE)
                    left &= ~own
                    if own.any():
                        yield stack, own, table.take(own)
        if left.any():
            yield self.portable or self.stacks[0], left, table if left.all() else table.take(left)

    def logits(self, table: FeatureTable) -> np.ndarray:
        logits = np.zeros(len(table))
        for stack, rows, part in self.assignments(table):
            logits[rows] = stack.logits(part, self.prior)
        return logits

    def pushes(self, table: FeatureTable) -> dict[str, np.ndarray]:
        pushes: dict[str, np.ndarray] = {}
        for stack, rows, part in self.assignments(table):
            for name, push in stack.pushes(part, self.prior).items():
                pushes.setdefault(name, np.zeros(len(table)))[rows] = push
        return pushes

    def evidence(self, table: FeatureTable) -> np.ndarray:
        evidence = np.zeros(len(table))
        for stack, rows, part in self.assignments(table):
            evidence[rows] = stack.evidence(part, self.prior)
        return evidence


def _overlap(ours: set[str], theirs: set[str]) -> float:
    return len(ours & theirs) / max(len(ours | theirs), 1)
