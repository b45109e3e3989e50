"""Rows of unequal length, stored flat and padded on demand."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import torch
from torch import Tensor


class Padded(NamedTuple):
    values: Tensor  # [rows, longest], zero where the mask is false
    mask: Tensor

    def to(self, device: torch.device, non_blocking: bool = True) -> "Padded":
        return Padded(*(part.to(device, non_blocking=non_blocking) for part in self))


@dataclass(frozen=True)
class Ragged:
    values: Tensor
    offsets: Tensor  # row i is values[offsets[i]:offsets[i + 1]]

    @classmethod
    def from_lengths(cls, values: Tensor, lengths: Tensor) -> Self:
        return cls(values, torch.nn.functional.pad(lengths.cumsum(0), (1, 0)))

    @classmethod
    def from_lists(cls, rows: Sequence[Sequence[int]]) -> Self:
        values = np.fromiter(itertools.chain.from_iterable(rows), np.int32)
        return cls.from_lengths(torch.from_numpy(values), torch.tensor(list(map(len, rows)), dtype=torch.long))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def lengths(self, rows: Tensor | None = None) -> Tensor:
        return self.offsets.diff() if rows is None else self.offsets[rows + 1] - self.offsets[rows]

    def pad(self, rows: Tensor) -> Padded:
        lengths = self.lengths(rows)
        steps = torch.arange(int(lengths.max()) if len(rows) else 0)
        mask = steps < lengths[:, None]
        values = self.values.new_zeros(mask.shape)
        values[mask] = self.values[(self.offsets[rows, None] + steps)[mask]]
        return Padded(values, mask)


def length_buckets(lengths: Tensor, budget: int) -> list[Tensor]:
    """Group rows, longest first, so that each padded group holds at most `budget` items, or else one row."""
    order = lengths.argsort(descending=True, stable=True)
    buckets, start = [], 0
    while start < len(order):
        size = max(1, budget // max(1, int(lengths[order[start]])))
        buckets.append(order[start : start + size])
        start += size
    return buckets
