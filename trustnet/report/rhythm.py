"""Histograms of when accounts post."""

import numpy as np
import polars as pl

from trustnet.data.time_precision import HOUR, MINUTE
from trustnet.data.windows import ACCOUNT, Windows
from trustnet.report.times import LOCAL_TIME, PRECISION

_GAP_EDGES = {"10 s": 10, "1 min": 60, "5 min": 300, "15 min": 900, "1 h": 3600, "4 h": 14400, "16 h": 57600}
_GAP_EDGES |= {"2 days": 172800, "a week": 604800}
GAP_NAMES = [*(f"≤ {name}" for name in _GAP_EDGES), "longer"]


def known_gap() -> pl.Expr:
    """The seconds since the account's previous post, where both have a clock."""
    is_timed = pl.col(PRECISION) <= MINUTE
    return pl.when(is_timed & is_timed.shift()).then(pl.col("gap"))


def rhythms(windows: Windows) -> dict[str, np.ndarray]:
    """Return histograms of the local `hours` and of the `gaps` between posts, for each account of `windows`.

    A row sums to 1, or to 0 for an account whose times are too coarse for it.
    """
    if "created_at" not in windows.posts:
        return {}
    hours = windows.posts.filter(pl.col(PRECISION) <= HOUR).select(ACCOUNT, hour=pl.col(LOCAL_TIME).dt.hour())
    gaps = windows.posts.select(ACCOUNT, gap=known_gap()).drop_nulls()
    bins = np.searchsorted(list(_GAP_EDGES.values()), gaps["gap"].to_numpy())
    return {
        "hours": _shares(hours[ACCOUNT], hours["hour"].to_numpy(), len(windows), 24),
        "gaps": _shares(gaps[ACCOUNT], bins, len(windows), len(GAP_NAMES)),
    }


def mean_share(shares: np.ndarray) -> np.ndarray:
    """Return the mean of the histograms `shares`, ignoring empty ones."""
    return shares.sum(0) / max(shares.sum(), 1)


def _shares(accounts: pl.Series, bins: np.ndarray, count: int, width: int) -> np.ndarray:
    cells = accounts.cast(pl.Int64).to_numpy() * width + bins
    counts = np.bincount(cells, minlength=count * width).reshape(count, width)
    return counts / np.maximum(counts.sum(1, keepdims=True), 1)
