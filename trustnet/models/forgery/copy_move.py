"""Copy-move detection by the autocorrelation of a picture's noise residual."""

import torch
from torch import Tensor, nn
from torch.nn import functional

_CANDIDATES = 4
_NEAREST_OFFSET = 8
_CELL = 8


class CopyMoveLogit(nn.Module):
    """Maps copy-move statistics to a logit. It is bounded below, since most forgeries are not copies."""

    def __init__(self) -> None:
        super().__init__()
        self.weights = nn.Parameter(torch.full((3,), 2.0))
        self.onset, self.floor = nn.Parameter(torch.tensor(2.0)), nn.Parameter(torch.tensor(-0.5))

    def forward(self, statistics: Tensor) -> Tensor:
        return functional.softplus((statistics * self.weights).sum(1) - self.onset) + self.floor


def copy_move_evidence(pixels: Tensor) -> tuple[Tensor, Tensor]:
    """Return a self-similarity map of stride 8, and three statistics of the best match.

    The peaks of the autocorrelation propose offsets, and local correlation verifies each.

    Args:
        pixels: Bytes of shape `[pictures, 3, side, side]`.
    """
    with torch.autocast(pixels.device.type, enabled=False):
        residual = _noise_residual(pixels)
        strength, rows, columns = _peaks(residual)
        count, _, side, _ = residual.shape
        steps = torch.arange(side, device=residual.device)
        energy, maps = _local_mean(residual.square()), []
        for sign in (1, -1):  # the copy and its original
            down, across = ((steps + sign * offset[..., None]) % side for offset in (rows, columns))
            moved = residual.flatten(1).gather(1, (down[..., None] * side + across[..., None, :]).flatten(1))
            moved = moved.view(count, _CANDIDATES, side, side)
            maps.append(_local_mean(residual * moved) / (energy * _local_mean(moved.square()) + 1e-4).sqrt())
        similarity = torch.maximum(*maps)
        best = similarity.flatten(2).topk(8).values.mean(2).amax(1)
        statistics = [(strength[:, 0] / 4.5).log() * 2, (strength[:, 0] / strength[:, -1]).log() * 2, (best - 0.3) * 4]
        return similarity.amax(1, keepdim=True), torch.stack(statistics, 1)


def _box_blur(values: Tensor, size: int) -> Tensor:
    return functional.avg_pool2d(values, size, 1, size // 2, count_include_pad=False)


def _local_mean(values: Tensor) -> Tensor:
    return _box_blur(functional.avg_pool2d(values, _CELL), 3)


def _noise_residual(pixels: Tensor) -> Tensor:
    """High-pass, contrast-normalised and partly whitened, so that edges and textures do not hide a copy."""
    grey = pixels.float().mean(1, keepdim=True)
    detail = grey - _box_blur(grey, 3)
    spectrum = torch.fft.rfft2(detail / (_box_blur(detail.square(), 7) + 4).sqrt())
    residual = torch.fft.irfft2(spectrum / (_box_blur(spectrum.abs(), 5) + 1e-3) ** 0.6, grey.shape[2:])
    return residual / (residual.std((2, 3), keepdim=True) + 1e-6)


def _peaks(residual: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    side = residual.shape[-1]
    correlation = torch.fft.irfft2(torch.fft.rfft2(residual).abs().square(), (side, side))
    steps = torch.arange(side, device=residual.device)
    distance = torch.minimum(steps, side - steps)
    # Straight edges and JPEG's grid repeat along the axes. The lower half mirrors the upper.
    searched = (steps[:, None] <= side // 2) & (distance[:, None] * distance > 0)
    searched &= torch.maximum(distance[:, None], distance) > _NEAREST_OFFSET
    correlation = (correlation * searched).flatten(1)
    strength, where = (correlation / ((correlation.square().sum(1, keepdim=True) / searched.sum()).sqrt() + 1e-6)).topk(
        _CANDIDATES
    )
    return strength.clamp(min=1), where // side, where % side
