"""The trace of a copy-move: a picture's fine grain, repeated at one offset."""

import torch
from torch import Tensor, nn
from torch.nn import functional

_CANDIDATES = 4
_NEAREST_OFFSET = 8
_CELL = 8


class EchoOdds(nn.Module):
    """A clear echo is strong evidence of a forgery, and no echo is weak evidence against one."""

    def __init__(self) -> None:
        super().__init__()
        self.weights = nn.Parameter(torch.full((3,), 2.0))
        self.onset, self.floor = nn.Parameter(torch.tensor(2.0)), nn.Parameter(torch.tensor(-0.5))

    def forward(self, figures: Tensor) -> Tensor:
        return functional.softplus((figures * self.weights).sum(1) - self.onset) + self.floor


def echoes(pixels: Tensor) -> tuple[Tensor, Tensor]:
    """A map of where the grain recurs, at an eighth of the size, and a few figures for how clearly it does.

    The peaks of the grain's autocorrelation propose offsets, and local correlation then checks each.
    """
    with torch.autocast(pixels.device.type, enabled=False):
        grain = _grain(pixels)
        strength, rows, columns = _peaks(grain)
        count, _, side, _ = grain.shape
        steps = torch.arange(side, device=grain.device)
        energy, maps = _local_mean(grain.square()), []
        for sign in (1, -1):  # the copy and its original
            down, across = ((steps + sign * offset[..., None]) % side for offset in (rows, columns))
            moved = grain.flatten(1).gather(1, (down[..., None] * side + across[..., None, :]).flatten(1))
            moved = moved.view(count, _CANDIDATES, side, side)
            maps.append(_local_mean(grain * moved) / (energy * _local_mean(moved.square()) + 1e-4).sqrt())
        likeness = torch.maximum(*maps)
        best = likeness.flatten(2).topk(8).values.mean(2).amax(1)
        figures = [(strength[:, 0] / 4.5).log() * 2, (strength[:, 0] / strength[:, -1]).log() * 2, (best - 0.3) * 4]
        return likeness.amax(1, keepdim=True), torch.stack(figures, 1)


def _box(values: Tensor, size: int) -> Tensor:
    return functional.avg_pool2d(values, size, 1, size // 2, count_include_pad=False)


def _local_mean(values: Tensor) -> Tensor:
    return _box(functional.avg_pool2d(values, _CELL), 3)


def _grain(pixels: Tensor) -> Tensor:
    """Detail at even contrast, partly whitened, so that edges and regular textures do not drown a copy."""
    grey = pixels.float().mean(1, keepdim=True)
    detail = grey - _box(grey, 3)
    spectrum = torch.fft.rfft2(detail / (_box(detail.square(), 7) + 4).sqrt())
    grain = torch.fft.irfft2(spectrum / (_box(spectrum.abs(), 5) + 1e-3) ** 0.6, grey.shape[2:])
    return grain / (grain.std((2, 3), keepdim=True) + 1e-6)


def _peaks(grain: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    side = grain.shape[-1]
    correlation = torch.fft.irfft2(torch.fft.rfft2(grain).abs().square(), (side, side))
    steps = torch.arange(side, device=grain.device)
    reach = torch.minimum(steps, side - steps)
    # Straight edges and JPEG's grid repeat along the axes. The lower half mirrors the upper.
    searched = (steps[:, None] <= side // 2) & (reach[:, None] * reach > 0)
    searched &= torch.maximum(reach[:, None], reach) > _NEAREST_OFFSET
    correlation = (correlation * searched).flatten(1)
    strength, where = (correlation / ((correlation.square().sum(1, keepdim=True) / searched.sum()).sqrt() + 1e-6)).topk(
        _CANDIDATES
    )
    return strength.clamp(min=1), where // side, where % side
