"""Sparse matrix products, computed in chunks of rows to bound memory."""

from collections.abc import Callable, Iterator

import numpy as np
from scipy import sparse

from trustnet.core.runs import runs

_MULTIPLICATIONS_AT_ONCE = 2_000_000

Filter = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]


def overlaps(left: sparse.csr_array, right: sparse.csr_array, keep: Filter) -> sparse.csr_array:
    """The entries of `left @ right` that are 2 or more and pass a filter.

    Args:
        left: A matrix of ones.
        right: A matrix of ones.
        keep: From the rows, columns and values of entries, to whether each is kept.
    """
    kept = []
    for rows, piece in _pieces(left, right):
        at = np.flatnonzero(piece.data >= 2)
        row = np.searchsorted(piece.indptr, at, "right") - 1
        passes = keep(row + rows.start, piece.indices[at], piece.data[at])
        at, row = at[passes], row[passes]
        kept.append(sparse.csr_array((piece.data[at], (row, piece.indices[at])), shape=piece.shape))
    return sparse.vstack(kept, format="csr")


def masked_product(left: sparse.csr_array, right: sparse.csr_array, mask: sparse.csr_array) -> sparse.csr_array:
    """The entries of `left @ right` that a mask has, as floats.

    Args:
        left: A matrix of ones.
        right: The second factor.
        mask: Ones, in the shape of the product.
    """
    return sparse.vstack([piece * mask[rows] for rows, piece in _pieces(left, right)], format="csr", dtype=float)


def _pieces(left: sparse.csr_array, right: sparse.csr_array) -> Iterator[tuple[slice, sparse.csr_array]]:
    # SciPy would copy all of `right` for each piece, to give it the types of `left`.
    arrays = zip((left.data, left.indices, left.indptr), (right.data, right.indices, right.indptr), strict=True)
    left = sparse.csr_array(tuple(own.astype(other.dtype, copy=False) for own, other in arrays), left.shape)
    lengths = right.indptr[left.indices + 1] - right.indptr[left.indices]
    work = np.diff(np.append(0, lengths.cumsum(dtype=np.int64))[left.indptr])
    return ((rows, left[rows] @ right) for rows in runs(work, _MULTIPLICATIONS_AT_ONCE) or [slice(0, 0)])
