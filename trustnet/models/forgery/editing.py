"""The harmless edits that pictures get on their way to a platform: filters, captions, watermarks, borders, collages.

Training gives them to authentic and forged pictures alike, so that none of them reveals the class.
Pictures are `[3, side, side]` floats from 0 to 255, and masks `[1, side, side]` floats from 0 to 1.
"""

import io
import random
from string import ascii_letters, digits

import torch
from PIL import Image, ImageDraw, ImageFont
from torch import Tensor
from torchvision.transforms import v2
from torchvision.transforms.v2 import functional as tv

_ALPHABET = ascii_letters + digits + " " * 12


def edit(picture: Tensor, mask: Tensor, neighbour: Tensor | None) -> tuple[Tensor, Tensor]:
    """Apply each edit at random, and return the picture with its mask. About a third of pictures get none.

    Args:
        picture: The picture to edit.
        mask: Its tampered pixels, or NaN where they are unknown.
        neighbour: An authentic picture to set beside it in a collage.
    """
    if random.random() < 0.15:
        picture = _filter(picture)
    if neighbour is not None and random.random() < 0.08:
        picture, mask = _collage(picture, mask, neighbour)
    if random.random() < 0.2:
        picture, mask = _border(picture, mask)
    if random.random() < 0.25:
        picture = _caption(picture)
    if random.random() < 0.25:
        picture = _watermark(picture)
    return picture, mask


def upload(picture: Tensor, side: int) -> Tensor:
    """Resize a picture and compress it as JPEG or WebP, as a platform does, and return it as bytes.

    Args:
        picture: The picture to upload.
        side: Side of the result.
    """
    scale = 2 ** random.uniform(-0.7, 0.9)
    stored = [round(side * scale * random.uniform(0.8, 1.25)) for _ in range(2)]
    resized, file = tv.resize(picture.round().byte(), stored, v2.InterpolationMode.BICUBIC), io.BytesIO()
    tv.to_pil_image(resized).save(file, "WEBP" if random.random() < 0.25 else "JPEG", quality=random.randint(55, 95))
    return tv.resize(tv.pil_to_tensor(Image.open(file).convert("RGB")), [side, side])


def _filter(picture: Tensor) -> Tensor:
    """Fade the colours, tint them and darken the corners."""
    grey, steps = picture.mean(0, keepdim=True), torch.linspace(-1, 1, picture.shape[-1]).square()
    faded = grey + (picture - grey) * random.choice([0, random.random()])
    vignette = 1 - random.uniform(0, 0.3) * (steps[:, None] + steps)
    return (faded * vignette * (1 + 0.08 * torch.randn(3, 1, 1))).clamp(0, 255)


def _collage(picture: Tensor, mask: Tensor, neighbour: Tensor) -> tuple[Tensor, Tensor]:
    side, axis = picture.shape[-1], random.choice([1, 2])
    panels = [torch.cat([picture, mask]), torch.cat([neighbour, mask * 0])]
    panels[1] = panels[1].narrow(axis, 0, round(side * random.uniform(0.5, 1)))
    random.shuffle(panels)
    both = tv.resize(torch.cat(panels, axis), [side, side])
    return both[:3], both[3:]


def _border(picture: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
    side = picture.shape[-1]
    across, down = (round(side * random.uniform(0.02, 0.2)) for _ in range(2))
    widths = random.choice([[across, 0], [0, down], [across // 2] * 2, [0, 2 * down, 0, 0], [0, 0, 0, 2 * down]])
    framed = torch.cat([tv.pad(picture, widths, list(map(float, _colour()))), tv.pad(mask, widths)])
    both = tv.resize(framed, [side, side])
    return both[:3], both[3:]


def _caption(picture: Tensor) -> Tensor:
    """Write a few lines, outlined as in a meme or on a banner as in the news."""
    side, size = picture.shape[-1], picture.shape[-1] * random.uniform(0.04, 0.12)
    layer = Image.new("RGBA", (side, side))
    draw, font = ImageDraw.Draw(layer), ImageFont.load_default(size)
    text = "\n".join(_letters(round(random.uniform(0.6, 1.6) * side / size)) for _ in range(random.randint(1, 3)))
    place = (side / 2, side * random.choice([0.1, 0.9, random.random()]))
    if random.random() < 0.4:
        draw.rectangle(draw.textbbox(place, text, font, "mm", stroke_width=4), (*_colour(), random.choice([160, 255])))
    outline = random.choice([0, 1, 2])
    draw.text(place, text, _colour(), font, "mm", align="center", stroke_width=outline, stroke_fill=_colour())
    return _overlaid(picture, layer)


def _watermark(picture: Tensor) -> Tensor:
    """Write a translucent name, after a round logo."""
    side, size = picture.shape[-1], picture.shape[-1] * random.uniform(0.03, 0.07)
    layer = Image.new("RGBA", (side, side))
    draw, opacity = ImageDraw.Draw(layer), random.randint(110, 255)
    left, top = side * random.uniform(0.02, 0.75), side * random.choice([0.02, 0.5, 0.9, 0.92])
    draw.ellipse((left, top, left + 1.3 * size, top + 1.3 * size), (*_colour(), opacity))
    name = "@" + _letters(random.randint(5, 12))
    draw.text((left + 1.5 * size, top), name, (255, 255, 255, opacity), ImageFont.load_default(size))
    return _overlaid(picture, layer)


def _overlaid(picture: Tensor, layer: Image.Image) -> Tensor:
    colours, alpha = tv.pil_to_tensor(layer).float().split(3)
    return picture.lerp(colours, alpha / 255)


def _letters(count: int) -> str:
    return "".join(random.choices(_ALPHABET, k=count))


def _colour() -> tuple[int, ...]:
    return random.choice([(0, 0, 0), (255, 255, 255), tuple(random.choices(range(256), k=3))])
