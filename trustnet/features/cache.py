"""Encoder outputs on disk, keyed by content."""

import json
import os
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np
import xxhash
from numpy.typing import NDArray

from trustnet.errors import InputError

_KEYS_PER_QUERY = 900  # under every SQLite build's limit on parameters
_LOCK_WAIT_SECONDS = 120


def cache_folder() -> Path:
    default = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "trustnet"
    return Path(os.environ.get("TRUSTNET_CACHE") or default)


def content_key(content: str) -> bytes:
    return xxhash.xxh3_128_digest(content.encode())


class VectorCache:
    """One SQLite file for each recipe: all that decides a vector, apart from the content itself."""

    def __init__(self, recipe: Mapping[str, object]) -> None:
        self.path = cache_folder() / f"{content_key(json.dumps(recipe, sort_keys=True)).hex()}.sqlite"

    def read(self, keys: Sequence[bytes]) -> tuple[NDArray[np.bool_], NDArray[np.float16]]:
        """Which keys are stored, and the vectors of those."""
        stored: dict[bytes, bytes] = {}
        with self._connect() as database:
            for start in range(0, len(keys), _KEYS_PER_QUERY):
                some = keys[start : start + _KEYS_PER_QUERY]
                query = f"SELECT key, vector FROM vectors WHERE key IN ({','.join('?' * len(some))})"
                stored.update(database.execute(query, some))
        found = np.fromiter(map(stored.__contains__, keys), bool, len(keys))
        vectors = np.frombuffer(b"".join(filter(None, map(stored.get, keys))), "<f2")
        return found, vectors.reshape(found.sum(), -1 if stored else 0)

    def write(self, keys: Sequence[bytes], vectors: NDArray[np.float16]) -> None:
        rows = zip(keys, map(np.ndarray.tobytes, vectors.astype("<f2")), strict=True)
        with self._connect() as database:
            database.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?)", rows)

    @contextmanager
    def _connect(self) -> Iterator[sqlite3.Connection]:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with closing(sqlite3.connect(self.path, timeout=_LOCK_WAIT_SECONDS)) as database, database:
                database.execute("PRAGMA page_size = 16384")
                database.execute("CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB NOT NULL)")
                yield database
        except sqlite3.DatabaseError as error:
            raise InputError(
                f"The cache {self.path} failed: {error}. Delete that file, or point TRUSTNET_CACHE at another folder."
            ) from error
