"""What the Lightning modules have in common."""

from abc import ABC, abstractmethod
from typing import Any, cast

from pytorch_lightning import LightningModule
from torch import Tensor

from trustnet.data.datamodule import WindowDataModule
from trustnet.data.tensors import Batch
from trustnet.models.weights import Weights


class NetworkModule(LightningModule, ABC):
    """Logs `train_loss` and `val_loss`, and hands over its trained weights."""

    start_from: str | None = None  # a checkpoint to train further

    @abstractmethod
    def loss(self, batch: Batch) -> Tensor: ...

    @abstractmethod
    def weights(self) -> Weights: ...

    @property
    def data(self) -> WindowDataModule:
        return cast(Any, self.trainer).datamodule

    def on_fit_start(self) -> None:
        if self.start_from is not None and self.trainer.ckpt_path is None:
            own = self.weights()
            Weights.load(self.start_from, own.network).copy_into(own)

    def training_step(self, batch: Batch) -> Tensor:
        loss = self.loss(batch)
        self.log("train_loss", loss, prog_bar=True, batch_size=len(batch["labels"]))
        return loss

    def validation_step(self, batch: Batch) -> None:
        self.log("val_loss", self.loss(batch), prog_bar=True, batch_size=len(batch["labels"]), sync_dist=True)
