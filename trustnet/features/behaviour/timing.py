"""When an account posts. No feature depends on the date, or on which whole-hour zone the times are in."""

import math
from functools import partial

import polars as pl

from trustnet.data.time_precision import DAY, HOUR, MINUTE, SECOND
from trustnet.data.windows import ACCOUNT, Windows
from trustnet.features.base import (
    MIN_SAMPLE_SIZE,
    Feature,
    FeatureGroup,
    entropy,
    mode_count,
    mode_of,
    mode_share,
    over_posts,
    significantly_above,
    simpson_index,
)
from trustnet.features.counted_posts import posts_sharing, posts_where, posts_with_most
from trustnet.features.table import FeatureTable
from trustnet.features.units import format_duration

_MIN_ACTIVE_HOURS = 16  # to judge a daily rhythm by
_NIGHT_HOURS = 6

_portable = partial(Feature, portable=True)
_by_depth = partial(Feature, varies_with_depth=True)
_time, _gap, _log_gap, _hour = pl.col("created_at"), pl.col("gap"), pl.col("log_gap"), pl.col("hour")
_minute, _fine_gap, _clock_minute = pl.col("minute"), pl.col("fine_gap"), pl.col("clock_minute")
_active_hours = pl.col("active_hour").drop_nulls()  # the hour of the day, once for each hour in which it posted
_span_days = _gap.sum() / DAY
_bursts = (_gap <= 60).sum()
_equal_gaps = _gap.filter(pl.col("is_usual_gap"))
_scheduled = _time.filter(pl.col("is_usual_time"))
_past_the_hour = _clock_minute % 60


def _with_gaps(value: pl.Expr, at_least: int = 1) -> pl.Expr:
    return pl.when(_gap.count() >= at_least).then(value)


def _with_enough_gaps(value: pl.Expr) -> pl.Expr:
    return _with_gaps(value, MIN_SAMPLE_SIZE)


def _repetition(name: str, what: str, values: pl.Expr, monotone_direction: int, portable: bool = False) -> Feature:
    """Build the feature "chance that two `what`": the chance that two of `values` are equal."""
    chance = _with_enough_gaps(simpson_index(values))
    posts = posts_sharing(values)
    return Feature(name, f"chance that two {what}", chance, "share", monotone_direction, portable, posts=posts)


def _gap_share(name: str, what: str, holds: pl.Expr) -> Feature:
    return Feature(name, f"share of {what}", holds.mean(), "share", posts=posts_where(holds))


def _if_repeated(times: pl.Expr, description: str, *values: pl.Expr) -> pl.Expr:
    return pl.when(times >= MIN_SAMPLE_SIZE / 2).then(pl.format(description, *values))


def _daily_concentration() -> pl.Expr:
    angle = _hour * (2 * math.pi / 24)
    return (angle.cos().mean() ** 2 + angle.sin().mean() ** 2).sqrt()


def _longest_rest() -> pl.Expr:
    hours = _hour.drop_nulls().unique().sort()
    return pl.max_horizontal(hours.diff().max(), hours.min() + 24 - hours.max()) - 1


def _is_in_night(hours: pl.Expr, shift: int | pl.Expr) -> pl.Expr:
    return (hours + shift) % 24 < _NIGHT_HOURS


_by_night = [_is_in_night(pl.col("active_hour"), shift).sum() for shift in range(24)]
_at_night = pl.col("at_night").first()
_quietest_shift = pl.min_horizontal(count * 24 + shift for shift, count in enumerate(_by_night)) % 24

# By the coarsest precision of times that supports them.
FEATURES = {
    DAY: [
        _by_depth("span_days", "days that its latest posts cover", _with_gaps(_span_days)),
        _by_depth("posts_per_day", "recent posts a day", _with_gaps(_time.count() / (_span_days + 1))),
        _by_depth("gap_longest", "longest pause", _gap.max(), "seconds", posts=posts_with_most(_gap)),
    ],
    HOUR: [
        _by_depth("hour_entropy", "variety of its posting hours, in bits", _with_gaps(entropy(_hour))),
        _by_depth("hour_concentration", "concentration on one time of day", _with_gaps(_daily_concentration())),
        _by_depth("rest_hours", "hours a day in which it never posts", _with_gaps(_longest_rest())),
        _repetition("equal_hours", "posts are in one hour of the day", _hour, -1),
        _portable(
            "night_share",
            "share of its activity in its quietest six hours",
            pl.when(_active_hours.len() >= _MIN_ACTIVE_HOURS).then(_at_night / _active_hours.len()),
            "share",
            1,
            quote=pl.format(
                "its quietest six hours of the day hold {} of its {} active hours", _at_night, _active_hours.len()
            ),
            conduct=significantly_above(_at_night, _active_hours.len(), 0.05),
            posts=posts_where(_is_in_night(pl.col("active_hour"), _quietest_shift)),
        ),
        _portable(
            "rests_per_day",
            "pauses of six hours or more, a day",
            _with_enough_gaps((_gap >= _NIGHT_HOURS * HOUR).sum() / (_span_days + 1)),
            monotone_direction=-1,
            posts=posts_where(_gap >= _NIGHT_HOURS * HOUR),
        ),
    ],
    MINUTE: [
        Feature("gap_median", "usual pause between posts", _gap.median(), "seconds"),
        Feature(
            "gap_deviation", "variation in its pauses", _with_gaps((_gap - _gap.median()).abs().median(), 2), "seconds"
        ),
        Feature("gap_short", "pause between its closest posts", _gap.quantile(0.1, "linear"), "seconds"),
        Feature("gap_long", "length of its longer pauses", _gap.quantile(0.9, "linear"), "seconds"),
        Feature("gap_log_mean", "mean logarithm of its pauses", _log_gap.mean()),
        Feature("gap_log_spread", "spread of its pauses", _log_gap.std()),
        _by_depth("gap_entropy", "variety of its pauses, in bits", _with_gaps(entropy(pl.col("rough_gap")), 2)),
        _by_depth(
            "gap_repeat_share",
            "share of pauses of one length",
            _with_gaps(mode_share((_gap / 60).round()), 2),
            "share",
            posts=posts_sharing((_gap / 60).round()),
        ),
        _portable(
            "burst_share",
            "share of posts within a minute of the last",
            (_gap <= 60).mean(),
            "share",
            1,
            quote=pl.format("{} of {} pauses last a minute or less", _bursts, _gap.count()),
            conduct=significantly_above(_bursts, _gap.count(), 0.7),
            posts=posts_where(_gap <= 60),
        ),
        _gap_share("session_share", "posts within 15 minutes of the last", _gap <= 900),
        _portable(
            "follow_up_share",
            "share of pauses of 2 to 15 minutes",
            _with_gaps(_gap.is_between(120, 900).mean(), 4),
            "share",
            -1,
            posts=posts_where(_gap.is_between(120, 900)),
        ),
        _gap_share("night_gap_share", "pauses as long as a night", _gap.is_between(21600, 57600)),
        _gap_share("daily_gap_share", "pauses of about a day", _gap.is_between(82800, 90000)),
        _by_depth(
            "minute_repeat_share",
            "share of posts at one minute past",
            _with_gaps(mode_share(_minute)),
            "share",
            posts=posts_sharing(_minute),
        ),
        _portable(
            "gap_change",
            "change from one pause to the next",
            _with_enough_gaps(_log_gap.diff().abs().mean()),
            monotone_direction=-1,
        ),
        _portable(
            "burstiness",
            "burstiness (-1 is clockwork)",
            _with_enough_gaps((_gap.std() - _gap.mean()) / (_gap.std() + _gap.mean())),
            monotone_direction=-1,
        ),
        _repetition("like_gaps", "pauses are roughly alike", pl.col("rough_gap"), 1, portable=True),
        _portable(
            "equal_gaps",
            "chance that two pauses are within 5%",
            _with_enough_gaps(simpson_index(_fine_gap)),
            "share",
            1,
            quote=_if_repeated(
                _equal_gaps.len(),
                "{} of {} pauses last {}",
                _equal_gaps.len(),
                _gap.count(),
                format_duration(_equal_gaps.median()),
            ),
            conduct=significantly_above(_equal_gaps.len(), _gap.count(), 0.25),
            posts=posts_where(_fine_gap == mode_of(_fine_gap)),
        ),
        _repetition("equal_minutes", "posts are at one minute past", _minute, 1),
        _portable(
            "hourly_schedule",
            "chance that two separate posts are at one minute past",
            simpson_index(_past_the_hour),
            "share",
            1,
            quote=_if_repeated(
                mode_count(_past_the_hour),
                "{} of {} posts came at {} minutes past the hour",
                mode_count(_past_the_hour),
                _time.count(),
                mode_of(_past_the_hour),
            ),
            conduct=significantly_above(mode_count(_past_the_hour), _past_the_hour.count(), 0.3),
            posts=posts_where(_past_the_hour == mode_of(_past_the_hour)),
        ),
        _portable(
            "daily_schedule",
            "chance that two posts are at one time of day",
            simpson_index(_clock_minute),
            "share",
            1,
            quote=_if_repeated(
                _scheduled.len(),
                "posted at {} UTC on {} days",
                mode_of(_scheduled.dt.time()).dt.strftime("%T"),
                _scheduled.len(),
            ),
            conduct=significantly_above(_scheduled.len(), _clock_minute.count(), 0.2),
            posts=posts_where(_clock_minute == mode_of(_clock_minute)),
        ),
    ],
}


class TimingFeatures(FeatureGroup):
    """Features of posting times. Each is withheld from an account whose times are too coarse for it."""

    traces_posts = True
    is_thread_safe = True

    def compute(self, windows: Windows, device: str) -> FeatureTable:
        if "created_at" not in windows.posts:
            return FeatureTable(len(windows))
        second = _time.dt.epoch("s")
        # Each post of a burst would count towards one minute and one hour, so only the first does.
        is_separate, is_in_new_hour = _gap.fill_null(DAY) > 120, _gap.fill_null(DAY) > second % HOUR
        table = over_posts(
            [feature for features in FEATURES.values() for feature in features],
            windows,
            "times",
            log_gap=_gap.log1p(),
            rough_gap=(_gap.log1p() * 2).round().cast(pl.Int16),
            fine_gap=pl.when(_gap > 120).then((_gap.log1p() * 20).round().cast(pl.Int16)),  # some clocks lack seconds
            hour=_time.dt.hour(),
            minute=_time.dt.minute(),
            active_hour=pl.when(is_in_new_hour).then(_time.dt.hour()),
            # Timers fire early too.
            clock_minute=pl.when(is_separate).then(((second + 10) // MINUTE % 1440).cast(pl.Int16)),
            # Several expressions read these, and polars would aggregate again for each.
            at_night=pl.min_horizontal(_by_night).over(ACCOUNT),
            is_usual_gap=_fine_gap == mode_of(_fine_gap).over(ACCOUNT),
            is_usual_time=_clock_minute == mode_of(_clock_minute).over(ACCOUNT),
        )
        precision = windows.per_account(windows.posts.group_by(ACCOUNT).agg(pl.col("time_precision").first()))
        for coarsest, features in FEATURES.items():
            is_too_coarse = precision.to_series().fill_null(SECOND).to_numpy() > coarsest
            table = table.with_withheld([feature.name for feature in features], is_too_coarse)
        return table
