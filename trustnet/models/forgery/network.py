"""The forgery detector's network."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from trustnet.data.batches.decoding import Framing
from trustnet.data.batches.pretrained import Pretrained
from trustnet.models.forgery.branches import ColourBranch, FrequencyBranch, conv_block
from trustnet.models.forgery.copy_move import CopyMoveLogit, copy_move_evidence
from trustnet.models.forgery.hierarchy import GatedHeads, Tree
from trustnet.models.forgery.probe import forged_logit
from trustnet.models.network import Network

_STRIDES = (8, 14, 28, 56)
_PEAK_AREAS = (4, 16, 64)  # cells of the mask


class ForgeryOutput(NamedTuple):
    """The forgery detector's logits for a batch of pictures."""

    levels: list[Tensor]  # logits, from the coarsest level of the tree to the finest
    mask: Tensor  # [pictures, 1, side / 8, side / 8] logits of having been tampered with
    copy_move: Tensor  # the logit of a forgery, from the copy-move evidence alone

    @property
    def logit(self) -> Tensor:
        """The logit of a forgery: the sum of the coarsest head's and the copy-move term's.

        The two train separately, since heads that overfit would learn to ignore the copy-move term. The head is
        overconfident on new pictures, so it counts half.
        """
        return forged_logit(self.levels[0]) / 2 + self.copy_move


class ForgeryDetector(Network):
    """Colour and frequency branches, fused at four resolutions, with a mask head and hierarchical class heads.

    Args:
        backbone: A timm model's hub name or folder.
        depths: Which of its feature maps are read.
        tree: Each label with its children. The first is the authentic one.
        side: Side of the pictures, in pixels.
        width: Channels at each resolution.
        subject: The dual encoder whose picture embeddings the linear probe reads. It runs outside this network.
        subject_width: Size of those embeddings.
    """

    name = "forgery"

    def __init__(
        self, backbone: str, depths: list[int], tree: Tree, side: int, width: int, subject: str, subject_width: int
    ) -> None:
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
        self.copy_move = CopyMoveLogit()
        self.heads = GatedHeads(tree, pooled)
        self.probe = nn.Buffer(torch.zeros(len(tree), subject_width + 1))
        self.threshold = nn.Buffer(torch.tensor(0.5))

    def forward(self, pixels: Tensor) -> ForgeryOutput:
        with torch.no_grad():
            colour = [functional.normalize(maps.float()) * maps.shape[1] ** 0.5 for maps in self.colour(pixels)]
            similarity, statistics = copy_move_evidence(pixels)
        similarity = 4 * _resized(similarity, self.sizes[0])
        maps = [self.finest(torch.cat([self.frequency(pixels), similarity], 1))]
        hidden = torch.stack(
            [_resized(narrow(x), self.sizes[1]) for narrow, x in zip(self.narrow, colour, strict=True)]
        ).sum(0)
        for block, size in zip(self.coarser, self.sizes[1:], strict=True):
            maps.append(hidden := block(_resized(hidden, size)))
        # Multi-resolution fusion, as in HRNet.
        maps = [
            fuse(torch.cat([own, torch.stack([_resized(other, own.shape[-1]) for other in maps]).mean(0)], 1))
            for fuse, own in zip(self.fuse, maps, strict=True)
        ]
        mask = self.localise(torch.cat([maps[0], similarity], 1)).float()
        # The peaks of the mask skip dropout, so that the heads rely on them.
        ranked = mask.flatten(1).sort(descending=True).values
        peaks = torch.stack([ranked[:, :area].mean(1) for area in _PEAK_AREAS], 1)
        overall = self.dropout(torch.cat([x.mean((2, 3)).float() for x in (*maps, colour[-1])], 1))
        return ForgeryOutput(self.heads(torch.cat([overall / 2, peaks], 1)), mask, self.copy_move(statistics))

    def pictures(self, pixels: Tensor) -> Tensor:
        """Return a column of forgery logits.

        Args:
            pixels: Bytes of shape `[pictures, 3, side, side]`.
        """
        return self(pixels).logit[:, None]


def _resized(maps: Tensor, side: int) -> Tensor:
    if maps.shape[-1] > side:
        return functional.adaptive_avg_pool2d(maps, side)
    return maps if maps.shape[-1] == side else functional.interpolate(maps, side, mode="bilinear")
