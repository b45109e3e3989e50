"""Histograms of when accounts post."""

import numpy as np
import polars as pl

from trustnet.data.windows import ACCOUNT, Windows

_GAP_EDGES = {"10 s": 10, "1 min": 60, "5 min": 300, "15 min": 900, "1 h": 3600, "4 h": 14400, "16 h": 57600}
_GAP_EDGES |= {"2 days": 172800, "a week": 604800}
GAP_NAMES = [*(f"≤ {name}" for name in _GAP_EDGES), "longer"]


def rhythms(windows: Windows) -> dict[str, np.ndarray]:
    """Return histograms of `hours` in UTC and of `gaps` between posts, for each account of `windows`.

    A row sums to 1, or to 0 for an account without times.
    """
    if "created_at" not in windows.posts:
        return {}
    hours = windows.posts.select(ACCOUNT, pl.col("created_at").dt.hour()).drop_nulls().cast(pl.Int64).to_numpy()
    gaps = windows.posts.select(ACCOUNT, "gap").drop_nulls()
    bins = np.searchsorted(list(_GAP_EDGES.values()), gaps["gap"].to_numpy())
    return {
        "hours": _shares(hours[:, 0], hours[:, 1], len(windows), 24),
        "gaps": _shares(gaps[ACCOUNT].to_numpy().astype(np.int64), bins, len(windows), len(GAP_NAMES)),
    }


def mean_share(shares: np.ndarray) -> np.ndarray:
    """Return the mean of the histograms `shares`, ignoring empty ones."""
    return shares.sum(0) / max(shares.sum(), 1)


def _shares(accounts: np.ndarray, bins: np.ndarray, count: int, width: int) -> np.ndarray:
    counts = np.bincount(accounts * width + bins, minlength=count * width).reshape(count, width)
    return counts / np.maximum(counts.sum(1, keepdims=True), 1)
