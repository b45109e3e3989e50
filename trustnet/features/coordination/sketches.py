"""MinHash signatures of texts, over shingles that weigh the same or by their rarity."""

from typing import NamedTuple

import numpy as np
import polars as pl

from trustnet.core.compiled import compiled
from trustnet.data.code_points import Utf8

SHINGLE_BYTES = 6  # two Chinese characters, or about a word of Latin letters
HASHES = 60
_LANES = 64  # hashes that are computed, to fill whole vector registers
_UNUSED_BITS = np.uint64(64 - 8 * SHINGLE_BYTES)
_COUNTER_BITS = 22
_COUNTER_SHIFT = np.uint32(32 - _COUNTER_BITS)
_MIXER = np.uint64(0x9E3779B97F4A7C15)
_MULTIPLIERS = np.random.RandomState(0).randint(0, 2**32, _LANES, dtype=np.uint32) | np.uint32(1)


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
    content, offsets = Utf8.of(texts)
    hashes, bounds = np.empty(len(content), np.uint32), np.zeros_like(offsets)
    _hash_shingles(content, offsets, hashes, bounds)
    return Shingles(hashes[: bounds[-1]], bounds[:-1], np.diff(bounds))


def count_shingles(texts: Shingles) -> np.ndarray:
    """Return how often each hashed shingle occurs in `texts`."""
    _count(*texts, uses := np.zeros(1 << _COUNTER_BITS, np.uint32))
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
    if weights is None:
        _minhash(*texts, _MULTIPLIERS, signatures)
    else:
        _weighted_minhash(*texts, _MULTIPLIERS, weights, signatures)
    return signatures


@compiled
def _hash_shingles(content: np.ndarray, offsets: np.ndarray, hashes: np.ndarray, bounds: np.ndarray) -> None:
    size = np.uint64(0)
    for text in range(len(offsets) - 1):
        word = np.uint64(0)  # the last bytes read, the latest highest
        for at in range(np.uint64(offsets[text]), np.uint64(offsets[text + 1])):
            word = (word >> np.uint64(8) | np.uint64(content[at]) << np.uint64(56)) >> _UNUSED_BITS << _UNUSED_BITS
            hashes[size] = (word ^ word >> np.uint64(31)) * _MIXER >> np.uint64(32)
            begins_character = word >> _UNUSED_BITS & np.uint64(0xC0) != 0x80
            size += np.uint64(begins_character & (np.int64(at) - offsets[text] >= SHINGLE_BYTES - 1))
        bounds[text + 1] = size


@compiled
def _count(hashes: np.ndarray, starts: np.ndarray, lengths: np.ndarray, uses: np.ndarray) -> None:
    for text in range(len(starts)):
        for hashed in hashes[starts[text] : starts[text] + lengths[text]]:
            uses[hashed >> _COUNTER_SHIFT] += 1


@compiled
def _minhash(
    hashes: np.ndarray, starts: np.ndarray, lengths: np.ndarray, multipliers: np.ndarray, signatures: np.ndarray
) -> None:
    least = np.empty(_LANES, np.uint32)
    for text in range(len(starts)):
        least.fill(0xFFFFFFFF)
        for hashed in hashes[starts[text] : starts[text] + lengths[text]]:
            for lane in range(_LANES):
                least[lane] = min(least[lane], np.uint32(hashed * multipliers[lane]))
        for lane in range(HASHES):
            signatures[text, lane] = least[lane]  # its last 16 bits


@compiled
def _weighted_minhash(
    hashes: np.ndarray,
    starts: np.ndarray,
    lengths: np.ndarray,
    multipliers: np.ndarray,
    weights: np.ndarray,
    signatures: np.ndarray,
) -> None:
    least, costs = np.empty(_LANES, np.uint32), np.empty(0, np.float32)
    for text in range(len(starts)):
        shingles = hashes[starts[text] : starts[text] + lengths[text]]
        costs = costs if len(costs) >= len(shingles) else np.empty(len(shingles), np.float32)
        for place, hashed in enumerate(shingles):  # in a loop of their own, these slow reads overlap
            costs[place] = np.float32(1) / weights[hashed >> _COUNTER_SHIFT]
        least.fill(0xFFFFFFFF)
        for place, hashed in enumerate(shingles):
            cost = costs[place]
            for lane in range(_LANES):
                draw = np.float32(abs(np.float32(np.int32(hashed * multipliers[lane])) * cost))
                # Floats that are not negative are ordered as their bits are, and integers compare faster.
                least[lane] = min(least[lane], draw.view(np.uint32))
        for lane in range(HASHES):
            signatures[text, lane] = least[lane]
