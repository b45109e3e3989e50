"""LightGBM's trees as flat arrays. One walk gives scores and contributions, several times as fast as its predictor."""

import re
from collections.abc import Iterable
from typing import NamedTuple, Self

import numpy as np

from trustnet.core.compiled import compiled
from trustnet.core.errors import InputError

# The bits of LightGBM's `decision_type`. The others mark categorical splits, and zeros as missing.
_DEFAULT_LEFT, _HAS_NAN = 2, 8
_DAMAGED = "The model's trees are damaged. Copy the model again, or train it again."
_ROWS_AT_ONCE = 32  # their walks are independent, so the processor overlaps them


class TreeArrays(NamedTuple):
    """The nodes of many trees. A leaf is its own child.

    Attributes:
        roots: The first node of each tree.
        features: The column that each node tests.
        thresholds: The highest value that goes left.
        nan_goes_right: Where a missing value goes.
        children: The left and the right child.
        values: The mean output of the training rows in each node.
        gains: By how much each split lowered the loss.
    """

    roots: np.ndarray
    features: np.ndarray
    thresholds: np.ndarray
    nan_goes_right: np.ndarray
    children: np.ndarray
    values: np.ndarray
    gains: np.ndarray

    @classmethod
    def parse(cls, models: Iterable[str]) -> Self:
        """Read the trees of `models`, which are in LightGBM's text format."""
        text = "\n".join(models)

        def field(name: str, dtype: type, count: int | None = None) -> np.ndarray:
            cells = " ".join(re.findall(f"\n{name}=(.*)", text)).split()
            if count is not None and len(cells) != count:
                raise InputError(_DAMAGED)
            return np.array(cells, float).astype(dtype)

        def of_splits(name: str, dtype: type) -> np.ndarray:
            return np.pad(field(name, dtype, splits), (0, leaves.sum()))

        # The splits of all trees come first, and then their leaves.
        leaves = field("num_leaves", int)
        splits, tree = (leaves - 1).sum(), np.arange(len(leaves)).repeat(leaves - 1)
        first_split, first_leaf = (leaves - 1).cumsum() - (leaves - 1), splits + leaves.cumsum() - leaves
        decisions, thresholds = of_splits("decision_type", int), of_splits("threshold", float)
        # Within a tree, leaf n is written as -n - 1.
        written = np.array([field(f"{side}_child", int, splits) for side in ("left", "right")])
        # The compiled walk checks no index, and ends only if children come after their parents.
        is_later_split = (written > np.arange(splits) - first_split[tree]) & (written < leaves[tree] - 1)
        is_leaf = (written < 0) & (~written < leaves[tree])
        if (decisions & ~(_DEFAULT_LEFT | _HAS_NAN)).any() or not (is_later_split | is_leaf).all():
            raise InputError(_DAMAGED)
        children = np.arange(len(thresholds), dtype=np.uint32).repeat(2).reshape(-1, 2)
        children[:splits] = np.where(is_leaf, first_leaf[tree] + ~written, first_split[tree] + written).T
        return cls(
            np.where(leaves > 1, first_split, first_leaf).astype(np.uint32),
            of_splits("split_feature", np.uint32),
            thresholds,
            # A split that met no missing value reads one as zero.
            np.where(decisions & _HAS_NAN, decisions & _DEFAULT_LEFT == 0, thresholds < 0),
            children,
            np.append(field("internal_value", float, splits), field("leaf_value", float, leaves.sum())),
            of_splits("split_gain", float),
        )

    def walk(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the sum of the leaves that each of `rows` reaches, and how much each column changed it on the way."""
        if self.features.max() >= rows.shape[1]:
            raise InputError(_DAMAGED)
        sums, changes = np.zeros(len(rows)), np.zeros(rows.shape)
        _walk(*self[:-1], np.ascontiguousarray(rows, float), sums, changes)
        return sums, changes


@compiled
def _walk(
    roots: np.ndarray,
    features: np.ndarray,
    thresholds: np.ndarray,
    nan_goes_right: np.ndarray,
    children: np.ndarray,
    values: np.ndarray,
    rows: np.ndarray,
    sums: np.ndarray,
    changes: np.ndarray,
) -> None:
    reached = np.empty(_ROWS_AT_ONCE, np.uint32)
    for first in range(0, len(rows), _ROWS_AT_ONCE):
        some, changed = rows[first : first + _ROWS_AT_ONCE], changes[first : first + _ROWS_AT_ONCE]
        for root in roots:
            reached.fill(root)
            has_moved = True
            while has_moved:
                has_moved = False
                for row in range(len(some)):
                    node = reached[row]
                    feature = features[node]
                    value = some[row, feature]
                    goes_right = (value > thresholds[node]) | (np.isnan(value) & nan_goes_right[node])
                    reached[row] = child = children[node, np.uint8(goes_right)]
                    changed[row, feature] += values[child] - values[node]
                    has_moved |= children[child, 0] != child
            for row in range(len(some)):
                sums[first + row] += values[reached[row]]
