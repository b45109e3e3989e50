"""The topics of an account's latest posts."""

from dataclasses import replace

import polars as pl

from trustnet.data.post_text import is_chinese
from trustnet.data.windows import ACCOUNT, Windows
from trustnet.report.report_data import ReportData

NO_TOPIC = "no clear topic"

_POSTS_EACH = 10


def topic_counts(report: ReportData, windows: Windows) -> dict[int, list[tuple[str, int]]]:
    """Return how many of each account's latest Chinese posts in `windows` are on each topic, or on none."""
    if "text" not in windows.posts:
        return {}
    posts = windows.posts.filter(is_chinese(pl.col("text"))).group_by(ACCOUNT, maintain_order=True).tail(_POSTS_EACH)
    if posts.is_empty():
        return {}
    posts = report.group("topics").per_post(replace(windows, posts=posts), report.detector.device)
    topic = pl.col("topic").str.replace_all("_", " ").fill_null(NO_TOPIC)
    counts = posts.select(ACCOUNT, topic).group_by(ACCOUNT, "topic").len()
    counts = counts.sort(pl.col("topic") == NO_TOPIC, "len", "topic", descending=[False, True, False])
    return dict(counts.rows_by_key(ACCOUNT))
