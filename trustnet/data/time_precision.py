"""The precision of posting times, worked out for each account from its own times."""

import polars as pl

SECOND, MINUTE, HOUR, DAY = 1, 60, 3600, 86400
PRECISION_NAMES = {SECOND: "with seconds", MINUTE: "whole minutes", HOUR: "whole hours", DAY: "dates only"}

MIDNIGHTS = [0, 16 * HOUR]  # in UTC and in Beijing, where the readers put a date that has no clock
_MIN_REPEATS = 3  # fewer times can share an offset by chance
_MIN_SCHEDULED = 7


def time_precision(posts: pl.DataFrame, key: str, crawl_precision: int = SECOND) -> pl.DataFrame:
    """Return `key` and `time_precision`, in seconds, for each account that has a time.

    Rounded times share an offset within the hour or the day: zero, or the crawl's own clock where a page said
    "3 hours ago". A schedule shares one too, but fills nearly every slot once, which a person does not.

    Args:
        posts: Rows with `key` and `created_at`.
        key: The column that names the account.
        crawl_precision: The precision of most accounts of the crawl. No schedule is seen more finely than that.
    """
    second = pl.col("second")
    times = posts.select(key, second=pl.col("created_at").dt.epoch("s")).drop_nulls()
    times = times.group_by(key, "second").len("copies")
    offset, clock = second % HOUR, second % DAY
    repeats, midnights = offset.unique_counts().max(), clock.is_in(MIDNIGHTS).sum()
    accounts = times.group_by(key).agg(
        on_minutes=(second % MINUTE == 0).all(),
        on_hours=(offset % 1800 == 0).all() | ((repeats >= _MIN_REPEATS) & (repeats > pl.len() / 2)),
        # Some crawls give a clock for recent posts only.
        on_midnights=(midnights >= _MIN_REPEATS) & (midnights > pl.len() / 4),
    )
    fine = pl.when("on_minutes").then(MINUTE).otherwise(SECOND).cast(pl.Int32)
    if (coarse := accounts.filter(pl.col("on_hours") | pl.col("on_midnights"))).is_empty():
        return accounts.select(key, time_precision=fine)
    rounded = times.join(coarse, key, "semi")
    next_days = rounded.select(key, second + DAY, recurs=True)
    recurring, later = pl.col("recurs").sum(), (second >= second.min() + DAY).sum()
    grids = (
        rounded.join(next_days, [key, "second"], "left")
        .group_by(key)
        .agg(
            # Daylight saving gives midnight two clocks.
            on_days=(clock.n_unique() <= 2) | (clock.unique_counts().max() > pl.len() / 2),
            scheduled=(recurring >= _MIN_SCHEDULED)
            & (recurring >= 0.75 * later)
            & (pl.col("copies").mean() < 1.1)
            & (midnights <= pl.len() / 2),
        )
    )
    precision = (
        pl.when("scheduled")
        .then(max(MINUTE, crawl_precision))
        .when(pl.col("on_days") | (pl.col("on_midnights") & ~pl.col("on_hours")))
        .then(DAY)
        .when("on_hours")
        .then(HOUR)
        .otherwise(fine)
    )
    return accounts.join(grids, key, "left").select(key, time_precision=precision.cast(pl.Int32))
