"""Training of the DeepTrust MLP."""

import torch
from torch import Tensor
from torch.nn import functional
from torchmetrics.classification import BinaryAUROC

from trustnet.core.errors import InputError
from trustnet.data.batches.batch import Batch
from trustnet.data.batches.datamodule import WindowDataModule
from trustnet.models.deeptrust.network import DeepTrustNet
from trustnet.models.module import NetworkModule


class DeepTrustModule(NetworkModule[DeepTrustNet]):
    """Trains the MLP to classify accounts as fake or genuine from their profile features.

    Args:
        width: Units in each of the two hidden layers.
        dropout: Share of units dropped after each.
        learning_rate: Adam's rate.
        weight_decay: Strength of the L2 penalty.
    """

    def __init__(
        self, width: int = 250, dropout: float = 0.5, learning_rate: float = 1e-3, weight_decay: float = 3e-3
    ) -> None:
        super().__init__()
        self.width, self.dropout = width, dropout
        self.learning_rate, self.weight_decay = learning_rate, weight_decay
        self.auc = BinaryAUROC()

    def build(self, data: WindowDataModule) -> DeepTrustNet:
        tensors = data.tensors
        if tensors.profile is None or not data.labelled:
            raise InputError("DeepTrust trains on profile rows. Set data.parts to [profile] and data.labelled.")
        network = DeepTrustNet(tensors.profile_columns, self.width, self.dropout)
        network.fit_scaling(tensors.profile[data.train_rows])
        return network

    def forward(self, batch: Batch) -> Tensor:
        """Return the logit that each window is fake."""
        return self.network(batch["profile"]).float()

    def loss(self, batch: Batch) -> Tensor:
        logits = self(batch)
        if self.trainer.validating:
            self.auc.update(logits.sigmoid(), batch["labels"])
            self.log("val_auc", self.auc, prog_bar=True, batch_size=len(logits))
        return functional.binary_cross_entropy_with_logits(logits, batch["labels"].float())

    def configure_optimizers(self) -> torch.optim.Optimizer:
        return torch.optim.Adam(self.parameters(), self.learning_rate, weight_decay=self.weight_decay)
