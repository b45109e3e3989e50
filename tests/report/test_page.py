"""The report, in a real browser with no network."""

import re

import polars as pl
import pytest
import yaml
from playwright.sync_api import expect

import trustnet
from trustnet import Detector, read_accounts, synthesize

HOSTILE = '</script><img src=x onerror="document.title=1"><b>粗体</b>{{7*7}}<!--'
HOSTILE_ID = '=1+1,"<a href="https://example.org">x</a>'


@pytest.fixture(scope="module")
def new(tmp_path_factory):
    folder = tmp_path_factory.mktemp("new")
    synthesize(folder, users=300, posts=8, pictures=15, rings=2, seed=3)
    users, posts = pl.read_csv(folder / "users.csv"), pl.read_parquet(folder / "posts.parquet")
    victim = posts.drop_nulls("images").group_by("user_id").len().sort("len", "user_id")["user_id"][-1]
    is_victim, renamed = pl.col("user_id") == victim, pl.col("user_id").replace(victim, HOSTILE_ID)

    def hostile(column):
        return pl.when(is_victim).then(pl.lit(HOSTILE)).otherwise(column).alias(column)

    label = pl.when(~is_victim & (pl.int_range(pl.len()) < 100)).then("label")
    users.with_columns(renamed, hostile("screen_name"), hostile("description"), label).write_parquet(
        folder / "users.parquet"
    )
    (folder / "users.csv").unlink()
    wordless = pl.when(pl.col("user_id") == "synthetic-000-3").then(pl.lit("[哈哈][哈哈]")).otherwise("text")
    posts.with_columns(text=wordless).with_columns(renamed, hostile("text")).write_parquet(folder / "posts.parquet")
    return folder


@pytest.fixture(scope="module")
def trained(configs, tiny_domain, data):
    features = yaml.safe_load(configs["trustnet"].read_text())["features"] | {"topics": {"checkpoint": tiny_domain}}
    return Detector(config={"features": features}).fit(data)


@pytest.fixture(scope="module")
def report(trained, new):
    trustnet.write_report(trained, new, new / "report.html", details=300)
    return new / "report.html"


def test_the_overview_agrees_with_the_scores_and_every_chart_is_drawn(visit, report, trained, new):
    page, verdicts = visit(report), trained.score(new)["verdict"]
    expect(page.locator(".counts .fake")).to_have_text(str((verdicts == "fake").sum()))
    expect(page.locator("#groups details")).to_have_count(2)
    expect(page.locator("main .plot")).to_have_count(8)
    for plot in page.locator("main .plot").all():
        plot.scroll_into_view_if_needed()
        expect(plot.locator(".main-svg").first).to_be_visible()
    assert sum(map(int, page.locator("#confusion td").all_inner_texts())) == read_accounts(new).users["label"].count()


def test_search_filter_and_sort(visit, report, trained, new):
    page, scores = visit(report), trained.score(new)
    cells = page.locator("#table tbody td:first-child")
    page.click("[data-sort=id]")
    expect(cells.first).to_have_text(scores["user_id"].min())
    page.select_option("#verdict", "fake")
    expect(page.locator("#shown")).to_contain_text(f"of {scores.filter(verdict='fake').height}")
    page.select_option("#verdict", "")
    page.fill("#search", "SYNTHETIC-007")
    expect(cells).to_have_text(["synthetic-007-3"])


def test_details_show_hostile_text_as_text(visit, report):
    page = visit(report)
    page.fill("#search", "粗体")
    page.click("#table tbody tr")
    expect(page.locator("#account h2")).to_have_text(f"{HOSTILE} · {HOSTILE_ID}")
    expect(page.locator("#account .latest .post").first).to_contain_text(HOSTILE)
    page.locator("#account .rhythm").first.scroll_into_view_if_needed()
    expect(page.locator("#account .js-plotly-plot")).to_have_count(2)
    expect(page.locator("#account figcaption").first).to_contain_text("fit to the text")
    assert page.locator("#account .mask").first.evaluate("image => image.naturalWidth") > 0
    assert page.locator("b, img[src=x], a[href^=http]").count() == 0
    assert page.title() == "trustnet: 300 accounts"


def test_texts_without_words_have_no_topic(visit, report, open_account):
    page = visit(report)
    expect(open_account(page, "synthetic-000-3").locator(".topics li")).to_have_text([re.compile("no clear topic")])


def test_a_reason_about_wording_shows_the_posts_that_sound_most_so(visit, report, open_account):
    page = visit(report)
    page.fill("#search", "wording of its posts: like fake accounts")
    account = open_account(page, page.locator("#table tbody td").first.inner_text())
    reason = account.locator(".reasons details", has_text="wording of its posts")
    expect(reason).to_contain_text("The posts that sound most so")
    assert reason.locator(".post").count() > 0


def test_marks_download_as_labels_that_finetune_takes(visit, report, new, run, tmp_path, trained):
    page = visit(report)
    for words, side in {"粗体": "fake", "synthetic-299": "genuine"}.items():
        page.fill("#search", words)
        page.click(f"#table [data-mark={side}]")
    page.reload()
    with page.expect_download() as download:
        page.click("#download")
    download.value.save_as(tmp_path / "labels.csv")
    assert '\n"=' not in (tmp_path / "labels.csv").read_text()
    before, after = (
        dict(read_accounts(new, labels=given).users.select("user_id", "label").drop_nulls().rows())
        for given in (True, tmp_path / "labels.csv")
    )
    assert after == before | {HOSTILE_ID: "fake", "synthetic-299-3": "genuine"}
    trained.save(tmp_path / "model")
    arguments = ["--model", tmp_path / "model", "--labels", tmp_path / "labels.csv", "--out", tmp_path / "tuned"]
    assert run("finetune", new, *arguments)[0] == 0


def test_a_false_alarm_rate_gives_the_verdicts_of_score(visit, run, crawl, general, tmp_path):
    audit = tmp_path / "audit.csv"
    audit.write_text("user_id,label\n" + "".join(f"user{number},genuine\n" for number in range(99)))
    options = ["--false-alarms", 0.05, "--audit", audit, "--details", 0]
    assert run("report", crawl, "--out", tmp_path / "a.html", *options)[0] == 0
    page, scores = visit(tmp_path / "a.html"), general.score(crawl, false_alarms=0.05, audit=audit)
    expect(page.locator(".counts .fake")).to_have_text(str(scores.filter(verdict="fake").height))
    expect(page.locator("#false-alarms")).to_contain_text("Judging by 99 labelled genuine accounts, 5% of")


def test_labels_of_training_are_not_graded(visit, trained, data, tmp_path):
    trustnet.write_report(trained, data, tmp_path / "report.html", details=2)
    page = visit(tmp_path / "report.html")
    expect(page.locator("#grading")).to_contain_text("trained on 150 of the labelled accounts")
    assert page.locator("#confusion").count() == 0


@pytest.mark.parametrize(
    "table", ["user_id,followers\na,1\n", "user_id,text\na,hello\n", "user_id,created_at\na,2024-01-31\n"]
)
def test_one_bare_account_gets_a_report(visit, run, tmp_path, table):
    (tmp_path / "a.csv").write_text(table)
    assert run("report", tmp_path / "a.csv", "--out", tmp_path / "report.html")[0] == 0
    page = visit(tmp_path / "report.html")
    page.click("#table tbody tr")
    expect(page.locator("#account")).to_contain_text("too little is known")
