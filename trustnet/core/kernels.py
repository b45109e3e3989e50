"""Loops that numba compiles on first use."""

from collections.abc import Callable
from typing import Any

import numba


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile `function` to run without the GIL, and cache the result beside its module or in the user's cache."""
    try:
        return numba.njit(function, nogil=True, cache=True)
    except RuntimeError:  # neither place can be written, as in a read-only container
        return numba.njit(function, nogil=True)
