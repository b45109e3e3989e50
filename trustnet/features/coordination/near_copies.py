"""Clusters of near-duplicate texts, by locality-sensitive hashing of their MinHash signatures.

Each step is split by a key, so that no task holds more than its own share: signatures by text, buckets by their hash,
and the check of candidate pairs by text again. Only a cluster number for each text is kept for the whole input.
"""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from trustnet.core.compiled import compiled
from trustnet.core.workers import Workers
from trustnet.data.spill import Block, hash_ranges, load_blocks, map_array, spill_array, spill_by_key
from trustnet.features.coordination.sketches import HASHES, Shingles, minhash, shingle

_BANDS = 20
_BAND_ROWS = HASHES // _BANDS
_BUCKET_ROWS = 4_000_000  # of one band, in one task
_MIXER = np.uint64(0x9E3779B97F4A7C15)


class StoredTexts(NamedTuple):
    """Distinct texts that one task can hold, as their shingles in scratch files.

    Attributes:
        size: How many texts there are.
        hashes: The file of `Shingles.hashes`.
        spans: The file of `Shingles.starts` and `Shingles.lengths`.
    """

    size: int
    hashes: Path
    spans: Path

    @classmethod
    def of(cls, folder: Path, texts: pl.Series) -> "StoredTexts":
        """Write the shingles of `texts` into `folder`."""
        hashes, *spans = shingle(texts)
        return cls(len(texts), spill_array(folder, hashes), spill_array(folder, np.array(spans)))

    def load(self) -> Shingles:
        """Map the shingles into memory."""
        return Shingles(map_array(self.hashes), *map_array(self.spans))

    def filter(self, mask: np.ndarray) -> "StoredTexts":
        """Return the texts in `mask`."""
        return StoredTexts(int(mask.sum()), self.hashes, spill_array(self.spans.parent, map_array(self.spans)[:, mask]))


def near_copies(
    workers: Workers, parts: Sequence[StoredTexts], min_jaccard: float, weights: np.ndarray | None = None
) -> np.ndarray:
    """Cluster texts by single linkage, and return for each the number of the first text in its cluster.

    Args:
        workers: Where the tasks run.
        parts: Each text once. How they are split changes nothing.
        min_jaccard: The similarity at which two texts are linked.
        weights: What `idf_weights` gives, or None for shingles to weigh the same.
    """
    *firsts, count = np.cumsum([0, *(part.size for part in parts)]).tolist()
    clusters = np.arange(count, dtype=np.int32)
    if not count:
        return clusters
    with workers.with_own_scratch() as own:
        stored_weights = None if weights is None else spill_array(own.scratch, weights)
        sign = partial(_sign, own.scratch, stored_weights, count)
        signatures, buckets = zip(*own.map(sign, zip(firsts, parts, strict=True)), strict=True)
        candidates = own.map(partial(_candidates, own.scratch, firsts, count), zip(*buckets, strict=True))
        check = partial(_alike, firsts, signatures, min_jaccard)
        for earlier, later in own.map(check, enumerate(zip(*candidates, strict=True))):
            _unite(clusters, earlier, later)
    return _roots(clusters)


def _sign(folder: Path, weights: Path | None, count: int, task: tuple[int, StoredTexts]) -> tuple[Path, list[Block]]:
    """Spill the signatures, and for each band the bucket of each text with its number in the lowest bits."""
    first, texts = task
    signatures = minhash(texts.load(), map_array(weights) if weights else None)
    buckets, ranges = np.empty((_BANDS, texts.size), np.uint64), hash_ranges(count // _BUCKET_ROWS + 1)
    _hash_bands(signatures, first, np.uint64(count.bit_length()), buckets)
    if len(ranges) > 1:
        buckets.sort()
    blocks = [block for band in buckets for block in spill_by_key(folder, pl.DataFrame({"bucket": band}), ranges)]
    return spill_array(folder, signatures), blocks


@compiled
def _hash_bands(signatures: np.ndarray, first: int, bits: np.uint64, buckets: np.ndarray) -> None:
    for text in range(len(signatures)):
        for band in range(_BANDS):
            bucket = np.uint64(0)
            for row in range(_BAND_ROWS):
                bucket = (bucket + signatures[text, band * _BAND_ROWS + row]) * _MIXER
            buckets[band, text] = bucket >> bits << bits | np.uint64(first + text)


def _candidates(folder: Path, firsts: list[int], count: int, buckets: Sequence[Block]) -> list[Block]:
    """Pair each text with the first of its bucket, so that the cost is linear in a bucket's size."""
    packed = np.sort(load_blocks(buckets)["bucket"].to_numpy())
    pairs = packed[: _pair_with_first(packed, np.uint64(count.bit_length()))]
    pairs.sort()
    return spill_by_key(folder, pl.DataFrame({"pair": pairs}), np.array(firsts, np.uint64) << 32)


@compiled
def _pair_with_first(packed: np.ndarray, bits: np.uint64) -> int:
    """Overwrite sorted buckets with pairs, each with its later text in the upper half, and return how many."""
    size, first, number = 0, np.uint64(0), (np.uint64(1) << bits) - np.uint64(1)
    for place in range(len(packed)):
        own = packed[place]
        is_later = (place > 0) & (own ^ first <= number)
        packed[size] = (own & number) << np.uint64(32) | first & number
        size += is_later
        first = first if is_later else own
    return size


def _alike(
    firsts: list[int], signatures: Sequence[Path], min_jaccard: float, task: tuple[int, Sequence[Block]]
) -> tuple[np.ndarray, np.ndarray]:
    """Return the candidate pairs of one part whose signatures agree enough. It maps one other part at a time."""
    part, pairs = task[0], load_blocks(task[1])["pair"].to_numpy()
    pairs = np.sort(pairs << 32 | pairs >> 32)
    pairs = pairs[np.diff(pairs, prepend=np.uint64(0)) > 0]
    earlier, later = (pairs >> 32).astype(np.int32), pairs.astype(np.int32)
    own, agreed = map_array(signatures[part]), np.zeros(len(pairs), np.uint8)
    bounds = np.append(np.searchsorted(earlier, firsts), len(pairs))
    for other in np.flatnonzero(np.diff(bounds)).tolist():
        rows, theirs = slice(bounds[other], bounds[other + 1]), map_array(signatures[other])
        _count_agreement(theirs, earlier[rows] - firsts[other], own, later[rows] - firsts[part], agreed[rows])
    is_alike = agreed / HASHES >= min_jaccard
    return earlier[is_alike], later[is_alike]


@compiled
def _count_agreement(
    left: np.ndarray, left_rows: np.ndarray, right: np.ndarray, right_rows: np.ndarray, agreed: np.ndarray
) -> None:
    for pair in range(len(agreed)):
        one, other, count = left[left_rows[pair]], right[right_rows[pair]], np.uint16(0)
        for lane in range(HASHES):
            count = np.uint16(count + (one[lane] == other[lane]))
        agreed[pair] = count


@compiled
def _unite(parents: np.ndarray, left: np.ndarray, right: np.ndarray) -> None:
    """Join the trees of each pair in a union-find forest. The lowest number of a tree is its root."""
    for pair in range(len(left)):
        one, other = left[pair], right[pair]
        while parents[one] != parents[other]:  # Rem's algorithm, which shortens the paths as it climbs
            if parents[one] < parents[other]:
                one, other = other, one
            above = parents[one]
            parents[one] = parents[other]
            one = above


def _roots(parents: np.ndarray) -> np.ndarray:
    while ((above := parents[parents]) != parents).any():
        parents = above
    return parents
