"""Counts of character 1- to 3-grams. They are hashed, so a model stores no vocabulary of real posts."""

import numpy as np
import polars as pl
from scipy import sparse

from trustnet.core.kernels import kernel
from trustnet.data.post_text import wording
from trustnet.data.windows import ACCOUNT, Windows
from trustnet.features.base import FeatureGroup
from trustnet.features.table import FeatureTable, Traits, VectorFeature

_BITS = 20
_MIXER = np.uint64(0x9E3779B97F4A7C15)  # Fibonacci hashing. Saved models depend on it
_POINT_BITS = 21  # of a Unicode code point
_END = "\0"


class NgramFeatures(FeatureGroup):
    """Sparse n-gram counts of an account's posts, its posting apps and its profile texts."""

    gives_scalars = False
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
            name: count_ngrams(rows.select(ACCOUNT, text=pl.concat_str(texts, separator=_END, ignore_nulls=True)), len(windows))
            for name, (_, rows, texts) in sources.items()
            if texts
        }
        descriptions = {name: sources[name][0] for name in vectors}
        return FeatureTable(
            len(windows), {}, vectors, descriptions, traits={"profile_ngrams": Traits(source="profile")}
        )


def count_ngrams(texts: pl.DataFrame, accounts: int, triples: bool = True) -> VectorFeature:
    """Count each account's hashed character n-grams. The columns of a row are in no order.

    Args:
        texts: Rows of `account` and `text`, sorted by account.
        accounts: How many accounts there are.
        triples: Whether to count 3-grams as well as 1- and 2-grams.
    """
    texts = texts.drop_nulls("text")
    lowered = texts["text"].str.to_lowercase()
    points = np.frombuffer((lowered.str.join(_END).item() + _END).encode("utf-32-le"), np.uint32)
    ends = np.bincount(texts[ACCOUNT].to_numpy(), lowered.str.len_chars().to_numpy() + 1, accounts).cumsum()
    longest = 3 if triples else 2
    starts, columns = np.zeros(accounts + 1, np.int32), np.empty(longest * len(points), np.int32)
    counts, tally = np.empty(len(columns), np.float32), np.zeros(1 << _BITS, np.int32)
    _count(points, ends.astype(np.int64), longest, tally, starts, columns, counts)
    matrix = sparse.csr_array((counts[: starts[-1]], columns[: starts[-1]], starts), shape=(accounts, 1 << _BITS))
    return VectorFeature(matrix, np.diff(starts) > 0)


@kernel
def _count(
    points: np.ndarray,
    ends: np.ndarray,
    longest: int,
    tally: np.ndarray,
    starts: np.ndarray,
    columns: np.ndarray,
    counts: np.ndarray,
) -> None:
    """Fill the arrays of a CSR matrix. An n-gram is its code points side by side in one integer."""
    at = filled = 0
    for account, end in enumerate(ends):
        recent, length = np.uint64(0), 0
        while at < end:
            recent = recent << np.uint64(_POINT_BITS) | np.uint64(points[at])
            length = min(length + 1, longest) if points[at] else 0
            for size in range(1, length + 1):
                gram = recent & np.uint64((1 << size * _POINT_BITS) - 1)
                column = gram * _MIXER >> np.uint64(64 - _BITS)
                # Always written and only sometimes kept, since a branch here cannot be predicted.
                columns[filled] = column
                filled += tally[column] == 0
                tally[column] += 1
            at += 1
        for cell in range(starts[account], filled):
            counts[cell], tally[columns[cell]] = tally[columns[cell]], 0
        starts[account + 1] = filled
