"""When an account posts. No feature depends on the date, or on which whole-hour zone the times are in."""

import math

import polars as pl

from trustnet.data.windows import Windows
from trustnet.features.base import Feature, FeatureGroup, FeatureTable, commonest_share, entropy, over_posts

_time, _gap, _log_gap, _hour = pl.col("created_at"), pl.col("gap"), pl.col("log_gap"), pl.col("hour")
_span_days = _gap.sum() / 86400


def _with_gaps(value: pl.Expr, at_least: int = 1) -> pl.Expr:
    return pl.when(_gap.count() >= at_least).then(value)


def _daily_concentration() -> pl.Expr:
    angle = _hour * (2 * math.pi / 24)
    return (angle.cos().mean() ** 2 + angle.sin().mean() ** 2).sqrt()


def _longest_rest() -> pl.Expr:
    hours = _hour.drop_nulls().unique().sort()
    return pl.max_horizontal(hours.diff().max(), hours.min() + 24 - hours.max()) - 1


FEATURES = [
    Feature("span_days", "days that its latest posts cover", _with_gaps(_span_days)),
    Feature("posts_per_day", "recent posts a day", _with_gaps(_time.count() / (_span_days + 1))),
    Feature("gap_median", "median seconds between posts", _gap.median()),
    Feature("gap_short", "seconds between its closest posts", _gap.quantile(0.1, "linear")),
    Feature("gap_long", "seconds of its longer pauses", _gap.quantile(0.9, "linear")),
    Feature("gap_longest", "seconds of its longest pause", _gap.max()),
    Feature("gap_log_mean", "mean logarithm of its pauses", _log_gap.mean()),
    Feature("gap_log_spread", "spread of its pauses", _log_gap.std()),
    Feature("gap_entropy", "variety of its pauses, in bits", _with_gaps(entropy((_log_gap * 2).round()), 2)),
    Feature("gap_repeat_share", "share of pauses of one length", _with_gaps(commonest_share((_gap / 60).round()), 2)),
    Feature("gap_change", "change from one pause to the next", _log_gap.diff().abs().mean()),
    Feature("burstiness", "burstiness (-1 is clockwork)", (_gap.std() - _gap.mean()) / (_gap.std() + _gap.mean())),
    Feature("burst_share", "share of posts within a minute of the last", (_gap <= 60).mean()),
    Feature("session_share", "share of posts within 15 minutes of the last", (_gap <= 900).mean()),
    Feature("daily_gap_share", "share of pauses of about a day", _gap.is_between(82800, 90000).mean()),
    Feature("hour_entropy", "variety of its posting hours, in bits", _with_gaps(entropy(_hour))),
    Feature("hour_concentration", "concentration on one time of day", _with_gaps(_daily_concentration())),
    Feature("rest_hours", "hours a day in which it never posts", _with_gaps(_longest_rest())),
    Feature("minute_repeat_share", "share of posts at one minute past", _with_gaps(commonest_share(pl.col("minute")))),
]


class TimingFeatures(FeatureGroup):
    def compute(self, windows: Windows, device: str) -> FeatureTable:
        return over_posts(FEATURES, windows, log_gap=_gap.log1p(), hour=_time.dt.hour(), minute=_time.dt.minute())
