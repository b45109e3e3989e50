"""Colour and frequency branches, fused at four resolutions, under a mask head and a gated hierarchy of heads."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from trustnet.data.batches.decoding import Framing
from trustnet.data.batches.pretrained import Pretrained
from trustnet.models.forgery.branches import ColourBranch, FrequencyBranch, conv_block
from trustnet.models.forgery.echo import EchoOdds, echoes
from trustnet.models.forgery.hierarchy import GatedHeads, Tree
from trustnet.models.forgery.subject import forged_odds
from trustnet.models.network import Network

_STRIDES = (8, 14, 28, 56)
_PEAK_AREAS = (4, 16, 64)  # cells of the mask


class Finding(NamedTuple):
    levels: list[Tensor]  # logits, from the coarsest level of the tree to the finest
    mask: Tensor  # [pictures, 1, side / 8, side / 8] logits of having been tampered with
    echo: Tensor  # the logit of a forgery, going by the echo alone

    @property
    def odds(self) -> Tensor:
        """The logit of a forgery, from the level that every label trains and from the echo.

        They learn apart, since heads that know their training pictures by heart would learn to ignore the echo.
        For the same reason the heads' odds are too bold on new pictures, and count half.
        """
        return forged_odds(self.levels[0]) / 2 + self.echo


class ForgeryDetector(Network):
    name = "forgery"

    def __init__(
        self, backbone: str, depths: list[int], tree: Tree, side: int, width: int, subject: str, subject_width: int
    ) -> None:
        """`subject` names the dual encoder whose picture vectors the probe reads. It is run outside this network."""
        super().__init__()
        source = Pretrained.pin(backbone)
        self.settings = {"backbone": str(source), "depths": depths, "tree": tree, "side": side, "width": width}
        self.settings |= {"subject": subject, "subject_width": subject_width}
        self.framing, self.sizes = Framing(side), [side // stride for stride in _STRIDES]
        self.colour, self.frequency = ColourBranch(source, depths, side), FrequencyBranch(width)
        self.narrow = nn.ModuleList(
            nn.Sequential(nn.Dropout2d(0.2), conv_block(inputs, width, kernel=1)) for inputs in self.colour.widths
        )
        self.finest = conv_block(width + 1, width)
        self.coarser = nn.ModuleList(conv_block(width, width) for _ in _STRIDES[1:])
        self.fuse = nn.ModuleList(conv_block(2 * width, width) for _ in _STRIDES)
        self.localise = nn.Conv2d(width + 1, 1, 3, padding=1)
        self.dropout = nn.Dropout(0.5)
        pooled = len(_STRIDES) * width + self.colour.widths[-1] + len(_PEAK_AREAS)
        self.echo = EchoOdds()
        self.heads = GatedHeads(tree, pooled)
        self.probe = nn.Buffer(torch.zeros(len(tree), subject_width + 1))
        self.threshold = nn.Buffer(torch.tensor(0.5))

    def forward(self, pixels: Tensor) -> Finding:
        with torch.no_grad():
            colour = [functional.normalize(maps.float()) * maps.shape[1] ** 0.5 for maps in self.colour(pixels)]
            echo, echo_figures = echoes(pixels)
        echo = 4 * _resized(echo, self.sizes[0])
        maps = [self.finest(torch.cat([self.frequency(pixels), echo], 1))]
        seen = torch.stack(
            [_resized(narrow(x), self.sizes[1]) for narrow, x in zip(self.narrow, colour, strict=True)]
        ).sum(0)
        for block, size in zip(self.coarser, self.sizes[1:], strict=True):
            maps.append(seen := block(_resized(seen, size)))
        # Each resolution hears from all of them, as in HRNet.
        maps = [
            fuse(torch.cat([own, torch.stack([_resized(other, own.shape[-1]) for other in maps]).mean(0)], 1))
            for fuse, own in zip(self.fuse, maps, strict=True)
        ]
        mask = self.localise(torch.cat([maps[0], echo], 1)).float()
        # How clear the mask is passes no dropout, so that the heads lean on it.
        ranked = mask.flatten(1).sort(descending=True).values
        peaks = torch.stack([ranked[:, :area].mean(1) for area in _PEAK_AREAS], 1)
        overall = self.dropout(torch.cat([x.mean((2, 3)).float() for x in (*maps, colour[-1])], 1))
        return Finding(self.heads(torch.cat([overall / 2, peaks], 1)), mask, self.echo(echo_figures))

    def pictures(self, pixels: Tensor) -> Tensor:
        return self(pixels).odds[:, None]


def _resized(maps: Tensor, side: int) -> Tensor:
    if maps.shape[-1] > side:
        return functional.adaptive_avg_pool2d(maps, side)
    return maps if maps.shape[-1] == side else functional.interpolate(maps, side, mode="bilinear")
