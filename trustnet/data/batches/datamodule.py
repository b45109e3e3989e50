"""The one datamodule that every network trains from."""

import os
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import torch
from pytorch_lightning import LightningDataModule
from torch import Tensor
from torch.utils.data import DataLoader, Dataset

from trustnet.core.errors import InputError
from trustnet.data.batches.batch import Batch, Part
from trustnet.data.batches.decoding import Framing
from trustnet.data.batches.pretrained import Pretrained, Tokenizer
from trustnet.data.batches.sampling import WindowSampler
from trustnet.data.batches.spooling import join_on_disk
from trustnet.data.batches.tensors import POST_FIELDS, UNLABELLED, WindowTensors

if TYPE_CHECKING:
    from trustnet.data.windows import Windows

# The fields of `WindowTensors` that hold each part. The first says whether a window has it.
_FIELDS: dict[Part, tuple[str, ...]] = {
    "posts": ("kinds", *POST_FIELDS, "profile_texts"),
    "texts": ("texts",),
    "gaps": ("gaps",),
    "images": ("images", "image_posts"),
    "pairs": ("images",),  # a window of one image, with a caption
    "profile": ("profile",),
}


class WindowDataModule(LightningDataModule):
    """Ragged, masked batches of account windows. Data is prepared a shard at a time, and batches are read from disk.

    Args:
        path: A data folder, or a list of them; a table of texts, pictures or pairs; or a .safetensors file of prepared
            windows.
        parts: What batches hold. Windows that have none of it are left out.
        labelled: Leave out the windows without a label.
        genuine: The label of genuine accounts, where its spelling is not a usual one.
        tokenizer: The pretrained model whose tokenizer cuts the texts. Without one, `posts` holds characters.
        features: A table from `trustnet features`, to use as the profile rows.
        save_prepared: Write the tensors to this .safetensors file, to train from on another machine.
        max_posts: Posts in a window.
        sample_posts: The most posts of a window that a training or validation batch takes, as a random run.
        max_days: Days that a window reaches back from the account's last post.
        max_tokens: Tokens read of each text.
        token_budget: Tokens in a bucket of texts, padding included.
        batch_size: Windows in a batch.
        balance: Windows are drawn by the size of their set, and class if `labelled`, to the power of minus this.
        epoch_size: Windows drawn in an epoch, where `balance` is above 0. By default as many as there are.
        validation_share: Share of each class that is held out for validation.
        workers: Loader processes. By default none on a CPU and up to 8 on a GPU.
        seed: Seed of the split and of the draws.
    """

    def __init__(
        self,
        path: Path | list[Path],
        parts: list[Part],
        labelled: bool = False,
        genuine: str | None = None,
        tokenizer: str | None = None,
        features: Path | None = None,
        save_prepared: Path | None = None,
        max_posts: int = 200,
        sample_posts: int | None = None,
        max_days: float | None = None,
        max_tokens: int = 128,
        token_budget: int = 2048,
        batch_size: int = 64,
        balance: float = 0.0,
        epoch_size: int | None = None,
        validation_share: float = 0.1,
        workers: int | None = None,
        seed: int = 0,
    ) -> None:
        super().__init__()
        self.paths = list(map(Path, path if isinstance(path, list) else [path]))
        self.name: str = ", ".join(each.name for each in self.paths)  # for messages and cards
        self.parts, self.labelled, self.genuine = parts, labelled, genuine
        self.tokenizer, self.features, self.save_prepared = tokenizer, features, save_prepared
        self.max_posts, self.max_days, self.max_tokens = max_posts, max_days, max_tokens
        self.sample_posts, self.token_budget, self.batch_size = sample_posts, token_budget, batch_size
        self.balance, self.epoch_size = balance, epoch_size
        self.validation_share, self.workers, self.seed = validation_share, workers, seed
        # A network that reads images sets these. They run in the loader's workers.
        self.framing = Framing()
        self.augment_framing = Framing()
        self.augment: Callable[[Batch], Batch] | None = None

    def setup(self, stage: str) -> None:
        if hasattr(self, "tensors"):
            return
        if not self.paths:
            raise InputError("data.path names no data.")
        if len(self.paths) > 1 and ({"images", "pairs"} & set(self.parts) or not all(map(Path.is_dir, self.paths))):
            raise InputError("Several inputs must all be data folders, and their batches cannot hold pictures.")
        self.use(WindowTensors.load(self.paths[0]) if self.paths[0].suffix == ".safetensors" else self._from_tables())
        if self.save_prepared is not None:
            self.tensors.save(self.save_prepared)

    def use(self, tensors: WindowTensors) -> None:
        """Use `tensors` that are in memory, in place of those at `path`."""
        used = {name for part in self.parts for name in _FIELDS[part]}
        unused: dict[str, Any] = {name: None for names in _FIELDS.values() for name in names if name not in used}
        self.tensors = replace(tensors, **unused)
        self.train_rows, self.validation_rows = self._split(self._usable_rows())

    def train_dataloader(self) -> DataLoader[Any]:
        rows, weights = self.train_rows, None
        if self.balance:
            _, stratum, sizes = self._strata(rows).unique(return_inverse=True, return_counts=True)
            weights = sizes[stratum].double() ** -self.balance
        draws = self.epoch_size if self.balance else None
        return self._loader(WindowSampler(rows, self.seed, weights, draws, *self._process()), self.sample_posts)

    def val_dataloader(self) -> DataLoader[Any]:
        return self._loader(WindowSampler(self.validation_rows, None, None, None, *self._process()), self.sample_posts)

    def predict_dataloader(self) -> DataLoader[Any]:
        return self._loader(None, None)

    def prepare_shard(self, windows: "Windows", tokenizer: Tokenizer | None) -> WindowTensors:
        """Turn one shard's `windows` into tensors, with texts cut by `tokenizer`."""
        from trustnet.data.batches import prepare

        profile = prepare.feature_rows(windows.users, self._feature_table, self.features) if self.features else None
        return prepare.prepare_windows(windows, self.parts, tokenizer, profile)

    def _from_tables(self) -> WindowTensors:
        # Imported here, so that training from prepared tensors needs no polars.
        from trustnet.data.accounts import read_accounts
        from trustnet.data.batches import prepare
        from trustnet.data.io.files import find_table
        from trustnet.data.io.tables import read_table
        from trustnet.data.schema import FEATURE_ROWS, PAIRS
        from trustnet.data.windows import cut_windows

        path = self.paths[0]
        if self.parts == ["pairs"]:
            if path.is_file():
                return prepare.prepare_pairs(read_table(path, PAIRS), path.parent)
            windows = cut_windows(read_accounts(path, labels=False), self.max_posts, self.max_days)
            return prepare.prepare_pairs(windows.picture_pairs(), path)
        if self.parts == ["images"] and not (path.is_dir() and find_table(path, "users")):
            return prepare.prepare_pictures(path)
        if "texts" in self.parts and self.tokenizer is None:
            raise InputError("Batches of texts need a tokenizer. Set data.tokenizer to a pretrained model.")
        source = None if self.tokenizer is None else Pretrained.pin(self.tokenizer)
        tokenizer = Tokenizer(source, self.max_tokens) if source else None
        if self.features is not None:
            self._feature_table = read_table(self.features, FEATURE_ROWS)
        if tokenizer is not None and "texts" in self.parts and path.is_file():
            tensors = prepare.prepare_topic_texts(path, tokenizer)
        else:
            tensors = join_on_disk(self._shards(tokenizer))
        return replace(tensors, tokenizer=str(source) if source else None)

    def _shards(self, tokenizer: Tokenizer | None) -> Iterator[WindowTensors]:
        from trustnet.data.layout import Layout
        from trustnet.data.shards import open_shards
        from trustnet.data.windows import cut_windows

        for number, path in enumerate(self.paths):
            with open_shards(path, self.genuine, self.labelled, Layout()) as shards:
                for shard in shards.parts:
                    tensors = self.prepare_shard(cut_windows(shard.load(), self.max_posts, self.max_days), tokenizer)
                    yield replace(tensors, sets=torch.full((len(tensors),), number))

    def _usable_rows(self) -> Tensor:
        usable = torch.zeros(len(self.tensors), dtype=torch.bool)
        for part in self.parts:
            if (stored := getattr(self.tensors, _FIELDS[part][0])) is None:
                raise InputError(f"{self.name} holds no {part}.")
            if part == "profile":
                usable |= torch.cat([~rows.isnan().all(1) for rows in stored.split(65_536)])
            elif part == "posts":
                usable |= stored.lengths() > 0
            else:
                usable |= stored.known_counts() >= (2 if part == "gaps" else 1)  # one gap leaves nothing to predict
        if self.parts == ["profile"] and not self.tensors.profile_columns:
            raise InputError("users has no numeric column. Give a file from `trustnet features` as --data.features.")
        if self.labelled:
            usable &= self.tensors.labels != UNLABELLED
            if len(self.tensors.labels[usable].unique()) < 2:
                raise InputError(f"{self.name} needs labelled rows of at least two classes.")
        return usable.nonzero().flatten()

    def _strata(self, rows: Tensor) -> Tensor:
        """Number the set of each of `rows`, and its class if labels are read."""
        sets = torch.zeros_like(rows) if self.tensors.sets is None else self.tensors.sets[rows]
        return sets * len(self.tensors.classes) + self.tensors.labels[rows] if self.labelled else sets

    def _split(self, rows: Tensor) -> tuple[Tensor, Tensor]:
        rows = rows[torch.randperm(len(rows), generator=torch.Generator().manual_seed(self.seed))]
        held_out, strata = torch.zeros(len(rows), dtype=torch.bool), self._strata(rows)
        for stratum in strata.unique():
            members = (strata == stratum).nonzero().flatten()
            held_out[members[: min(len(members) - 1, max(1, round(len(members) * self.validation_share)))]] = True
        if not held_out.any():
            raise InputError(f"{self.name} has too few rows with {' or '.join(self.parts)} to train and validate on.")
        return rows[~held_out], rows[held_out]

    def _process(self) -> tuple[int, int]:
        """The number of processes, and this one's rank."""
        return (1, 0) if self.trainer is None else (self.trainer.world_size, self.trainer.global_rank)

    def _loader(self, sampler: WindowSampler | None, max_posts: int | None) -> DataLoader[Any]:
        on_gpu = self.trainer is not None and self.trainer.strategy.root_device.type == "cuda"
        # On a CPU, workers would take cores from the network.
        workers = self.workers if self.workers is not None else min(8, os.cpu_count() or 1) * on_gpu
        augment = self.augment if sampler is not None and sampler.shuffle else None
        framing = self.augment_framing if augment else self.framing
        return DataLoader(
            _Draws(len(self.tensors)),
            batch_size=self.batch_size,
            sampler=sampler,
            collate_fn=partial(_collate, self.tensors, self.token_budget, framing, max_posts, augment),
            num_workers=workers,
            persistent_workers=workers > 0,
            pin_memory=on_gpu,
        )


class _Draws(Dataset[tuple[int, int]]):
    """Passes the sampler's draws on, so that a batch is cut from the tensors in one step."""

    def __init__(self, windows: int) -> None:
        self.windows = windows

    def __len__(self) -> int:
        return self.windows

    def __getitem__(self, draw: Any) -> tuple[int, int]:
        return draw if isinstance(draw, tuple) else (draw, draw)


def _collate(
    tensors: WindowTensors,
    budget: int,
    framing: Framing,
    max_posts: int | None,
    augment: Callable[[Batch], Batch] | None,
    draws: list[tuple[int, int]],
) -> Batch:
    rows, seeds = torch.tensor(draws).T.contiguous()
    batch = tensors.batch(rows, budget, framing, seeds, max_posts)
    return batch if augment is None else augment(batch)
