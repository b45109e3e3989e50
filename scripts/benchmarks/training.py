"""Training steps of each network, and how busy they keep a GPU."""

import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import polars as pl
import torch
from pytorch_lightning import Callback

from benchmarks.inputs import enlarged
from benchmarks.measuring import Row, scratch_with_empty_cache
from trustnet import read_accounts, synthesize
from trustnet.cli.learning import fit
from trustnet.core.shipped import CONFIGS
from trustnet.models.hardware import pick_device

WARM_UP, STEPS = 2, 6
BUSY_WARM_UP, BUSY_SECONDS = 3, 5


class Stopwatch(Callback):
    ends: ClassVar[list[float]] = []

    def on_train_batch_end(self, trainer: Any, module: Any, outputs: Any, *_: Any) -> None:
        outputs["loss"].item()  # waits for a GPU
        self.ends.append(time.perf_counter())


class Utilisation(Callback):
    """Reads NVML's share of time in which a kernel ran, after each step. It never waits for the GPU."""

    readings: ClassVar[list[tuple[float, int]]] = []

    def on_train_batch_end(self, trainer: Any, *_: Any) -> None:
        self.readings.append((time.perf_counter(), torch.cuda.utilization()))
        trainer.should_stop = self.readings[-1][0] - self.readings[0][0] > BUSY_WARM_UP + BUSY_SECONDS


def training_data(folder: Path) -> dict[str, Path]:
    synthesize(folder, users=1500, pictures=300)
    posts, pictures = read_accounts(folder).posts, sorted(folder.rglob("*.jpg"))
    posts.select("text", topic=pl.col("is_repost").cast(pl.String)).head(2000).write_csv(folder / "texts.csv")
    names = [path.relative_to(folder).as_posix() for path in pictures]
    pl.DataFrame({"image": names, "kind": np.resize(["authentic", "tampered"], len(names))}).write_csv(
        folder / "kinds.csv"
    )
    tables = {"domain": folder / "texts.csv", "forgery_hifi_net": folder / "kinds.csv"}
    names = ["account", "domain", "consistency", "forgery_hifi_net", "sidn", "deeptrust_mlp"]
    return dict.fromkeys(names, folder) | tables


def steps(device: str) -> Iterator[Row]:
    """Each network as its shipped config sets it up, on synthetic data."""
    with scratch_with_empty_cache() as folder:
        for name, data in training_data(folder / "data").items():
            Stopwatch.ends.clear()
            options = {
                "config": CONFIGS / f"{name}.yaml",
                "out": folder / name,
                "data.path": data,
                "trainer.accelerator": pick_device(device).type,
                "trainer.devices": 1,
                "trainer.max_steps": WARM_UP + STEPS,
                "trainer.limit_val_batches": 1,
                "trainer.callbacks+": "benchmarks.training.Stopwatch",
            }
            fit([f"--{option}={value}" for option, value in options.items()])
            yield Row(
                f"a training step of `{name}.yaml`", f"{1000 * np.median(np.diff(Stopwatch.ends)[WARM_UP:]):,.0f} ms"
            )


def busy(data: Path) -> Iterator[Row]:
    with scratch_with_empty_cache() as folder:
        source, prepared = enlarged(data, 500_000, folder / "data"), folder / "prepared.safetensors"
        for size in (96, 1024, 4096):
            Utilisation.readings.clear()
            options = {
                "config": CONFIGS / "account.yaml",
                "out": folder / str(size),
                **(
                    {"data.path": prepared}
                    if prepared.exists()
                    else {"data.path": source, "data.save_prepared": prepared}
                ),
                "data.batch_size": size,
                "data.epoch_size": 10**6,
                "trainer.devices": 1,
                "trainer.callbacks+": "benchmarks.training.Utilisation",
            }
            fit([f"--{option}={value}" for option, value in options.items()])
            ends, shares = np.array(Utilisation.readings).T
            is_warm = ends > ends[0] + BUSY_WARM_UP
            rate = size / np.diff(ends[is_warm]).mean()
            work = f"training the account network, {size:,} accounts a batch"
            yield Row(work, f"{rate:,.0f} accounts/s", note=f"the GPU is {shares[is_warm].mean():.0f}% busy")
