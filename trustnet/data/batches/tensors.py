"""Windows as tensors, and the batches cut from them. Nothing here needs polars."""

import json
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, Self, cast

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import Tensor

from trustnet.core.atomic import new_file
from trustnet.core.errors import InputError
from trustnet.data.batches.batch import Batch
from trustnet.data.batches.decoding import Framing, load_image
from trustnet.data.batches.ragged import UNKNOWN, Padded, Ragged, length_buckets

UNLABELLED = UNKNOWN
POST_FIELDS = ("texts", "gaps", "clock", "kinds", "clients", "topics", "counts", "signals")


@dataclass(frozen=True)
class WindowTensors:
    """A data set of windows as tensors. A part that was not prepared is None or empty.

    Each of `POST_FIELDS` has a row for each window and an item for each post, as `Batch` describes it.

    Attributes:
        labels: Indices into `classes`, or `UNLABELLED`.
        classes: The class names.
        sets: The data set that each window came from, if there are several.
        texts: Rows of `tokens` or of `characters`.
        profile_texts: The same for the name and description, one for each window.
        tokens: The token ids of each distinct text.
        characters: The UTF-16 code units of each distinct text.
        images: For each window, indices into `image_names`.
        image_posts: Beside `images`, the place of each picture's post.
        profile: For each window, its scalar features. NaN where missing.
        tokenizer: The pretrained model whose tokenizer made `tokens`.
        image_folder: The folder at which picture paths start.
        image_names: The path of each distinct picture.
        mask_names: The path of each picture's tampering mask, if it has one.
        captions: For each window, the text that goes with its one image.
        profile_columns: The names of the columns of `profile`.
        columns_of_posts: Those of them that are computed from posts.
        feature_groups: The feature groups that gave `profile`, `topics` and `signals`.
    """

    labels: Tensor
    classes: list[str]
    sets: Tensor | None = None
    texts: Ragged | None = None
    gaps: Ragged | None = None
    clock: Ragged | None = None
    kinds: Ragged | None = None
    clients: Ragged | None = None
    topics: Ragged | None = None
    counts: Ragged | None = None
    signals: Ragged | None = None
    profile_texts: Ragged | None = None
    tokens: Ragged | None = None
    characters: Ragged | None = None
    images: Ragged | None = None
    image_posts: Ragged | None = None
    profile: Tensor | None = None
    tokenizer: str | None = None
    image_folder: str = ""
    image_names: list[str] = field(default_factory=list)
    mask_names: list[str | None] = field(default_factory=list)
    captions: list[str] = field(default_factory=list)
    profile_columns: list[str] = field(default_factory=list)
    columns_of_posts: list[str] = field(default_factory=list)
    feature_groups: list[str] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.labels)

    def post_counts(self, rows: Tensor | None = None) -> Tensor:
        """Return how many posts the windows `rows` have, by default all."""
        lengths = [stored.lengths(rows) for name in POST_FIELDS if (stored := getattr(self, name)) is not None]
        return lengths[0] if lengths else torch.zeros_like(self.labels if rows is None else rows)

    def batch(
        self,
        rows: Tensor,
        token_budget: int = 2048,
        framing: Framing = Framing(),  # noqa: B008 (immutable)
        seeds: Tensor | None = None,
        max_posts: int | None = None,
    ) -> Batch:
        """Collate a batch.

        Args:
            rows: The indices of its windows.
            token_budget: The most tokens in a bucket of texts, padding included.
            framing: How to resize its pictures.
            seeds: A random integer for each window. By default its index.
            max_posts: The most posts to take of a window. Its seed chooses the run of them.
        """
        seeds, counts = rows if seeds is None else seeds, self.post_counts(rows)
        taken = counts.clamp(max=max_posts) if max_posts else counts
        first = seeds % (counts - taken + 1)
        posts = {name: own.pad(rows, first, max_posts) for name in POST_FIELDS if (own := getattr(self, name))}
        texts = posts.pop("texts", None)
        batch = Batch(rows=rows, labels=self.labels[rows], seeds=seeds)
        batch["posts"] = torch.arange(int(taken.max()), device=rows.device) < taken[:, None]
        batch.update(cast(Batch, posts))
        if texts is not None:
            batch.update(self._texts(rows, texts, token_budget))
        if self.images is not None:
            pictures = self.images.pad(rows)
            if self.image_posts is not None:
                places = self.image_posts.pad(rows).values - first[:, None]
                pictures = pictures.only((places >= 0) & (places < taken[:, None]))
                batch["image_posts"] = Padded(places, pictures.mask).only(True)
            batch.update(self._decode(pictures, framing))
        if self.captions:
            batch["captions"] = [self.captions[row] for row in rows.tolist()]
        if self.profile is not None:
            batch["profile"] = Padded.of(self.profile[rows])
        return batch

    def _texts(self, rows: Tensor, of_posts: Padded, token_budget: int) -> Batch:
        texts, batch = [of_posts, *([self.profile_texts.pad(rows)] if self.profile_texts else [])], Batch()
        indices = Padded(*(torch.cat(parts, 1) for parts in zip(*texts, strict=True)))
        distinct, slots = _distinct(indices)
        if self.characters is not None:
            batch["characters"] = self.characters.take(distinct)
        elif self.tokens is not None:
            buckets = length_buckets(self.tokens.lengths(distinct), token_budget)
            batch["texts"] = [self.tokens.pad(distinct[bucket]) for bucket in buckets]
            slots = torch.cat(buckets).argsort()[slots] * indices.mask if buckets else slots
        width = of_posts.mask.shape[1]
        batch["text_slots"] = Padded(slots[:, :width], of_posts.mask)
        if self.profile_texts:
            batch["profile_text_slots"] = Padded(slots[:, width:], indices.mask[:, width:])
        return batch

    def _decode(self, pictures: Padded, framing: Framing) -> Batch:
        distinct, slots = _distinct(pictures)
        pixels, readable = self._load([self.image_names[index] for index in distinct], framing)
        mask = pictures.mask.clone()
        mask[pictures.mask] = readable[slots[pictures.mask]]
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
                tensors |= {name: value.values.contiguous(), f"{name}.offsets": value.offsets.clone()}
            elif isinstance(value, Tensor):
                tensors[name] = value.contiguous()
            else:
                facts[name] = value
        with new_file(path) as draft:
            save_file(tensors, draft, {"windows": json.dumps(facts)})

    @classmethod
    def load(cls, path: Path) -> Self:
        """Map the tensors that `save` wrote to `path`. Only the pages that batches touch are read."""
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


def to_device(batch: Batch, device: torch.device) -> Batch:
    """Return a copy of `batch` on `device`."""

    def moved(value: Any) -> Any:
        return [each.to(device) for each in value] if isinstance(value, list) else value.to(device)

    return cast(Batch, {name: value if name == "captions" else moved(value) for name, value in batch.items()})
