"""Counts of character 1- to 3-grams. They are hashed, so a model stores no vocabulary of real posts."""

import numpy as np
import polars as pl
from scipy import sparse

from trustnet.core.runs import runs
from trustnet.data.post_text import wording
from trustnet.data.windows import ACCOUNT, Windows
from trustnet.features.base import FeatureGroup
from trustnet.features.table import FeatureTable, Traits, VectorFeature

_BITS = 20
_MIXER = np.uint64(0x9E3779B97F4A7C15)  # Fibonacci hashing. Saved models depend on it
_POINT_BITS = 21  # of a Unicode code point
_END = "\0"
_BYTES_AT_ONCE = 100_000  # so that the arrays with a value for each character stay in the processor's cache
_ACCOUNTS_AT_ONCE = 4000  # so that an account and a column fit in 32 bits, which sort twice as fast as 64
_NO_GRAM = 2**32 - 1


class NgramFeatures(FeatureGroup):
    """Sparse n-gram counts of an account's posts, its posting apps and its profile texts."""

    gives_scalars = False
    traces_posts = True
    is_thread_safe = True

    def compute(self, windows: Windows, device: str) -> FeatureTable:
        posts, users = windows.posts, windows.users.with_row_index(ACCOUNT)
        sources = {
            "post_ngrams": ("wording of its posts", posts, [wording(pl.col("text"))] * ("text" in posts.columns)),
            "client_ngrams": ("apps that it posts from", posts, [pl.col("client")] * ("client" in posts.columns)),
            "profile_ngrams": (
                "wording of its name and description",
                users,
                [pl.col(name) for name in ("screen_name", "name", "description") if name in users.columns],
            ),
        }
        vectors = {
            name: count_ngrams(
                rows.select(ACCOUNT, text=pl.concat_str(texts, separator=_END, ignore_nulls=True)), len(windows)
            )
            for name, (_, rows, texts) in sources.items()
            if texts
        }
        descriptions = {name: sources[name][0] for name in vectors}
        return FeatureTable(
            len(windows), {}, vectors, descriptions, traits={"profile_ngrams": Traits(source="profile")}
        )


def count_ngrams(texts: pl.DataFrame, accounts: int, triples: bool = True) -> VectorFeature:
    """Count each account's hashed character n-grams.

    Args:
        texts: Rows of `account` and `text`, sorted by account.
        accounts: How many accounts there are.
        triples: Whether to count 3-grams as well as 1- and 2-grams.
    """
    texts, longest = texts.drop_nulls("text"), 3 if triples else 2
    owners = texts[ACCOUNT].to_numpy()
    sizes = np.bincount(owners, texts["text"].str.len_bytes().to_numpy(), accounts).astype(np.int64)
    joined = texts.group_by(ACCOUNT).agg(pl.col("text").str.join(_END))
    documents = pl.repeat("", accounts, eager=True).scatter(joined[ACCOUNT], joined["text"])
    # More than is needed, but memory that is never written costs nothing.
    columns, counts = (np.empty(longest * sizes.sum(), dtype) for dtype in (np.int32, np.float32))
    starts = np.zeros(accounts + 1, np.int64)
    for rows in runs(np.maximum(sizes, _BYTES_AT_ONCE // _ACCOUNTS_AT_ONCE), _BYTES_AT_ONCE):
        cells = _sorted_cells(documents[rows].to_list(), longest)
        is_first = np.append(True, cells[1:] != cells[:-1])
        bounds = np.flatnonzero(is_first)  # the last begins the run of `_NO_GRAM`
        distinct = cells.take(bounds[:-1])
        own = slice(starts[rows.start], starts[rows.start] + len(distinct))
        columns[own], counts[own] = distinct & (1 << _BITS) - 1, np.diff(bounds)
        following = np.arange(1, rows.stop - rows.start + 1, dtype=np.uint32)
        ends = distinct.searchsorted(following << _BITS)
        starts[rows.start + 1 : rows.stop + 1] = own.start + ends
    starts = starts.astype(sparse.get_index_dtype(maxval=starts[-1]))
    for array in (columns, counts):
        array.resize(starts[-1], refcheck=False)  # in place. SciPy would copy a slice
    return VectorFeature(sparse.csr_array((counts, columns, starts), (accounts, 1 << _BITS)), np.diff(starts) > 0)


def _sorted_cells(documents: list[str], longest: int) -> np.ndarray:
    """Return the document and the column of each n-gram as one integer, in order, and then `_NO_GRAM` at least once."""
    lowered = [document.lower() + _END for document in documents]
    points = np.frombuffer("".join(lowered).encode("utf-32-le"), np.uint32)
    numbers = np.arange(len(lowered), dtype=np.uint32) << _BITS
    owners = numbers.repeat([len(document) for document in lowered])
    cells, ends = np.empty((longest, len(points)), np.uint32), np.flatnonzero(points == ord(_END))
    # An n-gram is its code points side by side in one integer. The hash is linear, so it extends by one at a time.
    singles = points * _MIXER
    hashes = singles.copy()
    for extra, row in enumerate(cells):
        if extra:
            hashes <<= _POINT_BITS
            hashes[:-extra] += singles[extra:]
        np.right_shift(hashes, 64 - _BITS, out=row, casting="unsafe")
        row |= owners
        row[(ends[:, None] - np.arange(extra + 1)).clip(0)] = _NO_GRAM
    cells.ravel().sort()
    return cells.ravel()
