"""Rows of unequal length, stored flat and padded on demand."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import torch
from torch import Tensor

UNKNOWN = -1  # among integers, as NaN is among floats


def is_known(values: Tensor) -> Tensor:
    """Return which of `values` are neither NaN nor `UNKNOWN`."""
    return ~values.isnan() if values.is_floating_point() else values != UNKNOWN


class Padded(NamedTuple):
    """Rows that are padded to one length.

    Attributes:
        values: A `[rows, longest]` tensor, zero where the mask is false. It may have more dimensions.
        mask: True for the real, known items.
    """

    values: Tensor
    mask: Tensor

    @classmethod
    def of(cls, values: Tensor) -> "Padded":
        """Mask the unknown items of `values`."""
        return cls(values, is_known(values)).only(True)

    def only(self, kept: Tensor | bool) -> "Padded":
        """Mask all but the items in `kept`, which is broadcast."""
        mask = self.mask & kept
        return Padded(self.values.masked_fill(~mask, 0), mask)

    def compacted(self) -> "Padded":
        """Move the known items of each row to its start."""
        order = self.mask.argsort(dim=1, descending=True, stable=True)
        return Padded(self.values.gather(1, order), self.mask.gather(1, order))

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

    def known_counts(self) -> Tensor:
        """Return how many known items each row has."""
        return torch.nn.functional.pad(is_known(self.values).cumsum(0), (1, 0))[self.offsets].diff()

    def take(self, rows: Tensor) -> Self:
        """Return `rows`, still ragged."""
        lengths = self.lengths(rows)
        shifts = (self.offsets[rows] - lengths.cumsum(0) + lengths).repeat_interleave(lengths)
        return self.from_lengths(
            self.values.index_select(0, shifts + torch.arange(len(shifts), device=rows.device)), lengths
        )

    def pad(self, rows: Tensor, first: Tensor | int = 0, limit: int | None = None) -> Padded:
        """Return `rows`, padded to the longest of them. Unknown items are masked.

        Args:
            rows: The indices of the rows.
            first: The item at which each row starts.
            limit: The most items to take of each.
        """
        lengths = (self.lengths(rows) - first).clamp(0, limit)
        steps = torch.arange(int(lengths.max()) if len(rows) else 0, device=rows.device)
        inside = steps < lengths[:, None]
        values = self.values[((self.offsets[rows] + first)[:, None] + steps) * inside]
        return Padded.of(values).only(inside if values.ndim == 2 else inside[..., None])

    def to(self, device: torch.device, non_blocking: bool = True) -> Self:
        """Return a copy on `device`. `non_blocking` is as in `Tensor.to`."""
        return type(self)(*(part.to(device, non_blocking=non_blocking) for part in (self.values, self.offsets)))

    def pin_memory(self) -> Self:
        """Return a copy in page-locked memory. A `DataLoader` calls this."""
        return type(self)(self.values.pin_memory(), self.offsets.pin_memory())


def length_buckets(lengths: Tensor, budget: int) -> list[Tensor]:
    """Group rows by their `lengths`, longest first, so that a padded group has at most `budget` items, or one row."""
    order = lengths.argsort(descending=True, stable=True)
    buckets, start = [], 0
    while start < len(order):
        size = max(1, budget // max(1, int(lengths[order[start]])))
        buckets.append(order[start : start + size])
        start += size
    return buckets
