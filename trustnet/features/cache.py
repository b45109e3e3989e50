"""What models computed, on disk, keyed by content."""

import json
import os
import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np
import xxhash
from numpy.typing import NDArray

from trustnet.errors import InputError

Vectors = NDArray[np.float16]

_KEYS_PER_QUERY = 900  # under every SQLite build's limit on parameters
_LOCK_WAIT_SECONDS = 120


def cache_folder() -> Path:
    default = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "trustnet"
    return Path(os.environ.get("TRUSTNET_CACHE") or default)


def content_key(content: str) -> bytes:
    return xxhash.xxh3_128_digest(content.encode())


class Cache:
    """One SQLite file for each recipe: all that decides a value, apart from the content itself."""

    def __init__(self, recipe: Mapping[str, object]) -> None:
        self.path = cache_folder() / f"{content_key(json.dumps(recipe, sort_keys=True)).hex()}.sqlite"

    def read(self, keys: Sequence[bytes]) -> dict[bytes, bytes]:
        stored: dict[bytes, bytes] = {}
        with self._connect() as database:
            for start in range(0, len(keys), _KEYS_PER_QUERY):
                some = keys[start : start + _KEYS_PER_QUERY]
                query = f"SELECT key, value FROM entries WHERE key IN ({','.join('?' * len(some))})"
                stored.update(database.execute(query, some))
        return stored

    def write(self, entries: Iterable[tuple[bytes, bytes]]) -> None:
        with self._connect() as database:
            database.executemany("INSERT OR IGNORE INTO entries VALUES (?, ?)", entries)

    def read_vectors(self, keys: Sequence[bytes]) -> tuple[NDArray[np.bool_], Vectors]:
        """Which keys are stored, and the vectors of those."""
        stored = self.read(keys)
        found = np.fromiter(map(stored.__contains__, keys), bool, len(keys))
        vectors = np.frombuffer(b"".join(filter(None, map(stored.get, keys))), "<f2")
        return found, vectors.reshape(found.sum(), -1 if stored else 0)

    def write_vectors(self, keys: Sequence[bytes], vectors: Vectors) -> None:
        self.write(zip(keys, map(np.ndarray.tobytes, vectors.astype("<f2")), strict=True))

    @contextmanager
    def _connect(self) -> Iterator[sqlite3.Connection]:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with closing(sqlite3.connect(self.path, timeout=_LOCK_WAIT_SECONDS)) as database, database:
                database.execute("PRAGMA page_size = 16384")
                database.execute("CREATE TABLE IF NOT EXISTS entries (key BLOB PRIMARY KEY, value BLOB NOT NULL)")
                yield database
        except sqlite3.DatabaseError as error:
            raise InputError(
                f"The cache {self.path} failed: {error}. Delete that file, or point TRUSTNET_CACHE at another folder."
            ) from error
