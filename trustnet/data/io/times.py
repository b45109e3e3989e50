"""Parsing of times, as people and programs write them, to UTC. A cell that cannot be read gives null."""

import re
from typing import NamedTuple, Self

import polars as pl

from trustnet.data.io.cells import TIME, BadCell

_CLOCKS = [" %H:%M:%S%.f%#z", " %H:%M:%S%.f", " %H:%M%#z", " %H:%M", " %I:%M:%S %p", " %I:%M %p", ""]
_DAYS = ["%Y-%m-%d", "%d-%b-%y", "%d-%b-%Y", "%d %B %Y", "%B %d %Y", "%a %d %B %Y", "%d.%m.%y", "%d.%m.%Y"]
_TWITTER = "%a %b %d %H:%M:%S %z %Y"
_SECONDS_IN = {"秒": 1, "分钟": 60, "小时": 3600, "天": 86400}
_DAYS_BACK = {"今天": 0, "昨天": 1, "前天": 2}
_AGO = rf"^(\d{{1,4}}) ?({'|'.join(_SECONDS_IN)})前$"
_NAMED_DAY = rf"^({'|'.join(_DAYS_BACK)}) ?(\d\d?:\d\d)?$"
_NO_YEAR = r"^(\d\d?)[月-](\d\d?)(?:日 ?| |$)(\d\d?:\d\d)?$"
_RELATIVE = f"{_AGO}|{_NAMED_DAY}|{_NO_YEAR}|^刚刚$"
_DAY_AND_MONTH = r"^\s*(\d\d?)[/-](\d\d?)[/-]\d\d"


class DayOrder(NamedTuple):
    """Counts of the dates, such as `25/01/2024`, that show the order of day and month.

    Attributes:
        day_first: How many can only be day first.
        month_first: How many can only be month first.
        either: How many are ambiguous.
    """

    day_first: int
    month_first: int
    either: int

    @classmethod
    def of(cls, cells: pl.Series) -> Self:
        """Count the dates among the text `cells`."""
        dates = cells.filter(cells.str.contains(_DAY_AND_MONTH))
        first, second = (dates.str.extract(_DAY_AND_MONTH, group).cast(pl.Int8, strict=False) for group in (1, 2))
        kinds = (first > 12) & (second <= 12), (first <= 12) & (second > 12), (first <= 12) & (second <= 12)
        return cls(*(int((kind & (first != second)).sum()) for kind in kinds))

    @property
    def is_day_first(self) -> bool | None:
        """Whether the day comes first, or None if the dates do not show it."""
        return None if self.day_first == self.month_first else self.day_first > self.month_first


def is_relative(cell: str) -> bool:
    """Whether `cell` counts back from the time of the crawl, as `5分钟前` does."""
    return bool(re.search(_RELATIVE, cell.strip()))


def parse_time(
    cells: pl.Series, zone: str = "UTC", day_first: bool | None = None, crawled: pl.Series | None = None
) -> pl.Series:
    """Parse cells as UTC times.

    Args:
        cells: Texts, numbers or times.
        zone: The zone of the times that name none.
        day_first: Whether `01/02/2024` is in February. By default the other cells decide.
        crawled: For each row, the time from which one such as `5分钟前` counts back.
    """
    if cells.dtype.is_temporal():
        return _in_utc(cells, zone)
    times = _from_number(cells.cast(pl.String if cells.dtype == pl.String else pl.Float64), zone)
    if cells.dtype.is_numeric():
        return times
    times = _fill(times, cells, ["%Y-%m-%dT%H:%M:%S%.f%#z", "%Y-%m-%d %H:%M:%S", _TWITTER], zone)  # the usual three
    if times.null_count() == cells.null_count():
        return times
    written = (
        cells.str.normalize("NFKC")
        .str.replace(r"^(\d{4})\s*[年/.]\s*(\d{1,2})\s*[月/.]\s*(\d{1,2})\s*日?\s*", "${1}-${2}-${3} ")
        .str.replace(r"(\d)[时点](\d+)分(\d+)秒$", "${1}:${2}:${3}")
        .str.replace(r"(\d)[时点](\d+)分$", "${1}:${2}")
        .str.replace(r"上午\s*([\d:]+)$", "${1} AM")
        .str.replace(r"下午\s*([\d:]+)$", "${1} PM")
        .str.replace(r"^(\d{1,2})-(\d{1,2})-", "${1}/${2}/")
        .str.replace(r"(\d)T(\d)", "${1} ${2}")
        .str.replace(r"\s*(UTC|GMT)$", "Z")
        .str.replace_all(r"[,\s]+", " ")
        .str.strip_chars()
    )
    times = _fill(times, written, [*_with_clocks(_DAYS), _TWITTER], zone)
    times = _fill_relative(times, written, zone, crawled)
    if day_first is None and (day_first := DayOrder.of(written).is_day_first) is None:
        by_day, by_month = (_fill_slashed(times, written, zone, order) for order in (True, False))
        if (differs := by_day != by_month).any():
            raise BadCell(
                differs.arg_true()[0],
                "could be day first or month first. Write dates as 2024-01-31, or set data.day_first in a --config",
            )
        return by_day
    return _fill_slashed(times, written, zone, day_first)


def _fill_slashed(times: pl.Series, written: pl.Series, zone: str, day_first: bool) -> pl.Series:
    order = "%d/%m" if day_first else "%m/%d"
    return _fill(times, written, _with_clocks([f"{order}/%y", f"{order}/%Y"]), zone)


def _in_utc(times: pl.Series, zone: str) -> pl.Series:
    if zone != "UTC" and getattr(times.dtype, "time_zone", None) is None:
        times = times.cast(pl.Datetime("us")).dt.replace_time_zone(zone, ambiguous="earliest", non_existent="null")
    return times.cast(TIME)


def _with_clocks(days: list[str]) -> list[str]:
    return [day + clock for day in days for clock in _CLOCKS]


def _fill(times: pl.Series, written: pl.Series, formats: list[str], zone: str) -> pl.Series:
    """Try each format on the cells that are still unread."""
    for pattern in formats:
        unread = (times.is_null() & written.is_not_null()).arg_true()
        if unread.is_empty():
            break
        read = _in_utc(written.gather(unread).str.to_datetime(pattern, time_unit="us", strict=False), zone)
        # %Y takes two digits too, and would put 31/01/24 in the year 31.
        times = times.clone().scatter(unread, read.set((read.dt.year() < 1900).fill_null(False), None))
    return times


def _fill_relative(times: pl.Series, written: pl.Series, zone: str, crawled: pl.Series | None) -> pl.Series:
    written = written.replace("刚刚", "0秒前")
    if crawled is None or not (times.is_null() & written.str.contains(_RELATIVE)).any():
        return times
    text, now = pl.lit(written), pl.lit(crawled).dt.convert_time_zone(zone).dt.replace_time_zone(None)

    def at(day: pl.Expr, clock: pl.Expr) -> pl.Expr:
        return (day + " " + clock.fill_null("00:00")).str.to_datetime("%Y-%m-%d %H:%M", time_unit="us", strict=False)

    def in_year(year: pl.Expr) -> pl.Expr:
        day = pl.format("{}-{}-{}", year, text.str.extract(_NO_YEAR, 1), text.str.extract(_NO_YEAR, 2))
        return at(day, text.str.extract(_NO_YEAR, 3))

    days_back = text.str.extract(_NAMED_DAY, 1).replace_strict(_DAYS_BACK, return_dtype=pl.Int64)
    named_day = at((now - pl.duration(days=days_back)).dt.strftime("%F"), text.str.extract(_NAMED_DAY, 2))
    this_year = in_year(now.dt.year())
    latest = pl.when(this_year <= now).then(this_year).otherwise(in_year(now.dt.year() - 1))
    unit = text.str.extract(_AGO, 2).replace_strict(_SECONDS_IN, return_dtype=pl.Int64)
    ago = pl.lit(crawled) - pl.duration(seconds=text.str.extract(_AGO, 1).cast(pl.Int64, strict=False) * unit)
    return pl.select(
        pl.coalesce(times, ago, _in_utc(pl.select(pl.coalesce(named_day, latest)).to_series(), zone))
    ).to_series()


def _from_number(cells: pl.Series, zone: str) -> pl.Series:
    """Parse epochs, spreadsheet days and compact dates. Their ranges of plausible values do not overlap."""
    numbers = cells.cast(pl.Float64, strict=False)
    if not numbers.count():
        return numbers.cast(TIME)
    value = pl.lit(numbers)
    compact = value.cast(pl.Int64, strict=False).cast(pl.String)
    since_1970 = pl.coalesce(
        pl.when(value.is_between(1e8 * unit, 5e9 * unit)).then(value * (1e6 / unit)) for unit in (1, 1e3, 1e6, 1e9)
    )
    spreadsheet_days = pl.when(value.is_between(3e4, 8e4)).then(((value - 25569) * 86400).round() * 1e6)
    local = pl.coalesce(
        spreadsheet_days.cast(pl.Int64).cast(pl.Datetime("us")),
        *(
            pl.when(value.is_between(1900 * unit, 2100 * unit)).then(
                compact.str.to_datetime(pattern, time_unit="us", strict=False)
            )
            for pattern, unit in (("%Y%m%d", 1e4), ("%Y%m%d%H%M%S", 1e10))
        ),
    )
    time = pl.coalesce(since_1970.round().cast(pl.Int64).cast(TIME), _in_utc(pl.select(local).to_series(), zone))
    return pl.select(time.alias(cells.name)).to_series()
