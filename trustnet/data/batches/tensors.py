"""Windows as tensors, and the batches cut from them. Nothing here needs polars."""

import json
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, Literal, Self, TypedDict

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import Tensor

from trustnet.core.atomic import new_file
from trustnet.core.errors import InputError
from trustnet.data.batches.decoding import Framing, load_image
from trustnet.data.batches.ragged import Padded, Ragged, length_buckets

Part = Literal["texts", "gaps", "images", "pairs", "profile"]
UNLABELLED = -1


class Batch(TypedDict, total=False):
    """A batch of windows. Each distinct text and image is in it once, and the windows' slots point at them.

    Attributes:
        rows: The index of each window.
        labels: The class of each window.
        texts: Token ids, in buckets of similar length.
        text_slots: `[windows, posts]` indices into the buckets laid end to end.
        gaps: The minutes between posts.
        images: `[images, 3, size, size]` bytes.
        image_slots: `[windows, pictures]` indices into `images`.
        masks: `[images, 1, size, size]`, from 0 to 1 where tampered. NaN for an image that has no mask.
        captions: For each window, the text that goes with its one image.
        profile: Each window's scalar features.
    """

    rows: Tensor
    labels: Tensor
    texts: list[Padded]
    text_slots: Padded
    gaps: Padded
    images: Tensor
    image_slots: Padded
    masks: Tensor
    captions: list[str]
    profile: Padded


@dataclass(frozen=True)
class WindowTensors:
    """A data set of windows as tensors. A part that was not prepared is None or empty.

    Attributes:
        labels: Indices into `classes`, or `UNLABELLED`.
        classes: The class names.
        texts: For each window, rows of `tokens`.
        tokens: The token ids of each distinct text.
        gaps: For each window, the minutes between its posts.
        images: For each window, indices into `image_names`.
        profile: For each window, its scalar features. NaN where missing.
        tokenizer: The pretrained model whose tokenizer made `tokens`.
        image_folder: The folder at which picture paths start.
        image_names: The path of each distinct picture.
        mask_names: The path of each picture's tampering mask, if it has one.
        captions: For each window, the text that goes with its one image.
        profile_columns: The names of the columns of `profile`.
    """

    labels: Tensor
    classes: list[str]
    texts: Ragged | None = None
    tokens: Ragged | None = None
    gaps: Ragged | None = None
    images: Ragged | None = None
    profile: Tensor | None = None
    tokenizer: str | None = None
    image_folder: str = ""
    image_names: list[str] = field(default_factory=list)
    mask_names: list[str | None] = field(default_factory=list)
    captions: list[str] = field(default_factory=list)
    profile_columns: list[str] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.labels)

    def batch(self, windows: list[int], token_budget: int, framing: Framing) -> Batch:
        """Collate a batch.

        Args:
            windows: The indices of its windows.
            token_budget: The most tokens in a bucket of texts, padding included.
            framing: How to resize its pictures.
        """
        rows = torch.tensor(windows)
        batch = Batch(rows=rows, labels=self.labels[rows])
        if self.texts is not None and self.tokens is not None:
            batch["texts"], batch["text_slots"] = _text_buckets(self.texts.pad(rows), self.tokens, token_budget)
        if self.gaps is not None:
            batch["gaps"] = self.gaps.pad(rows)
        if self.images is not None:
            batch.update(self._decode(self.images.pad(rows), framing))
        if self.captions:
            batch["captions"] = [self.captions[window] for window in windows]
        if self.profile is not None:
            batch["profile"] = Padded(self.profile[rows].nan_to_num(), ~self.profile[rows].isnan())
        return batch

    def _decode(self, pictures: Padded, framing: Framing) -> Batch:
        distinct, slots = _distinct(pictures)
        pixels, readable = self._load([self.image_names[index] for index in distinct], framing)
        mask = pictures.mask & readable[slots]
        batch = Batch(images=pixels, image_slots=Padded(slots * mask, mask))
        if self.mask_names:
            masks, given = self._load([self.mask_names[index] for index in distinct], framing)
            batch["masks"] = torch.where(given[:, None, None, None], masks[:, :1] / 255, torch.nan)
        return batch

    def _load(self, names: list[str | None], framing: Framing) -> tuple[Tensor, Tensor]:
        pixels = torch.zeros(len(names), 3, framing.side, framing.side, dtype=torch.uint8)
        readable = torch.zeros(len(names), dtype=torch.bool)
        for slot, name in enumerate(names):
            if name and (image := load_image(Path(self.image_folder), name, framing)) is not None:
                pixels[slot], readable[slot] = image, True
        return pixels, readable

    def save(self, path: Path) -> None:
        """Write the tensors to the safetensors file `path`."""
        tensors: dict[str, Tensor] = {}
        facts = {}
        for name in (entry.name for entry in fields(self)):
            value = getattr(self, name)
            if isinstance(value, Ragged):
                tensors |= {name: value.values, f"{name}.offsets": value.offsets}
            elif isinstance(value, Tensor):
                tensors[name] = value.contiguous()
            else:
                facts[name] = value
        with new_file(path) as draft:
            save_file(tensors, draft, {"windows": json.dumps(facts)})

    @classmethod
    def load(cls, path: Path) -> Self:
        """Read the tensors that `save` wrote to `path`."""
        try:
            with safe_open(path, "pt") as file:
                values: dict[str, Any] = json.loads(file.metadata()["windows"])
                for name in sorted(file.keys()):
                    owner, _, is_offsets = name.partition(".")
                    tensor = file.get_tensor(name)
                    values[owner] = Ragged(values[owner], tensor) if is_offsets else tensor
            return cls(**values)
        except (OSError, SafetensorError, KeyError, TypeError) as error:
            raise InputError(f"{path} does not hold prepared windows: {error}") from error


def _distinct(indices: Padded) -> tuple[Tensor, Tensor]:
    distinct, inverse = indices.values[indices.mask].long().unique(return_inverse=True)
    return distinct, torch.zeros_like(indices.values, dtype=torch.long).masked_scatter(indices.mask, inverse)


def _text_buckets(texts: Padded, tokens: Ragged, budget: int) -> tuple[list[Padded], Padded]:
    distinct, slots = _distinct(texts)
    buckets = length_buckets(tokens.lengths(distinct), budget)
    if buckets:
        slots = torch.cat(buckets).argsort()[slots] * texts.mask
    return [tokens.pad(distinct[bucket]) for bucket in buckets], Padded(slots, texts.mask)
