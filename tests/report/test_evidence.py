"""What the report shows of an account: its profile, the posts behind its reasons, and true times and signals."""

import base64
import gzip
import json
import re
from datetime import UTC, datetime, timedelta, timezone

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from playwright.sync_api import expect

import trustnet
from trustnet import InputError, Layout
from trustnet.data.io.zones import written_zone
from trustnet.data.shards import open_shards
from trustnet.features.counted_posts import POST_NUMBER, posts_sharing, posts_where, posts_with_most
from trustnet.report import selection
from trustnet.report.selection import read_ids
from trustnet.report.times import named_zone, reason_in_zone


def content_of(path):
    """The page's data, with each account's evidence unpacked."""
    content = json.loads(re.search(r'application/json">(.*?)</script>', path.read_text(encoding="utf-8"))[1])
    rows = (row for part in content["parts"] for row in json.loads(gzip.decompress(base64.b64decode(part))))
    return content | {"evidence": {row["profile"]["user_id"]: row for row in rows}}


def test_an_accused_account_shows_its_profile_and_the_posts_of_its_reasons(visit, crawl_report, open_account):
    page = visit(crawl_report)
    account = open_account(page, "seller")
    profile = ["seller", "seller name", "cheap followers " * 30, "Wuhan", "20", "900", "400"]
    assert sorted(map(str.strip, account.locator(".profile dd").all_inner_texts())) == sorted(map(str.strip, profile))
    reason = account.locator(".reasons details", has_text="30 of 50 posts give contact details")
    expect(reason).to_contain_text("Posts: 10 of 30.")
    expect(reason.locator(".post")).to_contain_text([f"shop{number}88" for number in range(29, 19, -1)])
    expect(account.locator(".latest")).not_to_contain_text("wechat")
    expect(page.locator("#limits")).to_contain_text("up to 10 posts, of up to 600 characters")
    expect(open_account(page, "silent")).to_contain_text("The data has no posts of this account.")


def test_every_account_that_is_not_genuine_has_posts(crawl_report, crawl_scores):
    evidence, accused = content_of(crawl_report)["evidence"], crawl_scores.filter(pl.col("verdict") != "genuine")
    assert accused.height >= 10
    assert [name for name in accused["user_id"] if not evidence[name]["posts"]] == ["silent"]


def test_any_other_account_shows_its_profile_and_reasons_and_how_to_get_the_rest(
    visit, crawl_report, crawl_scores, open_account
):
    row = crawl_scores.filter(pl.col("user_id").str.starts_with("user"), verdict="genuine").row(0, named=True)
    account = open_account(visit(crawl_report), row["user_id"])
    expect(account.locator(".profile")).to_contain_text("Wuhan")
    expect(account.locator(".reasons li")).to_have_text(row["reasons"].split("; "))
    expect(account.locator(".post")).to_have_count(0)
    expect(account.locator(".rest code")).to_have_text(f"--accounts {row['user_id']}")


def test_a_date_has_no_clock_and_times_are_in_the_zone_of_the_data(visit, crawl_report, open_account):
    page = visit(crawl_report)
    expect(page.locator("#zone")).to_have_text("Times are in UTC+08:00.")
    expect(open_account(page, "@night").locator(".latest time")).to_have_text(["2024-03-05 01:02:03"])
    account = open_account(page, "dated")
    expect(account.locator(".latest time")).to_have_text([f"2024-03-0{day}" for day in (4, 3, 2, 1)])
    expect(account.locator(".rhythm")).to_have_count(0)
    expect(account).not_to_contain_text("after the last")


def test_coverage_counts_the_accounts_that_have_each_signal(visit, crawl_report):
    page = visit(crawl_report)
    had = ["follower counts 279", "a name 279", "a description 51", "posts with text 278", "posting dates 278"]
    expect(page.locator("#coverage span")).to_have_text([*had, "times of day 277"])
    expect(page.locator(".missing", has_text="like counts")).to_be_visible()


def test_named_accounts_have_every_post_and_a_cut_is_stated(visit, crawl, run, tmp_path, open_account, monkeypatch):
    monkeypatch.setattr(selection, "MAX_LISTED", 20)
    options = ["--accounts", "seller, user199", "--time-zone", "America/New_York", "--details", 0]
    assert run("report", crawl, "--out", tmp_path / "a.html", *options)[0] == 0
    page = visit(tmp_path / "a.html")
    expect(page.locator("#limits")).to_contain_text(re.compile(r"\d+ of the 279 accounts are listed. .* --accounts"))
    expect(open_account(page, "user199").locator(".latest .post")).to_have_count(3)
    account = open_account(page, "seller")
    expect(account.locator(".reasons")).to_contain_text("Posts: 30 of 30.")
    account.locator(".latest .more").click()
    expect(account.locator(".latest .post")).to_have_count(20)
    expect(account.locator(".latest .more")).to_have_text("Show more (30 left)")
    expect(account.locator(".rest")).to_have_count(0)
    expect(open_account(page, "@night").locator(".latest time")).to_have_text(["2024-03-04 12:02:03"])
    expect(open_account(page, "dated").locator(".latest time").first).to_have_text("2024-03-04")


def test_an_input_in_shards_on_disk_gives_the_same_report(general, crawl, crawl_report, tmp_path):
    with open_shards(crawl, None, True, Layout(), tmp_path, shard_posts=500) as shards:
        trustnet.write_report(general, shards, tmp_path / "a.html", details=0)
    whole, sharded = content_of(crawl_report), content_of(tmp_path / "a.html")
    assert (len(whole["parts"]), len(sharded["parts"])) == (1, 3)
    for content in (whole, sharded):
        del content["parts"], content["accounts"]["part"]
        content["evidence"] = {name: row for name, row in content["evidence"].items() if row["has_posts"]}
    assert sharded == whole


@pytest.mark.parametrize(
    "saved",
    ["007\n12\n", "\ufeff007\r\n\r\n12\r\n007", "007,12", "user_id,label\n007,fake\n12,\n", "用户id\n007\n12\n"],
)
def test_a_file_of_ids_is_read_as_users_save_it(tmp_path, saved):
    for name in ("ids.txt", "ids.csv"):
        (tmp_path / name).write_bytes(saved.encode())
        assert read_ids(str(tmp_path / name)).to_list() == ["007", "12"]


@pytest.mark.parametrize(
    ("option", "cause"),
    [
        ({"accounts": "seller,nobody"}, "no account.*nobody"),
        ({"language": "fr"}, "Choose from: en, zh"),
        ({"time_zone": "Beijing"}, "no time zone 'Beijing'"),
    ],
)
def test_a_bad_option_is_refused(general, crawl, tmp_path, option, cause):
    with pytest.raises(InputError, match=cause):
        trustnet.write_report(general, crawl, tmp_path / "a.html", **option)
    assert not (tmp_path / "a.html").exists()


@pytest.mark.parametrize(
    ("cell", "zone"),
    [
        ("Thu Dec 10 08:01:02 +0800 2015", timezone(timedelta(hours=8))),
        ("2024-01-31T08:01:02.5-03:30", timezone(-timedelta(hours=3.5))),
        ("2024-01-31 08:01", UTC),
        ("2024-01-31T08:01:02Z", None),
        (1706688062, None),
        (datetime(2024, 1, 31, tzinfo=UTC), None),
    ],
)
def test_the_zone_is_that_in_which_times_are_written(cell, zone):
    assert written_zone(cell) == zone


def test_a_reason_quotes_its_clock_in_the_zone():
    zone = named_zone("Asia/Kolkata")
    assert reason_in_zone("posted at 20:00:00 UTC on 9 days", zone) == "posted at 01:30:00 UTC+05:30 on 9 days"
    assert reason_in_zone("came at 45 minutes past the hour", zone) == "came at 15 minutes past the hour"


@given(st.lists(st.none() | st.integers(0, 4), min_size=1, max_size=12))
def test_lists_of_counted_posts_agree_with_plain_python(values):
    posts, value = pl.DataFrame({"value": values}, {"value": pl.Int64}).with_row_index(POST_NUMBER), pl.col("value")
    found = posts.group_by(pl.lit(0)).agg(a=posts_where(value > 2), b=posts_with_most(value), c=posts_sharing(value))
    known = [(each, number) for number, each in enumerate(values) if each is not None]
    repeated = sorted(((values.count(each), each, number) for each, number in known), reverse=True)
    assert found.row(0)[1:] == (
        [number for each, number in reversed(known) if each > 2],
        [number for each, number in sorted(known, reverse=True) if each > 0],
        [number for count, _, number in repeated if count > 1],
    )
