"""Training of the default forgery detector."""

import tempfile
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import torch
from pytorch_lightning.utilities.types import OptimizerLRScheduler
from torch import Tensor
from torch.nn import functional

from trustnet.core.console import progress
from trustnet.core.errors import InputError
from trustnet.data.batches.batch import Batch
from trustnet.data.batches.datamodule import WindowDataModule
from trustnet.models.consistency.network import DEFAULT_ENCODER
from trustnet.models.forgery.augmentation import KINDS, augment
from trustnet.models.forgery.hierarchy import label_path, tree_levels
from trustnet.models.forgery_probe.network import GRAPHIC, ForgeryProbe, stack_inputs
from trustnet.models.forgery_probe.ridge import cross_fit, predict
from trustnet.models.forgery_probe.views import make_views
from trustnet.models.hardware import Precision, pick_dtype, picks_int8
from trustnet.models.inference import prepare_for_inference
from trustnet.models.module import NetworkModule

_PLATFORM_KINDS = ("posted", GRAPHIC)
_FOLDS, _PICTURES_AT_ONCE = 5, 4
_PATCHES_A_VIEW, _TAMPERED_ODDS = 32, 7  # the patch probe trains on a sample that favours tampered patches


class _Views(NamedTuple):
    """The encoded views of all pictures, each field `[pictures, views, ...]`."""

    embeddings: Tensor
    patches: Tensor
    statistics: Tensor
    masks: Tensor  # the tampered share of each patch, or NaN
    classes: Tensor


class ForgeryProbeModule(NetworkModule[ForgeryProbe]):
    """Trains the detector to tell authentic photographs and graphics from tampered and generated pictures.

    Each view of a picture is encoded once. The probes are fitted to the views in closed form, and the epochs train the
    stack on the probes' out-of-fold scores, which calibrates it.

    Args:
        tree: Each label with its children. The first is the authentic one. The top labels are the classes.
        depths: The layers of the encoder after which patches are read.
        subject: The dual encoder. It stays frozen.
        views: How many each picture gets: itself, and randomly edited copies.
        forged_share: Share of the copies of authentic pictures that are forged.
        false_alarms: At most this share of the `posted` and `graphic` pictures get a score over 0.5. If there are none,
            this share of the authentic ones.
        penalty: The ridge penalty of the probes.
        learning_rate: The stack's peak rate, reached after a warm-up and then lowered to zero.
        precision: The numeric precision of the encoder.
    """

    def __init__(
        self,
        tree: dict[str, Any],
        depths: list[int],
        subject: str = DEFAULT_ENCODER,
        views: int = 2,
        forged_share: float = 0.5,
        false_alarms: float = 0.017,
        penalty: float = 4000,
        learning_rate: float = 0.05,
        precision: Precision = "auto",
    ) -> None:
        super().__init__()
        self.tree, self.depths, self.subject, self.views = tree, depths, subject, views
        self.forged_share, self.false_alarms, self.penalty = forged_share, false_alarms, penalty
        self.learning_rate, self.encoder_precision = learning_rate, precision

    def build(self, data: WindowDataModule) -> ForgeryProbe:
        kinds, authentic = data.tensors.classes, next(iter(self.tree), None)
        if not data.tensors.mask_names or not data.labelled or self.views < 1:
            raise InputError("The forgery detector trains on a table of image and kind, in at least one view.")
        self.kinds = [*kinds, *(KINDS if self.forged_share else ())]
        tops = [label_path(tree_levels(self.tree), kind)[0] for kind in self.kinds]
        self.photographs = [kind for kind, top in zip(self.kinds, tops, strict=True) if top == authentic]
        if not self.photographs:
            raise InputError(f"The forgery detector needs some pictures that are {authentic}.")
        self.class_of_kind = torch.tensor([list(self.tree).index(top) for top in tops])
        network, device = ForgeryProbe(self.subject, self.depths, list(self.tree)), self.trainer.strategy.root_device
        dtype, int8 = pick_dtype(device, self.encoder_precision), picks_int8(device, self.encoder_precision)
        prepare_for_inference(network, device, dtype, int8)
        data.framing = network.framing
        return network

    def configure_model(self) -> None:
        if not hasattr(self, "network"):
            super().configure_model()
            self._fit_probes(self._encode_views())

    def forward(self, batch: Batch) -> Tensor:
        """Return the forgery score of each picture."""
        return self.network(batch["images"]).logit.sigmoid()[batch["image_slots"].values[:, 0]]

    def on_fit_start(self) -> None:
        # The epochs read no pixels, so the loader need not decode any.
        self._with_pictures = self.data.tensors
        self.data.tensors = replace(self.data.tensors, images=None)

    def on_fit_end(self) -> None:
        self.data.tensors = self._with_pictures

    def loss(self, batch: Batch) -> Tensor:
        evidence, classes = self.evidence[batch["rows"]].flatten(0, 1), self.classes[batch["rows"]].flatten()
        return functional.cross_entropy(self.network.class_logits(evidence), classes)

    def on_validation_epoch_end(self) -> None:
        """Lower the assumed share of forgeries, which training inflates, until few ordinary pictures pass 0.5."""
        network, labels = self.network, self.data.tensors.labels
        is_ordinary = torch.tensor([kind in _PLATFORM_KINDS for kind in self.kinds])[labels].to(self.device)
        logits = network.forged_logit(self.evidence[:, 0]) - network.prior_shift
        ordinary = logits[is_ordinary if is_ordinary.any() else self.classes[:, 0] == 0]
        network.prior_shift.copy_(-ordinary.quantile(1 - self.false_alarms).clamp(min=0))
        trained_share = torch.isin(self.classes, self.classes.new_tensor(network.forged)).float().mean()
        self.log("assumed_forged_share", (trained_share.logit() + network.prior_shift).sigmoid(), sync_dist=True)

    def configure_optimizers(self) -> OptimizerLRScheduler:
        return self.scheduled_adamw(self.learning_rate)

    @torch.no_grad()
    def _encode_views(self) -> _Views:
        network, device = self.network, self.trainer.strategy.root_device
        shape, side = (len(self.data.tensors), self.views), network.framing.side
        edited = partial(augment, kinds=self.kinds, photographs=self.photographs, share=self.forged_share, side=side)
        stored: list[Tensor] = []
        with progress("Encoding pictures", shape[0] * shape[1]) as advance:
            for rows, view, batch in make_views(self.data, network.framing, self.views, edited):
                slots, classes = batch["image_slots"].values[:, 0], self.class_of_kind[batch["labels"]]
                parts = [network.encode(part.to(device)) for part in batch["images"][slots].split(_PICTURES_AT_ONCE)]
                embeddings, patches, _, statistics = (torch.cat(each).cpu() for each in zip(*parts, strict=True))
                masks = functional.adaptive_avg_pool2d(batch["masks"][slots], round(patches.shape[1] ** 0.5)).flatten(1)
                masks[torch.isin(classes, torch.tensor(network.harmless))] = 0
                fields = _Views(embeddings, patches.half(), statistics, masks, classes)
                stored = stored or [_on_disk(shape, values) for values in fields]
                for whole, values in zip(stored, fields, strict=True):
                    whole[rows, view] = values
                advance(len(rows))
        return _Views(*stored)

    @torch.no_grad()
    def _fit_probes(self, views: _Views) -> None:
        """Fit both probes, and score each picture by probes that did not train on it."""
        network, rows = self.network, self.data.train_rows
        fold = torch.full((len(views.classes),), _FOLDS)  # validation rows get the model of all folds
        fold[rows] = torch.arange(len(rows)) % _FOLDS

        def fit(layer: torch.nn.Linear, owners: Tensor, inputs: Tensor, targets: Tensor) -> Tensor:
            folds = [fold[owners] == number for number in range(_FOLDS)]
            return cross_fit(layer, inputs.float(), targets.float(), folds, self.penalty)

        row, view = (fold < _FOLDS)[:, None].expand_as(views.classes).nonzero().T
        one_hot = functional.one_hot(views.classes[row, view], len(self.tree))
        pictures = fit(network.picture_probe, row, views.embeddings[row, view], one_hot)
        row, view = ((fold < _FOLDS)[:, None] & views.masks.isfinite().all(2)).nonzero().T
        odds, count = 1 + (_TAMPERED_ODDS - 1) * views.masks[row, view], min(_PATCHES_A_VIEW, views.masks.shape[2])
        drawn = odds.multinomial(count, generator=torch.Generator().manual_seed(self.data.seed)).flatten()
        sample = (row.repeat_interleave(count), view.repeat_interleave(count), drawn)
        patches = fit(network.patch_probe, sample[0], views.patches[sample], views.masks[sample][:, None])
        evidence = [
            stack_inputs(predict(pictures[own], embeddings), predict(patches[own], tokens)[..., 0], statistics)
            for own, embeddings, tokens, statistics in zip(fold, *views[:3], strict=True)
        ]
        self.evidence = torch.nn.Buffer(torch.stack(evidence), persistent=False)
        self.classes = torch.nn.Buffer(views.classes.clone(), persistent=False)
        if self.start_from is None:
            network.mean.copy_(self.evidence[rows].mean((0, 1)))
            network.std.copy_(self.evidence[rows].std((0, 1)).clamp(min=1e-3))


def _on_disk(shape: tuple[int, int], example: Tensor) -> Tensor:
    """Room for `shape` items like those of `example`, in a scratch file, since a view's patches take 0.6 MB."""
    with tempfile.TemporaryFile() as file:
        return torch.from_numpy(np.memmap(file, example.numpy().dtype, "w+", shape=(*shape, *example.shape[1:])))
