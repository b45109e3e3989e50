"""Picture files to tensors. A picture that cannot be had is None, whatever the reason."""

import io
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
import xxhash
from PIL import Image, ImageOps
from torch import Tensor

MAX_BYTES = 50_000_000
MAX_PIXELS = 64_000_000
_FORMATS = ["JPEG", "PNG", "GIF", "WEBP", "BMP"]
# JPEG decodes several times faster at a fraction of its size. Being fixed, this gives each model the same pixels
# whichever others run beside it.
_DECODED_SIDE = 448


class Framing(NamedTuple):
    """How a model wants its pictures made square: squeezed, or with `crop` cut to their centre."""

    side: int = 224
    crop: bool = False
    resampling: Image.Resampling = Image.Resampling.BILINEAR

    def apply(self, picture: Image.Image) -> Tensor:
        """`[3, side, side]` bytes."""
        size = (self.side, self.side)
        square = ImageOps.fit(picture, size, self.resampling) if self.crop else picture.resize(size, self.resampling)
        return torch.from_numpy(np.array(square)).permute(2, 0, 1)


def read_picture(folder: Path | None, name: str) -> bytes | None:
    """Only regular files inside `folder` are read, also by way of links. A URL is a name that is not there."""
    if folder is None:
        return None
    try:
        path = (folder / name.replace("\\", "/")).resolve()
        if path.is_relative_to(folder.resolve()) and path.is_file() and path.stat().st_size <= MAX_BYTES:
            return path.read_bytes()
    except (OSError, ValueError, RuntimeError):  # a name too long, a null byte, a loop of links
        pass
    return None


def picture_keys(folder: Path | None, names: Sequence[str]) -> list[bytes]:
    """A digest of each file's content, and an empty one where there is no file."""

    def key(name: str) -> bytes:
        content = read_picture(folder, name)
        return b"" if content is None else xxhash.xxh3_128_digest(content)

    with ThreadPoolExecutor() as threads:
        return list(threads.map(key, names))


def decode_picture(content: bytes | None) -> Image.Image | None:
    """Upright RGB, on white where it is transparent. Of an animation, the first frame."""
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
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
        return None


def load_image(folder: Path, name: str, framing: Framing) -> Tensor | None:
    picture = decode_picture(read_picture(folder, name))
    return None if picture is None else framing.apply(picture)
