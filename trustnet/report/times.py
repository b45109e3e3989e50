"""Times as the report shows them: in the data's zone, and no finer than they are known."""

import re
from datetime import UTC, datetime, tzinfo
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import polars as pl

from trustnet.core.errors import InputError
from trustnet.data.coverage import Coverage
from trustnet.data.exports.base import BEIJING
from trustnet.data.post_text import is_chinese
from trustnet.data.shards import Shards
from trustnet.data.time_precision import DAY, HOUR, MIDNIGHTS, MINUTE, SECOND
from trustnet.data.windows import ACCOUNT

LOCAL_TIME, PRECISION = "local_time", "precision"

_FORMATS = {DAY: "%F", HOUR: "%F ~%R", MINUTE: "%F %R", SECOND: "%F %T"}
_TEXTS_FOR_LANGUAGE = 2000
_MIN_DATES, _MIN_DATED_SHARE = 3, 0.1


def named_zone(name: str) -> ZoneInfo:
    """Return the IANA zone `name`."""
    try:
        return ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError) as error:
        raise InputError(f"There is no time zone {name!r}. Give one such as Asia/Shanghai or UTC.") from error


def zone_of(shards: Shards) -> tzinfo:
    """Return the zone in which an input writes its times. If it shows none, that is Beijing's for Chinese posts."""
    if zone := shards.whole.summary.time_zone:
        return zone
    if "text" not in shards.whole.posts:
        return UTC
    texts = shards.parts[0].load().posts.filter(pl.col("text") != "").head(_TEXTS_FOR_LANGUAGE)
    return BEIJING if (texts.select(is_chinese(pl.col("text")).mean()).item() or 0) > 0.5 else UTC


def with_local_times(posts: pl.DataFrame, zone: tzinfo, coverage: Coverage) -> pl.DataFrame:
    """Add `local_time`, and the `precision` in seconds to which it is known.

    Args:
        posts: The posts of `Windows`. Without `created_at`, both columns are null.
        zone: The zone to show.
        coverage: What the whole crawl collected.
    """
    if "created_at" not in posts:
        return posts.with_columns(pl.lit(None, pl.Datetime).alias(LOCAL_TIME), pl.lit(None, pl.Int32).alias(PRECISION))
    time, rounding = pl.col("created_at"), pl.col("time_precision")
    local, clock = _in_zone(time, zone), time.dt.epoch("s") % DAY
    # One post on the full hour looks like a date too, so it takes a few of them, or a crawl in which dates are common.
    dates_are_common = coverage.precisions.get(DAY, 0) >= _MIN_DATED_SHARE * sum(coverage.precisions.values())
    repeats = pl.len().over(ACCOUNT, clock) >= _MIN_DATES
    is_date = (rounding == DAY) & (repeats | (clock.is_in(MIDNIGHTS) & dates_are_common))
    is_date |= local == local.dt.truncate("1d")
    precision = pl.when(is_date).then(DAY).when(rounding == DAY).then(HOUR).otherwise(rounding)
    return posts.with_columns(
        pl.when(is_date).then(_day(time, zone)).otherwise(local).alias(LOCAL_TIME),
        pl.when(time.is_not_null()).then(precision).cast(pl.Int32).alias(PRECISION),
    )


def time_label() -> pl.Expr:
    """Write `local_time` to its `precision`."""
    return pl.coalesce(
        pl.when(pl.col(PRECISION) == seconds).then(pl.col(LOCAL_TIME).dt.strftime(form))
        for seconds, form in _FORMATS.items()
    )


def date_label(time: pl.Expr, zone: tzinfo) -> pl.Expr:
    """Write the date of the UTC `time` in `zone`."""
    return _day(time, zone).dt.strftime(_FORMATS[DAY])


def reason_in_zone(reason: str, zone: tzinfo) -> str:
    """Move the time of day that `reason` quotes from UTC to `zone`. It has no date, so the offset is spelled out."""
    now = datetime.now(UTC)

    def moved(clock: str) -> datetime:
        return datetime.combine(now, datetime.strptime(clock, "%H:%M:%S").time(), UTC).astimezone(zone)

    def time_of_day(found: re.Match[str]) -> str:
        local = moved(found[1])
        return f"{local:%H:%M:%S} UTC{local.isoformat()[-6:].removeprefix('+00:00')}"

    reason = re.sub(r"\b(\d\d:\d\d:\d\d) UTC", time_of_day, reason)
    return re.sub(r"\d+(?= minutes past the hour)", lambda found: str(moved(f"0:{found[0]}:0").minute), reason)


def _in_zone(time: pl.Expr, zone: tzinfo) -> pl.Expr:
    if isinstance(zone, ZoneInfo):
        return time.dt.convert_time_zone(zone.key).dt.replace_time_zone(None)
    return time.dt.replace_time_zone(None) + zone.utcoffset(None)


def _day(time: pl.Expr, zone: tzinfo) -> pl.Expr:
    """A date without a clock was stored as a midnight in UTC or in Beijing, and stays that date in every zone."""
    is_bare_date = (time.dt.epoch("s") % DAY).is_in(MIDNIGHTS)
    return pl.when(is_bare_date).then(_in_zone(time, BEIJING)).otherwise(_in_zone(time, zone)).dt.truncate("1d")
