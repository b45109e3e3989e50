"""Contrastive fine-tuning of the consistency scorer on a platform's own posts. It reads no labels."""

import torch
from pytorch_lightning.utilities.types import OptimizerLRScheduler
from torch import Tensor

from trustnet.core.errors import InputError
from trustnet.data.batches.batch import Batch
from trustnet.data.batches.datamodule import WindowDataModule
from trustnet.models.consistency.encoders import load_tokenizer
from trustnet.models.consistency.network import DEFAULT_ENCODER, ConsistencyScorer, Library
from trustnet.models.module import NetworkModule
from trustnet.models.optimisation import contrastive_loss


class ConsistencyModule(NetworkModule[ConsistencyScorer]):
    """Trains adapters with a contrastive loss between the texts and the pictures of a batch.

    Args:
        encoder: A dual encoder's hub name or folder.
        library: The library that loads it.
        layers: How many of the top layers of each tower get adapters.
        rank: Rank of each adapter.
        learning_rate: Peak rate, reached after a warm-up and then lowered to zero.
    """

    def __init__(
        self,
        encoder: str = DEFAULT_ENCODER,
        library: Library = "transformers",
        layers: int = 4,
        rank: int = 8,
        learning_rate: float = 2e-4,
    ) -> None:
        super().__init__()
        self.encoder, self.library, self.layers, self.rank = encoder, library, layers, rank
        self.learning_rate = learning_rate

    def build(self, data: WindowDataModule) -> ConsistencyScorer:
        if not data.tensors.captions or self.layers < 1:
            raise InputError("The consistency scorer trains with data.parts set to [pairs], and at least one layer.")
        network = ConsistencyScorer(self.encoder, self.library, self.layers, self.rank)
        self.tokenizer, data.framing = load_tokenizer(network.source, self.library), network.framing
        return network

    def forward(self, batch: Batch) -> Tensor:
        """Return the scaled cosine of each caption and its picture, or NaN where the picture is unreadable."""
        return self._cosines(batch).diagonal().where(batch["image_slots"].mask[:, 0], torch.nan)

    def _cosines(self, batch: Batch) -> Tensor:
        tokens = self.tokenizer(batch["captions"]).pad(torch.arange(len(batch["captions"])))
        pictures = self.network.pictures(batch["images"])[batch["image_slots"].values[:, 0]]
        return (self.network(tokens.to(self.device)) @ pictures.T).float()

    def loss(self, batch: Batch) -> Tensor:
        slots, readable = (part[:, 0] for part in batch["image_slots"])
        captions, logits = batch["captions"], self._cosines(batch)
        same_text = torch.tensor([captions.index(caption) for caption in captions], device=self.device)
        # A post's other pictures, and a picture's other posts, are no mismatches.
        matches = (slots[:, None] == slots) | (same_text[:, None] == same_text)
        return contrastive_loss(logits[readable][:, readable], matches[readable][:, readable])

    def configure_optimizers(self) -> OptimizerLRScheduler:
        return self.scheduled_adamw(self.learning_rate)
