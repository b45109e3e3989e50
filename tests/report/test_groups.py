"""Coordinated groups in the report, and the filters and downloads of its table."""

import csv

import polars as pl
import pytest
from playwright.sync_api import expect

import trustnet


@pytest.fixture(scope="module")
def groups(crawl, crawl_scores):
    return trustnet.find_groups(crawl).join(crawl_scores, "user_id")


@pytest.fixture
def open_group(groups):
    def opened(page, member):
        entry = page.locator(f"[data-group='{groups.filter(user_id=member)['group'].item()}']")
        if not entry.count():
            page.click("#group-list > * > .more")
        entry.evaluate("entry => entry.open = true")
        return entry

    return opened


def test_groups_are_ranked_and_none_is_cut_in_silence(visit, crawl_report, groups):
    page, entries = visit(crawl_report), "#group-list details"
    expect(page.locator("#groups h2")).to_have_text("Coordinated groups (12)")
    expect(page.locator(entries)).to_have_count(10)
    page.get_by_text("Show more (2 left)").click()
    ranked = groups.group_by("group").agg(pl.col("fake_probability").sum().round(6))
    ranked = ranked.sort(-pl.col("fake_probability"), "group")
    assert [int(entry.get_attribute("data-group")) for entry in page.locator(entries).all()] == list(ranked["group"])
    assert not ranked["group"].is_sorted()  # which is the order by size


def test_a_group_shows_what_its_members_shared_and_when(visit, crawl_report, crawl, open_group, open_account):
    page = visit(crawl_report)
    entry, posts = open_group(page, "ring0-0"), pl.read_csv(crawl / "posts.csv")
    first = posts.filter(user_id="ring0-0").row(0, named=True)
    times = posts.filter(text=first["text"])["created_at"].str.head(19)
    cells = ["1", f"the same text{first['text']}", "9", "0%", f"{times.min()} to {times.max()}"]
    expect(entry.locator(".acts tbody tr").first.locator("td")).to_have_text(cells)
    expect(entry).to_contain_text("These are the 12 most widely shared of 14.")
    expect(entry.locator(".members .link")).to_have_count(9)
    entry.locator(".network").scroll_into_view_if_needed()
    expect(entry.locator(".network .point")).to_have_count(9 + 12)
    expect(entry.locator(".timeline .point")).to_have_count(9 * 12)
    expect(open_account(page, "ring0-3").locator(".shared")).to_contain_text("Posts: 10 of 14.")


def test_a_whole_group_is_marked_without_losing_a_mark(visit, crawl_report, open_group, download):
    page = visit(crawl_report)
    entry = open_group(page, "ring11-0")
    entry.locator(".to-table").click()
    expect(page.locator("#table tbody tr")).to_have_count(6)
    page.click("#table [data-of=ring11-2] [data-mark=genuine]")
    entry.get_by_text("Mark all fake").click()
    expect(entry.locator(".outcome")).to_contain_text("Marked: 5. Left alone, for another label or a conflict: 1.")
    expected = {f"ring11-{member}": "fake" for member in range(6)} | {"ring11-2": "genuine"}
    assert dict(pl.read_csv(download(page)).rows()) == expected
    entry.locator(".undo").click()
    expect(page.locator("#download")).to_have_text("Download labels (1)")


def test_filters_combine_and_their_rows_download(visit, crawl_report, crawl_scores, groups, download):
    page = visit(crawl_report)

    def rows(**choices):
        for name, choice in choices.items():
            page.select_option(f"#{name}", choice)
        with download(page, "#download-rows").open(encoding="utf-8-sig") as file:
            return {row["user_id"]: row for row in csv.DictReader(file)}

    assert rows(group="any").keys() == set(groups["user_id"])  # more than a page
    alone = crawl_scores.filter(verdict="fake").join(groups, "user_id", "anti")
    found = rows(verdict="fake", group="none")
    assert found.keys() == set(alone["user_id"].replace("@night", "'@night"))
    assert found["'@night"]["screen_name"] == "'@night name"
    assert found["seller"]["reasons"] == alone.filter(user_id="seller")["reasons"].item()
    page.click("#table [data-of=seller] [data-mark=fake]")
    assert {name: row["label"] for name, row in rows(mark="fake").items()} == {"seller": "fake"}
    page.select_option("#mark", "none")
    expect(page.locator("#table tbody tr")).to_have_count(alone.height - 1)
