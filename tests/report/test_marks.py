"""No mark is lost: not to another tab, a grown crawl, newer labels, other data or a browser that stores nothing."""

import polars as pl
import pytest
from playwright.sync_api import expect

import trustnet


@pytest.fixture(scope="module")
def write(general, tmp_path_factory):
    def written(ids, name="name", followers=10, **options):
        users = pl.DataFrame({"user_id": list(ids)}).with_columns(screen_name=name + pl.first(), followers=followers)
        path = tmp_path_factory.mktemp("marks") / "report.html"
        with pytest.MonkeyPatch.context() as patch:  # these tests load many pages, and Plotly is most of the cost
            patch.setattr("trustnet.report.page.get_plotlyjs", lambda: "const Plotly = { newPlot() {} };")
            trustnet.write_report(general, {"users": users}, path, details=0, **options)
        return path

    return written


@pytest.fixture(scope="module")
def report(write):
    return write("abc")


def mark(page, **sides):
    for user_id, side in sides.items():
        page.click(f"#table [data-of={user_id}] [data-mark={side}]")


def pressed(page):
    found = page.eval_on_selector_all(
        "#table [aria-pressed=true]", "all => all.map((each) => [each.parentNode.dataset.of, each.dataset.mark])"
    )
    return dict(found)


def test_two_tabs_keep_each_others_marks(visit, report, download):
    first, second = visit(report), visit(report, tab=1)
    mark(first, a="fake")
    mark(second, b="genuine")
    mark(first, c="fake")
    for page in (first, second):
        expect(page.locator("#download")).to_have_text("Download labels (3)")
        assert pressed(page) == {"a": "fake", "b": "genuine", "c": "fake"}
    assert dict(pl.read_csv(download(second)).rows()) == pressed(first)


def test_marks_outlast_a_crawl_that_changes(visit, report, write):
    mark(visit(report), a="fake", c="genuine")
    page = visit(write("abd", followers=11), tab=1)
    assert pressed(page) == {"a": "fake"}
    mark(page, d="fake")
    visit(report).reload()
    assert pressed(visit(report)) == {"a": "fake", "c": "genuine"}


def test_newer_labels_win_until_the_conflict_is_settled(visit, report, write, download, tmp_path):
    mark(visit(report), a="fake", b="fake", c="fake")
    (tmp_path / "newer.csv").write_text("user_id,label\na,genuine\nb,genuine\nc,lottery\n")
    page = visit(write("abc", labels=tmp_path / "newer.csv"), tab=1)
    expect(page.locator("#conflict-list .row")).to_contain_text(["Your mark: fake. This report: genuine."] * 2)
    assert dict(pl.read_csv(download(page)).rows()) == {"a": "genuine", "b": "genuine", "c": "lottery"}
    page.select_option("#mark", "conflict")
    expect(page.locator("#table .conflict:visible")).to_have_count(2)
    page.locator(".keep-mark").first.click()
    page.click("#keep-labels")
    page.reload()
    expect(page.locator("#conflicts")).to_be_hidden()
    assert pressed(page) == {"a": "fake", "b": "genuine", "c": "fake"}
    # The file is saved again, by someone who may have seen that mark and disagree.
    (tmp_path / "newer.csv").write_text("user_id,label\na,genuine\n")
    page = visit(write("abc", labels=tmp_path / "newer.csv"), tab=1)
    expect(page.locator("#conflict-count")).to_have_text("Conflicts: 1")
    assert pressed(page)["a"] == "genuine"


def test_a_mark_is_not_applied_to_another_account_with_its_id(visit, report, write):
    mark(visit(report), a="fake")
    page = visit(write("abc", name="other"), tab=1)
    expect(page.locator("#conflict-list")).to_contain_text("another name or other posts. · namea")
    assert pressed(page) == {}
    mark(page, a="genuine")
    visit(report).reload()
    assert pressed(visit(report)) == {"a": "fake"}


def test_marks_of_an_earlier_version_are_offered(visit, report):
    page = visit(report)
    page.evaluate("""localStorage.setItem("trustnet-0123456789abcdef", '[["b", "fake"]]')""")
    page.reload()
    page.click("#keep-marks")
    assert pressed(page) == {"b": "fake"}


def test_a_full_storage_is_announced_and_the_marks_still_download(visit, report, download):
    page = visit(report)
    page.evaluate("""() => {
        for (let size = 1 << 23, key = 0; size; ) {
            try { localStorage.setItem(key++, "x".repeat(size)); } catch { size >>= 1; }
        }
    }""")
    mark(page, a="fake")
    expect(page.locator("#unsaved")).to_be_visible()
    assert pl.read_csv(download(page)).rows() == [("a", "fake")]
    page.reload()
