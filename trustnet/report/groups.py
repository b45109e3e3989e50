"""Coordinated groups, ranked, with what their members shared and when."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from trustnet.data.windows import ACCOUNT, Windows
from trustnet.features.base import MIN_ACCOUNTS_TO_COMPARE
from trustnet.features.coordination.acts import collect_acts
from trustnet.features.coordination.groups import CoordinationFeatures, find_groups
from trustnet.features.counted_posts import POST_NUMBER
from trustnet.features.table import FeatureTable
from trustnet.pipeline.extraction import Extraction, join_tables
from trustnet.report.evidence import ROW, shortened
from trustnet.report.report_data import ReportData, each_post_alone
from trustnet.report.times import LOCAL_TIME, PRECISION, time_label

MAX_ACTS, MAX_DRAWN = 12, 60
# The degrees of likeness between texts come first, from the strictest.
ACT_NAMES = {
    "copies": "the same text",
    "near copies": "nearly the same text",
    "rewordings": "a reworded text",
    "links": "the same link",
    "pictures": "the same picture",
    "reposts": "a repost of the same source",
    "moments": "posts within two minutes",
}
_DEGREES = 3
_COLUMNS = {"text", "created_at", "images", "repost_of"}
_MIN_SHARERS, _MIN_LIFT, _MIN_SHARE_OF_TOP = 3, 3, 0.25
_EXAMPLE_CHARACTERS = 200
_ACT = ["group", "kind", "act"]


@dataclass(frozen=True)
class Groups:
    """The coordinated groups of an input. They have the members and the numbers that `find_groups` gives.

    Attributes:
        members: Rows of `row` and `group`.
        ranked: A row for each group, by its expected number of fakes, with the list of its `acts`.
        shared: Rows of `row` and `posts`, the numbers of the posts that a member shares with its group.
    """

    members: pl.DataFrame
    ranked: pl.DataFrame
    shared: pl.DataFrame

    @classmethod
    def of(cls, report: ReportData) -> Self:
        """Find the groups of `report`, and describe them."""
        members = _members(report)
        if members.is_empty():
            return cls(members, pl.DataFrame(), pl.DataFrame(schema={ROW: pl.UInt32, "posts": pl.List(pl.UInt32)}))
        scored = report.scores.select("user_id", pl.col("fake_probability").round(4))[members[ROW]].hstack(members)
        scored = scored.sort(-pl.col("fake_probability"), "user_id").with_columns(
            place=pl.int_range(pl.len()).over("group")
        )
        groups = scored.group_by("group").agg(size=pl.len(), expected=pl.col("fake_probability").sum())
        uses = _shared_acts(report, members).join(scored, ["group", ROW]).with_columns(time=time_label())
        uses = uses.sort(LOCAL_TIME, "user_id", POST_NUMBER)
        spans = uses.group_by("group").agg(*_span(), total=pl.struct("kind", "act").n_unique())
        for described in (spans, _described_acts(report, uses)):
            groups = groups.join(described, "group", "left")
        shared = uses.group_by(ROW).agg(posts=pl.col(POST_NUMBER).unique().sort(descending=True))
        return cls(members, groups.sort(-pl.col("expected").round(6), "group"), shared)


def can_have_groups(report: ReportData) -> bool:
    """Return whether the posts of `report` have a column by which accounts can act together."""
    return bool(report.shards.posts and _COLUMNS & set(report.accounts.posts.columns))


def _members(report: ReportData) -> pl.DataFrame:
    users, leaders = report.accounts.users, report.group_keys
    if leaders is None and can_have_groups(report):
        if len(report) < MIN_ACCOUNTS_TO_COMPARE:  # too few for the feature, and few enough to hold in memory
            found = find_groups(report.of_rows(np.arange(len(report))), report.detector.method.window.max_posts)
            return found.join(users.select("user_id").with_row_index(ROW), "user_id").select(ROW, "group")
        extraction = Extraction({"coordination": CoordinationFeatures()}, report.detector.method.window, "cpu")
        leaders = FeatureTable.concat(extraction.map(report.shards, join_tables)).edge_keys.get("coordination")
    if leaders is None:
        return pl.DataFrame(schema={ROW: pl.UInt32, "group": pl.UInt32})
    members = leaders.list.first().to_frame("leader").with_row_index(ROW).drop_nulls()
    return members.select(ROW, group=pl.struct(-pl.len().over("leader").cast(pl.Int64), "leader").rank("dense") - 1)


def _shared_acts(report: ReportData, members: pl.DataFrame) -> pl.DataFrame:
    """A row for each post by which a member did an act that sets its group apart from a sample of other accounts."""
    posts: list[pl.DataFrame] = []

    def single_posts() -> Iterator[tuple[int, Windows]]:
        """Acts come by account, so each post goes in as an account of its own."""
        for rows, windows in report.windows(np.union1d(members[ROW], report.sample)):
            first, row = sum(map(len, posts)), pl.Series(ROW, rows, pl.UInt32).gather(windows.posts[ACCOUNT])
            posts.append(windows.posts.select(POST_NUMBER, LOCAL_TIME, PRECISION).with_columns(row))
            yield first, each_post_alone(windows.posts, windows)

    by_kind = collect_acts(single_posts(), report.shards.posts).by_kind
    numbered, found = pl.concat(posts), []
    for place, kind in enumerate(ACT_NAMES):
        if kind in by_kind:
            acts = by_kind.pop(kind).filter(pl.len().over("act") >= _MIN_SHARERS)
            uses = numbered[acts[ACCOUNT]].with_columns(act=acts["act"].rank("dense"), kind=pl.lit(place, pl.UInt8))
            found.append(_distinctive(uses, members, report.sample))
    uses = pl.concat(found)
    # A text is an act at each degree of likeness. The degree that explains the most is kept, the strictest of equals.
    is_text = pl.col("kind") < _DEGREES
    degrees = uses.filter(is_text).group_by("group", "kind").agg(uses=pl.struct(ROW, "act").n_unique())
    best = degrees.sort(-pl.col("uses").cast(pl.Int64), "kind").unique("group", keep="first")
    uses = pl.concat([uses.join(best, ["group", "kind"], "semi"), uses.filter(~is_text)])
    return uses.filter(pl.col("sharers") >= _MIN_SHARE_OF_TOP * pl.col("sharers").max().over("group"))


def _distinctive(uses: pl.DataFrame, members: pl.DataFrame, sample: np.ndarray) -> pl.DataFrame:
    """The members' `uses` of the acts that are far more common in their group than outside, with both figures."""
    is_sampled = pl.col(ROW).is_in(pl.Series(sample, dtype=pl.UInt32).implode())
    doers = uses.select(ROW, "act").unique().with_columns(is_sampled=is_sampled)
    everywhere = doers.group_by("act").agg(in_sample=pl.col("is_sampled").sum())
    sizes = members.group_by("group").agg(size=pl.len(), outsiders=len(sample) - is_sampled.sum())
    acts = doers.join(members, ROW).group_by("group", "act").agg(sharers=pl.len(), inside=pl.col("is_sampled").sum())
    acts = acts.filter(pl.col("sharers") >= _MIN_SHARERS).join(everywhere, "act").join(sizes, "group")
    acts = acts.with_columns(others=((pl.col("in_sample") - pl.col("inside")) / pl.col("outsiders")).fill_nan(None))
    acts = acts.filter(pl.col("sharers") / pl.col("size") >= _MIN_LIFT * pl.col("others").fill_null(0))
    return uses.join(members, ROW).join(acts.select("group", "act", "sharers", "others"), ["group", "act"])


def _span() -> list[pl.Expr]:
    return [pl.col("time").first(ignore_nulls=True).alias("first"), pl.col("time").last().alias("last")]


def _described_acts(report: ReportData, uses: pl.DataFrame) -> pl.DataFrame:
    """Rows of `group` and its most widely shared `acts`, each with its first post and the uses that are drawn."""
    acts = uses.group_by(_ACT).agg(*_span(), pl.col("sharers", "others", ROW, "user_id", POST_NUMBER).first())
    order = [-pl.col("sharers").cast(pl.Int64), "kind", "first", "user_id", POST_NUMBER]
    acts = acts.sort(order).group_by("group", maintain_order=True).head(MAX_ACTS)
    drawn = uses.join(acts, _ACT, "semi").filter(pl.col("place").rank("dense").over("group") <= MAX_DRAWN)
    drawn = drawn.unique([*_ACT, ROW], keep="first", maintain_order=True)
    acts = acts.join(drawn.group_by(_ACT).agg(uses=pl.struct("user_id", "time")), _ACT, "left")
    acts = acts.join(_examples(report, acts.select(ROW, POST_NUMBER).unique()), [ROW, POST_NUMBER], "left")
    kind = pl.col("kind").replace_strict(dict(enumerate(ACT_NAMES.values())), return_dtype=pl.String)
    act = pl.struct(kind, "sharers", "others", "first", "last", "user_id", "example", "uses")
    return acts.sort(order).select("group", acts=act).group_by("group").agg("acts")


def _examples(report: ReportData, wanted: pl.DataFrame) -> pl.DataFrame:
    """The `wanted` posts, by `row` and `post_number`, each with what it has of a text, a source and pictures."""
    found = [wanted.clear().with_columns(example=pl.lit(None, pl.String))]
    for rows, windows in report.windows(wanted[ROW].to_numpy()):
        posts = windows.posts.with_columns(pl.Series(ROW, rows, pl.UInt32).gather(windows.posts[ACCOUNT]))
        parts = {
            "text": shortened(pl.col("text"), _EXAMPLE_CHARACTERS),
            "repost_of": "↻ " + pl.col("repost_of"),
            "images": pl.col("images").list.head(3).list.join(" "),
        }
        given = [part for name, part in parts.items() if name in posts]
        example = pl.concat_str(pl.lit(None, pl.String), *given, separator=" ", ignore_nulls=True)
        found.append(posts.join(wanted, [ROW, POST_NUMBER]).select(ROW, POST_NUMBER, example=example))
    return pl.concat(found)
