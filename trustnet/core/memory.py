"""Returning freed memory to the system."""

import ctypes
import gc
import mmap
import os
import platform
import sys


def release_memory() -> None:
    """Free what is no longer used, such as a network, so that the next large step does not add to it."""
    gc.collect()  # a network holds reference cycles
    if platform.libc_ver()[0] == "glibc":  # which keeps freed pages for itself
        ctypes.CDLL(None).malloc_trim(0)


def discard_pages(address: int, size: int) -> None:
    """On Linux, free the whole pages among `size` bytes from `address`. They must not be read again."""
    start, end = address + -address % mmap.PAGESIZE, (address + size) // mmap.PAGESIZE * mmap.PAGESIZE
    if sys.platform == "linux" and start < end:
        ctypes.CDLL(None).madvise(ctypes.c_void_p(start), ctypes.c_size_t(end - start), mmap.MADV_DONTNEED)


def limit_polars_retention() -> None:
    """Have polars' allocator return freed pages after 0.2 s, not 1.5 s. It reads this when polars is first imported."""
    os.environ.setdefault("_RJEM_MALLOC_CONF", "dirty_decay_ms:200,muzzy_decay_ms:0")
