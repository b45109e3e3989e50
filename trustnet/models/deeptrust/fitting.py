"""Train the DeepTrust MLP on rows in memory, as `trustnet fit` does on files."""

import tempfile
from pathlib import Path

import torch
from pytorch_lightning import Trainer
from pytorch_lightning.callbacks import EarlyStopping, ModelCheckpoint
from pytorch_lightning.plugins.environments import LightningEnvironment

from trustnet.data.datamodule import WindowDataModule
from trustnet.data.tensors import WindowTensors
from trustnet.models.deeptrust.module import DeepTrustModule
from trustnet.models.deeptrust.network import DeepTrustNet
from trustnet.models.training import quiet_lightning
from trustnet.models.weights import Weights


def fit_network(rows: WindowTensors, seed: int) -> DeepTrustNet:
    """On the CPU, where a network this small is fastest, and where one seed gives one result."""
    with tempfile.TemporaryDirectory() as scratch, quiet_lightning(), torch.random.fork_rng([]):
        torch.manual_seed(seed)
        data, module = WindowDataModule(Path(scratch), ["profile"], labelled=True, seed=seed), DeepTrustModule()
        data.use(rows)
        best = ModelCheckpoint(scratch, monitor="val_loss", save_weights_only=True)
        Trainer(
            accelerator="cpu",
            plugins=LightningEnvironment(),  # one process, even inside a cluster job
            max_epochs=100,
            callbacks=[EarlyStopping("val_loss", patience=10), best],
            logger=False,
            enable_progress_bar=False,
            enable_model_summary=False,
            num_sanity_val_steps=0,
        ).fit(module, data)
        module.load_state_dict(torch.load(best.best_model_path)["state_dict"], strict=False)
        # By way of the disk, so that it scores in half-precision weights before saving as it will after.
        module.network.weights().save(Path(scratch))
        return DeepTrustNet.for_inference(Weights.load(Path(scratch), DeepTrustNet.name))
