"""What models computed, on disk, keyed by content. Only its owner can read it, and losing it costs only time."""

import json
import os
import sqlite3
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import closing, suppress
from functools import partial
from pathlib import Path

import numpy as np
import xxhash
from numpy.typing import NDArray
from pydantic import ByteSize, TypeAdapter, ValidationError

from trustnet.core.console import log
from trustnet.core.errors import InputError

type Vectors = NDArray[np.float16]

_DEFAULT_LIMIT = "20GB"
_KEYS_PER_QUERY = 900  # under every SQLite build's limit on parameters
_LOCK_WAIT_SECONDS = 120
_CHECKSUM_BYTES = 8
_PRIVATE_FOLDER, _PRIVATE_FILE = 0o700, 0o600
_FILES = "[0-9a-f]" * 32 + ".sqlite"


def cache_folder() -> Path:
    default = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "trustnet"
    return Path(os.environ.get("TRUSTNET_CACHE") or default)


def cache_limit(written: str | None = None) -> int:
    written = written or os.environ.get("TRUSTNET_CACHE_LIMIT") or _DEFAULT_LIMIT
    try:
        return int(TypeAdapter(ByteSize).validate_python(written))
    except ValidationError as error:
        raise InputError(f"The cache limit {written!r} is not a size such as 500MB or 20GB.") from error


def cache_files() -> dict[Path, int]:
    """With their sizes, from the one written longest ago."""
    facts = {}
    for path in cache_folder().glob(_FILES):
        with suppress(FileNotFoundError):  # another run removed it
            facts[path] = path.stat()
    return {path: facts[path].st_size for path in sorted(facts, key=lambda path: facts[path].st_mtime)}


def trim_cache(limit: int) -> None:
    """Drop the oldest entries, and a little more than is needed, so that not every write has to."""
    sizes = cache_files()
    if (excess := sum(sizes.values()) - limit) <= 0:
        return
    excess += limit // 10
    for path, size in sizes.items():
        if excess >= size:
            path.unlink(missing_ok=True)
        elif excess > 0:
            _with_database(path, partial(_drop_oldest, excess / size))
        excess -= size


def _drop_oldest(share: float, database: sqlite3.Connection) -> None:
    (count,) = database.execute("SELECT count(*) FROM entries").fetchone()
    oldest = "SELECT rowid FROM entries ORDER BY rowid LIMIT ?"
    database.execute(f"DELETE FROM entries WHERE rowid IN ({oldest})", [int(count * share) + 1])


def content_key(content: str) -> bytes:
    return xxhash.xxh3_128_digest(content.encode())


class Cache:
    """One SQLite file for each recipe: all that decides a value, apart from the content itself."""

    def __init__(self, recipe: Mapping[str, object]) -> None:
        self.path = cache_folder() / f"{content_key(json.dumps(recipe, sort_keys=True)).hex()}.sqlite"
        self._limit = cache_limit()
        for path in cache_files():
            with suppress(FileNotFoundError, PermissionError):  # another run removed it, or it is another user's
                path.chmod(_PRIVATE_FILE)

    def read(self, keys: Sequence[bytes]) -> dict[bytes, bytes]:
        """A damaged entry is left out, so that it is computed and written again."""

        def select(database: sqlite3.Connection) -> list[tuple[bytes, bytes]]:
            rows: list[tuple[bytes, bytes]] = []
            for start in range(0, len(keys), _KEYS_PER_QUERY):
                some = keys[start : start + _KEYS_PER_QUERY]
                query = f"SELECT key, CAST(value AS BLOB) FROM entries WHERE key IN ({','.join('?' * len(some))})"
                rows += database.execute(query, some)
            return rows

        sealed = _with_database(self.path, select) or []
        return {key: own[_CHECKSUM_BYTES:] for key, own in sealed if own and own == _seal(key, own[_CHECKSUM_BYTES:])}

    def write(self, entries: Iterable[tuple[bytes, bytes]]) -> None:
        rows = [(key, _seal(key, value)) for key, value in entries]
        _with_database(self.path, lambda database: database.executemany("REPLACE INTO entries VALUES (?, ?)", rows))
        trim_cache(self._limit)


def as_vectors(stored: Mapping[bytes, bytes], keys: Sequence[bytes]) -> tuple[NDArray[np.bool_], Vectors]:
    """Which keys are stored, and the vectors of those."""
    found = np.fromiter(map(stored.__contains__, keys), bool, len(keys))
    vectors = np.frombuffer(b"".join(filter(None, map(stored.get, keys))), "<f2")
    return found, vectors.reshape(found.sum(), -1 if stored else 0)


def as_entries(keys: Sequence[bytes], vectors: Vectors) -> dict[bytes, bytes]:
    return dict(zip(keys, map(np.ndarray.tobytes, vectors.astype("<f2")), strict=True))


def _seal(key: bytes, value: bytes) -> bytes:
    return xxhash.xxh3_64_digest(key + value) + value


def _with_database[Result](path: Path, work: Callable[[sqlite3.Connection], Result]) -> Result | None:
    """One transaction. None if the file was damaged, which removes it, or if another run removed it meanwhile."""
    path.parent.mkdir(_PRIVATE_FOLDER, parents=True, exist_ok=True)
    with suppress(FileExistsError):  # SQLite would let every user read it. Its journal takes the file's mode
        path.touch(_PRIVATE_FILE, exist_ok=False)
    try:
        with closing(sqlite3.connect(path, timeout=_LOCK_WAIT_SECONDS)) as database, database:
            if not database.execute("PRAGMA page_count").fetchone()[0]:
                database.executescript("PRAGMA page_size = 16384; PRAGMA auto_vacuum = FULL")
            database.execute("CREATE TABLE IF NOT EXISTS entries (key BLOB PRIMARY KEY, value BLOB NOT NULL)")
            return work(database)
    except (sqlite3.DatabaseError, UnicodeDecodeError) as error:  # SQLite quotes a damaged schema in its message
        cause = getattr(error, "sqlite_errorname", "SQLITE_CORRUPT")
        if cause.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB", "SQLITE_ERROR")):
            log.warning("The cache file %s was damaged. What it held is computed again.", path)
            path.unlink(missing_ok=True)
        elif cause != "SQLITE_READONLY_DBMOVED":
            raise InputError(
                f"The cache {path} failed: {error}. Make room there, or point TRUSTNET_CACHE at another folder."
            ) from error
        return None
