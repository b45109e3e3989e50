"""Data augmentation for the forgery detector: synthetic forgeries and crops, before the edits that all pictures get.

Pictures are `[3, side, side]` floats from 0 to 255, and masks `[1, side, side]` floats from 0 to 1.
"""

import random

import torch
from torch import Tensor
from torch.nn.functional import avg_pool2d, interpolate
from torchvision.transforms import v2
from torchvision.transforms.v2 import functional as tv

from trustnet.data.batches.batch import Batch
from trustnet.data.batches.ragged import Padded
from trustnet.models.forgery.editing import edit, upload

KINDS = ("splice", "copy-move", "inpainting")
_KIND_WEIGHTS = (6, 3, 1)
_CLEAN_CROP_SHARE = 0.25


def augment(batch: Batch, kinds: list[str], photographs: list[str], share: float, side: int) -> Batch:
    """Return a batch in which some authentic photographs are forged, and all pictures are cropped, edited and uploaded.

    Args:
        batch: Pictures larger than `side`, so that their crops stay sharp.
        kinds: The kind that each label stands for. They include `KINDS`.
        photographs: The kinds that are authentic photographs. A crop that loses its tampering gets the first.
        share: Share of those to forge.
        side: Side of the returned pictures.
    """
    slots, labels = batch["image_slots"].values[:, 0], batch["labels"].clone()
    originals, outlines = batch["images"][slots].float(), batch["masks"][slots]
    authentic = [row for row, label in enumerate(labels) if kinds[label] in photographs]
    outlined = (outlines.sum((1, 2, 3)) > 0).nonzero().flatten().tolist()
    pictures, masks = [], []
    for row, (picture, mask) in enumerate(zip(originals, outlines, strict=True)):
        others = [other for other in authentic if other != row]
        if row in authentic and random.random() < share and (others or outlined):
            # A mask gives the outline of a real object, and so the most lifelike splice.
            donor = random.choice(outlined if outlined and (not others or random.random() < 0.6) else others)
            (kind,) = random.choices(KINDS, _KIND_WEIGHTS)
            forged = forge(kind, picture, originals[donor], outlines[donor] if donor in outlined else None)
            if forged[1].any():
                (picture, mask), labels[row] = forged, kinds.index(kind)
        picture, kept = crop_and_jitter(picture, mask)
        if mask.sum() > 0 and not kept.any():
            labels[row] = kinds.index(photographs[0])
        both = tv.resize(torch.cat([picture, kept]), list(originals.shape[2:]))
        picture, kept = edit(both[:3], both[3:], originals[random.choice(others)] if others else None)
        pictures.append(upload(picture, side))
        masks.append(tv.resize(kept, [side, side]))
    own_slots = Padded(torch.arange(len(labels))[:, None], batch["image_slots"].mask)
    return Batch(labels=labels, images=torch.stack(pictures), masks=torch.stack(masks), image_slots=own_slots)


def forge(kind: str, picture: Tensor, donor: Tensor, outline: Tensor | None) -> tuple[Tensor, Tensor]:
    """Return a forged picture and its mask.

    Args:
        kind: One of `KINDS`.
        picture: The picture to forge.
        donor: The picture that a splice is cut from.
        outline: The mask to cut along, or None for a random one.
    """
    side = picture.shape[-1]
    if kind == "inpainting":
        mask = _random_mask(side)
        patch = _inpaint(picture, mask)
    else:
        source = donor if kind == "splice" else picture
        patch, mask = _random_affine(
            source, outline if kind == "splice" and outline is not None else _random_mask(side)
        )
    edge = tv.gaussian_blur(mask, [5, 5], [random.uniform(0.1, 1.5)] * 2)
    return picture * (1 - edge) + patch * edge, mask


def crop_and_jitter(picture: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
    """Apply a random crop, flip and colour jitter. The crop keeps most of the tampering, or sometimes none.

    Seeing a scene both with and without its tampering stops the network from memorising it as forged.

    Args:
        picture: The picture to augment.
        mask: Its tampered pixels, or NaN where they are unknown.
    """
    both, area = torch.cat([picture, mask]), mask.sum()
    # Where nobody knows what was changed, a small crop might lose it.
    smallest, clean = 0.8 if area.isnan() else 0.45, random.random() < _CLEAN_CROP_SHARE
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


def _random_mask(side: int) -> Tensor:
    """A ragged ellipse, or sometimes a box, that covers up to about a fifth of the picture."""
    radii = torch.tensor([random.uniform(0.08, 0.27) for _ in range(2)])
    centre = radii + torch.rand(2) * (1 - 2 * radii)
    rows, columns = ((torch.linspace(0, 1, side) - centre[:, None]) / radii[:, None]).abs()
    if random.random() < 0.2:
        return (torch.maximum(rows[:, None], columns) < 1).float()[None]
    roughness = interpolate(torch.rand(1, 1, 12, 12) - 0.5, (side, side), mode="bicubic")[0]
    return (torch.hypot(rows[:, None], columns) + 0.9 * roughness < 1).float()


def _random_affine(source: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
    """Move the masked region, and sometimes flip, rotate or resize it."""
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


def _inpaint(picture: Tensor, hole: Tensor) -> Tensor:
    """Fill the hole from its border, coarse to fine, and add noise."""
    known = torch.cat([picture, torch.ones_like(hole)])[None] * (1 - hole)
    fill = known.mean((2, 3), keepdim=True)
    for cell in (32, 16, 8, 4, 2):
        level = avg_pool2d(known, cell)
        fill = level + 0.2 * interpolate(fill, level.shape[2:], mode="bilinear")
    fill = interpolate(fill[:, :3] / fill[:, 3:].clamp(min=1e-9), picture.shape[1:], mode="bilinear")[0]
    return (fill + torch.randn_like(hole) * random.uniform(0, 6)).clamp(0, 255)
