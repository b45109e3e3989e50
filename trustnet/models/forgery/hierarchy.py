"""Hierarchical classification over a tree of labels."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from trustnet.core.errors import InputError
from trustnet.data.batches.tensors import UNLABELLED

Tree = dict[str, Any]  # each label to its children, or to None. The first label is the authentic one


def tree_levels(tree: Tree) -> list[list[tuple[str, ...]]]:
    """Return the path to each class on each level. A leaf is repeated on every level below its own.

    Args:
        tree: Each label with its children.
    """
    levels: list[list[tuple[str, ...]]] = []
    nodes: list[tuple[tuple[str, ...], Tree | None]] = [((), tree)]
    while any(children for _, children in nodes):
        nodes = [
            ((*path, name), below) for path, children in nodes for name, below in (children or {path[-1]: None}).items()
        ]
        levels.append([path for path, _ in nodes])
    return levels


def label_path(levels: list[list[tuple[str, ...]]], label: str) -> tuple[str, ...]:
    """Return the longest path to `label` in `levels`, which `tree_levels` gave."""
    path = next((path for level in levels[::-1] for path in level if path[-1] == label), None)
    if path is None:
        raise InputError(f"The kind {label!r} is not in the label tree. Add it to model.tree.")
    return path


class GatedHeads(nn.Module):
    """A linear head for each level of the label tree, gated by the level above.

    Args:
        tree: Each label with its children. The first is the authentic one.
        width: Size of the input vector.
    """

    def __init__(self, tree: Tree, width: int) -> None:
        super().__init__()
        if len(tree) < 2:
            raise InputError("The label tree needs the authentic label and at least one more.")
        self.levels = tree_levels(tree)
        self.heads = nn.ModuleList(nn.Linear(width, len(level)) for level in self.levels)
        self.parents = [
            [above.index(path[:-1]) for path in level]
            for above, level in zip(self.levels, self.levels[1:], strict=False)
        ]

    def forward(self, pooled: Tensor) -> list[Tensor]:
        """Return each level's logits. A child's is multiplied by 1 + its parent's probability (MAPM's eq. 6)."""
        logits = [self.heads[0](pooled).float()]
        for head, parents in zip(self.heads[1:], self.parents, strict=True):
            logits.append(head(pooled).float() * (1 + logits[-1].softmax(1)[:, parents]))
        return logits

    def targets(self, label: str) -> list[int]:
        """Return a label's class on each level, with `UNLABELLED` on the levels below it.

        Args:
            label: A label in the tree.
        """
        path = label_path(self.levels, label)
        reached = [level.index(path[:depth]) for depth, level in enumerate(self.levels[: len(path)], 1)]
        return reached + [UNLABELLED] * (len(self.levels) - len(reached))


def hierarchy_loss(logits: list[Tensor], targets: Tensor) -> Tensor:
    """Return the mean cross-entropy over the levels.

    Args:
        logits: The logits of each level.
        targets: Classes of shape `[pictures, levels]`.
    """
    losses = [
        functional.cross_entropy(level, wanted, ignore_index=UNLABELLED, reduction="none", label_smoothing=0.05)
        for level, wanted in zip(logits, targets.T, strict=True)
    ]
    return torch.stack(losses).mean()
