"""Batched and cached encoding of texts."""

import itertools
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property, partial
from typing import NamedTuple, Self

import numpy as np
import polars as pl
import torch
from numpy.typing import NDArray
from scipy import sparse

from trustnet.core.console import log, progress
from trustnet.data.batches.pretrained import Pretrained, Tokenizer
from trustnet.data.batches.ragged import Ragged, length_buckets
from trustnet.data.windows import ACCOUNT
from trustnet.encoding.cache import Vectors, as_entries, as_vectors, content_key
from trustnet.encoding.runner import Runner
from trustnet.features.table import VectorFeature
from trustnet.models.backbone import TextBackbone
from trustnet.models.hardware import Precision

# Tokens in a batch: what a CPU's cache holds, and what fills a GPU.
_TOKEN_BUDGET = {"cpu": 768, "cuda": 65536}
_EMBEDDING_BUDGET = 8192  # without layers, a smaller batch is mostly overhead
_BATCHES_PER_WRITE = 16
_CHUNK_SIZE = 16384

_Result = tuple[NDArray[np.int64], Vectors, list[bytes]]  # rows, their vectors, and their keys if those are new


class _Chunk(NamedTuple):
    start: int
    keys: list[bytes]
    found: NDArray[np.bool_]  # in the cache
    vectors: Vectors  # of those
    tokens: Ragged | None  # of the others


class TextEncoder:
    """Encodes each distinct text once, in batches of similar length, and caches the result by content.

    Args:
        runner: The network, from padded tokens to a vector for each text.
        load_tokenizer: Called at the first cache miss.
        max_tokens: The tokenizer's truncation length, which is part of the cache key.
    """

    def __init__(
        self, runner: Runner, load_tokenizer: Callable[[], Callable[[list[str]], Ragged]], max_tokens: int | None = None
    ) -> None:
        self.runner, self._load_tokenizer = runner, load_tokenizer
        self.token_budget = _TOKEN_BUDGET[runner.device.type]
        self.cache = runner.cache(input="text", max_tokens=max_tokens)
        self.encoded = 0  # texts that have really gone through the network

    @classmethod
    def mean_pooled(
        cls,
        source: Pretrained,
        max_tokens: int = 256,
        device: str = "auto",
        precision: Precision = "auto",
        contextual: bool = True,
    ) -> Self:
        """Return an encoder that mean-pools a pretrained transformer.

        Args:
            source: The pretrained model.
            max_tokens: The length at which texts are truncated.
            device: `auto`, `cpu`, `cuda` or `cuda:N`.
            precision: The number format of the model.
            contextual: If not, the tokens' embeddings are pooled, and no transformer layer runs.
        """
        identity = f"{source.revision} mean-pooled{'' if contextual else ' embeddings'}"
        runner = Runner(source.name, identity, partial(TextBackbone, source, contextual), device, precision)
        encoder = cls(runner, partial(Tokenizer, source, max_tokens), max_tokens)
        if not contextual:
            encoder.token_budget = max(encoder.token_budget, _EMBEDDING_BUDGET)
        return encoder

    @cached_property
    def tokenizer(self) -> Callable[[list[str]], Ragged]:
        return self._load_tokenizer()

    def encode(self, texts: list[str]) -> NDArray[np.float32]:
        """Return a row for each text.

        Args:
            texts: At least one text.
        """
        return self.mean_by_account(pl.DataFrame({"text": texts}).with_row_index(ACCOUNT), len(texts)).values

    def mean_by_account(
        self, posts: pl.DataFrame, accounts: int, transform: Callable[[Vectors], NDArray[np.float32]] | None = None
    ) -> VectorFeature:
        """Return each account's mean vector. Only one chunk of vectors is in memory at a time.

        Args:
            posts: A non-empty frame of `account` and `text`.
            accounts: The number of accounts.
            transform: Applied to the vectors before they are averaged.
        """
        # Sorted by length over the whole input, so that the batches of each chunk need almost no padding.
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
            chunk = owners[rows]
            touched, columns = np.unique(chunk.indices, return_inverse=True)
            sums[touched] += sparse.csc_array((chunk.data, columns, chunk.indptr)) @ values
        counts = np.bincount(posts[ACCOUNT].to_numpy(), minlength=accounts)
        sums /= np.maximum(counts, 1)[:, None]
        return VectorFeature(sums, counts > 0)

    def _stream(self, texts: pl.Series) -> Iterator[tuple[NDArray[np.int64], Vectors]]:
        """Yield rows of `texts` with their vectors, until each has come once."""
        before = self.encoded
        # While the network works on one chunk, the next is tokenised, and on a GPU the last is cached too. On a CPU the
        # network stays on this thread, since a second team of OpenMP threads would slow the first.
        chunks = _prefetch(self._look_up(texts, start) for start in range(0, len(texts), _CHUNK_SIZE))
        results: Iterator[_Result] = itertools.chain.from_iterable(map(self._vectors, chunks))
        with progress(f"Encoding with {self.runner.name}", len(texts)) as advance:
            for rows, vectors, fresh_keys in _prefetch(results) if self.runner.device.type == "cuda" else results:
                if fresh_keys:
                    self.cache.write(as_entries(fresh_keys, vectors).items())
                self.encoded += len(fresh_keys)
                advance(len(rows))
                yield rows, vectors
        fresh = self.encoded - before
        log.info(f"{self.runner.name}: encoded {fresh:,} texts, and found {len(texts) - fresh:,} cached.")

    def _look_up(self, texts: pl.Series, start: int) -> _Chunk:
        chunk = texts.slice(start, _CHUNK_SIZE)
        keys = list(map(content_key, chunk.to_list()))
        found, vectors = as_vectors(self.cache.read(keys), keys)
        tokens = None if found.all() else self.tokenizer(chunk.filter(~found).to_list())
        return _Chunk(start, keys, found, vectors, tokens)

    def _vectors(self, chunk: _Chunk) -> Iterator[_Result]:
        if chunk.found.any():
            yield chunk.start + np.flatnonzero(chunk.found), chunk.vectors, []
        if (tokens := chunk.tokens) is None:
            return
        missing, runner = np.flatnonzero(~chunk.found), self.runner
        buckets = iter(length_buckets(tokens.lengths(), self.token_budget))
        while group := list(itertools.islice(buckets, _BATCHES_PER_WRITE)):
            outputs = [
                runner.run(lambda rows: runner.network(tokens.pad(rows).to(runner.device)), each) for each in group
            ]
            done = missing[torch.cat(group).numpy()]
            yield (
                chunk.start + done,
                torch.cat(outputs).to("cpu", torch.float16).numpy(),
                [chunk.keys[row] for row in done],
            )


def _prefetch[Item](items: Iterator[Item]) -> Iterator[Item]:
    """Compute the next item on another thread while the current one is in use."""
    with ThreadPoolExecutor(1) as thread:
        coming = thread.submit(next, items, None)
        while (item := coming.result()) is not None:
            coming = thread.submit(next, items, None)
            yield item
