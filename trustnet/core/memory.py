"""Returning freed memory to the system."""

import ctypes
import gc
import platform


def release_memory() -> None:
    """Free what is no longer used, such as a network, so that the next large step does not add to it."""
    gc.collect()  # a network holds reference cycles
    if platform.libc_ver()[0] == "glibc":  # which keeps freed pages for itself
        ctypes.CDLL(None).malloc_trim(0)
