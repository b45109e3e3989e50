"""All that the default head has learnt, and which of its stacks judges each account."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from trustnet.features.base import MIN_FOR_A_HABIT
from trustnet.features.table import FeatureTable
from trustnet.heads.fused.portable import habits_only
from trustnet.heads.fused.stack import Stack

# A stack of a general model takes an input for its own platform's only where the two have like columns.
_LEAST_OF_ITS_OWN, _LEAST_OF_THE_INPUT = 0.95, 0.8  # of the numbers
_EVIDENCE = 0.6


@dataclass(frozen=True)
class Fusion:
    stacks: list[Stack]  # one for each platform that it knows
    portable: Stack | None  # for other platforms. It takes several sets to train
    prior: "Fusion | None"  # the model that this one was fine-tuned from

    def assignments(self, table: FeatureTable) -> Iterator[tuple[Stack, np.ndarray, FeatureTable]]:
        """Each stack with the rows that it judges, and their table."""
        if self.portable is None:
            yield self.stacks[0], np.ones(len(table), bool), table
            return
        # A search gives a post or two of a long timeline, which a stack would take for all that there is.
        read, written = table.matrix(["window_posts", "post_count"]).T
        left, whole_timeline = np.ones(len(table), bool), ~(read < np.fmin(written, MIN_FOR_A_HABIT))
        for stack in sorted(self.stacks, key=lambda stack: -len(stack.territory.names)):
            shared = len(table.numbers.keys() & stack.territory.names)
            if shared >= max(_LEAST_OF_ITS_OWN * len(stack.territory.names), _LEAST_OF_THE_INPUT * len(table.numbers)):
                own = left & whole_timeline & stack.territory.holds(table) & (stack.evidence(table, None) >= _EVIDENCE)
                left &= ~own
                if own.any():
                    yield stack, own, table.take(own)
        if left.any():
            yield self.portable, left, habits_only(table.take(left))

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
