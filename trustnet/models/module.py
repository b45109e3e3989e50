"""The base class of the Lightning modules."""

import logging
import warnings
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, cast

import torch
from pytorch_lightning import LightningModule
from pytorch_lightning.utilities.types import OptimizerLRScheduler
from pytorch_lightning.utilities.warnings import PossibleUserWarning
from torch import Tensor, nn

from trustnet.data.batches.batch import Batch
from trustnet.data.batches.datamodule import WindowDataModule
from trustnet.models.network import Network
from trustnet.models.optimisation import warm_up_and_decay
from trustnet.models.weights import Weights, stored_name


@contextmanager
def quiet_lightning() -> Iterator[None]:
    """Silence Lightning's advice on deliberate choices, such as no workers on a CPU or a frozen encoder."""
    loggers = [logging.getLogger(name) for name in ("pytorch_lightning", "lightning_fabric")]
    levels = [logger.level for logger in loggers]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", PossibleUserWarning)
        warnings.filterwarnings("ignore", "LightningCLI's args parameter|Checkpoint directory|GPU available but not")
        for category in (DeprecationWarning, FutureWarning):
            warnings.filterwarnings("ignore", category=category, module="pytorch_lightning")
        try:
            for logger in loggers:
                logger.setLevel(logging.WARNING)
            yield
        finally:
            for logger, level in zip(loggers, levels, strict=True):
                logger.setLevel(level)


class NetworkModule[Net: Network](LightningModule, ABC):
    """A Lightning module that sizes its network from the data, and logs `train_loss` and `val_loss`.

    Its `forward` takes a batch, and returns what `Trainer.predict` gives for it.
    """

    network: Net

    def __init__(self) -> None:
        super().__init__()
        self.start_from: str | None = None  # a checkpoint to train further
        self.strict_loading = False  # checkpoints leave out frozen weights

    @abstractmethod
    def build(self, data: WindowDataModule) -> Net:
        """Return a new network.

        Args:
            data: The training data, which gives its classes and input sizes.
        """

    @abstractmethod
    def loss(self, batch: Batch) -> Tensor:
        """Return the mean loss.

        Args:
            batch: A training or validation batch.
        """

    @property
    def data(self) -> WindowDataModule:
        return cast(Any, self.trainer).datamodule

    def configure_model(self) -> None:
        if not hasattr(self, "network"):
            self.network = self.build(self.data)
            if self.start_from is not None:
                self.starting_weights(self.start_from).copy_into(self.network.weights())

    def starting_weights(self, checkpoint: str) -> Weights:
        """Return the weights to train further, from the shipped name or folder `checkpoint`."""
        return Weights.load(checkpoint, self.network.name)

    def training_step(self, batch: Batch) -> Tensor:
        loss = self.loss(batch)
        self.log("train_loss", loss, prog_bar=True, batch_size=len(batch["labels"]))
        return loss

    def validation_step(self, batch: Batch) -> None:
        self.log("val_loss", self.loss(batch), prog_bar=True, batch_size=len(batch["labels"]), sync_dist=True)

    def predict_step(self, batch: Batch) -> Any:
        return self(batch)

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        checkpoint["state_dict"] = {f"network.{name}": value for name, value in self.network.weights().tensors.items()}

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        live_names = {stored_name(name): name for name in self.state_dict()}
        checkpoint["state_dict"] = {
            live_names.get(name, name): value for name, value in checkpoint["state_dict"].items()
        }

    def scheduled_adamw(
        self, peak_rate: float, own_rates: dict[nn.Module, float] | None = None
    ) -> OptimizerLRScheduler:
        """Return AdamW with a linear warm-up and a linear decay to zero.

        Args:
            peak_rate: The learning rate at the end of the warm-up.
            own_rates: The parts of the network that have another peak rate.
        """
        rate_of = {tensor: rate for part, rate in (own_rates or {}).items() for tensor in part.parameters()}
        groups = defaultdict(list)
        for tensor in self.parameters():
            if tensor.requires_grad:
                groups[rate_of.get(tensor, peak_rate)].append(tensor)
        optimizer = torch.optim.AdamW([{"params": tensors, "lr": rate} for rate, tensors in groups.items()])
        steps = self.trainer.estimated_stepping_batches
        schedule = torch.optim.lr_scheduler.LambdaLR(optimizer, lambda step: warm_up_and_decay(step, steps))
        return {"optimizer": optimizer, "lr_scheduler": {"scheduler": schedule, "interval": "step"}}
