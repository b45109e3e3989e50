"""The topics of an account's latest posts."""

import numpy as np
import polars as pl

from trustnet.data.post_text import is_chinese
from trustnet.data.windows import ACCOUNT, Windows
from trustnet.report.report_data import ReportData, each_post_alone

NO_TOPIC = "no clear topic"

_POSTS_EACH = 10


def topic_counts(report: ReportData, windows: Windows) -> dict[int, list[tuple[str, int]]]:
    """Return how many of each account's latest Chinese posts in `windows` are on each topic, or on none."""
    if "text" not in windows.posts:
        return {}
    posts = windows.posts.filter(is_chinese(pl.col("text"))).group_by(ACCOUNT, maintain_order=True).tail(_POSTS_EACH)
    if posts.is_empty():
        return {}
    table = report.group("topics").compute(each_post_alone(posts, windows), report.detector.device)
    names = pl.Series([*(name.removeprefix("topic_").replace("_", " ") for name in table.scalars), NO_TOPIC])
    is_on = np.column_stack([table.matrix(list(table.scalars)) > 0.5, np.ones(posts.height, bool)])
    counts = posts.select(ACCOUNT, topic=names.gather(is_on.argmax(1))).group_by(ACCOUNT, "topic").len()
    counts = counts.sort(pl.col("topic") == NO_TOPIC, "len", "topic", descending=[False, True, False])
    return dict(counts.rows_by_key(ACCOUNT))
