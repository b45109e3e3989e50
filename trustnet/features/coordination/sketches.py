"""Texts that are the same or nearly so, found by MinHash without comparing all pairs."""

from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import polars as pl
from scipy import sparse
from scipy.sparse.csgraph import connected_components

SHINGLE_BYTES = 6  # two Chinese characters, or about a word of Latin letters
_BANDS, _HASHES_PER_BAND = 20, 3
_BYTES_AT_ONCE, _TEXTS_AT_ONCE, _PAIRS_AT_ONCE = 400_000, 1000, 100_000
_COUNTER_BITS = 22
_MIXER = np.uint64(0x9E3779B97F4A7C15)
_MULTIPLIERS = np.random.RandomState(0).randint(0, 2**32, _BANDS * _HASHES_PER_BAND, np.uint32) | np.uint32(1)

Numbered = tuple[np.ndarray, pl.Series]  # the indices of distinct texts, and those texts


def near_copies(
    pieces: Iterable[Numbered], count: int, min_jaccard: float, weights: np.ndarray | None = None
) -> np.ndarray:
    """Cluster near-duplicate texts by single linkage, and return each text's cluster.

    Args:
        pieces: Each text once.
        count: How many texts there are.
        min_jaccard: The similarity at which two texts are linked.
        weights: What `idf_weights` gives, or None for shingles to weigh the same.
    """
    signatures = np.empty((count, len(_MULTIPLIERS)), np.uint16)
    for numbers, texts in pieces:
        signatures[numbers] = minhash(texts, weights)
    cluster = np.arange(count, dtype=np.int32)
    for band in np.split(signatures, _BANDS, axis=1):
        pairs = np.array(_firsts_of_buckets(band))
        pairs = pairs[:, cluster[pairs[0]] != cluster[pairs[1]]]
        alike = [
            some[:, (signatures[some[0]] == signatures[some[1]]).mean(1) >= min_jaccard]
            for some in np.array_split(pairs, pairs.shape[1] // _PAIRS_AT_ONCE + 1, axis=1)
        ]
        ends = cluster[np.hstack(alike)]
        links = sparse.coo_array((np.ones(ends.shape[1]), tuple(ends)), shape=(count, count))
        cluster = connected_components(links, directed=False)[1][cluster]
    return cluster


def _firsts_of_buckets(band: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Pair each text with the first of its LSH bucket in this band, so that the cost is linear in a bucket's size."""
    bits = np.uint64(len(band).bit_length())
    packed = np.zeros(len(band), np.uint64)
    for column in band.T:
        packed += column
        packed *= _MIXER
    packed >>= bits
    packed <<= bits
    packed |= np.arange(len(band), dtype=np.uint32)
    packed.sort()
    texts = packed.astype(np.uint32) & np.uint32((1 << int(bits)) - 1)
    packed >>= bits
    is_later = np.append(False, packed[1:] == packed[:-1])[: len(band)]
    first = np.maximum.accumulate(np.arange(len(band), dtype=np.uint32) * ~is_later)
    return texts[is_later], texts[first[is_later]]


def idf_weights(pieces: Iterable[pl.Series], count: int) -> np.ndarray:
    """Return an IDF weight for each hashed shingle, which is low for stock phrases.

    Args:
        pieces: Each text once.
        count: How many texts there are.
    """
    uses = np.zeros(1 << _COUNTER_BITS, np.uint32)
    for texts in pieces:
        for shingles, _ in map(_shingles, _small_pieces(texts)):
            np.add.at(uses, shingles >> (32 - _COUNTER_BITS), np.uint32(1))
    # The rarest are mostly the seams of a rewording, so they weigh no more than what thirty texts share.
    return np.log1p(count / np.maximum(uses, 30)).astype(np.float32) ** 2


def minhash(texts: pl.Series, weights: np.ndarray | None = None) -> np.ndarray:
    """A signature for each text. Two agree in about the share of weight that their texts have in common.

    Args:
        texts: None is shorter than a shingle.
        weights: What `idf_weights` gives, or None for shingles to weigh the same.
    """

    def signatures(some: pl.Series) -> np.ndarray:
        shingles, starts = _shingles(some)
        lengths = np.diff(starts, append=len(shingles))
        least = np.empty((len(some), len(_MULTIPLIERS)), np.uint16)
        # Texts of like length are the columns of one array, whose minima vectorise as those of ragged rows do not.
        for rows in np.array_split(lengths.argsort(), len(some) // _TEXTS_AT_ONCE + 1):
            block = shingles[starts[rows] + np.minimum(np.arange(lengths[rows].max())[:, None], lengths[rows] - 1)]
            if weights is None:
                minima = [(block * each).min(0) for each in _MULTIPLIERS]
            else:
                cost = 1 / weights[block >> (32 - _COUNTER_BITS)]
                minima = [
                    (np.abs((block * each).view(np.int32).astype(np.float32)) * cost).min(0) for each in _MULTIPLIERS
                ]
            least[rows] = np.array(minima).view(np.uint32).T  # their last 16 bits
        return least

    with ThreadPoolExecutor(pl.thread_pool_size()) as threads:
        return np.concatenate(
            [np.empty((0, len(_MULTIPLIERS)), np.uint16), *threads.map(signatures, _small_pieces(texts))]
        )


def _small_pieces(texts: pl.Series) -> Iterator[pl.Series]:
    firsts = np.unique(texts.str.len_bytes().cast(pl.Int64).cum_sum() // _BYTES_AT_ONCE, return_index=True)[1].tolist()
    return (texts[rows] for rows in map(slice, firsts, [*firsts[1:], len(texts)]))


def _shingles(texts: pl.Series) -> tuple[np.ndarray, np.ndarray]:
    """Return the hashed shingles, and the offset of each text's first. No text is shorter than a shingle."""
    content, lengths = texts.str.join("").item().encode(), texts.str.len_bytes().to_numpy().astype(np.int64)
    begins = np.frombuffer(content, np.uint8) >> 6 != 2  # where a character does
    begins[lengths.cumsum()[:, None] - np.arange(1, SHINGLE_BYTES)] = False
    offsets = np.flatnonzero(begins)
    words = np.ndarray(len(content), "<u8", content + bytes(8), strides=1)[offsets] << (64 - 8 * SHINGLE_BYTES)
    mixed = (words ^ words >> 31) * _MIXER
    return (mixed >> 32).astype(np.uint32), np.searchsorted(offsets, lengths.cumsum() - lengths)
