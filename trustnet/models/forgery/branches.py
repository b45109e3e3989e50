"""The colour branch and the frequency branch of the forgery detector."""

import json
from typing import Any, cast

import torch
from torch import Tensor, nn
from torch.nn import functional

from trustnet.data.batches.pretrained import Pretrained
from trustnet.models.network import Backbone
from trustnet.models.pixels import Standardise

_BLUR_SCALES = (2, 4, 8)


def conv_block(inputs: int, outputs: int, kernel: int = 3, stride: int = 1) -> nn.Sequential:
    """Return a convolution followed by group normalisation and GELU.

    Args:
        inputs: Input channels.
        outputs: Output channels, a multiple of 8.
        kernel: Side of the kernel.
        stride: Stride of the convolution.
    """
    # Group norm, so that a picture's score cannot depend on its batch.
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, bias=False), nn.GroupNorm(8, outputs), nn.GELU()
    )


class ColourBranch(Backbone):
    """A frozen timm model that returns feature maps from several depths.

    Args:
        source: The pretrained model.
        depths: Indices of the feature maps.
        side: Side of the pictures, in pixels.
    """

    def __init__(self, source: Pretrained, depths: list[int], side: int) -> None:
        import timm

        super().__init__()
        with source.as_local_dir() as name:
            # A vision transformer is built for one size; a convolutional network takes no such argument.
            config = json.loads((source.folder("config.json") / "config.json").read_bytes())
            size: dict[str, Any] = {"img_size": side} if config["pretrained_cfg"].get("fixed_input_size") else {}
            self.trunk = timm.create_model(name, pretrained=True, features_only=True, out_indices=depths, **size)
        self.trunk.eval().requires_grad_(False)
        self.widths: list[int] = cast(Any, self.trunk).feature_info.channels()
        self.standardise = Standardise(config["pretrained_cfg"]["mean"], config["pretrained_cfg"]["std"])

    def forward(self, pixels: Tensor) -> list[Tensor]:
        return self.trunk(self.standardise(pixels).to(self.dtype))


class FrequencyBranch(nn.Sequential):
    """A CNN of stride 8 over blur residuals at three scales, in which seams and resampling show.

    Args:
        width: Output channels.
    """

    def __init__(self, width: int) -> None:
        super().__init__(
            conv_block(3 * len(_BLUR_SCALES), 16, stride=2),
            conv_block(16, 32, stride=2),
            conv_block(32, width, stride=2),
        )

    def forward(self, pixels: Tensor) -> Tensor:
        picture = pixels.float().contiguous(memory_format=torch.channels_last) / 32
        side = picture.shape[-1]
        smaller = (
            functional.interpolate(picture, side // scale, mode="bilinear", antialias=True) for scale in _BLUR_SCALES
        )
        return super().forward(
            torch.cat([picture - functional.interpolate(small, side, mode="bilinear") for small in smaller], 1)
        )
