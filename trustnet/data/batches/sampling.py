"""The order in which windows are drawn, and random numbers that follow a window."""

from collections.abc import Iterator

import torch
from torch import Tensor
from torch.utils.data import DistributedSampler

_SEED_LIMIT = 2**31


class WindowSampler(DistributedSampler[tuple[int, int]]):
    """Yields a window and a seed. The processes of a DDP run share out one stream, so together they draw as one does.

    Args:
        rows: The windows to draw from.
        seed: With the epoch, it sets the order and the windows' seeds. None keeps the order, and the same seeds.
        weights: The chance of each of `rows`, for draws with replacement. By default each is drawn once.
        draws: How many to draw in an epoch, with `weights`.
        processes: How many processes draw.
        rank: Which of them this one is.
    """

    def __init__(
        self,
        rows: Tensor,
        seed: int | None = None,
        weights: Tensor | None = None,
        draws: int | None = None,
        processes: int = 1,
        rank: int = 0,
    ) -> None:
        super().__init__(range(draws or len(rows)), processes, rank, shuffle=seed is not None, seed=seed or 0)  # type: ignore[arg-type]
        self.rows, self.weights = rows, weights

    def __iter__(self) -> Iterator[tuple[int, int]]:
        generator = torch.Generator().manual_seed(self.seed * 1_000_003 + self.epoch * self.shuffle)
        if self.weights is not None:
            limits = self.weights.double().cumsum(0)  # torch.multinomial stops at 2 ** 24 rows
            order = torch.bucketize(torch.rand(self.total_size, generator=generator).double() * limits[-1], limits)
        else:
            order = (
                torch.randperm(len(self.rows), generator=generator) if self.shuffle else torch.arange(len(self.rows))
            )
        rows = self.rows[order[torch.arange(self.total_size) % len(order)]]
        seeds = torch.randint(_SEED_LIMIT, rows.shape, generator=generator)
        own = slice(self.rank, None, self.num_replicas)
        return zip(rows[own].tolist(), seeds[own].tolist(), strict=True)


def uniform(seeds: Tensor, stream: int, count: int = 1) -> Tensor:
    """Return `[windows, count]` numbers from 0 to 1. Each depends on its window's seed, not on the batch or the device.

    Args:
        seeds: The seed of each window.
        stream: Different streams give independent numbers.
        count: How many numbers each window gets.
    """
    state = seeds[:, None] + (stream * 65_536 + torch.arange(count, device=seeds.device)) * 0x9E3779B9
    for _ in range(3):  # an integer hash; 27 by 32 bits cannot overflow
        state = state & 0xFFFFFFFF
        state = (state ^ state >> 16) * 0x45D9F3B
    return (state >> 8 & 0xFFFFFF) / 2**24
