"""The models that a stack weighs."""

from dataclasses import dataclass
from typing import Protocol, Self

import numpy as np

from trustnet.features.table import FeatureTable
from trustnet.heads.fused.kernel import KernelModel
from trustnet.heads.fused.linear import LinearModel
from trustnet.heads.fused.trees import FEW_COLUMNS, RANDOM_SPLITS, SHALLOW, TreeModel


class Member(Protocol):
    def logits(self, table: FeatureTable) -> np.ndarray: ...

    def contributions(self, table: FeatureTable) -> dict[str, np.ndarray]:
        """Each signal's share of the logit."""

    def evidence(self, table: FeatureTable) -> np.ndarray:
        """From 0 to 1: how much of what it relies on each account has."""


@dataclass(frozen=True)
class Members:
    """None stands where the training rows gave nothing to learn from."""

    trees: list[TreeModel | None]
    kernel: KernelModel | None
    vectors: list[LinearModel | None]

    @classmethod
    def fit(cls, table: FeatureTable, is_fake: np.ndarray, unfitted: list[LinearModel]) -> Self:
        # The two narrow members carry a few labels further than a hundred numbers would.
        traits = {name: table.traits_of(name) for name in table.known_scalars()}
        directed = [name for name, own in traits.items() if own.monotone_direction]
        profile = [name for name, own in traits.items() if own.source == "profile"]
        trees = [
            TreeModel.fit(table, is_fake, list(traits), [RANDOM_SPLITS, FEW_COLUMNS]) if traits else None,
            TreeModel.fit(table, is_fake, directed, [SHALLOW], monotone=True) if directed else None,
            TreeModel.fit(table, is_fake, profile, [SHALLOW]) if profile else None,
        ]
        return cls(trees, KernelModel.fit(table, is_fake), [each.fit(table, is_fake) for each in unfitted])

    def logits(self, table: FeatureTable) -> np.ndarray:
        """A column for each, and an empty one for a prior."""
        return np.column_stack([each.logits(table) if each else np.zeros(len(table)) for each in self.beside(None)])

    def beside(self, prior: Member | None) -> list[Member | None]:
        return [*self.trees, self.kernel, *self.vectors, prior]
