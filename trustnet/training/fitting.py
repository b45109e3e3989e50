"""Training of a network on tensors in memory."""

import tempfile
from pathlib import Path
from typing import Any

import torch
from pytorch_lightning import Trainer
from pytorch_lightning.callbacks import EarlyStopping, ModelCheckpoint
from pytorch_lightning.plugins.environments import LightningEnvironment

from trustnet.data.batches.batch import Part
from trustnet.data.batches.datamodule import WindowDataModule
from trustnet.data.batches.tensors import WindowTensors
from trustnet.models.hardware import MIXED_PRECISION, pick_device, pick_dtype
from trustnet.models.module import NetworkModule, quiet_lightning
from trustnet.models.weights import Weights


def fit_weights(
    module: NetworkModule[Any],
    rows: WindowTensors,
    part: Part,
    *,
    epochs: int,
    patience: int,
    device: str = "cpu",
    batch_size: int = 64,
    seed: int = 0,
) -> Weights:
    """Train a network with early stopping, and return the weights with the lowest validation loss.

    Args:
        module: The network's Lightning module.
        rows: The labelled data, of which a share validates.
        part: The input that the network reads.
        epochs: The most epochs to train for.
        patience: Validations without progress before training stops.
        device: `auto`, `cpu`, `cuda` or `cuda:N`.
        batch_size: Rows in a batch.
        seed: Seed of the initialisation, the split and the shuffling.
    """
    target = pick_device(device)
    on_gpu = target.type == "cuda"
    with tempfile.TemporaryDirectory() as scratch, quiet_lightning(), torch.random.fork_rng([]):
        torch.manual_seed(seed)
        data = WindowDataModule(Path(scratch), [part], labelled=True, batch_size=batch_size, workers=0, seed=seed)
        data.use(rows)
        best = ModelCheckpoint(scratch, monitor="val_loss", save_weights_only=True)
        Trainer(
            accelerator=target.type,
            devices=[target.index or 0] if on_gpu else 1,
            precision=MIXED_PRECISION[pick_dtype(target) if on_gpu else torch.float32],
            plugins=LightningEnvironment(),  # one process, even inside a cluster job
            max_epochs=epochs,
            callbacks=[EarlyStopping("val_loss", patience=patience), best],
            logger=False,
            enable_progress_bar=False,
            enable_model_summary=False,
            num_sanity_val_steps=0,
        ).fit(module, data)
        module.on_load_checkpoint(checkpoint := torch.load(best.best_model_path, "cpu", weights_only=True))
        module.load_state_dict(checkpoint["state_dict"], strict=False)
        # Saving rounds to float16. The round trip makes scores the same before and after the model is saved.
        module.network.weights().save(Path(scratch))
        return Weights.load(Path(scratch), module.network.name)
