"""Augmented views of the training pictures, made once so that the frozen encoder need not run in every epoch."""

import random
from collections.abc import Iterator
from typing import NamedTuple

import torch
from pytorch_lightning.utilities.seed import isolate_rng
from torch import Tensor

from trustnet.data.batches.datamodule import WindowDataModule
from trustnet.data.batches.decoding import Framing
from trustnet.models.forgery.augmentation import augment

_PICTURES_AT_ONCE = 32
_OVERSIZE = 12 / 7  # pictures are augmented this much larger than the network reads them


class ViewBatch(NamedTuple):
    """One view of each of some pictures."""

    rows: Tensor
    view: int
    pixels: Tensor
    masks: Tensor
    kinds: list[str]


def make_views(
    data: WindowDataModule, framing: Framing, views: int, photographs: list[str], forged_share: float
) -> Iterator[ViewBatch]:
    """Yield the views of every picture. View 0 is the picture as it is. The same seed gives the same views.

    Args:
        data: The labelled pictures.
        framing: How the network resizes pictures.
        views: How many each picture gets.
        photographs: The kinds that are authentic photographs.
        forged_share: Share of their other views that are forged.
    """
    # Splices are cut from the same batch, so that no part of a validation picture is trained on.
    batches = [*data.train_rows.split(_PICTURES_AT_ONCE), *data.validation_rows.split(_PICTURES_AT_ONCE)]
    larger = framing._replace(side=round(framing.side * _OVERSIZE))
    for number, rows in enumerate(batches):
        kinds = [data.tensors.classes[label] for label in data.tensors.labels[rows]]
        yield ViewBatch(rows, 0, *_pictures(data, rows, framing), kinds)
        originals = _pictures(data, rows, larger)
        for view in range(1, views):
            with isolate_rng(include_cuda=False):
                random.seed(f"{data.seed} {number} {view}")
                torch.default_generator.manual_seed(random.getrandbits(32))
                augmented = augment(*originals, kinds, photographs, forged_share, framing.side)
            yield ViewBatch(rows, view, *augmented)


def _pictures(data: WindowDataModule, rows: Tensor, framing: Framing) -> tuple[Tensor, Tensor]:
    batch = data.tensors.batch(rows, framing=framing)
    slots = batch["image_slots"].values[:, 0]
    return batch["images"][slots], batch["masks"][slots]
