"""The account network's embedding of each account."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
import polars as pl
import torch
from pydantic import NonNegativeInt, PositiveInt
from torch import Tensor

from trustnet.core.errors import InputError
from trustnet.data.batches.batch import Part
from trustnet.data.batches.posts import in_batch_order, post_texts
from trustnet.data.batches.prepare import prepare_windows
from trustnet.data.batches.pretrained import Pretrained, Tokenizer
from trustnet.data.batches.ragged import length_buckets
from trustnet.data.batches.tensors import WindowTensors, to_device
from trustnet.data.windows import ACCOUNT, Windows
from trustnet.features.base import FeatureGroup
from trustnet.features.table import EMBEDDING, TIMELINE, FeatureTable, Traits, VectorFeature
from trustnet.features.trained import TrainedFeatures
from trustnet.models.account.network import AccountNet
from trustnet.models.hardware import pick_device

# Posts in a batch: what a CPU's cache holds, and what fills a GPU.
_POST_BUDGET = {"cpu": 2048, "cuda": 131_072}


class AccountFeatures(TrainedFeatures):
    """The account network's embedding, which it makes of an account's posts, profile and named features.

    Attributes:
        checkpoint: The network's weights: a shipped name, or a folder.
        min_posts: An account with fewer posts gets no embedding.
        max_posts: How many of an account's latest posts the network reads. By default its whole window.
        mask_zeros: Whether a zero that the crawl could have caused, such as an empty description, is read as unknown.
        timeline: Whether to give the state of each post too, and their mean.
        max_tokens: The length at which a pretrained text encoder truncates posts.
    """

    network = "account"
    gives_scalars = False
    embedding = EMBEDDING

    checkpoint: str = "account"
    min_posts: NonNegativeInt = 0
    max_posts: PositiveInt | None = None
    mask_zeros: bool = False
    timeline: bool = False
    max_tokens: PositiveInt = 128

    @property
    def inputs(self) -> list[str]:
        return self.weights.settings["feature_groups"]

    @property
    def is_thread_safe(self) -> bool:  # type: ignore[override]
        """The tokenizer of a pretrained encoder serves one thread at a time."""
        return not self.weights.settings["text_encoder"]

    @cached_property
    def net(self) -> AccountNet:
        """The network, built on first use."""
        return AccountNet.for_inference(self.weights)

    @cached_property
    def tokenizer(self) -> Tokenizer | None:
        """The tokenizer of a pretrained text encoder, if the network has one."""
        encoder = self.weights.settings["text_encoder"]
        return encoder and Tokenizer(Pretrained.pin(encoder), self.max_tokens)

    def compute(self, windows: Windows, device: str) -> FeatureTable:
        raise InputError(f"The account network needs the output of the feature groups {', '.join(self.inputs)}.")

    def derive(self, windows: Windows, table: FeatureTable, groups: list[FeatureGroup], device: str) -> FeatureTable:
        windows, columns = with_post_columns(windows, groups, device), self.weights.settings["columns"]
        table = self._named_features(table)
        if self.max_posts:
            is_latest = pl.int_range(pl.len(), 0, -1).over(ACCOUNT) <= self.max_posts
            windows = replace(windows, posts=in_batch_order(windows.posts).filter(is_latest))
        tensors = account_tensors(windows, table, columns, ["posts", "profile"], self.tokenizer)
        embeddings, timelines, states = self._run(tensors, pick_device(device))
        counts = tensors.post_counts().numpy()
        is_known = (counts >= self.min_posts) & ((counts > 0) | ~np.isnan(table.matrix(columns)).all(1))
        vectors = {EMBEDDING: VectorFeature(embeddings * is_known[:, None], is_known)}
        descriptions = {EMBEDDING: "profile and posts as a whole", TIMELINE: "pattern of its posts"}
        traits = {TIMELINE: Traits(varies_with_depth=True, reads_all_columns=True)}
        if not self.timeline:
            return FeatureTable(len(windows), {}, vectors, descriptions, traits=traits)
        vectors[TIMELINE] = VectorFeature(timelines, counts > 0)
        posts = in_batch_order(windows.posts)
        by_account = posts.select(ACCOUNT, post=pl.struct(post_texts(posts), state=pl.Series(states))).group_by(ACCOUNT)
        sequences = {TIMELINE: windows.per_account(by_account.all())["post"]}
        return FeatureTable(len(windows), {}, vectors, descriptions, traits=traits, sequences=sequences)

    def _named_features(self, table: FeatureTable) -> FeatureTable:
        """Hide what describes the crawl. Training predicts the features that vary with its depth from the posts."""
        scalars = {
            name: np.where(own == 0, np.nan, own) if self.mask_zeros and traits.zero_may_be_unknown else own
            for name, own in table.scalars.items()
            if not (traits := table.traits_of(name)).varies_with_depth
        }
        return FeatureTable(len(table), scalars)

    @torch.inference_mode()
    def _run(self, tensors: WindowTensors, device: torch.device) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return the embeddings, the mean states of posts and, if they are kept, the state of each post."""
        net, counts = self.net.to(device), tensors.post_counts()
        width, firsts = net.settings["embedding_width"], counts.cumsum(0) - counts
        embeddings, timelines = torch.zeros(2, len(tensors), width)
        kept = torch.zeros(int(counts.sum()) * self.timeline, width, dtype=torch.float16)
        for rows in length_buckets(counts, _POST_BUDGET[device.type]):
            batch = to_device(tensors.batch(rows), device)
            states = net.post_states(batch, texts := net.text_vectors(batch))
            timeline: Tensor = states.pooled()
            timelines[rows], embeddings[rows] = timeline.cpu(), net.embed(timeline, batch, texts).cpu()
            if self.timeline:
                places, mask = (part.cpu() for part in states.places)
                kept[(firsts[rows, None, None] + places)[mask]] = states.values.half().cpu()[mask]
        return embeddings.numpy(), timelines.numpy(), kept.numpy()


def with_post_columns(windows: Windows, groups: Iterable[FeatureGroup], device: str) -> Windows:
    """Return `windows` with the columns that `groups` compute for single posts, on `device`."""
    for group in groups:
        windows = replace(windows, posts=group.per_post(windows, device))
    return windows


def account_tensors(
    windows: Windows, table: FeatureTable, columns: list[str], parts: Sequence[Part], tokenizer: Tokenizer | None
) -> WindowTensors:
    """Turn `windows` into tensors that hold `parts`, with the scalars `columns` of `table` as their profile."""
    return prepare_windows(windows, parts, tokenizer, pl.DataFrame(table.matrix(columns), columns, orient="row"))
