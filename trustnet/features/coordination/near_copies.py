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
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from trustnet.core.workers import Workers
from trustnet.data.spill import Block, hash_ranges, load_blocks, map_array, spill_array, spill_by_key
from trustnet.features.coordination.sketches import HASHES, Shingles, minhash, shingle

_BANDS = 20
_BUCKET_ROWS = 2_000_000  # of one band, in one task
_PAIRS_AT_ONCE = 5000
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
    return _roots(clusters, clusters)


def _sign(folder: Path, weights: Path | None, count: int, task: tuple[int, StoredTexts]) -> tuple[Path, list[Block]]:
    """Spill the signatures, and for each band the bucket of each text with its number in the lowest bits."""
    first, texts = task
    signatures = minhash(texts.load(), map_array(weights) if weights else None)
    numbers, ranges = np.arange(first, first + texts.size, dtype=np.uint64), hash_ranges(count // _BUCKET_ROWS + 1)
    blocks = []
    for band in np.split(np.ascontiguousarray(signatures.T), _BANDS):
        buckets = np.zeros(texts.size, np.uint64)
        for row in band:
            buckets += row
            buckets *= _MIXER
        buckets = np.sort(buckets >> count.bit_length() << count.bit_length() | numbers)
        blocks += spill_by_key(folder, pl.DataFrame({"bucket": buckets}), ranges)
    return spill_array(folder, signatures), blocks


def _candidates(folder: Path, firsts: list[int], count: int, buckets: Sequence[Block]) -> list[Block]:
    """Pair each text with the first of its bucket, so that the cost is linear in a bucket's size."""
    packed = np.sort(load_blocks(buckets)["bucket"].to_numpy(), kind="stable")  # which merges the sorted blocks
    bits = count.bit_length()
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
    bounds = np.append(np.searchsorted(earlier, firsts), len(pairs))
    for other in np.flatnonzero(np.diff(bounds)).tolist():
        theirs = map_array(signatures[other])
        for start in range(bounds[other], bounds[other + 1], _PAIRS_AT_ONCE):
            rows = slice(start, min(start + _PAIRS_AT_ONCE, bounds[other + 1]))
            is_equal = theirs.take(earlier[rows] - firsts[other], 0) == own.take(later[rows] - firsts[part], 0)
            agreed[rows] = np.einsum("ij->i", is_equal.view(np.uint8))  # `sum` is slow on short rows
    is_alike = agreed / HASHES >= min_jaccard
    return earlier[is_alike], later[is_alike]


def _unite(parents: np.ndarray, left: np.ndarray, right: np.ndarray) -> None:
    """Join the trees of each pair in a union-find forest. The lowest number of a tree is its root."""
    roots, ends = np.unique(_roots(parents, np.append(left, right)), return_inverse=True)
    links = sparse.coo_array((np.ones(len(left), bool), tuple(ends.reshape(2, -1))), shape=(len(roots),) * 2)
    component = connected_components(links, directed=False)[1]
    parents[roots] = roots[np.unique(component, return_index=True)[1]][component]


def _roots(parents: np.ndarray, nodes: np.ndarray) -> np.ndarray:
    while ((above := parents[nodes]) != nodes).any():
        nodes = above
    return nodes
