"""The one datamodule that every network trains from."""

import os
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import torch
from pytorch_lightning import LightningDataModule
from torch import Tensor
from torch.utils.data import DataLoader

from trustnet.core.errors import InputError
from trustnet.data.batches.decoding import Framing
from trustnet.data.batches.pretrained import Pretrained, Tokenizer
from trustnet.data.batches.tensors import UNLABELLED, Batch, Part, WindowTensors


class WindowDataModule(LightningDataModule):
    """Ragged, masked batches of account windows.

    Args:
        path: A data folder; a table of texts, pictures or pairs; or a .safetensors file of prepared windows.
        parts: What batches hold. Windows that have none of it are left out.
        labelled: Leave out the windows without a label.
        genuine: The label of genuine accounts, where its spelling is not a usual one.
        tokenizer: The pretrained model whose tokenizer cuts the texts.
        features: A table from `trustnet features`, to use as the profile rows.
        save_prepared: Write the tensors to this .safetensors file, to train from on another machine.
        max_posts: Posts in a window.
        max_days: Days that a window reaches back from the account's last post.
        max_tokens: Tokens read of each text.
        token_budget: Tokens in a bucket of texts, padding included.
        batch_size: Windows in a batch.
        validation_share: Share of each class that is held out for validation.
        workers: Loader processes. By default none on a CPU and up to 8 on a GPU.
        seed: Seed of the split.
    """

    def __init__(
        self,
        path: Path,
        parts: list[Part],
        labelled: bool = False,
        genuine: str | None = None,
        tokenizer: str | None = None,
        features: Path | None = None,
        save_prepared: Path | None = None,
        max_posts: int = 200,
        max_days: float | None = None,
        max_tokens: int = 128,
        token_budget: int = 2048,
        batch_size: int = 64,
        validation_share: float = 0.1,
        workers: int | None = None,
        seed: int = 0,
    ) -> None:
        super().__init__()
        self.path, self.parts, self.labelled, self.genuine = Path(path), parts, labelled, genuine
        self.tokenizer, self.features, self.save_prepared = tokenizer, features, save_prepared
        self.max_posts, self.max_days, self.max_tokens = max_posts, max_days, max_tokens
        self.token_budget, self.batch_size = token_budget, batch_size
        self.validation_share, self.workers, self.seed = validation_share, workers, seed
        # A network that reads images sets these. They run in the loader's workers.
        self.framing = Framing()
        self.augment_framing = Framing()
        self.augment: Callable[[Batch], Batch] | None = None

    def setup(self, stage: str) -> None:
        if hasattr(self, "tensors"):
            return
        self.use(WindowTensors.load(self.path) if self.path.suffix == ".safetensors" else self._from_tables())
        if self.save_prepared is not None:
            self.tensors.save(self.save_prepared)

    def use(self, tensors: WindowTensors) -> None:
        """Use `tensors` that are in memory, in place of those at `path`."""
        unused: dict[str, Any] = dict.fromkeys({"texts", "gaps", "images", "profile"} - set(map(_field_of, self.parts)))
        self.tensors = replace(tensors, **unused)
        self.train_rows, self.validation_rows = self._split(self._usable_rows())

    def train_dataloader(self) -> DataLoader[Any]:
        return self._loader(self.train_rows, training=True)

    def val_dataloader(self) -> DataLoader[Any]:
        return self._loader(self.validation_rows)

    def predict_dataloader(self) -> DataLoader[Any]:
        return self._loader(torch.arange(len(self.tensors)))

    def _from_tables(self) -> WindowTensors:
        # Imported here, so that training from prepared tensors needs no polars.
        from trustnet.data.accounts import read_accounts
        from trustnet.data.batches import prepare
        from trustnet.data.io.files import find_table
        from trustnet.data.io.tables import read_table
        from trustnet.data.schema import PAIRS
        from trustnet.data.windows import Windows, cut_windows

        def windows() -> Windows:
            return cut_windows(read_accounts(self.path, self.genuine, self.labelled), self.max_posts, self.max_days)

        if self.parts == ["pairs"]:
            if self.path.is_file():
                return prepare.prepare_pairs(read_table(self.path, PAIRS), self.path.parent)
            return prepare.prepare_pairs(windows().picture_pairs(), self.path)
        if self.parts == ["images"] and not (self.path.is_dir() and find_table(self.path, "users")):
            return prepare.prepare_pictures(self.path)
        source = tokenizer = None
        if "texts" in self.parts:
            if self.tokenizer is None:
                raise InputError("Batches of texts need a tokenizer. Set data.tokenizer to a pretrained model.")
            source = Pretrained.pin(self.tokenizer)
            tokenizer = Tokenizer(source, self.max_tokens)
        if tokenizer is not None and self.path.is_file():
            tensors = prepare.prepare_topic_texts(self.path, tokenizer)
        else:
            tensors = prepare.prepare_windows(windows(), self.parts, tokenizer, self.features)
        return replace(tensors, tokenizer=str(source) if source else None)

    def _usable_rows(self) -> Tensor:
        usable = torch.zeros(len(self.tensors), dtype=torch.bool)
        for part in self.parts:
            if (stored := getattr(self.tensors, _field_of(part))) is None:
                raise InputError(f"{self.path} holds no {part}.")
            # One gap leaves nothing to predict.
            usable |= ~stored.isnan().all(1) if part == "profile" else stored.lengths() >= (2 if part == "gaps" else 1)
        if self.labelled:
            usable &= self.tensors.labels != UNLABELLED
            if len(self.tensors.labels[usable].unique()) < 2:
                raise InputError(f"{self.path} needs labelled rows of at least two classes.")
        return usable.nonzero().flatten()

    def _split(self, rows: Tensor) -> tuple[Tensor, Tensor]:
        rows = rows[torch.randperm(len(rows), generator=torch.Generator().manual_seed(self.seed))]
        held_out = torch.zeros(len(rows), dtype=torch.bool)
        classes = self.tensors.labels[rows] if self.labelled else torch.zeros(len(rows))
        for label in classes.unique():
            members = (classes == label).nonzero().flatten()
            held_out[members[: min(len(members) - 1, max(1, round(len(members) * self.validation_share)))]] = True
        if not held_out.any():
            raise InputError(f"{self.path} has too few rows with {' or '.join(self.parts)} to train and validate on.")
        return rows[~held_out], rows[held_out]

    def _loader(self, rows: Tensor, training: bool = False) -> DataLoader[Any]:
        on_gpu = self.trainer is not None and self.trainer.strategy.root_device.type == "cuda"
        # On a CPU, workers would take cores from the network.
        workers = self.workers if self.workers is not None else min(8, os.cpu_count() or 1) * on_gpu
        framing, augment = (self.augment_framing, self.augment) if training and self.augment else (self.framing, None)
        windows: Any = rows.tolist()
        return DataLoader(
            windows,
            batch_size=self.batch_size,
            shuffle=training,
            collate_fn=partial(_collate, self.tensors, self.token_budget, framing, augment),
            num_workers=workers,
            persistent_workers=workers > 0,
            pin_memory=on_gpu,
        )


def _field_of(part: Part) -> str:
    """The field of `WindowTensors` that holds a part. A pair is a window of one image, with a caption."""
    return "images" if part == "pairs" else part


def _collate(
    tensors: WindowTensors, budget: int, framing: Framing, augment: Callable[[Batch], Batch] | None, windows: list[int]
) -> Batch:
    batch = tensors.batch(windows, budget, framing)
    return batch if augment is None else augment(batch)
