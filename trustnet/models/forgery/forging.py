"""Forgeries made on the fly from authentic pictures, and the wear that platforms put on every picture.

Pictures are `[3, side, side]` floats from 0 to 255, and masks `[1, side, side]` floats from 0 to 1.
"""

import io
import random

import torch
from PIL import Image
from torch import Tensor
from torch.nn.functional import avg_pool2d, interpolate
from torchvision.transforms import v2
from torchvision.transforms.v2 import functional as tv

from trustnet.data.batches.ragged import Padded
from trustnet.data.batches.tensors import Batch

KINDS = ("splice", "copy-move", "inpainting")
_KIND_WEIGHTS = (6, 3, 1)
_CLEAN_CROP_SHARE = 0.35


def augment(batch: Batch, authentic: int, first_made: int, share: float, side: int) -> Batch:
    """Forge `share` of the pictures labelled `authentic`. Their labels count up from `first_made`, in `KINDS`.

    The pictures come in larger than `side`, so that crops of them stay sharp.
    """
    slots, labels = batch["image_slots"].values[:, 0], batch["labels"].clone()
    originals, outlines = batch["images"][slots].float(), batch["masks"][slots]
    outlined = (outlines.sum((1, 2, 3)) > 0).tolist()
    donors = [row for row, label in enumerate(labels) if label == authentic or outlined[row]]
    pictures, masks = [], []
    for row, (picture, mask) in enumerate(zip(originals, outlines, strict=True)):
        if labels[row] == authentic and random.random() < share and (others := [d for d in donors if d != row]):
            kind, donor = random.choices(range(len(KINDS)), _KIND_WEIGHTS)[0], random.choice(others)
            forged = forge(KINDS[kind], picture, originals[donor], outlines[donor] if outlined[donor] else None)
            if forged[1].any():
                (picture, mask), labels[row] = forged, first_made + kind
        picture, kept = reframe(picture, mask)
        if mask.sum() > 0 and not kept.any():
            labels[row] = authentic
        pictures.append(wear(picture, side))
        masks.append(tv.resize(kept, [side, side]))
    own_slots = Padded(torch.arange(len(labels))[:, None], batch["image_slots"].mask)
    return Batch(labels=labels, images=torch.stack(pictures), masks=torch.stack(masks), image_slots=own_slots)


def forge(kind: str, picture: Tensor, donor: Tensor, outline: Tensor | None) -> tuple[Tensor, Tensor]:
    """The forged picture and its mask. A splice comes from `donor`, along its `outline` if it has one."""
    side = picture.shape[-1]
    if kind == "inpainting":
        mask = _blob(side)
        patch = _filled(picture, mask)
    else:
        source = donor if kind == "splice" else picture
        patch, mask = _moved(source, outline if kind == "splice" and outline is not None else _blob(side))
    edge = tv.gaussian_blur(mask, [5, 5], [random.uniform(0.1, 1.5)] * 2)
    return picture * (1 - edge) + patch * edge, mask


def reframe(picture: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
    """A random crop, a flip and a change of colour. The crop keeps most of any tampering or, at times, none.

    A scene that is seen both with and without its tampering cannot be learned by heart as a forgery.
    """
    both, area = torch.cat([picture, mask]), mask.sum()
    # Where nobody knows what was changed, a small crop might lose it.
    smallest, clean = 0.8 if area.isnan() else 0.3, random.random() < _CLEAN_CROP_SHARE
    for _ in range(10):
        top, left, height, width = v2.RandomResizedCrop.get_params(both, [smallest, 1.0], [0.7, 1.4])
        crop = both[:, top : top + height, left : left + width]
        if not area > 0 or (crop[3].sum() == 0 if clean else crop[3].sum() >= 0.6 * area):
            both = crop
            break
    both = both.flip(-1) if random.random() < 0.5 else both
    grey = both[:3].mean(0, keepdim=True)
    tinted = (grey + (both[:3] - grey) * random.uniform(0.7, 1.3)) * random.uniform(0.8, 1.15) + random.uniform(-12, 12)
    return tinted.clamp(0, 255), both[3:]


def wear(picture: Tensor, side: int) -> Tensor:
    """Resize and recompress as an upload does, and end at the network's size, as bytes."""
    size = [side, side]
    stored = size if random.random() < 0.25 else [round(side * random.uniform(0.9, 1.8)) for _ in size]
    upload = tv.resize(picture.round().byte(), stored, v2.InterpolationMode.BICUBIC)
    file = io.BytesIO()
    tv.to_pil_image(upload).save(file, "JPEG", quality=random.randint(60, 98))
    return tv.resize(tv.pil_to_tensor(Image.open(file)), size)


def _blob(side: int) -> Tensor:
    """A ragged outline, or now and then a box, over a few percent to a fifth of the picture."""
    reach = torch.tensor([random.uniform(0.08, 0.27) for _ in range(2)])
    centre = reach + torch.rand(2) * (1 - 2 * reach)
    rows, columns = ((torch.linspace(0, 1, side) - centre[:, None]) / reach[:, None]).abs()
    if random.random() < 0.2:
        return (torch.maximum(rows[:, None], columns) < 1).float()[None]
    roughness = interpolate(torch.rand(1, 1, 12, 12) - 0.5, (side, side), mode="bicubic")[0]
    return (torch.hypot(rows[:, None], columns) + 0.9 * roughness < 1).float()


def _moved(source: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
    """Carry the masked part elsewhere, at times mirrored, turned or resized."""
    both = torch.cat([source, mask])
    both = both.flip(-1) if random.random() < 0.2 else both
    side, altered = both.shape[-1], random.random() < 0.4
    centre = both[3].nonzero().float().mean(0).nan_to_num() / side
    # Of a few random places, the farthest: a copy that covers its original shows nothing.
    shift = max((0.2 + 0.6 * torch.rand(2) - centre for _ in range(3)), key=lambda step: float(step.norm()))
    both = tv.affine(
        both,
        angle=random.uniform(-15, 15) * altered,
        translate=(shift.flip(0) * side).round().tolist(),
        scale=random.uniform(0.7, 1.3) if altered else 1.0,
        shear=[0.0],
        interpolation=v2.InterpolationMode.BILINEAR,
        center=(centre.flip(0) * side).tolist(),
    )
    return both[:3], (both[3:] > 0.99).float()


def _filled(picture: Tensor, hole: Tensor) -> Tensor:
    """Fill the hole from its rim, coarse to fine, and add grain."""
    known = torch.cat([picture, torch.ones_like(hole)])[None] * (1 - hole)
    fill = known.mean((2, 3), keepdim=True)
    for cell in (32, 16, 8, 4, 2):
        level = avg_pool2d(known, cell)
        fill = level + 0.2 * interpolate(fill, level.shape[2:], mode="bilinear")
    fill = interpolate(fill[:, :3] / fill[:, 3:].clamp(min=1e-9), picture.shape[1:], mode="bilinear")[0]
    return (fill + torch.randn_like(hole) * random.uniform(0, 6)).clamp(0, 255)
