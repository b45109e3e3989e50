"""MinHash signatures of texts, over shingles that weigh the same or by their rarity."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from trustnet.core.kernels import kernel

SHINGLE_BYTES = 6  # two Chinese characters, or about a word of Latin letters
HASHES = 60
_LANES = 64  # hashes that are computed, so that they fill whole vector registers
_TEXTS_AT_ONCE = 5000
_COUNTER_BITS = 22
_MIXER = np.uint64(0x9E3779B97F4A7C15)
_MULTIPLIERS = np.random.RandomState(0).randint(0, 2**32, _LANES, np.uint32) | np.uint32(1)


def count_shingles(texts: pl.Series) -> np.ndarray:
    """Return how often each hashed shingle occurs in `texts`."""
    uses = np.zeros(1 << _COUNTER_BITS, np.uint32)
    for shingles, _ in _shingles(texts):
        np.add.at(uses, _counter(shingles), np.uint32(1))
    return uses


def idf_weights(uses: np.ndarray, count: int) -> np.ndarray:
    """Return an IDF weight for each hashed shingle, which is low for stock phrases.

    Args:
        uses: The sum of `count_shingles` over all texts.
        count: How many texts there are.
    """
    # The rarest are mostly the seams of a rewording, so they weigh no more than what thirty texts share.
    return np.log1p(count / np.maximum(uses, 30)).astype(np.float32) ** 2


def minhash(texts: pl.Series, weights: np.ndarray | None = None) -> np.ndarray:
    """A signature for each text. Two agree in about the share of weight that their texts have in common.

    Args:
        texts: None is shorter than a shingle.
        weights: What `idf_weights` gives, or None for shingles to weigh the same.
    """
    signatures, done = np.empty((len(texts), HASHES), np.uint16), 0
    for shingles, starts in _shingles(texts):
        costs = np.zeros(0, np.float32) if weights is None else 1 / weights.take(_counter(shingles))
        least = np.full((len(starts) - 1, _LANES), np.iinfo(np.uint32).max, np.uint32)
        _lower_minima(shingles, starts, costs, _MULTIPLIERS, least)
        signatures[done : (done := done + len(least))] = least[:, :HASHES]  # their last 16 bits
    return signatures


def _counter(shingles: np.ndarray) -> np.ndarray:
    return shingles >> (32 - _COUNTER_BITS)


def _shingles(texts: pl.Series) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """For a few texts at a time, yield their hashed shingles, and the offsets at which each text's begin and end."""
    for first in range(0, len(texts), _TEXTS_AT_ONCE):
        some = texts.slice(first, _TEXTS_AT_ONCE)
        content = np.frombuffer(some.str.join("").cast(pl.Binary).item(), np.uint8)
        shingles, starts = np.empty(len(content), np.uint32), np.zeros(len(some) + 1, np.int64)
        _hash_shingles(content, some.str.len_bytes().to_numpy().cumsum(dtype=np.int64), shingles, starts)
        yield shingles[: starts[-1]], starts


@kernel
def _hash_shingles(content: np.ndarray, ends: np.ndarray, shingles: np.ndarray, starts: np.ndarray) -> None:
    unused, begin, filled = np.uint64(64 - 8 * SHINGLE_BYTES), 0, 0
    for text, end in enumerate(ends):
        recent = np.uint64(0)
        for at in range(begin, end):
            recent = recent >> np.uint64(8) | np.uint64(content[np.uint64(at)]) << np.uint64(56)
            word = recent >> unused << unused
            shingles[np.uint64(filled)] = (word ^ word >> np.uint64(31)) * _MIXER >> np.uint64(32)
            begins_a_character = recent >> unused & np.uint64(0xC0) != np.uint64(0x80)
            filled += begins_a_character & (at - begin >= SHINGLE_BYTES - 1)
        begin, starts[text + 1] = end, filled


@kernel
def _lower_minima(
    shingles: np.ndarray, starts: np.ndarray, costs: np.ndarray, multipliers: np.ndarray, least: np.ndarray
) -> None:
    for text in range(len(least)):
        own = least[text]
        for at in range(starts[text], starts[text + 1]):
            shingle = shingles[at]
            if len(costs):
                cost = costs[at]
                for lane in range(len(own)):  # floats that are not negative are ordered as their bits are
                    draw = np.float32(abs(np.float32(np.int32(shingle * multipliers[lane]))) * cost)
                    own[lane] = min(own[lane], draw.view(np.uint32))
            else:
                for lane in range(len(own)):
                    own[lane] = min(own[lane], np.uint32(shingle * multipliers[lane]))
