"""Normalisation of pixels for a pretrained model."""

from collections.abc import Sequence

from torch import Tensor


class Standardise:
    """Per-channel normalisation of byte pixels. It is not a module, so half precision cannot round its constants.

    Args:
        mean: Mean of each channel, on a scale of 0 to 1.
        std: Standard deviation of each channel, on the same scale.
    """

    def __init__(self, mean: Sequence[float], std: Sequence[float]) -> None:
        self.mean, self.std = (Tensor(list(values))[:, None, None] * 255 for values in (mean, std))

    def __call__(self, pixels: Tensor) -> Tensor:
        mean, std = (values.to(pixels.device, non_blocking=True) for values in (self.mean, self.std))
        return (pixels - mean) / std
