"""Texts through a network: each distinct text once, sorted by length, and never again."""

import itertools
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property, partial
from typing import NamedTuple, Self, TypeVar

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
_BATCHES_PER_WRITE = 16
_TEXTS_AT_ONCE = 16384

Item = TypeVar("Item")
_Result = tuple[NDArray[np.int64], Vectors, list[bytes]]  # rows, their vectors, and their keys if those are new


class _Piece(NamedTuple):
    start: int
    keys: list[bytes]
    found: NDArray[np.bool_]  # in the cache
    vectors: Vectors  # of those
    tokens: Ragged | None  # of the others


class TextEncoder:
    """Keys are made from the text as the tokenizer gets it, so they follow any change in cleaning."""

    def __init__(
        self, runner: Runner, load_tokenizer: Callable[[], Callable[[list[str]], Ragged]], max_tokens: int | None = None
    ) -> None:
        self.runner, self._load_tokenizer = runner, load_tokenizer
        self.token_budget = _TOKEN_BUDGET[runner.device.type]
        self.cache = runner.cache(input="text", max_tokens=max_tokens)
        self.encoded = 0  # texts that have really gone through the network

    @classmethod
    def mean_pooled(
        cls, source: Pretrained, max_tokens: int = 256, device: str = "auto", precision: Precision = "auto"
    ) -> Self:
        runner = Runner(source.name, f"{source.revision} mean-pooled", partial(TextBackbone, source), device, precision)
        return cls(runner, partial(Tokenizer, source, max_tokens), max_tokens)

    @cached_property
    def tokenizer(self) -> Callable[[list[str]], Ragged]:
        return self._load_tokenizer()

    def encode(self, texts: list[str]) -> NDArray[np.float32]:
        """One row for each text."""
        return self.mean_by_account(pl.DataFrame({"text": texts}).with_row_index(ACCOUNT), len(texts)).values

    def mean_by_account(
        self, posts: pl.DataFrame, accounts: int, transform: Callable[[Vectors], NDArray[np.float32]] | None = None
    ) -> VectorFeature:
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
        return VectorFeature(sums, counts > 0)

    def _stream(self, texts: pl.Series) -> Iterator[tuple[NDArray[np.int64], Vectors]]:
        """Yield rows of `texts` with their vectors, until each has come once."""
        before = self.encoded
        # While the network works on one piece, the next is tokenised, and on a GPU the last is cached too. On a CPU the
        # network stays on this thread, since a second team of OpenMP threads would slow the first.
        pieces = _one_ahead(self._look_up(texts, start) for start in range(0, len(texts), _TEXTS_AT_ONCE))
        results: Iterator[_Result] = itertools.chain.from_iterable(map(self._vectors, pieces))
        with progress(f"Encoding with {self.runner.name}", len(texts)) as advance:
            for rows, vectors, fresh_keys in _one_ahead(results) if self.runner.device.type == "cuda" else results:
                if fresh_keys:
                    self.cache.write(as_entries(fresh_keys, vectors).items())
                self.encoded += len(fresh_keys)
                advance(len(rows))
                yield rows, vectors
        fresh = self.encoded - before
        log.info(f"{self.runner.name}: encoded {fresh:,} texts, and found {len(texts) - fresh:,} cached.")

    def _look_up(self, texts: pl.Series, start: int) -> _Piece:
        piece = texts.slice(start, _TEXTS_AT_ONCE)
        keys = list(map(content_key, piece.to_list()))
        found, vectors = as_vectors(self.cache.read(keys), keys)
        tokens = None if found.all() else self.tokenizer(piece.filter(~found).to_list())
        return _Piece(start, keys, found, vectors, tokens)

    def _vectors(self, piece: _Piece) -> Iterator[_Result]:
        if piece.found.any():
            yield piece.start + np.flatnonzero(piece.found), piece.vectors, []
        if (tokens := piece.tokens) is None:
            return
        missing, runner = np.flatnonzero(~piece.found), self.runner
        buckets = iter(length_buckets(tokens.lengths(), self.token_budget))
        while group := list(itertools.islice(buckets, _BATCHES_PER_WRITE)):
            outputs = [
                runner.run(lambda rows: runner.network(tokens.pad(rows).to(runner.device)), each) for each in group
            ]
            done = missing[torch.cat(group).numpy()]
            yield (
                piece.start + done,
                torch.cat(outputs).to("cpu", torch.float16).numpy(),
                [piece.keys[row] for row in done],
            )


def _one_ahead(items: Iterator[Item]) -> Iterator[Item]:
    """Each item is made on another thread while the one before it is in use."""
    with ThreadPoolExecutor(1) as thread:
        coming = thread.submit(next, items, None)
        while (item := coming.result()) is not None:
            coming = thread.submit(next, items, None)
            yield item
