"""When an account posts. No feature depends on the date, or on which whole-hour zone the times are in."""

import math

import numpy as np
import polars as pl

from trustnet.data.windows import Windows
from trustnet.features.base import (
    MIN_FOR_A_HABIT,
    Feature,
    FeatureGroup,
    commonest_share,
    entropy,
    over_posts,
    repetition,
)
from trustnet.features.table import FeatureTable, Unit

_time, _gap, _log_gap, _hour = pl.col("created_at"), pl.col("gap"), pl.col("log_gap"), pl.col("hour")
_minute = pl.col("minute")
_span_days = _gap.sum() / 86400


def _with_gaps(value: pl.Expr, at_least: int = 1) -> pl.Expr:
    return pl.when(_gap.count() >= at_least).then(value)


def _daily_concentration() -> pl.Expr:
    angle = _hour * (2 * math.pi / 24)
    return (angle.cos().mean() ** 2 + angle.sin().mean() ** 2).sqrt()


def _longest_rest() -> pl.Expr:
    hours = _hour.drop_nulls().unique().sort()
    return pl.max_horizontal(hours.diff().max(), hours.min() + 24 - hours.max()) - 1


def _habit(name: str, sentence: str, value: pl.Expr, unit: Unit, leaning: int) -> Feature:
    return Feature(name, sentence, _with_gaps(value, MIN_FOR_A_HABIT), unit, leaning, portable=True)


_BY_DAY = [
    Feature("span_days", "days that its latest posts cover", _with_gaps(_span_days)),
    Feature("posts_per_day", "recent posts a day", _with_gaps(_time.count() / (_span_days + 1))),
    Feature("gap_longest", "longest pause", _gap.max(), "seconds"),
]
_BY_CLOCK = [
    Feature("gap_median", "usual pause between posts", _gap.median(), "seconds"),
    Feature(
        "gap_deviation", "variation in its pauses", _with_gaps((_gap - _gap.median()).abs().median(), 2), "seconds"
    ),
    Feature("gap_short", "pause between its closest posts", _gap.quantile(0.1, "linear"), "seconds"),
    Feature("gap_long", "length of its longer pauses", _gap.quantile(0.9, "linear"), "seconds"),
    Feature("gap_log_mean", "mean logarithm of its pauses", _log_gap.mean()),
    Feature("gap_log_spread", "spread of its pauses", _log_gap.std()),
    Feature("gap_entropy", "variety of its pauses, in bits", _with_gaps(entropy(pl.col("rough_gap")), 2)),
    Feature(
        "gap_repeat_share",
        "share of pauses of one length",
        _with_gaps(commonest_share((_gap / 60).round()), 2),
        "share",
    ),
    Feature("burst_share", "share of posts within a minute of the last", (_gap <= 60).mean(), "share"),
    Feature("session_share", "share of posts within 15 minutes of the last", (_gap <= 900).mean(), "share"),
    Feature("night_gap_share", "share of pauses as long as a night", _gap.is_between(21600, 57600).mean(), "share"),
    Feature("daily_gap_share", "share of pauses of about a day", _gap.is_between(82800, 90000).mean(), "share"),
    Feature("hour_entropy", "variety of its posting hours, in bits", _with_gaps(entropy(_hour))),
    Feature("hour_concentration", "concentration on one time of day", _with_gaps(_daily_concentration())),
    Feature("rest_hours", "hours a day in which it never posts", _with_gaps(_longest_rest())),
    Feature("minute_repeat_share", "share of posts at one minute past", _with_gaps(commonest_share(_minute)), "share"),
    _habit("gap_change", "change from one pause to the next", _log_gap.diff().abs().mean(), "number", -1),
    _habit(
        "burstiness",
        "burstiness (-1 is clockwork)",
        (_gap.std() - _gap.mean()) / (_gap.std() + _gap.mean()),
        "number",
        -1,
    ),
    _habit("like_gaps", "chance that two pauses are roughly alike", repetition(pl.col("rough_gap")), "share", 1),
    _habit("equal_gaps", "chance that two pauses are within 5%", repetition(pl.col("fine_gap")), "share", 1),
    _habit("equal_minutes", "chance that two posts are at one minute past", repetition(_minute), "share", 1),
    _habit("equal_hours", "chance that two posts are in one hour of the day", repetition(_hour), "share", -1),
]
# Dates without a clock all fall on some zone's midnight, and must not be taken for a machine's punctuality.
_clock = pl.col("clock")
_on_the_hour = _clock % 1800 == 0
_LACKS_CLOCK = Feature("lacks_clock", "", (_on_the_hour.mean() > 0.5) & (_clock.filter(_on_the_hour).n_unique() <= 2))


class TimingFeatures(FeatureGroup):
    def compute(self, windows: Windows, device: str) -> FeatureTable:
        table = over_posts(
            [*_BY_DAY, *_BY_CLOCK, _LACKS_CLOCK],
            windows,
            log_gap=_gap.log1p(),
            rough_gap=(_gap.log1p() * 2).round().cast(pl.Int16),
            fine_gap=pl.when(_gap > 120).then((_gap.log1p() * 20).round().cast(pl.Int16)),  # some clocks lack seconds
            hour=_time.dt.hour(),
            minute=_time.dt.minute(),
            clock=_time.dt.epoch("s") % 86400,
        )
        if (lacks_clock := table.numbers.pop(_LACKS_CLOCK.name, None)) is not None:
            for feature in _BY_CLOCK:
                table.numbers[feature.name][lacks_clock == 1] = np.nan
        return table
