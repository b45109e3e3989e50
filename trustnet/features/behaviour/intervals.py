"""The interval network's prediction error and embedding for each account."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
import polars as pl
import torch
from torch import Tensor

from trustnet.data.batches.prepare import gap_minutes
from trustnet.data.batches.ragged import Ragged, length_buckets
from trustnet.data.windows import Windows
from trustnet.features.table import FeatureTable, VectorFeature
from trustnet.features.trained import TrainedFeatures
from trustnet.models.hardware import pick_device
from trustnet.models.interval.network import MIN_GAPS, IntervalNet, Reconstruction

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

    def compute(self, windows: Windows, device: str) -> FeatureTable:
        if "gap" not in windows.posts.columns:
            return FeatureTable(len(windows))
        gaps = gap_minutes(windows)
        errors = torch.full((len(windows),), np.nan)
        embeddings = torch.zeros(len(windows), self.net.embedding_width)
        for rows, result in self._reconstructions(gaps, device):
            errors[rows], embeddings[rows] = result.error.cpu(), result.embedding.cpu()
        return FeatureTable(
            len(windows),
            {"interval_error": errors.double().numpy()},
            {"interval_embedding": VectorFeature(embeddings.numpy(), (gaps.lengths() >= MIN_GAPS).numpy())},
            {"interval_error": "unpredictability of its pauses", "interval_embedding": "rhythm of its posts"},
        )

    def per_post(self, windows: Windows, device: str) -> pl.DataFrame:
        """Add `interval_error`, the squared error with which the pause before each post is predicted."""
        if "gap" not in windows.posts.columns:
            return windows.posts
        gaps = gap_minutes(windows)
        of_gaps = torch.full_like(gaps.values, np.nan)
        for rows, result in self._reconstructions(gaps, device):
            steps = torch.arange(1, result.errors.shape[1] + 1)
            inside = steps < gaps.lengths(rows)[:, None]
            of_gaps[(gaps.offsets[rows, None] + steps)[inside]] = result.errors.cpu()[inside]
        errors = np.full(windows.posts.height, np.nan)
        errors[windows.posts["gap"].is_not_null()] = of_gaps
        return windows.posts.with_columns(interval_error=pl.Series(errors, nan_to_null=True))

    @torch.no_grad()
    def _reconstructions(self, gaps: Ragged, device: str) -> Iterator[tuple[Tensor, Reconstruction]]:
        net = self.net.to(target := pick_device(device))
        rows = (gaps.lengths() >= MIN_GAPS).nonzero().flatten()
        for bucket in length_buckets(gaps.lengths(rows), _GAP_BUDGET[target.type]):
            yield rows[bucket], net(gaps.pad(rows[bucket]).to(target))
