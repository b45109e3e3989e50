"""The base models of a stack."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from trustnet.features.table import FeatureTable
from trustnet.heads.fused.kernel import KernelModel
from trustnet.heads.fused.linear import LinearModel
from trustnet.heads.fused.perceptron import Perceptron
from trustnet.heads.fused.trees import FEW_COLUMNS, RANDOM_SPLITS, SHALLOW, TreeModel

Member = TreeModel | KernelModel | LinearModel | Perceptron
FitMembers = Callable[[FeatureTable, np.ndarray, list[LinearModel], int], "Members"]  # as `Members.fit`


@dataclass(frozen=True)
class Members:
    """The base models of a stack. A model is None if the training rows gave it nothing to learn from.

    Each has `logits`, `contributions` and `evidence`.

    Attributes:
        trees: Boosted trees on all scalars, on the monotone ones, and on those of the profile.
        kernel: The kernel model on all scalars.
        vectors: A linear model for each vector feature.
        perceptrons: The top of the account network, at several strengths of its penalty.
    """

    trees: list[TreeModel | None]
    kernel: KernelModel | None
    vectors: list[LinearModel | None]
    perceptrons: list[Perceptron | None] = field(default_factory=list)

    @classmethod
    def fit(cls, table: FeatureTable, is_fake: np.ndarray, unfitted: list[LinearModel], seed: int = 0) -> Self:
        """Fit every base model.

        Args:
            table: The features of the accounts.
            is_fake: Whether each account is fake.
            unfitted: The linear models, with their columns and scales chosen.
            seed: Seed of the trees.
        """
        # With few labels, trees on a subset of the features generalise better than those on all of them.
        traits = {name: table.traits_of(name) for name in table.known_scalars()}
        directed = [name for name, own in traits.items() if own.monotone_direction]
        profile = [name for name, own in traits.items() if own.source == "profile"]
        trees = [
            TreeModel.fit(table, is_fake, list(traits), [RANDOM_SPLITS, FEW_COLUMNS], seed=seed) if traits else None,
            TreeModel.fit(table, is_fake, directed, [SHALLOW], monotone=True, seed=seed) if directed else None,
            TreeModel.fit(table, is_fake, profile, [SHALLOW], seed=seed) if profile else None,
        ]
        return cls(trees, KernelModel.fit(table, is_fake), [each.fit(table, is_fake) for each in unfitted])

    def logits(self, table: FeatureTable) -> np.ndarray:
        """Return a column of logits for each member on `table`, and a last column of zeros for the stack's prior."""
        return np.column_stack([each.logits(table) if each else np.zeros(len(table)) for each in (*self.models, None)])

    @property
    def models(self) -> list[Member | None]:
        """The members, in the order of a stack's weights."""
        return [*self.trees, self.kernel, *self.vectors, *self.perceptrons]
