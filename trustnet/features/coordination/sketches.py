"""Texts that are the same or nearly so, found by MinHash without comparing all pairs."""

from collections.abc import Iterator

import numpy as np
import polars as pl

SHINGLE_BYTES = 6  # two Chinese characters, or about a word of Latin letters
_BANDS, _HASHES_PER_BAND = 20, 3
_MIN_LIKENESS = 0.35  # Jaccard
_BYTES_AT_ONCE = 200_000
_PAIRS_AT_ONCE = 100_000
_COUNTER_BITS = 22


def near_copies(texts: pl.Series, order: np.ndarray) -> np.ndarray:
    """For each of the distinct `texts`, the place in `order` of the earliest one that it rewords, or else its own.

    A text is compared with that one itself. Chains of likeness would join everything that shares stock phrases.
    """
    rows = np.arange(len(texts), dtype=np.int32)
    places = np.empty_like(rows)
    places[order] = rows
    signatures = minhash(texts, rarity(texts), places)
    leader = rows.copy()

    def follow(candidate: np.ndarray) -> None:
        earlier = np.flatnonzero(candidate < leader)
        for some in np.array_split(earlier, len(earlier) // _PAIRS_AT_ONCE + 1):
            alike = some[(signatures[some] == signatures[candidate[some]]).mean(1) >= _MIN_LIKENESS]
            leader[alike] = candidate[alike]

    for band in np.split(signatures, _BANDS, axis=1):
        bucket = pl.Series(band.astype(np.int64) @ (1 << 16 * np.arange(_HASHES_PER_BAND)))
        # Each text meets only the first of its bucket, so a huge bucket costs no more than its size.
        follow(
            pl.DataFrame({"row": rows, "bucket": bucket}).select(pl.col("row").min().over("bucket"))["row"].to_numpy()
        )
    for _ in range(2):
        follow(leader[leader])
    return leader[places]


def rarity(texts: pl.Series) -> np.ndarray:
    """A weight for each hashed shingle, which is low for stock phrases."""
    uses = np.zeros(1 << _COUNTER_BITS, np.int64)
    for _, shingles, _ in _shingled(texts):
        np.add.at(uses, shingles >> (32 - _COUNTER_BITS), 1)
    # The rarest are mostly the seams of a rewording, so they weigh no more than what thirty texts share.
    return np.log1p(len(texts) / np.maximum(uses, 30)).astype(np.float32) ** 2


def minhash(texts: pl.Series, weights: np.ndarray, places: np.ndarray) -> np.ndarray:
    """A row for each text, at its place. Two agree in about the share of weight that their texts have in common."""
    multipliers = np.random.RandomState(0).randint(0, 2**32, _BANDS * _HASHES_PER_BAND, np.uint32) | np.uint32(1)
    signatures = np.empty((len(texts), len(multipliers)), np.uint16)
    for rows, shingles, starts in _shingled(texts):
        cost = 1 / weights[shingles >> (32 - _COUNTER_BITS)]
        least = [np.minimum.reduceat((shingles * each).astype(np.float32) * cost, starts) for each in multipliers]
        signatures[places[rows]] = np.array(least).view(np.uint32).T  # their last 16 bits
    return signatures


def _shingled(texts: pl.Series) -> Iterator[tuple[slice, np.ndarray, np.ndarray]]:
    """Pieces of rows, their hashed shingles, and where each row's start. No text is under a shingle long."""
    lengths = texts.str.len_bytes().to_numpy().astype(np.int64)
    firsts = np.unique(lengths.cumsum() // _BYTES_AT_ONCE, return_index=True)[1].tolist()
    for rows in map(slice, firsts, [*firsts[1:], len(texts)]):
        content, counts = texts[rows].str.join("").item().encode(), lengths[rows] - SHINGLE_BYTES + 1
        offsets = np.arange(counts.sum()) + np.repeat(np.arange(len(counts)) * (SHINGLE_BYTES - 1), counts)
        words = np.ndarray(len(content), "<u8", content + bytes(8), strides=1)[offsets] << (64 - 8 * SHINGLE_BYTES)
        mixed = (words ^ words >> 31) * np.uint64(0x9E3779B97F4A7C15)
        yield rows, (mixed >> 32).astype(np.uint32), counts.cumsum() - counts
