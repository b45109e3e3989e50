"""Pixels for a pretrained model."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn.functional import interpolate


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


def calibration_pictures(side: int, generator: torch.Generator) -> Tensor:
    """Return random pictures of textured blobs on a smooth ground, for int8 calibration.

    A vision transformer has its outliers in the patches of a plain background, which noise alone would not show.

    Args:
        side: Side of the pictures, in pixels.
        generator: The source of the randomness.
    """

    def field(cells: int, channels: int = 3, mode: str = "bilinear") -> Tensor:
        return interpolate(torch.rand(2, channels, cells, cells, generator=generator), side, mode=mode)

    return 255 * torch.where(field(6, 1, "bicubic") < 0.6, field(2), (field(12) + field(60)) / 2)
