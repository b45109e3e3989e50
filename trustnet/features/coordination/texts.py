"""Texts as acts, at three degrees of likeness.

No one degree serves. Loose rewordings of a message are less alike than two messages from one template.
"""

from collections.abc import Iterable, Sequence
from functools import partial, reduce
from pathlib import Path

import numpy as np

from trustnet.core.workers import Workers
from trustnet.data.spill import Block, load_blocks, map_array, spill, spill_array
from trustnet.features.coordination.biclusters import MIN_ACTS
from trustnet.features.coordination.near_copies import StoredTexts, near_copies
from trustnet.features.coordination.sketches import count_shingles, idf_weights

_MIN_JACCARD, _MIN_WEIGHTED_JACCARD = 0.3, 0.5


def by_likeness(
    workers: Workers, shards: Sequence[Block], letters: Iterable[Sequence[Block]]
) -> dict[str, list[Block]]:
    """For each degree of likeness, return the rows of each shard with the text's cluster as `act`.

    Args:
        workers: Where the tasks run.
        shards: Rows of `account` and `act`, the hash of a text.
        letters: For each range of hashes, rows of `act` and the `letters` of its text.
    """
    keys, parts = zip(*workers.map(partial(_distinct_texts, workers.scratch), letters), strict=True)
    # A text's number is its place among the sorted hashes.
    stored_keys = spill_array(workers.scratch, np.concatenate(list(map(map_array, keys))))
    loose = near_copies(workers, parts, _MIN_JACCARD)
    close, loose_path = _split_clusters(workers, parts, loose), spill_array(workers.scratch, loose)
    clusters = {"near copies": spill_array(workers.scratch, close), "rewordings": loose_path}
    labelled = list(workers.map(partial(_labelled, workers.scratch, stored_keys, clusters), shards))
    return {degree: [each[degree] for each in labelled] for degree in labelled[0]}


def _distinct_texts(folder: Path, blocks: Sequence[Block]) -> tuple[Path, StoredTexts]:
    rows = load_blocks(blocks)
    keys, firsts = np.unique(rows["act"].to_numpy(), return_index=True)
    return spill_array(folder, keys), StoredTexts.of(folder, rows["letters"].gather(firsts))


def _split_clusters(workers: Workers, parts: Sequence[StoredTexts], loose: np.ndarray) -> np.ndarray:
    """Cluster again, with stock phrases weighing little. Only a cluster of several texts is worth splitting."""
    is_split = (np.bincount(loose) >= MIN_ACTS)[loose]
    masks = np.split(is_split, np.cumsum([part.size for part in parts[:-1]], dtype=int))
    chosen = [part.filter(mask) for part, mask in zip(parts, masks, strict=True)]
    close = loose + (count := int(is_split.sum()))
    if count:
        weights = idf_weights(reduce(np.add, workers.map(_count_shingles, chosen)), count)
        close[is_split] = near_copies(workers, chosen, _MIN_WEIGHTED_JACCARD, weights)
    return close


def _count_shingles(texts: StoredTexts) -> np.ndarray:
    return count_shingles(texts.load())


def _labelled(folder: Path, keys: Path, clusters: dict[str, Path], shard: Block) -> dict[str, Block]:
    rows = shard.load().sort("act")  # searches in order stay in the processor's cache
    numbers = np.searchsorted(map_array(keys), rows["act"].to_numpy()).astype(np.int32)
    acts = {"copies": numbers} | {degree: map_array(path)[numbers] for degree, path in clusters.items()}
    return {degree: spill(folder, rows.with_columns(act=act)) for degree, act in acts.items()}
