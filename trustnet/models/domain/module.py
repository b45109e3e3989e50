"""Training of the domain classifier."""

import torch
from pytorch_lightning.utilities.types import OptimizerLRScheduler
from torch import Tensor
from torch.nn import functional
from torchmetrics.classification import MulticlassF1Score

from trustnet.core.errors import InputError
from trustnet.data.batches.batch import Batch
from trustnet.data.batches.datamodule import WindowDataModule
from trustnet.models.domain.network import DomainClassifier, Tuning
from trustnet.models.module import NetworkModule


class DomainModule(NetworkModule[DomainClassifier]):
    """Trains a topic classifier on the encoder that `data.tokenizer` names.

    Args:
        tuning: What trains beside the linear layer. MAPM keeps the encoder frozen.
        layers: How many of the top layers get adapters, or are trained.
        rank: Rank of each adapter.
        learning_rate: Peak rate, reached after a warm-up and then lowered to zero.
        balance: Classes are weighted by their frequency to the power of minus this.
    """

    def __init__(
        self,
        tuning: Tuning = "adapters",
        layers: int = 12,
        rank: int = 16,
        learning_rate: float = 1e-3,
        balance: float = 0.5,
    ) -> None:
        super().__init__()
        self.tuning, self.layers, self.rank = tuning, layers, rank
        self.learning_rate, self.balance = learning_rate, balance

    def build(self, data: WindowDataModule) -> DomainClassifier:
        tensors = data.tensors
        if tensors.tokenizer is None or not data.labelled:
            raise InputError("The domain classifier trains on texts. Set data.parts to [texts] and data.labelled.")
        counts = tensors.labels[data.train_rows].bincount(minlength=len(tensors.classes)).clamp(min=1)
        self.class_weights = torch.nn.Buffer(counts.float() ** -self.balance, persistent=False)
        self.f1 = MulticlassF1Score(len(tensors.classes), average="macro")
        return DomainClassifier(tensors.tokenizer, tensors.classes, self.tuning, self.layers, self.rank)

    def forward(self, batch: Batch) -> Tensor:
        """Return the mean logits of each window's texts."""
        logits = torch.cat([self.network(bucket) for bucket in batch["texts"]]).float()
        slots, mask = batch["text_slots"]
        return (logits[slots] * mask[..., None]).sum(1) / mask.sum(1, keepdim=True)

    def loss(self, batch: Batch) -> Tensor:
        logits = self(batch)
        if self.trainer.validating:
            self.f1.update(logits, batch["labels"])
            self.log("val_macro_f1", self.f1, prog_bar=True, batch_size=len(logits))
        return functional.cross_entropy(logits, batch["labels"], self.class_weights, label_smoothing=0.05)

    def configure_optimizers(self) -> OptimizerLRScheduler:
        return self.scheduled_adamw(self.learning_rate)
