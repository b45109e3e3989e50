"""Texts through a network: each distinct text once, sorted by length, and never again."""

import itertools
from collections.abc import Callable, Iterator
from functools import cached_property

import numpy as np
import polars as pl
import torch
from numpy.typing import NDArray
from scipy import sparse
from torch import nn

from trustnet.console import log, progress
from trustnet.data.pretrained import Pretrained, Tokenizer
from trustnet.data.ragged import length_buckets
from trustnet.data.windows import ACCOUNT
from trustnet.features.base import Block
from trustnet.features.cache import VectorCache, content_key
from trustnet.models.backbone import TextBackbone
from trustnet.models.hardware import Precision, pick_device, pick_dtype

Vectors = NDArray[np.float16]

# Tokens in a batch: what a CPU's cache holds, and what fills a GPU.
_TOKEN_BUDGET = {"cpu": 2048, "cuda": 65536}
_BATCHES_PER_WRITE = 16
_TEXTS_AT_ONCE = 16384


class TextEncoder:
    """The mean-pooled states of `source`, or the outputs of the network that `build` makes on top of it.

    Such a network's `identity` must change whenever its weights do. Nothing is loaded until the cache misses.
    """

    def __init__(
        self,
        source: Pretrained,
        max_tokens: int = 256,
        device: str = "auto",
        precision: Precision = "auto",
        token_budget: int | None = None,
        build: Callable[[], nn.Module] | None = None,
        identity: str = "mean-pooled",
    ) -> None:
        self.source, self.max_tokens, self.device = source, max_tokens, pick_device(device)
        self.dtype = pick_dtype(self.device, precision)
        self.token_budget = token_budget or _TOKEN_BUDGET[self.device.type]
        self.build = build or (lambda: TextBackbone(source))
        # Keys are made from the text as the tokenizer gets it, so they follow any change in cleaning.
        self.cache = VectorCache(
            {
                "weights": [source.revision, identity],
                "precision": str(self.dtype),
                "backend": f"torch-{self.device.type}",
                "max_tokens": max_tokens,
            }
        )
        self.encoded = 0  # texts that have really gone through the network

    def encode(self, texts: list[str]) -> NDArray[np.float32]:
        """One row for each text."""
        return self.mean_by_account(pl.DataFrame({"text": texts}).with_row_index(ACCOUNT), len(texts)).values

    def mean_by_account(
        self, posts: pl.DataFrame, accounts: int, transform: Callable[[Vectors], NDArray[np.float32]] | None = None
    ) -> Block:
        """Average over `posts`, a non-empty frame of `account` and `text`. Only a piece is in memory at a time."""
        # Sorted by length over the whole input, so that the batches of each piece need almost no padding.
        distinct = posts.select(pl.col("text").unique()).sort(pl.col("text").str.len_chars(), "text")
        uses = posts.join(distinct.with_row_index("text_row"), on="text")
        owners = sparse.csr_array(
            (np.ones(uses.height, np.float32), (uses["text_row"].to_numpy(), uses[ACCOUNT].to_numpy())),
            shape=(distinct.height, accounts),
        )
        sums = np.zeros((accounts, 0), np.float32)
        for rows, vectors in self._stream(distinct["text"]):
            values = vectors.astype(np.float32) if transform is None else transform(vectors)
            sums = sums if sums.size else np.zeros((accounts, values.shape[1]), np.float32)
            piece = owners[rows]
            touched, columns = np.unique(piece.indices, return_inverse=True)
            sums[touched] += sparse.csc_array((piece.data, columns, piece.indptr)) @ values
        counts = np.bincount(posts[ACCOUNT].to_numpy(), minlength=accounts)
        sums /= np.maximum(counts, 1)[:, None]
        return Block(sums, counts > 0)

    def _stream(self, texts: pl.Series) -> Iterator[tuple[NDArray[np.int64], Vectors]]:
        """Yield rows of `texts` with their vectors, until each has come once."""
        before = self.encoded
        with progress(f"Encoding with {self.source.name}", len(texts)) as advance:
            for start in range(0, len(texts), _TEXTS_AT_ONCE):
                piece = texts.slice(start, _TEXTS_AT_ONCE)
                keys = list(map(content_key, piece.to_list()))
                found, vectors = self.cache.read(keys)
                if found.any():
                    advance(len(vectors))
                    yield start + np.flatnonzero(found), vectors
                missing = np.flatnonzero(~found)
                for done, vectors in self._run(piece.gather(missing).to_list()):
                    self.cache.write([keys[row] for row in missing[done]], vectors)
                    self.encoded += len(done)
                    advance(len(done))
                    yield start + missing[done], vectors
        fresh = self.encoded - before
        log.info(
            "%s: encoded %s texts, and found %s cached.", self.source.name, f"{fresh:,}", f"{len(texts) - fresh:,}"
        )

    def _run(self, texts: list[str]) -> Iterator[tuple[NDArray[np.int64], Vectors]]:
        if not texts:
            return
        tokens, network = self._tokenizer(texts), self._network
        buckets = iter(length_buckets(tokens.lengths(), self.token_budget))
        while group := list(itertools.islice(buckets, _BATCHES_PER_WRITE)):
            with torch.inference_mode():
                outputs = [network(tokens.pad(bucket).to(self.device)) for bucket in group]
            yield torch.cat(group).numpy(), torch.cat(outputs).to("cpu", torch.float16).numpy()

    @cached_property
    def _tokenizer(self) -> Tokenizer:
        return Tokenizer(self.source, self.max_tokens)

    @cached_property
    def _network(self) -> nn.Module:
        network = self.build().eval().to(self.device)
        for module in network.modules():
            if isinstance(module, TextBackbone):  # any head above it stays in float32
                module.to(self.dtype)
        return network
