"""MinHash signatures of texts, over shingles that weigh the same or by their rarity."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import polars as pl

from trustnet.core.runs import runs

SHINGLE_BYTES = 6  # two Chinese characters, or about a word of Latin letters
HASHES = 60
_BYTES_AT_ONCE, _SHINGLES_AT_ONCE = 200_000, 200_000  # so that temporary arrays stay in the processor's cache
_COUNTER_BITS = 22
_MIXER = np.uint64(0x9E3779B97F4A7C15)
_MULTIPLIERS = np.random.RandomState(0).randint(0, 2**32, HASHES, np.uint32) | np.uint32(1)


class Shingles(NamedTuple):
    """The hashed shingles of some texts.

    Attributes:
        hashes: The shingles, text after text. It may hold those of other texts too.
        starts: The offset of each text's first shingle.
        lengths: How many shingles each text has.
    """

    hashes: np.ndarray
    starts: np.ndarray
    lengths: np.ndarray


def shingle(texts: pl.Series) -> Shingles:
    """Hash the shingle that begins at each character of `texts`. No text may be shorter than a shingle."""
    sizes = texts.str.len_bytes().to_numpy().astype(np.int64)
    hashes = np.empty(int(texts.str.len_chars().sum()), np.uint32)
    starts, filled = np.empty(len(texts), np.int64), 0
    for rows in runs(sizes, _BYTES_AT_ONCE):
        content, ends = texts[rows].str.join("").cast(pl.Binary).item(), sizes[rows].cumsum()
        begins = np.frombuffer(content, np.int8) >= -64  # not a continuation byte of UTF-8
        begins[ends[:, None] - np.arange(1, SHINGLE_BYTES)] = False
        offsets = np.flatnonzero(begins)
        words = np.ndarray(len(content), "<u8", content + bytes(8), strides=1)[offsets] << (64 - 8 * SHINGLE_BYTES)
        starts[rows] = filled + np.searchsorted(offsets, ends - sizes[rows])
        hashes[filled : (filled := filled + len(offsets))] = (words ^ words >> 31) * _MIXER >> 32
    return Shingles(hashes[:filled], starts, np.diff(starts, append=filled))


def count_shingles(texts: Shingles) -> np.ndarray:
    """Return how often each hashed shingle occurs in `texts`."""
    uses = np.zeros(1 << _COUNTER_BITS, np.uint32)
    for rows in runs(texts.lengths, _SHINGLES_AT_ONCE):
        lengths = texts.lengths[rows]
        offsets = np.arange(lengths.sum()) + np.repeat(texts.starts[rows] + lengths - lengths.cumsum(), lengths)
        np.add.at(uses, _counter(texts.hashes.take(offsets)), np.uint32(1))
    return uses


def idf_weights(uses: np.ndarray, count: int) -> np.ndarray:
    """Return an IDF weight for each hashed shingle, which is low for stock phrases.

    Args:
        uses: The sum of `count_shingles` over all texts.
        count: How many texts there are.
    """
    # The rarest are mostly the seams of a rewording, so they weigh no more than what thirty texts share.
    return np.log1p(count / np.maximum(uses, 30)).astype(np.float32) ** 2


def minhash(texts: Shingles, weights: np.ndarray | None = None) -> np.ndarray:
    """A signature for each text. Two agree in about the share of weight that their texts have in common.

    Args:
        texts: The shingles of the texts.
        weights: What `idf_weights` gives, or None for shingles to weigh the same.
    """
    signatures = np.empty((len(texts.starts), HASHES), np.uint16)
    for rows, block in _as_columns(texts):
        least, draws = np.empty((HASHES, len(rows)), np.uint32), np.empty_like(block)
        if weights is not None:
            costs, weighted = 1 / weights.take(_counter(block)), np.empty(block.shape, np.float32)
        for multiplier, minima in zip(_MULTIPLIERS, least, strict=True):
            np.multiply(block, multiplier, out=draws)
            if weights is None:
                draws.min(0, out=minima)
            else:
                weighted[:] = draws.view(np.int32)
                weighted *= costs
                # Floats that are not negative are ordered as their bits are, and integers compare faster.
                np.abs(weighted, out=weighted).view(np.uint32).min(0, out=minima)
        signatures[rows] = least.astype(np.uint16).T  # their last 16 bits
    return signatures


def _as_columns(texts: Shingles) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield texts of like length as the columns of one array, whose minima vectorise as those of ragged rows do not."""
    order = texts.lengths.argsort(kind="stable")
    for run in runs(texts.lengths[order], _SHINGLES_AT_ONCE):
        rows = order[run]
        places = np.minimum(np.arange(texts.lengths[rows[-1]])[:, None], texts.lengths[rows] - 1)
        yield rows, texts.hashes.take(places + texts.starts[rows])


def _counter(shingles: np.ndarray) -> np.ndarray:
    return shingles >> (32 - _COUNTER_BITS)
