"""The posts that most affect an account's score, and its topics."""

from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl
from scipy.special import logit

from trustnet.data.accounts import Accounts
from trustnet.data.post_text import is_chinese
from trustnet.data.windows import ACCOUNT, Windows
from trustnet.report.report_data import ReportData

_CANDIDATES, _SHOWN, _SHOWN_CHARACTERS = 15, 5, 400
_POSTS_FOR_TOPICS = 10

_age = pl.int_range(pl.len()).reverse().over(ACCOUNT)


def influential_posts(report: ReportData, rows: np.ndarray, windows: Windows) -> dict[int, list[dict[str, Any]]]:
    """Return each account's most influential posts, by scoring it again without each of its latest ones.

    Args:
        report: The scored input.
        rows: The rows of the accounts to explain.
        windows: The windows of those accounts.
    """
    if "text" not in windows.posts or windows.posts.is_empty():
        return {}
    posts = windows.posts.with_columns(age=_age)
    candidates = posts.filter(pl.col("age") < _CANDIDATES, pl.col("text") != "")
    whole = candidates.select(pl.col(ACCOUNT).unique(maintain_order=True), left_out=pl.lit(-1, pl.Int64))
    trials = pl.concat([whole, candidates.select(ACCOUNT, left_out="age")])
    if trials.is_empty():
        return {}
    trials = trials.with_columns(user_id=pl.int_range(pl.len()).cast(pl.String))
    kept = trials.join(posts, ACCOUNT).filter(pl.col("age") != pl.col("left_out"))
    copies = Accounts(
        windows.users[trials[ACCOUNT]].with_columns(trials["user_id"]),
        kept.select(name for name in report.accounts.posts.columns if name in kept),
        report.accounts.follows.clear(),
        windows.folder,
    )
    detector = report.detector
    own = [name for name in detector.training.groups if not detector.model.group(name).compares_accounts]
    table = report.table.take(rows[trials[ACCOUNT].to_numpy()]) | detector.feature_table(copies, own)
    trials = trials.with_columns(logit=logit(detector.model.head.predict(table).fake_probability.clip(1e-9, 1 - 1e-9)))
    contributions = trials.select(contribution=pl.col("logit").first().over(ACCOUNT) - pl.col("logit"))[whole.height :]
    time = pl.col("created_at").dt.strftime("%F %R UTC") if "created_at" in posts else pl.lit("")
    shown = candidates.hstack(contributions).sort(pl.col("contribution").abs(), descending=True, maintain_order=True)
    post = pl.struct(pl.col("text").str.slice(0, _SHOWN_CHARACTERS), pl.col("contribution").round(2), time=time)
    return dict(shown.select(ACCOUNT, post=post).group_by(ACCOUNT).agg(pl.col("post").head(_SHOWN)).rows())


def topic_mixes(report: ReportData, windows: Windows) -> dict[int, dict[str, float]]:
    """Return the topic shares of each account's latest Chinese posts in `windows`, by the model of `report`."""
    if "text" not in windows.posts:
        return {}
    posts = windows.posts.filter(is_chinese(pl.col("text"))).filter(_age < _POSTS_FOR_TOPICS)
    if posts.is_empty():
        return {}
    table = report.detector.model.group("topics").compute(replace(windows, posts=posts), report.detector.device)
    topics = [name.removeprefix("topic_").replace("_", " ") for name in table.scalars]
    return {
        account: {topic: round(share, 2) for topic, share in zip(topics, shares, strict=True) if share > 0}
        for account, shares in enumerate(table.matrix(list(table.scalars)).tolist())
    }
