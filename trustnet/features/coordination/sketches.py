"""Texts that are the same or nearly so, found by MinHash without comparing all pairs."""

import numpy as np
import polars as pl
from scipy import sparse
from scipy.sparse.csgraph import connected_components

SHINGLE_BYTES = 6  # two Chinese characters, or about a word of Latin letters
_BANDS, _HASHES_PER_BAND = 20, 3
_MIN_LIKENESS = 0.4  # Jaccard
_BYTES_AT_ONCE = 200_000


def near_copies(texts: pl.Series) -> np.ndarray:
    """A number for each of the distinct `texts`, shared by those that are rewordings of one another."""
    signatures = minhash(texts)
    pairs = []
    for band in np.split(signatures, _BANDS, axis=1):
        bucket = band.astype(np.uint64) @ (np.uint64(1) << np.arange(_HASHES_PER_BAND, dtype=np.uint64) * np.uint64(16))
        order = pl.Series(bucket).arg_sort().to_numpy()
        # Each text is compared only with the next in its bucket, so a huge bucket costs no more than its size.
        shared = np.flatnonzero(bucket[order[:-1]] == bucket[order[1:]])
        first, second = order[shared], order[shared + 1]
        alike = (signatures[first] == signatures[second]).sum(1) >= _MIN_LIKENESS * signatures.shape[1]
        pairs.append(np.stack([first[alike], second[alike]]))
    ends = np.hstack(pairs)
    graph = sparse.coo_array((np.ones(ends.shape[1], bool), tuple(ends)), shape=(len(texts),) * 2)
    return connected_components(graph, directed=False)[1]


def minhash(texts: pl.Series) -> np.ndarray:
    """Two rows agree in about the share of places that their texts share shingles. No text is under a shingle long."""
    multipliers = np.random.RandomState(0).randint(0, 2**32, _BANDS * _HASHES_PER_BAND, np.uint32) | np.uint32(1)
    lengths = texts.str.len_bytes().to_numpy().astype(np.int64)
    signatures = np.empty((len(texts), len(multipliers)), np.uint16)
    firsts = np.unique(lengths.cumsum() // _BYTES_AT_ONCE, return_index=True)[1]
    for first, end in zip(firsts, np.append(firsts, len(texts))[1:], strict=True):
        counts = lengths[first:end] - SHINGLE_BYTES + 1
        starts = counts.cumsum() - counts
        offsets = np.arange(counts.sum()) + np.repeat(np.arange(len(counts)) * (SHINGLE_BYTES - 1), counts)
        shingles = _shingle_hashes(texts[int(first) : int(end)].str.join("").item().encode())[offsets]
        for column, multiplier in enumerate(multipliers):
            signatures[first:end, column] = np.minimum.reduceat(shingles * multiplier, starts)
    return signatures


def _shingle_hashes(content: bytes) -> np.ndarray:
    words = np.ndarray(len(content), "<u8", content + bytes(8), strides=1) << np.uint64(64 - 8 * SHINGLE_BYTES)
    mixed = (words ^ words >> np.uint64(31)) * np.uint64(0x9E3779B97F4A7C15)
    return (mixed >> np.uint64(32)).astype(np.uint32)
