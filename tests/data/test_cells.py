from datetime import UTC, datetime, timedelta, timezone

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from trustnet.data.io.cells import BadCell, parse_count, parse_id, parse_number
from trustnet.data.io.times import parse_time

moments = st.datetimes(datetime(2006, 1, 1), datetime(2060, 1, 1), timezones=st.just(UTC)).map(
    lambda moment: moment.replace(microsecond=0)
)
BEIJING = timezone(timedelta(hours=8))
SPELLINGS = {
    "iso": datetime.isoformat,
    "offset": lambda moment: moment.astimezone(BEIJING).isoformat(sep=" "),
    "zulu": lambda moment: f"{moment:%Y-%m-%dT%H:%M:%S}.000Z",
    "no zone": lambda moment: f"{moment:%Y/%m/%d %H:%M:%S}",
    "twitter": lambda moment: f"{moment.astimezone(BEIJING):%a %b %d %H:%M:%S %z %Y}",
    "chinese": lambda moment: f"{moment.year}年{moment.month}月{moment.day}日 {moment:%H:%M:%S}",
    "german": lambda moment: f"{moment:%d.%m.%Y %H:%M:%S}",
    "words": lambda moment: f"{moment:%b %d, %Y %I:%M:%S %p}",
    "seconds": lambda moment: str(int(moment.timestamp())),
    "milliseconds": lambda moment: int(moment.timestamp()) * 1000,
    "spreadsheet": lambda moment: moment.timestamp() / 86400 + 25569,
}


@pytest.mark.parametrize("spell", SPELLINGS.values(), ids=SPELLINGS)
@given(st.lists(moments, min_size=1, max_size=4))
def test_times_round_trip(spell, times):
    assert parse_time(pl.Series([spell(time) for time in times])).to_list() == times


@pytest.mark.parametrize("spelling", ["%Y-%m-%d %H:%M:%S", "%Y年%m月%d日 %H时%M分%S秒", "%Y%m%d%H%M%S"])
@given(moments)
def test_a_time_without_a_zone_is_in_the_one_that_is_named(spelling, moment):
    assert parse_time(pl.Series([moment.astimezone(BEIJING).strftime(spelling)]), "Asia/Shanghai")[0] == moment


@given(moments.map(lambda moment: moment.replace(second=0)), st.integers(1, 59))
def test_relative_times_count_back_from_the_crawl(crawled, count):
    local = crawled.astimezone(BEIJING)
    yesterday, earlier = local - timedelta(days=1), local - timedelta(days=count * 5)
    expected = {
        "刚刚": crawled,
        f"{count}分钟前": crawled - timedelta(minutes=count),
        f"{count}小时前": crawled - timedelta(hours=count),
        f"昨天 {yesterday:%H:%M}": yesterday,
        f"{earlier:%m月%d日 %H:%M}": earlier,
    }
    times = parse_time(pl.Series(list(expected)), "Asia/Shanghai", crawled=pl.Series([crawled] * 5))
    assert times.to_list() == list(expected.values())


def test_one_clear_date_settles_the_order_of_day_and_month():
    assert parse_time(pl.Series(["01/02/2024", "13/02/2024"]))[0] == datetime(2024, 2, 1, tzinfo=UTC)
    assert parse_time(pl.Series(["01/02/24", "02/13/24"]))[0] == datetime(2024, 1, 2, tzinfo=UTC)
    with pytest.raises(BadCell):
        parse_time(pl.Series(["01/02/2024", "03/02/2024"]))


@pytest.mark.parametrize("mark", ["", ",", ".", " ", "'"])
@given(st.lists(st.integers(0, 10**12), max_size=4))
def test_counts_round_trip(mark, counts):
    counts = [*counts, 7]
    assert parse_count(pl.Series([f"{count:,}".replace(",", mark) for count in counts])).to_list() == counts


@pytest.mark.parametrize(
    ("cell", "count"),
    [("1.2万", 12000), ("100万+", 10**6), ("1.5亿", 1.5e8), ("2.3K", 2300), ("１２", 12), ("12.0", 12), ("-3", None)],
)
def test_short_counts(cell, count):
    assert parse_count(pl.Series([cell]))[0] == count


@given(st.integers(1, 9999), st.sampled_from([("万", 1000), ("万+", 1000), ("亿", 10**7), ("k", 100)]))
def test_tenths_of_a_unit(tenths, unit):
    assert parse_count(pl.Series([f"{tenths / 10}{unit[0]}"]))[0] == tenths * unit[1]


def test_the_column_shows_which_mark_is_decimal():
    assert parse_number(pl.Series(["1,234", "0,5"])).to_list() == [1.234, 0.5]
    assert parse_number(pl.Series(["1,234", "0.5"])).to_list() == [1234, 0.5]
    assert parse_number(pl.Series(["1.234", "2"])).to_list() == [1.234, 2]


def test_ids_stay_exact():
    assert parse_id(pl.Series(["12.0", "7.0"])).to_list() == ["12", "7"]
    assert parse_id(pl.Series(["007", " 1234567890123456789\t"])).to_list() == ["007", "1234567890123456789"]
    assert parse_id(pl.Series([12.0, 0.5, None])).to_list() == ["12", None, None]
    by_chance = ["1294030000000010000", "1301200000000770000", "1301200000000770001"]
    assert parse_id(pl.Series(by_chance)).to_list() == by_chance


@pytest.mark.parametrize(
    "ids", [["7", "1.23E+18"], ["1e+18"], [12.0, 1.2345678901234568e18], ["1294030000000010000", "1301200000000770000"]]
)
def test_rounded_ids_are_refused(ids):
    with pytest.raises(BadCell):
        parse_id(pl.Series(ids))
