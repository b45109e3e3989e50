"""Training of the interval net. It reads no labels."""

import torch
from torch import Tensor

from trustnet.core.errors import InputError
from trustnet.data.batches.batch import Batch
from trustnet.data.batches.datamodule import WindowDataModule
from trustnet.data.batches.ragged import Padded
from trustnet.models.interval.network import MIN_GAPS, IntervalNet
from trustnet.models.module import NetworkModule


class IntervalModule(NetworkModule[IntervalNet]):
    """Trains the interval net to reconstruct the intervals between an account's posts.

    Args:
        width: Size of each GRU layer's state.
        layers: GRU layers in the encoder, and in the decoder.
        learning_rate: Adam's rate.
    """

    def __init__(self, width: int = 32, layers: int = 4, learning_rate: float = 3e-3) -> None:
        super().__init__()
        self.width, self.layers, self.learning_rate = width, layers, learning_rate

    def build(self, data: WindowDataModule) -> IntervalNet:
        if data.parts != ["gaps"]:
            raise InputError("The interval net trains on gaps alone. Set data.parts to [gaps].")
        return IntervalNet(self.width, self.layers)

    def forward(self, batch: Batch) -> Tensor:
        """Return the reconstruction error of each window, or NaN where it has too few intervals."""
        gaps = batch["gaps"].compacted()
        enough = gaps.mask.sum(1) >= MIN_GAPS
        errors = torch.full((len(enough),), torch.nan, device=enough.device)
        if not enough.any():
            return errors
        return errors.masked_scatter(enough, self.network(Padded(*(part[enough] for part in gaps))).error)

    def loss(self, batch: Batch) -> Tensor:
        return self(batch).mean()

    def configure_optimizers(self) -> torch.optim.Optimizer:
        return torch.optim.Adam(self.parameters(), self.learning_rate)
