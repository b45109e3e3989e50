"""Augmented views of the training pictures, made once so that the frozen encoder need not run in every epoch."""

import random
from collections.abc import Callable, Iterator

import torch
from pytorch_lightning.utilities.seed import isolate_rng
from torch import Tensor

from trustnet.data.batches.batch import Batch
from trustnet.data.batches.datamodule import WindowDataModule
from trustnet.data.batches.decoding import Framing

_PICTURES_AT_ONCE = 32
_OVERSIZE = 12 / 7  # pictures are augmented this much larger than the network reads them


def make_views(
    data: WindowDataModule, framing: Framing, views: int, augment: Callable[[Batch], Batch]
) -> Iterator[tuple[Tensor, int, Batch]]:
    """Yield rows, the number of a view, and that view of their pictures. View 0 is the picture as it is.

    Args:
        data: The labelled pictures. Its seed decides the views.
        framing: How the network resizes pictures.
        views: How many each picture gets.
        augment: Makes a random view of each picture of a batch.
    """
    # Splices are cut from the same batch, so that no part of a validation picture is trained on.
    batches = [*data.train_rows.split(_PICTURES_AT_ONCE), *data.validation_rows.split(_PICTURES_AT_ONCE)]
    larger = framing._replace(side=round(framing.side * _OVERSIZE))
    for number, rows in enumerate(batches):
        yield rows, 0, data.tensors.batch(rows, framing=framing)
        originals = data.tensors.batch(rows, framing=larger)
        for view in range(1, views):
            with isolate_rng(include_cuda=False):
                random.seed(f"{data.seed} {number} {view}")
                torch.default_generator.manual_seed(random.getrandbits(32))
                augmented = augment(originals)
            yield rows, view, augmented
