"""Sparse rows that stay in a temporary file, so that a training set's n-grams need not fit in memory."""

import os
import tempfile
import weakref
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, Self

import numpy as np
from scipy import sparse

from trustnet.core.runs import runs

_ENTRY = np.dtype([("column", np.int32), ("value", np.float32)])


class RowFile:
    """A temporary file of sparse rows. It has no name, and is gone once nothing refers to it or the process ends."""

    def __init__(self) -> None:
        # A small buffer, since each row is read from another place.
        self._file: Any = tempfile.TemporaryFile(buffering=1024, prefix="trustnet-")  # noqa: SIM115
        weakref.finalize(self, self._file.close)

    def append(self, matrix: sparse.csr_array) -> "StoredRows":
        """Write the rows of `matrix`, and return them."""
        entries = np.empty(matrix.nnz, _ENTRY)
        entries["column"], entries["value"] = matrix.indices, matrix.data
        first = self._file.seek(0, os.SEEK_END) // _ENTRY.itemsize
        self._file.write(entries.data)
        return StoredRows(self, first + matrix.indptr[:-1].astype(np.int64), np.diff(matrix.indptr), matrix.shape[1])

    def read(self, rows: "StoredRows") -> sparse.csr_array:
        """Return `rows` as a matrix in memory."""
        bounds = np.append(0, rows.lengths.cumsum())
        entries = np.empty(bounds[-1], _ENTRY)
        content, size = entries.view(np.uint8).data, _ENTRY.itemsize
        for start, (first, end) in zip(rows.starts.tolist(), pairwise(bounds.tolist()), strict=True):
            self._file.seek(start * size)
            self._file.readinto(content[first * size : end * size])
        bounds = bounds.astype(sparse.get_index_dtype(maxval=bounds[-1]))
        return sparse.csr_array((entries["value"].copy(), entries["column"].copy(), bounds), rows.shape)


@dataclass(frozen=True)
class StoredRows:
    """Rows of a `RowFile`. Indexing chooses rows as it does in a CSR array, and reads nothing.

    Attributes:
        file: The file.
        starts: The number of each row's first entry in it.
        lengths: How many entries each row has.
        width: The number of columns.
    """

    file: RowFile
    starts: np.ndarray
    lengths: np.ndarray
    width: int

    @classmethod
    def concat(cls, parts: Sequence[Self]) -> Self:
        """Stack `parts`, which are in one file."""
        starts, lengths = zip(*((part.starts, part.lengths) for part in parts), strict=True)
        return replace(parts[0], starts=np.concatenate(starts), lengths=np.concatenate(lengths))

    @property
    def shape(self) -> tuple[int, int]:
        """The numbers of rows and columns."""
        return len(self.starts), self.width

    def __getitem__(self, rows: np.ndarray | slice) -> Self:
        return replace(self, starts=self.starts[rows], lengths=self.lengths[rows])

    def empty(self, rows: int) -> Self:
        """Return so many `rows` without entries."""
        return replace(self, starts=np.zeros(rows, np.int64), lengths=np.zeros(rows, np.int32))


type SparseRows = sparse.csr_array | StoredRows


def row_lengths(values: SparseRows) -> np.ndarray:
    """Return how many entries each row of `values` has."""
    return values.lengths if isinstance(values, StoredRows) else np.diff(values.indptr)


def in_memory(values: SparseRows) -> sparse.csr_array:
    """Return `values` as a CSR array."""
    return values.file.read(values) if isinstance(values, StoredRows) else values


def row_blocks(values: SparseRows, entries: int) -> Iterator[tuple[slice, sparse.csr_array]]:
    """Yield runs of rows of `values` with about so many `entries`, each with those rows in memory."""
    for rows in runs(row_lengths(values), entries):
        if isinstance(values, StoredRows):
            yield rows, in_memory(values[rows])
        else:  # SciPy's own slice checks each entry's column, which is slow
            bounds = values.indptr[rows.start : rows.stop + 1]
            own, shape = slice(bounds[0], bounds[-1]), (len(bounds) - 1, values.shape[1])
            yield rows, sparse.csr_array((values.data[own], values.indices[own], bounds - bounds[0]), shape)
