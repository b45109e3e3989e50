"""Near-duplicate pictures, found by their perceptual hashes without comparing all pairs."""

import hashlib
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import polars as pl
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from trustnet.core.console import progress
from trustnet.data.io.picture_files import picture_keys, read_picture
from trustnet.encoding.cache import Cache
from trustnet.features.pictures.perceptual_hash import BITS, perceptual_hash

MAX_DISTANCE = 72  # bits. Unrelated pictures differ in 128, with a standard deviation of 9

_HASH_VERSION = 1  # part of the cache's key: raise it when decoding or hashing gives other bits
_BLANK, _UNREADABLE = b"blank", b"unreadable"  # cached in place of a hash
_FILES_AT_ONCE, _QUERIES_AT_ONCE = 1024, 65_536
_EXACT_UP_TO, _N_PROBE, _NEIGHBOURS = 50_000, 16, 32


def picture_hashes(folder: Path | None, names: Sequence[str]) -> pl.DataFrame:
    """Return `image`, `hash`, `is_blank` and `is_readable` for each of `names` that is a file in `folder`.

    A blank or damaged picture is hashed by its bytes, so that it matches only copies of its file.
    """
    keys = {name: key for name, key in zip(names, picture_keys(folder, names), strict=True) if key}
    hashes = _cached_hashes(folder, {key: name for name, key in keys.items()}) if keys else {}
    found = [hashes[key] for key in keys.values()]
    rows = (
        (name, own if len(own) == BITS // 8 else hashlib.blake2s(key).digest(), own == _BLANK, own != _UNREADABLE)
        for (name, key), own in zip(keys.items(), found, strict=True)
    )
    schema = {"image": pl.String, "hash": pl.Binary, "is_blank": pl.Boolean, "is_readable": pl.Boolean}
    return pl.DataFrame(rows, schema, orient="row")


def near_duplicate_keys(hashes: pl.Series) -> pl.Series:
    """Return a number for each of `hashes` that its near-duplicates share, by single linkage.

    The hashes must be those of the whole input. Their order changes no number.
    """
    distinct = hashes.unique().sort()
    codes = np.frombuffer(b"".join(distinct), np.uint8).reshape(-1, BITS // 8)
    clusters = connected_components(_links(codes), directed=False)[1] if len(codes) else []
    return pl.Series(clusters, dtype=pl.UInt64).gather(hashes.rank("dense") - 1)


def _links(codes: np.ndarray) -> sparse.coo_array:
    """Link each hash to its nearest few, so that the cost is linear in the copies of a popular picture."""
    import faiss

    index: faiss.IndexBinary = faiss.IndexBinaryFlat(BITS)
    if len(codes) > _EXACT_UP_TO:
        index = faiss.IndexBinaryIVF(index, BITS, int(len(codes) ** 0.5))
        index.cp.max_points_per_centroid, index.nprobe = 40, _N_PROBE
        index.train(codes)
    index.add(codes)
    ends = []
    for first in range(0, len(codes), _QUERIES_AT_ONCE):
        distances, nearest = index.search(codes[first : first + _QUERIES_AT_ONCE], _NEIGHBOURS)
        is_near = (nearest >= 0) & (distances <= MAX_DISTANCE)
        ends.append(np.stack([first + is_near.nonzero()[0], nearest[is_near]]).astype(np.int32))
    pairs = np.hstack(ends)
    return sparse.coo_array((np.ones(pairs.shape[1], bool), tuple(pairs)), shape=(len(codes),) * 2)


def _cached_hashes(folder: Path | None, names: dict[bytes, str]) -> dict[bytes, bytes]:
    def compute(key: bytes) -> bytes:
        from trustnet.data.batches.decoding import decode_picture  # it imports PyTorch

        picture = decode_picture(read_picture(folder, names[key]))
        return _UNREADABLE if picture is None else perceptual_hash(picture) or _BLANK

    cache = Cache({"input": "picture", "perceptual_hash": _HASH_VERSION})
    hashes = cache.read(list(names))
    missing = [key for key in names if key not in hashes]
    with ThreadPoolExecutor(pl.thread_pool_size()) as threads, progress("Hashing pictures", len(missing)) as advance:
        for first in range(0, len(missing), _FILES_AT_ONCE):
            keys = missing[first : first + _FILES_AT_ONCE]
            fresh = dict(zip(keys, threads.map(compute, keys), strict=True))
            cache.write(fresh.items())
            hashes |= fresh
            advance(len(keys))
    return hashes
