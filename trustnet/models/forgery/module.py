"""Training of the HiFi-Net detector, on labelled pictures and on forgeries made from the authentic ones."""

from functools import partial
from typing import Any

import torch
from pytorch_lightning.utilities.types import OptimizerLRScheduler
from torch import Tensor
from torch.nn import functional
from torchmetrics import CatMetric
from torchmetrics.classification import BinaryAUROC

from trustnet.core.errors import InputError
from trustnet.data.batches.batch import Batch
from trustnet.data.batches.datamodule import WindowDataModule
from trustnet.data.batches.decoding import Framing
from trustnet.models.consistency.network import DEFAULT_ENCODER, ConsistencyScorer
from trustnet.models.forgery.augmentation import KINDS, augment
from trustnet.models.forgery.hierarchy import hierarchy_loss
from trustnet.models.forgery.network import ForgeryDetector, ForgeryOutput
from trustnet.models.forgery.probe import fit_probe, forgery_score
from trustnet.models.hardware import pick_dtype
from trustnet.models.module import NetworkModule
from trustnet.models.network import cast_backbones


class ForgeryModule(NetworkModule[ForgeryDetector]):
    """Trains the detector to classify pictures as authentic, tampered or generated, and to localise tampering.

    Args:
        backbone: A timm model's hub name or folder. It stays frozen.
        depths: Which of its feature maps are read.
        tree: Each label with its children. The first is the authentic one.
        subject: The dual encoder whose picture vectors a linear probe reads.
        side: Side of the pictures, in pixels.
        width: Channels at each resolution.
        forged_share: Share of the authentic pictures that are forged on the fly.
        false_alarms: The threshold is set to flag this share of the authentic validation pictures.
        learning_rate: Peak rate, reached after a warm-up and then lowered to zero.
    """

    def __init__(
        self,
        backbone: str,
        depths: list[int],
        tree: dict[str, Any],
        subject: str = DEFAULT_ENCODER,
        side: int = 224,
        width: int = 64,
        forged_share: float = 0.5,
        false_alarms: float = 0.1,
        learning_rate: float = 2e-3,
    ) -> None:
        super().__init__()
        self.backbone, self.depths, self.tree, self.side, self.width = backbone, depths, tree, side, width
        self.forged_share, self.false_alarms, self.learning_rate = forged_share, false_alarms, learning_rate
        self.subject = subject
        self.auc, self.authentic_scores = BinaryAUROC(), CatMetric()

    def build(self, data: WindowDataModule) -> ForgeryDetector:
        kinds, authentic = data.tensors.classes, next(iter(self.tree), None)
        if not data.tensors.mask_names or not data.labelled or authentic not in kinds:
            raise InputError(
                f"The forgery detector trains on a table of image and kind, with some that are {authentic}."
            )
        subject, self.vectors = self._subject_vectors(data)
        network = ForgeryDetector(
            self.backbone, self.depths, self.tree, self.side, self.width, subject, self.vectors.shape[1]
        )
        synthetic = KINDS if self.forged_share else ()
        self.targets = torch.nn.Buffer(
            torch.tensor([network.heads.targets(kind) for kind in (*kinds, *synthetic)]), persistent=False
        )
        self.authentic = kinds.index(authentic)
        data.framing, data.augment_framing = network.framing, Framing(round(1.3 * self.side))
        data.augment = partial(
            augment, kinds=[*kinds, *synthetic], photographs=[authentic], share=self.forged_share, side=self.side
        )
        return network

    def on_fit_start(self) -> None:
        cast_backbones(self.network.colour.eval(), self._frozen_dtype)
        rows = self.data.train_rows
        coarsest = self.targets[:, 0].cpu()[self.data.tensors.labels[rows]]
        self.network.probe.copy_(fit_probe(self.vectors[rows], coarsest, len(self.tree)))

    @property
    def _frozen_dtype(self) -> torch.dtype:
        return pick_dtype(self.trainer.strategy.root_device) if "16" in self.trainer.precision else torch.float32

    @torch.no_grad()
    def _subject_vectors(self, data: WindowDataModule) -> tuple[str, Tensor]:
        """Return the pinned encoder's name and each row's embedding, computed once for the probe."""
        scorer, device = ConsistencyScorer(self.subject, "transformers"), self.trainer.strategy.root_device
        cast_backbones(scorer.eval().to(device), self._frozen_dtype)
        data.framing = scorer.framing
        vectors = [
            scorer.pictures(batch["images"][batch["image_slots"].values[:, 0]].to(device)).cpu()
            for batch in data.predict_dataloader()
        ]
        return str(scorer.source), torch.cat(vectors)

    def forward(self, batch: Batch) -> Tensor:
        """Return the forgery score of each picture, which must be one of the datamodule's that it was built on."""
        return self._score(self.network(batch["images"][batch["image_slots"].values[:, 0]]), batch)

    def _score(self, output: ForgeryOutput, batch: Batch) -> Tensor:
        return forgery_score(output.logit, self.vectors[batch["rows"].cpu()].to(self.device), self.network.probe)

    def loss(self, batch: Batch) -> Tensor:
        slots = batch["image_slots"].values[:, 0]
        output, authentic = self.network(batch["images"][slots]), batch["labels"] == self.authentic
        if self.trainer.validating:
            score = self._score(output, batch)
            self.auc.update(score, ~authentic)
            self.authentic_scores.update(score[authentic])
            self.log("val_auc", self.auc, prog_bar=True, batch_size=len(slots))
        masks = functional.adaptive_avg_pool2d(batch["masks"][slots], output.mask.shape[-1])
        masks = torch.where(authentic[:, None, None, None], 0, masks)
        # A copy-move is local, so its logit trains only on the pictures that have a mask or need none.
        located = ~masks.isnan().flatten(1).any(1)
        copy_move = functional.binary_cross_entropy_with_logits(output.copy_move, (~authentic).float(), located.float())
        return (
            hierarchy_loss(output.levels, self.targets[batch["labels"]]) + 2 * mask_loss(output.mask, masks) + copy_move
        )

    def on_validation_epoch_end(self) -> None:
        self.network.threshold.copy_(self.authentic_scores.compute().quantile(1 - self.false_alarms))
        self.authentic_scores.reset()
        self.log("threshold", self.network.threshold, sync_dist=True)

    def configure_optimizers(self) -> OptimizerLRScheduler:
        return self.scheduled_adamw(self.learning_rate)


def mask_loss(logits: Tensor, masks: Tensor) -> Tensor:
    """Return the binary cross-entropy of the masks. Tampered cells are rare, so they weigh more.

    Args:
        logits: The predicted masks.
        masks: The true masks, with NaN where they are unknown.
    """
    known = ~masks.isnan()
    losses = functional.binary_cross_entropy_with_logits(
        logits, masks.nan_to_num(), reduction="none", pos_weight=logits.new_tensor(4.0)
    )
    return (losses * known).sum() / known.sum().clamp(min=1)
