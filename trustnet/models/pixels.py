"""Bytes to the range that a pretrained model expects."""

from collections.abc import Sequence

from torch import Tensor


class Standardise:
    """No module, so that casting a model to half precision does not round its constants."""

    def __init__(self, mean: Sequence[float], spread: Sequence[float]) -> None:
        self.mean, self.spread = (Tensor(list(values))[:, None, None] * 255 for values in (mean, spread))

    def __call__(self, pixels: Tensor) -> Tensor:
        mean, spread = (values.to(pixels.device, non_blocking=True) for values in (self.mean, self.spread))
        return (pixels - mean) / spread
