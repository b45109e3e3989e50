"""Splitting of rows into runs of bounded size."""

import itertools

import numpy as np


def runs(sizes: np.ndarray, limit: int) -> list[slice]:
    """Split rows of these `sizes` into consecutive runs. A run exceeds `limit` by less than its first row."""
    if not len(sizes):
        return []
    firsts = np.flatnonzero(np.diff(np.cumsum(sizes, dtype=np.int64) // limit)) + 1
    return list(itertools.starmap(slice, itertools.pairwise([0, *firsts.tolist(), len(sizes)])))
