"""One Chromium with no network, and the few pages that the tests share."""

import shutil
from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest
from playwright.sync_api import sync_playwright

import trustnet

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")


@pytest.fixture(scope="package")
def browser():
    if CHROMIUM is None:
        pytest.skip("needs Chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture(scope="package")
def context(browser):
    return browser.new_context(offline=True)


@pytest.fixture(scope="package")
def tabs():
    return {}


@pytest.fixture(scope="package")
def problems():
    return []


@pytest.fixture
def visit(context, tabs, problems):
    """Show a file. The test fails if the page throws, logs an error or asks the network for anything.

    A tab stays open between tests, since loading is slow. Its filters are reset, and it starts with no marks.
    """

    def opened(path, tab=0):
        if tab not in tabs:
            tabs[tab] = page = context.new_page()
            page.on("pageerror", problems.append)
            page.on("console", lambda message: message.type == "error" and problems.append(message.text))
            page.on("request", lambda request: request.url.startswith("http") and problems.append(request.url))
        if (page := tabs[tab]).url != path.as_uri():
            page.goto(path.as_uri())
        return page

    yield opened
    for page in tabs.values():
        page.evaluate("""() => {
            localStorage.clear();
            dispatchEvent(new Event("storage"));
            document.querySelector("dialog").close();
            document.querySelectorAll("input, select").forEach((each) => (each.value = ""));
            document.querySelector("#search").dispatchEvent(new Event("input"));
        }""")
    found, problems[:] = list(problems), []
    assert found == []


@pytest.fixture(scope="package")
def general():
    return trustnet.load()


@pytest.fixture(scope="package")
def crawl(tmp_path_factory):
    """200 ordinary accounts, 12 rings and a few odd accounts, with times written at +08:00.

    Ring 0 is the largest. Ring 11 is small, and its members follow thousands.
    """
    folder, rng, start = tmp_path_factory.mktemp("crawl"), np.random.default_rng(0), datetime(2024, 3, 1)
    users, posts = [], []

    def words():
        return " ".join("".join(rng.choice(list("abcdefghijklmnopqrstuvwxyz"), 5)) for _ in range(rng.integers(6, 14)))

    def add(name, texts, times=None, followers=300, following=200, description=""):
        users.append((name, f"{name} name", description, followers, following, 400, "Wuhan"))
        if times is None:
            moments = (start + timedelta(seconds=int(rng.integers(90 * 86400))) for _ in texts)
            times = [f"{moment:%F %T}+08:00" for moment in moments]
        posts.extend((name, time, text) for time, text in zip(times, texts, strict=True))

    for number in range(200):
        add(f"user{number}", [words() for _ in range(3)], description="hello" * (number < 50))
    for ring in range(12):
        messages = [words() for _ in range(14 if ring == 0 else 6)]
        for member in range(9 if ring == 0 else 6):
            counts = {"followers": 5, "following": 3000} if ring == 11 else {}
            times = [
                f"2024-02-{day + 1:02} {ring + 8:02}:{6 * member:02}:{rng.integers(1, 60):02}+08:00"
                for day in range(len(messages))
            ]
            add(f"ring{ring}-{member}", messages, times, **counts)
    # Its adverts are all older than its last 20 posts.
    texts = [f"{words()} wechat: shop{number}88" for number in range(30)] + [words() for _ in range(20)]
    moments = (start + timedelta(seconds=86400 * day + int(rng.integers(86400))) for day in range(50))
    add("seller", texts, [f"{moment:%F %T}+08:00" for moment in moments], 20, 900, "cheap followers " * 30)
    add("dated", [words() for _ in range(4)], [f"2024-03-0{day} 00:00:00+08:00" for day in range(1, 5)], 5, 3000)
    add("@night", [words()], ["2024-03-05 01:02:03+08:00"], 5, 3000)
    add("silent", [], [], 5, 3000)
    columns = ["user_id", "screen_name", "description", "followers", "following", "post_count", "location"]
    pl.DataFrame(users, columns, orient="row").with_columns(listed=0).write_csv(folder / "users.csv")
    pl.DataFrame(posts, ["user_id", "created_at", "text"], orient="row").write_csv(folder / "posts.csv")
    return folder


@pytest.fixture(scope="package")
def crawl_report(general, crawl, tmp_path_factory):
    path = tmp_path_factory.mktemp("page") / "report.html"
    trustnet.write_report(general, crawl, path, details=0)
    return path


@pytest.fixture(scope="package")
def crawl_scores(general, crawl):
    return general.score(crawl)


@pytest.fixture
def open_account():
    def opened(page, user_id):
        page.keyboard.press("Escape")
        page.fill("#search", user_id)
        page.locator("#table tbody").get_by_role("button", name=user_id, exact=True).click()
        page.locator("#details[open] .profile").get_by_text(user_id, exact=True).wait_for()
        return page.locator("#account")

    return opened


@pytest.fixture
def download(tmp_path):
    def saved(page, button="#download"):
        with page.expect_download() as started:
            page.click(button)
        started.value.save_as(path := tmp_path / started.value.suggested_filename)
        return path

    return saved
