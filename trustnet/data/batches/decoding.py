"""Decoding of picture files into tensors. A missing or unreadable picture gives None."""

import io
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from PIL import Image, ImageOps
from torch import Tensor

from trustnet.data.io.limits import MAX_PIXELS
from trustnet.data.io.picture_files import read_picture

_FORMATS = ["JPEG", "PNG", "GIF", "WEBP", "BMP"]
# JPEG decodes several times faster at a fraction of its size. Being fixed, this gives each model the same pixels
# whichever others run beside it.
_DECODED_SIDE = 448


class Framing(NamedTuple):
    """How pictures are resized to a model's square input.

    Attributes:
        side: The side of the square, in pixels.
        crop: Whether to crop to the centre. Otherwise the picture is squeezed.
        resampling: The resampling filter.
    """

    side: int = 224
    crop: bool = False
    resampling: Image.Resampling = Image.Resampling.BILINEAR

    def apply(self, picture: Image.Image) -> Tensor:
        """Return `picture` as a `[3, side, side]` tensor of bytes."""
        size = (self.side, self.side)
        square = ImageOps.fit(picture, size, self.resampling) if self.crop else picture.resize(size, self.resampling)
        return torch.from_numpy(np.array(square)).permute(2, 0, 1)


def decode_picture(content: bytes | None) -> Image.Image | None:
    """Decode `content` to upright RGB, on white where it is transparent. An animation gives its first frame."""
    if content is None:
        return None
    try:
        picture: Image.Image = Image.open(io.BytesIO(content), formats=_FORMATS)
        if picture.width * picture.height > MAX_PIXELS:
            return None
        picture.draft("RGB", (_DECODED_SIDE, _DECODED_SIDE))
        picture = ImageOps.exif_transpose(picture)
        if picture.mode.startswith("I;16"):  # converting would clip it to white
            picture = Image.fromarray((np.asarray(picture) >> 8).astype(np.uint8))
        if picture.has_transparency_data:
            picture = Image.alpha_composite(Image.new("RGBA", picture.size, "white"), picture.convert("RGBA"))
        return picture.convert("RGB")
    except OSError, ValueError, SyntaxError, Image.DecompressionBombError:
        return None


def load_image(folder: Path, name: str, framing: Framing) -> Tensor | None:
    """Read, decode and resize one picture.

    Args:
        folder: The data folder.
        name: The picture's path in it.
        framing: How to resize it.
    """
    picture = decode_picture(read_picture(folder, name))
    return None if picture is None else framing.apply(picture)
