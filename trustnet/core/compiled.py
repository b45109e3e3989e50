"""Loops that numba compiles, for the work that no array operation does in one pass."""

from collections.abc import Callable

import numba

_OPTIONS = {"nogil": True, "error_model": "numpy"}  # a check for division by zero would stop vectorisation


def compiled[Function: Callable[..., object]](function: Function) -> Function:
    """Compile `function` on its first call, and keep the code on disk. It runs without the GIL, and checks no index."""
    try:
        return numba.njit(function, cache=True, **_OPTIONS)
    except RuntimeError:  # numba found no folder to write to, as in a read-only container
        return numba.njit(function, **_OPTIONS)
