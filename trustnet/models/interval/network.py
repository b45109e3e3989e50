"""The interval net."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence

from trustnet.data.batches.ragged import Padded
from trustnet.models.network import Network

MAX_GAP_MINUTES = 2880
MIN_GAPS = 2  # the first gap is only an input


class Reconstruction(NamedTuple):
    """The interval net's output for a batch of windows."""

    error: Tensor  # [windows], the mean squared error
    embedding: Tensor  # [windows, layers * width], the encoder's last state
    errors: Tensor  # [windows, intervals - 1], the squared error of each interval after the first


def log_scale(minutes: Tensor) -> Tensor:
    """Return log(1 + log(1 + x)) of the clipped intervals.

    Args:
        minutes: Intervals between posts.
    """
    return minutes.clamp(0, MAX_GAP_MINUTES).log1p().log1p()


class IntervalNet(Network):
    """A GRU autoencoder over the intervals between an account's posts.

    Args:
        width: Size of each GRU layer's state.
        layers: GRU layers in the encoder, and in the decoder.
    """

    name = "interval"

    def __init__(self, width: int = 32, layers: int = 4) -> None:
        super().__init__()
        self.settings = {"width": width, "layers": layers}
        self.embedding_width = layers * width
        self.encoder = nn.GRU(1, width, layers, batch_first=True)
        self.decoder = nn.GRU(1, width, layers, batch_first=True)
        self.output = nn.Linear(width, 1)

    def forward(self, minutes: Padded) -> Reconstruction:
        """Reconstruct `minutes`, which holds at least `MIN_GAPS` intervals for each window."""
        gaps = log_scale(minutes.values)[..., None]
        lengths = minutes.mask.sum(1).cpu()
        _, state = self.encoder(pack_padded_sequence(gaps, lengths, batch_first=True, enforce_sorted=False))
        # The decoder needs no packing: padding comes last, so it reaches only steps that are masked.
        steps, _ = self.decoder(gaps[:, :-1], state)
        squared = (self.output(steps).float() - gaps[:, 1:]).squeeze(-1).square()
        counted = minutes.mask[:, 1:]
        error = torch.where(counted, squared, 0).sum(1) / counted.sum(1)
        return Reconstruction(error, state.transpose(0, 1).flatten(1), squared)
