"""The interval network's prediction error and embedding for each account."""

from functools import cached_property

import numpy as np
import torch

from trustnet.data.batches.prepare import gap_minutes
from trustnet.data.batches.ragged import length_buckets
from trustnet.data.windows import Windows
from trustnet.features.table import FeatureTable, VectorFeature
from trustnet.features.trained import TrainedFeatures
from trustnet.models.hardware import pick_device
from trustnet.models.interval.network import MIN_GAPS, IntervalNet

_GAP_BUDGET = {"cpu": 32768, "cuda": 1048576}


class IntervalFeatures(TrainedFeatures):
    """Features from the network that predicts the pauses between an account's posts.

    Attributes:
        checkpoint: The network's weights: a shipped name, or a folder.
    """

    network = "interval"
    checkpoint: str = "sidn"

    @cached_property
    def net(self) -> IntervalNet:
        """The network, built on first use."""
        return IntervalNet.for_inference(self.weights)

    @torch.no_grad()
    def compute(self, windows: Windows, device: str) -> FeatureTable:
        if "gap" not in windows.posts.columns:
            return FeatureTable(len(windows))
        gaps, target = gap_minutes(windows), pick_device(device)
        net = self.net.to(target)
        present = gaps.lengths() >= MIN_GAPS
        rows = present.nonzero().flatten()
        errors = torch.full((len(windows),), np.nan)
        embeddings = torch.zeros(len(windows), net.embedding_width)
        for bucket in length_buckets(gaps.lengths(rows), _GAP_BUDGET[target.type]):
            error, embedding = net(gaps.pad(rows[bucket]).to(target))
            errors[rows[bucket]], embeddings[rows[bucket]] = error.cpu(), embedding.cpu()
        return FeatureTable(
            len(windows),
            {"interval_error": errors.double().numpy()},
            {"interval_embedding": VectorFeature(embeddings.numpy(), present.numpy())},
            {"interval_error": "unpredictability of its pauses", "interval_embedding": "rhythm of its posts"},
        )
