"""Rows of unequal length, stored flat and padded on demand."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import torch
from torch import Tensor


class Padded(NamedTuple):
    """Rows that are padded to one length.

    Attributes:
        values: A `[rows, longest]` tensor, zero where the mask is false.
        mask: True for the real items.
    """

    values: Tensor
    mask: Tensor

    def to(self, device: torch.device, non_blocking: bool = True) -> "Padded":
        """Return a copy on `device`. `non_blocking` is as in `Tensor.to`."""
        return Padded(*(part.to(device, non_blocking=non_blocking) for part in self))


@dataclass(frozen=True)
class Ragged:
    """Rows of unequal length, stored end to end.

    Attributes:
        values: The items of all rows.
        offsets: Row i is `values[offsets[i]:offsets[i + 1]]`.
    """

    values: Tensor
    offsets: Tensor

    @classmethod
    def from_lengths(cls, values: Tensor, lengths: Tensor) -> Self:
        """Split the flat `values` into rows of the given `lengths`."""
        return cls(values, torch.nn.functional.pad(lengths.cumsum(0), (1, 0)))

    @classmethod
    def from_lists(cls, rows: Sequence[Sequence[int]]) -> Self:
        """Build from `rows` of integers."""
        values = np.fromiter(itertools.chain.from_iterable(rows), np.int32)
        return cls.from_lengths(torch.from_numpy(values), torch.tensor(list(map(len, rows)), dtype=torch.long))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def lengths(self, rows: Tensor | None = None) -> Tensor:
        """Return the lengths of `rows`, by default of all."""
        return self.offsets.diff() if rows is None else self.offsets[rows + 1] - self.offsets[rows]

    def pad(self, rows: Tensor) -> Padded:
        """Return `rows`, padded to the longest of them."""
        lengths = self.lengths(rows)
        steps = torch.arange(int(lengths.max()) if len(rows) else 0)
        mask = steps < lengths[:, None]
        values = self.values.new_zeros(mask.shape)
        values[mask] = self.values[(self.offsets[rows, None] + steps)[mask]]
        return Padded(values, mask)


def length_buckets(lengths: Tensor, budget: int) -> list[Tensor]:
    """Group rows by their `lengths`, longest first, so that a padded group has at most `budget` items, or one row."""
    order = lengths.argsort(descending=True, stable=True)
    buckets, start = [], 0
    while start < len(order):
        size = max(1, budget // max(1, int(lengths[order[start]])))
        buckets.append(order[start : start + size])
        start += size
    return buckets
