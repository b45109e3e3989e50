"""Counts of character 1- to 3-grams. They are hashed, so a model stores no vocabulary of real posts."""

import numpy as np
import polars as pl
from scipy import sparse

from trustnet.core.compiled import compiled
from trustnet.data.code_points import CONTEXTUAL_CAPITALS, Utf8, decode, lower_case
from trustnet.data.post_text import wording
from trustnet.data.windows import ACCOUNT, Windows
from trustnet.features.base import FeatureGroup
from trustnet.features.table import FeatureTable, Traits, VectorFeature

_BITS = 20
_MIXER = np.uint64(0x9E3779B97F4A7C15)  # Fibonacci hashing. Saved models depend on it
_POINT_BITS = 21  # of a Unicode code point
_END = "\0"  # no n-gram spans it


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
    contextual = texts["text"].str.contains(f"[{CONTEXTUAL_CAPITALS}]").arg_true()
    content, offsets = Utf8.of(texts["text"].scatter(contextual, texts["text"].gather(contextual).str.to_lowercase()))
    firsts = np.searchsorted(texts[ACCOUNT].to_numpy(), np.arange(accounts + 1))
    # More than is needed, but memory that is never written costs nothing.
    columns, counts = (np.empty(longest * len(content) + 1, dtype) for dtype in (np.int32, np.float32))
    starts, tally = np.zeros(accounts + 1, np.int64), np.zeros(1 << _BITS, np.int32)
    _count(content, offsets, firsts, lower_case(), longest, tally, columns, counts, starts)
    starts = starts.astype(sparse.get_index_dtype(maxval=starts[-1]))
    for array in (columns, counts):
        array.resize(starts[-1], refcheck=False)  # in place. SciPy would copy a slice
    return VectorFeature(sparse.csr_array((counts, columns, starts), (accounts, 1 << _BITS)), np.diff(starts) > 0)


@compiled
def _count(
    content: np.ndarray,
    offsets: np.ndarray,
    firsts: np.ndarray,
    lower: np.ndarray,
    longest: int,
    tally: np.ndarray,
    columns: np.ndarray,
    counts: np.ndarray,
    starts: np.ndarray,
) -> None:
    """Fill the arrays of a CSR matrix. Each row's columns are in the order in which they first occur."""
    at, size = 0, np.uint64(0)
    for account in range(len(firsts) - 1):
        for text in range(firsts[account], firsts[account + 1]):
            gram, length = np.uint64(0), 0  # an n-gram is its code points side by side in one integer
            while at < offsets[text + 1]:
                point, at = decode(content, at)
                gram = gram << np.uint64(_POINT_BITS) | np.uint64(lower[point])
                length = min(length + 1, longest) if point else 0
                for n in range(1, 4):
                    if n <= length:
                        column = (gram & np.uint64((1 << n * _POINT_BITS) - 1)) * _MIXER >> np.uint64(64 - _BITS)
                        columns[size] = column
                        size += np.uint64(tally[column] == 0)
                        tally[column] += 1
        starts[account + 1] = size
        for entry in range(starts[account], starts[account + 1]):
            column = np.uint64(columns[np.uint64(entry)])
            counts[np.uint64(entry)], tally[column] = tally[column], 0
