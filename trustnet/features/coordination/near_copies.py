"""Clusters of near-duplicate texts, by locality-sensitive hashing of their MinHash signatures.

Each step is split by a key, so that no task holds more than its own share: signatures by text, buckets by their hash,
and the check of candidate pairs by text again. Only a cluster number for each text is kept for the whole input.
"""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from trustnet.core.kernels import kernel
from trustnet.core.workers import Workers
from trustnet.data.spill import Block, hash_ranges, load_blocks, map_array, spill_array, spill_by_key
from trustnet.features.coordination.sketches import HASHES, minhash

_BANDS = 20
_BUCKET_ROWS = 2_000_000  # of one band, in one task
_MIXER = np.uint64(0x9E3779B97F4A7C15)


class Texts(NamedTuple):
    """Distinct texts that one task can hold.

    Attributes:
        size: How many there are.
        load: Gives the texts.
    """

    size: int
    load: Callable[[], pl.Series]


def near_copies(
    workers: Workers, parts: Sequence[Texts], min_jaccard: float, weights: np.ndarray | None = None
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
    while ((roots := clusters[clusters]) != clusters).any():
        clusters = roots
    return clusters


def _sign(folder: Path, weights: Path | None, count: int, task: tuple[int, Texts]) -> tuple[Path, list[Block]]:
    """Spill the signatures, and for each band the bucket of each text with its number in the lowest bits."""
    first, texts = task
    signatures = minhash(texts.load(), weights and map_array(weights))
    buckets = np.empty((_BANDS, texts.size), np.uint64)
    _hash_bands(signatures, first, count.bit_length(), buckets)
    buckets.sort()
    ranges = hash_ranges(count // _BUCKET_ROWS + 1)
    blocks = [block for band in buckets for block in spill_by_key(folder, pl.DataFrame({"bucket": band}), ranges)]
    return spill_array(folder, signatures), blocks


def _candidates(folder: Path, firsts: list[int], count: int, buckets: Sequence[Block]) -> list[Block]:
    """Pair each text with the first of its bucket, so that the cost is linear in a bucket's size."""
    packed, bits = np.sort(load_blocks(buckets)["bucket"].to_numpy()), count.bit_length()
    later = np.flatnonzero(packed[1:] ^ packed[:-1] < 1 << bits) + 1
    earliest = np.maximum.accumulate(np.where(np.diff(later, prepend=-1) > 1, later - 1, 0))
    number = np.uint64((1 << bits) - 1)
    pairs = np.sort((packed[later] & number) << 32 | packed[earliest] & number)
    return spill_by_key(folder, pl.DataFrame({"pair": pairs}), np.array(firsts, np.uint64) << 32)


def _alike(
    firsts: list[int], signatures: Sequence[Path], min_jaccard: float, task: tuple[int, Sequence[Block]]
) -> tuple[np.ndarray, np.ndarray]:
    """Return the candidate pairs of one part whose signatures agree enough. It maps one other part at a time."""
    part, pairs = task[0], load_blocks(task[1])["pair"].to_numpy()
    pairs = np.sort(pairs << 32 | pairs >> 32)
    pairs = pairs[np.diff(pairs, prepend=np.uint64(0)) > 0]
    earlier, later = (pairs >> 32).astype(np.int32), pairs.astype(np.int32)
    own, agreed = map_array(signatures[part]), np.zeros(len(pairs), np.uint8)
    starts = np.searchsorted(earlier, firsts).tolist()
    for other, rows in enumerate(map(slice, starts[: part + 1], [*starts[1:], len(pairs)])):
        theirs = map_array(signatures[other])
        _count_equal(theirs, earlier[rows] - firsts[other], own, later[rows] - firsts[part], agreed[rows])
    is_alike = agreed / HASHES >= min_jaccard
    return earlier[is_alike], later[is_alike]


@kernel
def _hash_bands(signatures: np.ndarray, first: int, bits: int, buckets: np.ndarray) -> None:
    width, shift = HASHES // _BANDS, np.uint64(bits)
    for text in range(len(signatures)):
        for band in range(_BANDS):
            bucket = np.uint64(0)
            for column in range(band * width, (band + 1) * width):
                bucket = (bucket + np.uint64(signatures[text, column])) * _MIXER
            buckets[band, text] = bucket >> shift << shift | np.uint64(first + text)


@kernel
def _count_equal(
    left: np.ndarray, left_rows: np.ndarray, right: np.ndarray, right_rows: np.ndarray, counts: np.ndarray
) -> None:
    for pair in range(len(counts)):
        one, other, count = left[left_rows[pair]], right[right_rows[pair]], 0
        for column in range(HASHES):
            count += one[column] == other[column]
        counts[pair] = count


@kernel
def _unite(parents: np.ndarray, left: np.ndarray, right: np.ndarray) -> None:
    """Rem's union-find with splicing. A parent never has a higher number than its child."""
    for pair in range(len(left)):
        one, other = left[pair], right[pair]
        while parents[one] != parents[other]:
            if parents[one] < parents[other]:
                one, other = other, one
            parent = parents[one]
            parents[one] = parents[other]
            one = parent
