"""One pass over every account: the signals that it has, its rhythm, and the signature by which marks know it."""

from collections import Counter
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl
import xxhash

from trustnet.data.time_precision import HOUR
from trustnet.data.windows import ACCOUNT, Windows
from trustnet.report.report_data import ReportData
from trustnet.report.rhythm import rhythms
from trustnet.report.times import PRECISION

# An account has a signal if any of these holds. Windows hold null for what a crawl filled with zeros.
PROFILE_SIGNALS = {
    "follower counts": [pl.col("followers").is_not_null()],
    "a name": [pl.col("screen_name") != "", pl.col("name") != ""],
    "a description": [pl.col("description") != ""],
    "a creation date": [pl.col("created_at").is_not_null()],
}
POST_SIGNALS = {
    "posts with text": [pl.col("text") != ""],
    "posting dates": [pl.col("created_at").is_not_null()],
    "times of day": [pl.col(PRECISION) <= HOUR],
    "repost flags": [pl.col("is_repost").is_not_null()],
    "like counts": [pl.col("likes").is_not_null()],
    "posting apps": [pl.col("client") != ""],
    "picture counts": [pl.col("image_count").is_not_null()],
    "pictures": [pl.col("images").list.len() > 0],
}


@dataclass(frozen=True)
class Survey:
    """What the report needs of every account.

    Attributes:
        coverage: How many accounts have each signal.
        rhythms: The histograms of `rhythms`, for every row.
        signatures: For every row, a short hash that tells it from an account with the same id in other data.
    """

    coverage: dict[str, int]
    rhythms: dict[str, np.ndarray]
    signatures: pl.Series

    @classmethod
    def of(cls, report: ReportData) -> Self:
        """Read each shard of `report` once."""
        coverage, histograms, signatures = Counter[str](), [], []
        for _, windows in report.windows():
            coverage.update(_holders(windows.users.with_row_index(ACCOUNT), PROFILE_SIGNALS))
            coverage.update(_holders(windows.posts, POST_SIGNALS))
            histograms.append(rhythms(windows))
            signatures += _signatures(windows)
        stacked = {name: np.vstack([part[name] for part in histograms]) for name in histograms[0]}
        return cls(dict(coverage), stacked, pl.Series(signatures))


def _holders(table: pl.DataFrame, signals: dict[str, list[pl.Expr]]) -> dict[str, int]:
    def count(tests: list[pl.Expr]) -> int:
        usable = [test for test in tests if test.meta.root_names()[0] in table]
        return table.select(pl.col(ACCOUNT).filter(pl.any_horizontal(usable)).n_unique()).item() if usable else 0

    return {signal: count(tests) for signal, tests in signals.items()}


def _signatures(windows: Windows) -> list[str]:
    """Hash each account's oldest post, which outlasts the growth of a crawl, or else its profile."""

    def joined(table: pl.DataFrame) -> pl.Series:
        cells = table.with_columns(pl.col(pl.Datetime).dt.epoch("s"))
        return cells.select(pl.concat_str(pl.all(), separator="\n", ignore_nulls=True)).to_series()

    content = joined(windows.users.drop("label", "fold", "group_id", "observed_at", strict=False))
    if columns := [name for name in ("created_at", "text") if name in windows.posts]:
        oldest = windows.per_account(windows.posts.select(ACCOUNT, *columns).unique(ACCOUNT, keep="first"))
        content = joined(oldest).replace("", None).fill_null(content)
    return [xxhash.xxh32_hexdigest(text.encode()) for text in content]
