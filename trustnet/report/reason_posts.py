"""The posts that each reason speaks of."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from trustnet.data.windows import ACCOUNT, Windows
from trustnet.features.base import FeatureGroup
from trustnet.features.counted_posts import POST_NUMBER
from trustnet.features.table import FeatureTable
from trustnet.report.report_data import ReportData, each_post_alone

_POSTS_AT_ONCE = 5000


def reason_posts(report: ReportData, windows: Windows, reasons: pl.DataFrame) -> Iterator[pl.DataFrame]:
    """Yield the rows of `reasons` that speak of particular posts, with `posts`, the list of their numbers.

    A reason that counts posts lists those. One about wording lists the posts by how much each sounds so, and has
    `is_ranked`. A head gives its reasons as text, so they are matched to features by their description or quote.

    Args:
        report: The scored input.
        windows: Some of its accounts.
        reasons: Rows of `account`, `reason` and `candidates`, which is how many of its latest posts may be ranked.
    """
    if windows.posts.is_empty():
        return
    for group in map(report.group, report.detector.training.groups):
        if group.traces_posts:
            yield from (_counted if group.gives_scalars else _ranked)(report, group, windows, reasons)


def _counted(
    report: ReportData, group: FeatureGroup, windows: Windows, reasons: pl.DataFrame
) -> Iterator[pl.DataFrame]:
    table = group.compute(windows, report.detector.device)
    for name, posts in table.counted.items():
        is_about = _is_about(reasons, table, name)
        if name in table.quotes:
            is_about |= reasons["reason"].eq_missing(table.quotes[name].gather(reasons[ACCOUNT]))
        own = reasons.filter(is_about)
        yield own.with_columns(posts=posts.gather(own[ACCOUNT]), is_ranked=False)


def _ranked(report: ReportData, group: FeatureGroup, windows: Windows, reasons: pl.DataFrame) -> Iterator[pl.DataFrame]:
    """Rank posts by the score of an account that has nothing but that one post's vector."""
    device, head = report.detector.device, report.detector.model.head
    # One post that has every column that any has shows which vectors the group gives.
    given = group.compute(each_post_alone(windows.posts.select(pl.all().first(ignore_nulls=True)), windows), device)
    aged = windows.posts.with_columns(age=pl.col(POST_NUMBER).reverse().over(ACCOUNT))
    for name in given.vectors:
        own = reasons.filter(_is_about(reasons, given, name))
        posts = aged.join(own, ACCOUNT).filter(pl.col("age") < pl.col("candidates"))
        scores = []
        for some in posts.iter_slices(_POSTS_AT_ONCE):
            vectors = group.compute(each_post_alone(some, windows), device).vectors
            vector = vectors.get(name) or given.vectors[name].absent(some.height)
            probability = head.predict(FeatureTable(some.height, vectors={name: vector})).fake_probability
            scores.append(np.where(vector.present, probability, np.nan))
        if scores:
            posts = posts.with_columns(score=np.concatenate(scores)).drop_nans("score")
            direction = pl.when(pl.col("reason").str.ends_with("like genuine accounts")).then(-1).otherwise(1)
            ranked = posts.sort(pl.col("score") * direction, POST_NUMBER, descending=True)
            yield own.join(ranked.group_by(ACCOUNT).agg(posts=POST_NUMBER), ACCOUNT).with_columns(is_ranked=True)


def _is_about(reasons: pl.DataFrame, table: FeatureTable, name: str) -> pl.Series:
    return reasons["reason"].str.starts_with(f"{table.descriptions[name]}: ")
