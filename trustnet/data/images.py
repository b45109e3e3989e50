"""Picture files to tensors."""

from pathlib import Path

import numpy as np
import torch
from PIL import Image, ImageOps
from torch import Tensor


def load_image(folder: Path, name: str, size: int) -> Tensor | None:
    """Return `[3, size, size]` bytes, or None if the picture is unreadable or lies outside `folder`."""
    try:
        path = (folder / name).resolve()
        if not path.is_relative_to(folder.resolve()):
            return None
        with Image.open(path) as image:
            image.draft("RGB", (size, size))  # JPEG decodes faster at a reduced size
            square = ImageOps.exif_transpose(image).convert("RGB").resize((size, size), Image.Resampling.BILINEAR)
    except (OSError, ValueError, Image.DecompressionBombError):
        return None
    return torch.from_numpy(np.array(square)).permute(2, 0, 1)
