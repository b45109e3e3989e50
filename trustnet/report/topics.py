"""The topics of an account's latest posts."""

from dataclasses import replace

import polars as pl

from trustnet.data.post_text import is_chinese
from trustnet.data.windows import ACCOUNT, Windows
from trustnet.report.report_data import ReportData

POSTS_FOR_TOPICS = 10


def topic_mixes(report: ReportData, windows: Windows) -> dict[int, dict[str, float]]:
    """Return the topic shares of each account's latest Chinese posts in `windows`, by the model of `report`."""
    if "text" not in windows.posts:
        return {}
    age = pl.int_range(pl.len()).reverse().over(ACCOUNT)
    posts = windows.posts.filter(is_chinese(pl.col("text"))).filter(age < POSTS_FOR_TOPICS)
    if posts.is_empty():
        return {}
    table = report.group("topics").compute(replace(windows, posts=posts), report.detector.device)
    topics = [name.removeprefix("topic_").replace("_", " ") for name in table.scalars]
    return {
        account: {topic: round(share, 2) for topic, share in zip(topics, shares, strict=True) if share > 0}
        for account, shares in enumerate(table.matrix(list(table.scalars)).tolist())
    }
