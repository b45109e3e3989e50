"""Returning freed memory to the system."""

import ctypes
import gc
import os
import platform


def release_memory() -> None:
    """Free what is no longer used, such as a network, so that the next large step does not add to it."""
    gc.collect()  # a network holds reference cycles
    if platform.libc_ver()[0] == "glibc":  # which keeps freed pages for itself
        ctypes.CDLL(None).malloc_trim(0)


def limit_polars_retention() -> None:
    """Have polars' allocator return freed pages after 0.2 s, not 1.5 s. It reads this when polars is first imported."""
    os.environ.setdefault("_RJEM_MALLOC_CONF", "dirty_decay_ms:200,muzzy_decay_ms:0")
