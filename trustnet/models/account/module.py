"""Training of the account network, without labels or with them."""

from dataclasses import replace
from typing import cast

import torch
from pytorch_lightning.utilities.types import OptimizerLRScheduler
from torch import Tensor, nn
from torch.nn import functional

from trustnet.core.errors import InputError
from trustnet.data.batches.batch import Batch
from trustnet.data.batches.datamodule import WindowDataModule
from trustnet.data.batches.ragged import Padded
from trustnet.models.account.masking import masked
from trustnet.models.account.network import AccountNet, PostStates, TextTuning, in_runs, looked_up
from trustnet.models.account.tokens import gap_classes
from trustnet.models.module import NetworkModule
from trustnet.models.optimisation import contrastive_loss
from trustnet.models.weights import Weights

_TEMPERATURE = 0.1
_WEIGHTS = {"timelines": 1.0, "texts": 0.5, "gaps": 0.5, "kinds": 0.5, "features": 3.0, "labels": 3.0}
_SCALING_ROWS = 200_000
# The rate of the text encoder, as a multiple of the others'. Each row of a table is seldom updated.
_TEXT_RATES = {None: 3.0, "frozen": 1.0, "adapters": 0.3, "full": 0.01}


class AccountModule(NetworkModule[AccountNet]):
    """Trains the account network on the encoder that `data.tokenizer` names, or else on characters.

    It learns to match two parts of one timeline, and to predict hidden pauses, kinds of post and named features. With
    `data.labelled` it learns the labels too.

    Args:
        text_tuning: What trains of a pretrained text encoder.
        text_bits: The table of character n-grams has 2 ** text_bits rows.
        width: The size of a post's token. A multiple of 4.
        layers: The transformer's layers.
        embedding_width: The size of the embedding.
        learning_rate: Peak rate, reached after a warm-up and then lowered to zero.
    """

    def __init__(
        self,
        text_tuning: TextTuning = "frozen",
        text_bits: int = 16,
        width: int = 96,
        layers: int = 2,
        embedding_width: int = 128,
        learning_rate: float = 3e-3,
    ) -> None:
        super().__init__()
        self.text_tuning, self.learning_rate = text_tuning, learning_rate
        self.sizes = {"text_bits": text_bits, "width": width, "layers": layers, "embedding_width": embedding_width}

    def build(self, data: WindowDataModule) -> AccountNet:
        tensors = data.tensors
        if sorted(data.parts) != ["posts", "profile"] or tensors.profile is None:
            raise InputError("The account network trains with data.parts set to [posts, profile].")
        given = columns = tensors.profile_columns
        if self.start_from is not None:
            columns = Weights.load(self.start_from, AccountNet.name).settings["columns"]
        network = AccountNet(columns, tensors.feature_groups, tensors.tokenizer, self.text_tuning, **self.sizes)
        if self.start_from is None:
            network.features.fit_scaling(tensors.profile[data.train_rows[:_SCALING_ROWS]])
        # Where each of the network's features is in a batch. One that the data lacks reads a masked last column.
        places = [given.index(name) if name in given else len(given) for name in columns]
        self.feature_places = nn.Buffer(torch.tensor(places, dtype=torch.long), persistent=False)
        of_posts = torch.tensor([name in tensors.columns_of_posts for name in columns], dtype=torch.bool)
        self.is_of_posts = nn.Buffer(of_posts, persistent=False)
        return network

    def starting_weights(self, checkpoint: str) -> Weights:
        """New feature groups may join, since a signal that the weights never met starts at no effect."""
        weights, groups = super().starting_weights(checkpoint), self.network.settings["feature_groups"]
        return replace(weights, settings=weights.settings | {"feature_groups": groups})

    def forward(self, batch: Batch) -> Tensor:
        """Return the embedding of each window."""
        return self.network(self._with_own_features(batch))

    def loss(self, batch: Batch) -> Tensor:
        whole, network, outputs = self._with_own_features(batch), self.network, self.network.outputs
        batch, hidden, worded = masked(whole, self.is_of_posts)
        texts = network.text_vectors(batch)
        states = network.post_states(batch, texts, min_runs=2, worded=worded)
        embeddings = network.embed(states.pooled(), batch, texts)
        slots = in_runs(batch["text_slots"], states.places)
        wording = looked_up(slots, texts).values.sum(1) / slots.mask.sum(1, keepdim=True).clamp(min=1)
        by_run = states.places.mask.shape[:2]
        errors = functional.smooth_l1_loss(
            outputs.features(embeddings).float(), network.features.standardised(whole["profile"]), reduction="none"
        )
        gaps = whole["gaps"].only(hidden)
        losses = {
            "timelines": self._contrast(outputs.timeline(states.pooled((2,))), states.places.mask.any(2), batch),
            "texts": self._contrast(outputs.text(wording).unflatten(0, by_run), slots.mask.any(1).view(by_run), batch),
            "gaps": _prediction_loss(outputs.gap, states, Padded(gap_classes(gaps.values), gaps.mask)),
            "kinds": _prediction_loss(outputs.kind, states, whole["kinds"].only(hidden)),
            "features": _mean_over_windows(errors, whole["profile"].mask),
            # In the graph even without labels, since DDP expects a gradient for every weight.
            "labels": self.data.labelled * _label_loss(outputs.label(embeddings)[:, 0], batch["labels"]),
        }
        return torch.stack([_WEIGHTS[name] * loss for name, loss in losses.items()]).sum()

    def configure_optimizers(self) -> OptimizerLRScheduler:
        tuning = self.network.settings["text_encoder"] and self.text_tuning
        encoder = getattr(self.network.text, "backbone", self.network.text)
        return self.scheduled_adamw(self.learning_rate, {encoder: _TEXT_RATES[tuning] * self.learning_rate})

    def _with_own_features(self, batch: Batch) -> Batch:
        profile = Padded(*(functional.pad(part, (0, 1))[:, self.feature_places] for part in batch["profile"]))
        return batch | Batch(profile=profile)

    def _contrast(self, vectors: Tensor, filled: Tensor, batch: Batch) -> Tensor:
        """The first run of each window must find its second, among those of every process."""
        parts = [functional.normalize(vectors[:, :2].float(), dim=2), filled[:, :2].all(1), batch["rows"]]
        if self.trainer.world_size > 1:
            parts = [cast(Tensor, self.all_gather(each, sync_grads=each.requires_grad)).flatten(0, 1) for each in parts]
        pairs, rows = parts[0][parts[1]], parts[2][parts[1]]
        return contrastive_loss((pairs[:, 0] @ pairs[:, 1].T).float() / _TEMPERATURE, rows[:, None] == rows)


def _prediction_loss(layer: nn.Module, states: PostStates, classes: Padded) -> Tensor:
    """The cross-entropy of `layer` on the posts that have one of `classes`."""
    targets, windows = in_runs(classes, states.places), len(states.values)
    logits = layer(states.values).flatten(0, 2).float()
    losses = functional.cross_entropy(logits, targets.values.flatten().long(), reduction="none")
    return _mean_over_windows(losses.view(windows, -1), targets.mask.reshape(windows, -1))


def _label_loss(logits: Tensor, labels: Tensor) -> Tensor:
    return functional.binary_cross_entropy_with_logits(logits.float(), (labels > 0).float())


def _mean_over_windows(losses: Tensor, counted: Tensor) -> Tensor:
    """Each window weighs the same, so that the mean over DDP's processes is that over one large batch."""
    return ((losses * counted).sum(1) / counted.sum(1).clamp(min=1)).mean()
