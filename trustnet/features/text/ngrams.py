"""Counts of character 1- to 3-grams. They are hashed, so a model stores no vocabulary of real posts."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import polars as pl
from scipy import sparse

from trustnet.data.post_text import wording
from trustnet.data.windows import ACCOUNT, Windows
from trustnet.features.base import FeatureGroup
from trustnet.features.table import FeatureTable, Traits, VectorFeature

_BITS = 20
_MIXER = np.uint64(0x9E3779B97F4A7C15)  # Fibonacci hashing. Saved models depend on it
_CHARACTERS_AT_ONCE = 100_000
_END = "\0"


class NgramFeatures(FeatureGroup):
    """Sparse n-gram counts of an account's posts, its posting apps and its profile texts."""

    gives_scalars = False
    traces_posts = True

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
            name: count_ngrams(rows.select(ACCOUNT, text=pl.concat_list(texts)).explode("text"), len(windows))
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
    texts = texts.filter(pl.col("text") != "").with_columns(pl.col("text").str.to_lowercase() + _END)
    owners, lengths = texts.select(ACCOUNT, pl.col("text").str.len_chars()).cast(pl.Int64).to_numpy().T
    # Whole accounts, in pieces small enough for the per-character arrays to stay in the processor's cache.
    totals = np.bincount(owners, lengths, accounts).cumsum()
    firsts = np.unique(totals // _CHARACTERS_AT_ONCE, return_index=True)[1]
    text = texts["text"].str.join("").item() or ""
    characters = np.append(0, lengths.cumsum())

    def count(first: int, end: int) -> sparse.csr_array:
        start, stop = np.searchsorted(owners, [first, end])
        rows = np.repeat(owners[start:stop] - first, lengths[start:stop])
        return _count(text[characters[start] : characters[stop]], rows, end - first, triples)

    with ThreadPoolExecutor(pl.thread_pool_size()) as threads:
        counts = sparse.vstack(list(threads.map(count, firsts, [*firsts[1:], accounts])), format="csr")
    return VectorFeature(counts, np.diff(counts.indptr) > 0)


def _count(text: str, rows: np.ndarray, accounts: int, triples: bool) -> sparse.csr_array:
    points = np.frombuffer(text.encode("utf-32-le"), np.uint32).astype(np.uint64)
    single = points != ord(_END)
    pair = single[:-1] & single[1:]
    triple = pair[:-1] & single[2:] & triples
    pairs = points[:-1] << np.uint64(21) | points[1:]
    grams = np.concatenate([points[single], pairs[pair], (pairs[:-1] << np.uint64(21) | points[2:])[triple]])
    columns = (grams * _MIXER >> np.uint64(64 - _BITS)).astype(np.int64)
    owners = np.concatenate([rows[single], rows[:-1][pair], rows[:-2][triple]])
    cells, counts = np.unique(owners << _BITS | columns, return_counts=True)
    starts = np.searchsorted(cells, np.arange(accounts + 1) << _BITS).astype(np.int32)
    columns = (cells & ((1 << _BITS) - 1)).astype(np.int32)
    return sparse.csr_array((counts.astype(np.float32), columns, starts), shape=(accounts, 1 << _BITS))
