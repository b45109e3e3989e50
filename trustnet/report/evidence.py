"""Each account's profile and posts, as compressed parts that the page unpacks when one of their accounts is opened."""

import base64
import gzip
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import polars as pl

from trustnet.data.windows import ACCOUNT, Windows
from trustnet.features.counted_posts import POST_NUMBER
from trustnet.report.reason_posts import reason_posts
from trustnet.report.report_data import ReportData
from trustnet.report.rhythm import known_gap, rhythms
from trustnet.report.selection import Selection
from trustnet.report.times import date_label, time_label

ROW = "row"
MAX_CHARACTERS = 600

_POST_COLUMNS = [
    "is_notice",
    "is_repost",
    "repost_of",
    "reply_to",
    "client",
    "likes",
    "reposts",
    "comments",
    "image_count",
]
_FIELD_NAMES = {
    "user_id": "id",
    "created_at": "opened on",
    "observed_at": "crawled on",
    "following": "accounts followed",
    "post_count": "posts in all",
    "listed": "lists that it is on",
    "level": "platform level",
}
_LATEST, _SHARED = "latest", "shared"
_MIN_RANKED = 8


def packed(table: pl.DataFrame) -> str:
    """Return the rows of `table` as JSON, in gzip and base64."""
    return base64.b64encode(gzip.compress(table.write_json().encode(), 6, mtime=0)).decode()


def shortened(text: pl.Expr, characters: int = MAX_CHARACTERS) -> pl.Expr:
    """Cut `text` to `characters`, and show where it is cut."""
    return pl.when(text.str.len_chars() > characters).then(text.str.slice(0, characters) + "…").otherwise(text)


def field_name(column: str) -> str:
    """Return what the page calls a `column` of the profile."""
    return _FIELD_NAMES.get(column, column.replace("_", " "))


def reasons_of(scores: pl.DataFrame) -> pl.Series:
    """Return the list of reasons of each row of `scores`."""
    return scores["reasons"].str.split("; ")


def evidence(report: ReportData, selection: Selection, shared: pl.DataFrame) -> Iterator[tuple[np.ndarray, str]]:
    """Yield the rows of each part, and the packed part.

    Args:
        report: The scored input.
        selection: How much the report holds of each account.
        shared: Rows of `row` and `posts`, the numbers of the posts that the account shares with its group.
    """
    for rows, windows in report.windows(selection.listed):
        is_named, has_posts = np.isin(rows, selection.named), np.isin(rows, selection.with_posts)
        profile = windows.users.drop("label", "fold", "group_id", strict=False).with_columns(
            date_label(pl.col(pl.Datetime), report.zone).name.keep(),
            shortened(pl.col(pl.String).exclude("user_id"), 10 * MAX_CHARACTERS).name.keep(),
        )
        part = profile.select(profile=pl.struct(pl.all()), has_posts=has_posts)
        if has_posts.any():
            posts = windows.posts.filter(pl.Series(has_posts).gather(windows.posts[ACCOUNT]))
            windows = replace(windows, posts=posts)
            accounts = pl.DataFrame([pl.Series(ROW, rows, pl.UInt32), pl.Series("is_named", is_named)]).with_row_index(
                ACCOUNT
            )
            lists = _lists(report, selection, windows, accounts.filter(has_posts), shared)
            histograms = [_percentages(name, shares) for name, shares in rhythms(windows).items()]
            by_account = (
                lists.sort("about").group_by(ACCOUNT).agg(lists=pl.struct("about", "total", "is_ranked", "posts"))
            )
            by_account = by_account.join(_posts(windows, lists), ACCOUNT)
            part = part.hstack(windows.per_account(by_account)).with_columns(histograms)
        yield rows, packed(part)


def _percentages(name: str, shares: np.ndarray) -> pl.Series:
    return pl.Series(name, shares).arr.eval((100 * pl.element()).round(1))


def _lists(
    report: ReportData, selection: Selection, windows: Windows, accounts: pl.DataFrame, shared: pl.DataFrame
) -> pl.DataFrame:
    """A row for each list of posts. `about` is the place of its reason, or `latest`, or `shared`."""
    limit, everything = selection.posts_per_list, report.detector.method.window.max_posts
    reasons = accounts.select(
        ACCOUNT,
        candidates=pl.when("is_named").then(everything).otherwise(max(selection.posts_per_account, _MIN_RANKED)),
        reason=reasons_of(report.scores[accounts[ROW]]),
    )
    reasons = reasons.explode("reason").with_columns(about=pl.int_range(pl.len()).over(ACCOUNT).cast(pl.String))
    latest = windows.posts.group_by(ACCOUNT).agg(posts=pl.col(POST_NUMBER).reverse())
    lists = [
        latest.with_columns(about=pl.lit(_LATEST), is_ranked=False),
        accounts.join(shared, ROW).select(ACCOUNT, "posts", about=pl.lit(_SHARED), is_ranked=False),
        *reason_posts(report, windows, reasons),
    ]
    whole = pl.concat(each.select(ACCOUNT, "about", "is_ranked", "posts") for each in lists).drop_nulls("posts")
    posts = pl.col("posts")
    return whole.join(accounts, ACCOUNT).with_columns(
        total=posts.list.len(), posts=pl.when("is_named").then(posts).otherwise(posts.list.head(limit))
    )


def _posts(windows: Windows, lists: pl.DataFrame) -> pl.DataFrame:
    """Rows of `account` and `posts`, which holds each post of its lists once."""
    wanted = lists.select(ACCOUNT, "is_named", pl.col("posts").alias(POST_NUMBER)).explode(POST_NUMBER).unique()
    posts = windows.posts.with_columns(gap=known_gap()) if "gap" in windows.posts else windows.posts
    posts = posts.join(wanted, [ACCOUNT, POST_NUMBER])
    if "text" in posts:
        posts = posts.with_columns(text=pl.when("is_named").then("text").otherwise(shortened(pl.col("text"))))
    columns = [name for name in ("text", "gap", *_POST_COLUMNS) if name in posts]
    post = pl.struct(*columns, number=POST_NUMBER, time=time_label())
    return posts.sort(POST_NUMBER).select(ACCOUNT, posts=post).group_by(ACCOUNT).agg("posts")
