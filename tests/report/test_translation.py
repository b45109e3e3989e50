"""The report in Chinese. A failure here names each English text that `trustnet/report/locales/zh` lacks."""

import ast
import importlib
import pkgutil
import re
from datetime import UTC, datetime, timedelta
from pathlib import Path
from string import Formatter

import polars as pl
import pytest
from playwright.sync_api import expect

import trustnet
from trustnet import Detector, read_accounts
from trustnet.core.shipped import CONFIGS
from trustnet.data.schema import USERS
from trustnet.features.base import Feature
from trustnet.features.text.topics import TopicFeatures
from trustnet.report.evidence import field_name
from trustnet.report.groups import ACT_NAMES
from trustnet.report.survey import POST_SIGNALS, PROFILE_SIGNALS
from trustnet.report.topics import NO_TOPIC
from trustnet.report.translation import Translator

PACKAGE = Path(trustnet.__file__).parent
ENGLISH = re.compile(r"[a-z]{2}")
NOT_COMPUTED = {"topics", "account"}  # the topics are made up here, and the account network takes long


@pytest.fixture(scope="module")
def chinese():
    return Translator("zh")


def declared_features():
    """Each `Feature` that a module of `trustnet.features` holds, alone or in lists and dicts."""

    def within(value):
        if isinstance(value, Feature):
            yield value
        elif isinstance(value, list | dict):
            for each in value.values() if isinstance(value, dict) else value:
                yield from within(each)

    for module in pkgutil.walk_packages([str(PACKAGE / "features")], "trustnet.features."):
        for name, value in vars(importlib.import_module(module.name)).items():
            if not name.startswith("__"):
                yield from within(value)


def written_descriptions():
    """The values of each literal dict of descriptions, in features and in heads."""
    for path in [*PACKAGE.glob("features/**/*.py"), *PACKAGE.glob("heads/**/*.py")]:
        for node in ast.walk(ast.parse(path.read_bytes())):
            is_named = isinstance(node, ast.keyword | ast.Assign) and isinstance(node.value, ast.Dict)
            if is_named and "descriptions" in ast.unparse(node).partition("=")[0].lower():
                yield from (value.value for value in node.value.values if isinstance(value, ast.Constant))


@pytest.fixture(scope="module")
def computed(configs, frames):
    """The features of every shipped method, on accounts of which one posts an advert at the same time each day."""
    users = frames["users"].head(4).with_columns(likes_given=3)
    times = [datetime(2024, 1, 1, 9, 7, 13, tzinfo=UTC) + timedelta(day) for day in range(20)]
    adverts = pl.DataFrame({"user_id": "bot", "created_at": times, "text": "buy this https://8.88/1"})
    posts = pl.concat([frames["posts"].join(users, "user_id", "semi").drop("images"), adverts], how="diagonal_relaxed")
    users = pl.concat([users, users.head(1).with_columns(user_id=pl.lit("bot"))])
    follows = pl.DataFrame({"user_id": users["user_id"], "follows_id": "bot"})
    accounts, tables = read_accounts({"users": users, "posts": posts, "follows": follows}), {}
    for name in (path.stem for path in sorted(CONFIGS.glob("*.yaml")) if path.stem in configs):
        detector = Detector(config=configs[name])
        for group in detector.method.features.keys() - tables.keys() - NOT_COMPUTED:
            tables[group] = detector.feature_table(accounts, [group])
    return list(tables.values())


def test_every_description_of_a_feature_is_translated(chinese, computed):
    descriptions = {feature.description for feature in declared_features()} | set(written_descriptions())
    descriptions |= {description for table in computed for description in table.descriptions.values()}
    descriptions |= {f"share of posts on {topic.replace('_', ' ')}" for topic in TopicFeatures().topics}
    assert {"followers", "its influence", "wording of its posts", "mean seconds between posts"} <= descriptions
    assert not (missing := sorted(descriptions - chinese.catalogue.keys())), "Add to features.yaml:\n" + "\n".join(
        missing
    )


def test_every_reason_that_quotes_a_count_is_translated(chinese, computed):
    quotes = {name: quote.drop_nulls() for table in computed for name, quote in table.quotes.items()}
    never_quoted = {
        each.name for each in declared_features() if each.quote is not None and not len(quotes.get(each.name, ""))
    }
    assert never_quoted == {"repeated_picture_share", "shared_picture_share"}, (
        "Give `computed` an account that these features quote"
    )
    missing = sorted({text for texts in quotes.values() for text in texts if ENGLISH.search(chinese.sentence(text))})
    assert not missing, "Add to reasons.yaml a template for:\n" + "\n".join(missing)


def test_every_other_template_of_a_reason_is_translated(chinese):
    scores = (PACKAGE / "pipeline/scores.py").read_text(encoding="utf-8")
    caveats = re.findall(r'(?:pl\.lit\(|"", )"([a-z]+ [a-z ]+)"', scores)
    assert len(caveats) >= 4
    assert not (missing := sorted(set(caveats) - chinese.catalogue.keys())), "Add to reasons.yaml:\n" + "\n".join(
        missing
    )


def test_every_text_of_the_page_is_translated(chinese):
    sources = "".join(path.read_text(encoding="utf-8") for path in (PACKAGE / "report/assets").iterdir())
    texts = {*re.findall(r'\bt\("(.*?)"[,)]', sources), *ACT_NAMES.values(), *POST_SIGNALS, *PROFILE_SIGNALS, NO_TOPIC}
    texts |= {field_name(name) for name in USERS.columns if name not in ("label", "fold", "group_id")}
    texts |= {topic.replace("_", " ") for topic in TopicFeatures().topics}
    assert not (missing := sorted(texts - chinese.catalogue.keys())), "Add to page.yaml:\n" + "\n".join(missing)


def test_a_translation_keeps_every_field(chinese):
    def fields(template):
        names = [name for _, name, _, _ in Formatter().parse(template) if name is not None]
        numbers = map(str, range(len(names)))
        return sorted(name or next(numbers) for name in names)

    assert [key for key, text in chinese.catalogue.items() if fields(key) != fields(text)] == []


@pytest.mark.parametrize(
    ("english", "translated"),
    [
        ("31 of 40 posts link to one site, shop.example", "40 条博文中有 31 条链接到同一网站：shop.example"),
        ("longest pause: 2.5 days (genuine accounts: typically 9 s)", "最长发博间隔：2.5 天（正常账号通常为 9 秒）"),
        ("posted at 08:00:00 UTC+08:00 on 9 days", "有 9 天都在 08:00:00（UTC+08:00）发博"),
        ("high score: 3 (genuine accounts: typically 1)", "high score：3（正常账号通常为 1）"),
        ("2 of 9 pictures repeat an earlier one", "9 张图片中有 2 张与之前发过的重复"),
        ("2 of 9 pictures are also posted by other accounts", "9 张图片中有 2 张其他账号也发过"),
        ("a {reason} of my own", "a {reason} of my own"),
    ],
)
def test_a_reason_is_translated_and_a_users_own_feature_stays_in_english(chinese, english, translated):
    assert chinese.sentence(english) == translated


def test_the_chinese_page_has_no_english_but_the_datas(visit, run, frames, tmp_path, open_account):
    users = frames["users"].head(40).with_row_index("number")
    posts = frames["posts"].join(users, "user_id").select("created_at", user_id="number", text=pl.lit("今天天气很好"))
    (tmp_path / "data").mkdir()
    users.select("followers", "following", "post_count", "label", user_id="number").write_csv(
        tmp_path / "data/users.csv"
    )
    posts.write_parquet(tmp_path / "data/posts.parquet")
    assert run("report", tmp_path / "data", "--language", "zh", "--details", 0, "--out", tmp_path / "a.html")[0] == 0
    page = visit(tmp_path / "a.html")
    expect(page.locator("html")).to_have_attribute("lang", "zh")
    expect(page.locator("#zone")).to_have_text("时区：北京时间。")
    for plot in page.locator("main .plot").all():
        plot.scroll_into_view_if_needed()
        expect(plot.locator(".main-svg").first).to_be_visible()
    page.select_option("#verdict", "uncertain")
    account = open_account(page, page.locator("#table tbody td").first.inner_text())
    expect(account).to_contain_text("判定依据")
    words = set(re.findall(r"[A-Za-z]*[a-z]{2}", page.inner_text("body")))
    assert words <= {"trustnet", "general", "accounts"}  # the last as in --accounts
