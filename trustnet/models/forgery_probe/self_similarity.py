"""Evidence of a copy-move: a part of a picture that matches another part in its fine detail."""

import torch
from torch import Tensor
from torch.nn import functional

STATISTICS = 5
_CANDIDATES, _NEAREST_OFFSET, _CELL = 4, 8, 8


def self_similarity(pixels: Tensor) -> tuple[Tensor, Tensor]:
    """Return a map of stride 8 of how well each place matches at the likeliest offset, and `STATISTICS` numbers.

    The peaks of the autocorrelation propose offsets, and local correlation verifies each.

    Args:
        pixels: Bytes of shape `[pictures, 3, side, side]`.
    """
    with torch.autocast(pixels.device.type, enabled=False):
        residual = _residual(pixels.float().mean(1, keepdim=True))
        strength, offsets = _peaks(residual)
        cells = _local_correlation(residual, offsets)
        narrow, wide = _box_blur(cells, 3), _box_blur(cells, 5).amax((2, 3))
        # A copy matches at one offset only, and a pattern or a line of text at several.
        ranked = narrow.flatten(2).topk(4).values.mean(2).sort(descending=True).values
        statistics = torch.column_stack([strength[:, :2].log(), ranked[:, :2], wide.amax(1)])
        best = offsets.gather(1, wide.argmax(1)[:, None, None].expand(-1, 1, 2))
        both_ends = _local_correlation(residual, torch.cat([best, -best], 1))
        return _box_blur(both_ends, 3).amax(1, keepdim=True), statistics


def _residual(grey: Tensor) -> Tensor:
    """High-pass, contrast-normalised and partly whitened, so that edges and textures do not hide a copy."""
    detail = grey - _box_blur(grey, 7)  # a finer residual would not survive resizing and compression
    spectrum = torch.fft.rfft2(detail / (_box_blur(detail.square(), 7) + 4).sqrt())
    residual = torch.fft.irfft2(spectrum / (_box_blur(spectrum.abs(), 5) + 1e-3) ** 0.7, grey.shape[2:])
    return residual / (residual.std((2, 3), keepdim=True) + 1e-6)


def _peaks(residual: Tensor) -> tuple[Tensor, Tensor]:
    """The standard scores and the offsets of the highest local maxima of the autocorrelation."""
    side = residual.shape[-1]
    correlation = torch.fft.irfft2(torch.fft.rfft2(residual).abs().square(), (side, side))[:, 0]
    steps = torch.arange(side, device=residual.device)
    distance = torch.minimum(steps, side - steps)
    # Straight edges and JPEG's grid repeat along the axes. The lower half mirrors the upper.
    searched = (steps[:, None] <= side // 2) & (distance[:, None] * distance > 0)
    searched &= torch.maximum(distance[:, None], distance) > _NEAREST_OFFSET
    correlation = correlation * searched
    scores = correlation / ((correlation.square().sum((1, 2), keepdim=True) / searched.sum()).sqrt() + 1e-6)
    strengths, offsets = [], []
    for _ in range(_CANDIDATES):
        strength, place = scores.flatten(1).max(1)
        strengths.append(strength.clamp(min=1))
        offsets.append(torch.stack([place // side, place % side], 1))
        near_rows, near_columns = ((steps - offsets[-1][..., None]).abs() <= 2).unbind(1)
        scores = scores * ~(near_rows[:, :, None] & near_columns[:, None])
    return torch.stack(strengths, 1), torch.stack(offsets, 1)


def _local_correlation(residual: Tensor, offsets: Tensor) -> Tensor:
    """For each offset and cell, 1 where the picture equals its shifted self, and about 0 where they are unrelated."""
    side = residual.shape[-1]
    down, across = ((torch.arange(side, device=residual.device) + offsets[..., None]) % side).unbind(2)
    moved = residual.flatten(1).gather(1, (down[..., None] * side + across[..., None, :]).flatten(1))
    moved = moved.unflatten(1, (-1, side, side))
    energy = functional.avg_pool2d(residual.square() + moved.square(), _CELL)
    return 2 * functional.avg_pool2d(residual * moved, _CELL) / (energy + 0.3)


def _box_blur(values: Tensor, size: int) -> Tensor:
    padded = functional.pad(values, [size // 2] * 4, "replicate")
    return padded.unfold(2, size, 1).mean(-1).unfold(3, size, 1).mean(-1)
