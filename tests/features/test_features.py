from collections import Counter
from datetime import UTC, datetime, timedelta

import numpy as np
import polars as pl
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from polars.testing import assert_frame_equal
from scipy import stats
from sklearn.feature_extraction.text import CountVectorizer
from transformers import AutoModel

from trustnet import Detector, read_accounts
from trustnet.data.windows import cut_windows
from trustnet.features.base import significantly_above
from trustnet.features.text import ngrams
from trustnet.features.text.messages import MessageFeatures
from trustnet.features.text.text_encoder import TextEncoder
from trustnet.features.text.topic_student import distil
from trustnet.features.text.topics import TopicFeatures

START = datetime(2024, 1, 1, tzinfo=UTC)
PLAIN = {"features": dict.fromkeys(["profile", "timing", "content", "intervals"])}


def account(minutes, users=None, **columns):
    posts = pl.DataFrame({"user_id": "a", "created_at": [START + timedelta(minutes=m) for m in minutes], **columns})
    return {"users": pl.DataFrame({"user_id": ["a"], **(users or {})}), "posts": posts}


def row_of(data, config=PLAIN):
    return Detector(config=config).features(data).row(0, named=True)


def test_a_window_ends_at_the_accounts_own_last_post():
    accounts = read_accounts(account([0, 5000, 9000, 9500, 10000], text=list("abcde")))
    assert cut_windows(accounts, 4).posts["text"].to_list() == list("bcde")
    recent = cut_windows(accounts, 4, max_days=1).posts
    assert recent["text"].to_list() == list("cde")
    assert recent["gap"].to_list() == [None, 30000, 30000]


def test_timing_against_numpy():
    minutes = np.random.default_rng(0).integers(1, 3000, 40).cumsum()
    gaps, hours = np.diff(minutes) * 60.0, minutes // 60 % 24
    expected = {
        "gap_median": np.median(gaps),
        "gap_short": np.quantile(gaps, 0.1),
        "gap_log_spread": np.log1p(gaps).std(ddof=1),
        "burstiness": (gaps.std(ddof=1) - gaps.mean()) / (gaps.std(ddof=1) + gaps.mean()),
        "hour_entropy": stats.entropy(np.bincount(hours), base=2),
        "hour_concentration": 1 - stats.circvar(hours, high=24),
        "span_days": (minutes[-1] - minutes[0]) / 1440,
    }
    row = row_of(account(minutes.tolist()))
    assert {name: row[name] for name in expected} == pytest.approx(expected)


def test_rest_hours_wrap_around_midnight():
    assert row_of(account([hour * 60 for hour in range(7, 23)]))["rest_hours"] == 8


def test_content_on_a_worked_example():
    texts = ["#话题# 看 http://t.cn/a @某人", "好[笑]", "好[笑]", "抱歉，此微博已被作者删除。查看帮助：http://t.cn/b"]
    row = row_of(account(range(4), text=texts, image_count=[0, 0, 0, 2], likes=[1, 2, None, 4]))
    expected = {
        "notice_share": 1 / 4,
        "links_share": 1 / 3,  # the notice is not the account's text
        "hashtags_per_post": 1 / 3,
        "emoji_share": 2 / 3,
        "distinct_text_share": 2 / 3,
        "richness": stats.entropy([3, 1], base=2),
        "likes_sum": 7,
    }
    assert {name: row[name] for name in expected} == pytest.approx(expected)


@pytest.mark.parametrize(
    ("text", "hashtags", "has_contact"),
    [
        ("#one #two #three #four", 4, False),
        ("#双十一##今日 好物# 第 #1 名 http://a.example/#top", 2, False),
        ("thanks @anna199005, 1000000 views on 20240131", 0, False),
        ("刚在微信上看到，QQ音乐也有", 0, False),
        ("合作微信：shop_88", 0, True),
        ("预约电话 010-12345678", 0, True),
        ("write to sales@shop.example", 0, True),
    ],
)
def test_hashtags_and_contact_details_as_people_write_them(text, hashtags, has_contact):
    row = row_of(account([0], text=[text]))
    assert (row["hashtags_per_post"], row["contact_share"]) == (hashtags, has_contact)


def test_the_quietest_six_hours_against_numpy():
    minutes = np.random.default_rng(0).integers(1, 400, 150).cumsum()
    hours = np.bincount(np.unique(minutes // 60) % 24, minlength=24)
    quietest = min(np.roll(hours, start)[:6].sum() for start in range(24))
    assert row_of(account(minutes.tolist()))["night_share"] == pytest.approx(quietest / hours.sum())


@given(st.integers(8, 300), st.floats(0, 1), st.sampled_from([0.1, 0.5, 0.9]))
def test_the_limit_for_conduct_is_wilsons_bound(total, rate, share):
    count = round(total * rate)
    lowest = stats.binomtest(count, total).proportion_ci(1 - 2 * stats.norm.sf(2), "wilson").low
    assume(abs(lowest - share) > 1e-9)
    assert pl.select(significantly_above(pl.lit(count), pl.lit(total), share)).item() == (lowest > share)


def test_age_is_counted_to_the_observation_or_else_the_last_post():
    born = {"created_at": [START - timedelta(days=10)]}
    assert row_of(account([0, 1440], born))["age_days"] == 11
    assert row_of(account([0, 1440], born | {"observed_at": [START + timedelta(days=5)]}))["age_days"] == 15


def test_what_is_missing_is_null_and_never_zero():
    data = account([0], text=["hi"], likes=pl.Series([None], dtype=pl.Int64), client=[""])
    data["users"] = pl.DataFrame({"user_id": ["a", "silent"]})
    one_post, silent = Detector(config=PLAIN).features(data).drop("user_id").rows(named=True)
    assert set(silent.values()) == {None}
    assert "repost_share" not in one_post
    unknown = [
        "gap_median",
        "span_days",
        "hour_entropy",
        "interval_error",
        "likes_sum",
        "client_count",
        "client_entropy",
    ]
    assert [one_post[name] for name in unknown] == [None] * len(unknown)


def test_features_ignore_the_date_and_the_zone(frames):
    moved = frames | {"posts": frames["posts"].with_columns(pl.col("created_at") + timedelta(days=400, hours=8))}
    detector = Detector(config=PLAIN)
    assert_frame_equal(detector.features(moved), detector.features(frames))


def test_posts_of_one_minute_have_one_order(frames):
    posts = frames["posts"].with_columns(pl.col("created_at").dt.truncate("1mo"))
    detector = Detector(config=PLAIN | {"window": {"max_posts": 5}})
    straight, shuffled = (
        detector.features(frames | {"posts": rows}) for rows in (posts, posts.sample(fraction=1, shuffle=True, seed=0))
    )
    assert_frame_equal(straight, shuffled)


def test_topic_shares_are_votes_of_chinese_posts(tiny_domain):
    config = {"features": {"topics": {"checkpoint": tiny_domain}}}
    row = row_of(account(range(5), text=["足球", "足球！", "联赛", "航母", "football"]), config)
    assert (row["topic_sports"], row["topic_military"], row["topic_games"]) == (0.75, 0.25, 0)
    assert row_of(account([0], text=["football"]), config)["topic_sports"] is None


def test_a_distilled_classifier_follows_its_teacher_and_is_saved_with_the_model(tiny_domain, topic_table, tmp_path):
    teacher, texts = TopicFeatures(checkpoint=tiny_domain), pl.read_csv(topic_table)["text"].unique().sort()
    logits = teacher.logits(texts, "cpu")
    distil(teacher.weights, texts[::2], logits[::2]).save(tmp_path / "student")
    student = TopicFeatures(checkpoint=str(tmp_path / "student"))
    saved = TopicFeatures(**student.save(tmp_path))
    saved.load(tmp_path)
    assert saved.logits(texts[1::2]).argmax(1).tolist() == logits[1::2].argmax(1).tolist()


def test_the_shipped_student_knows_plain_topics():
    config = {"features": {"topics": {"checkpoint": "domain_student", "min_probability": 0}}}
    row = row_of(account(range(2), text=["湖人队赢了篮球比赛 球员表现出色", "高考志愿填报 大学招生考试"]), config)
    assert (row["topic_sports"], row["topic_education"]) == (0.5, 0.5)


def test_accounts_can_get_token_embeddings_while_single_posts_get_the_whole_encoder(tiny_bert):
    whole, light = (MessageFeatures(encoder=tiny_bert, precision="float32", contextual=each) for each in (True, False))
    tokens, model = light.text_encoder("cpu").tokenizer(["足球"]), AutoModel.from_pretrained(tiny_bert)
    expected = model.embeddings(tokens.values[None].long()).mean(1).detach().numpy()
    np.testing.assert_allclose(light.text_encoder("cpu", False).encode(["足球"]), expected, atol=2e-3)
    windows = cut_windows(read_accounts(account(range(2), text=["足球", "航母编队"])), 4)
    assert_frame_equal(light.per_post(windows, "cpu"), whole.per_post(windows, "cpu"))
    assert (
        light.compute(windows, "cpu").scalars["topic_authority"]
        != whole.compute(windows, "cpu").scalars["topic_authority"]
    )


def test_a_post_without_grounds_has_no_topic(tiny_domain, tmp_path, monkeypatch):
    logits = np.float16([[0, 0, 3], [0.2, 0, 0], [0, 3, 0]])  # of games, military and sports
    rows = {"足球": 0, "今天": 1, "航母": 2}
    monkeypatch.setattr(TextEncoder, "_stream", lambda _, texts: [(np.arange(3), logits[[rows[t] for t in texts]])])
    topics = TopicFeatures(checkpoint=tiny_domain)
    windows = cut_windows(read_accounts(account(range(4), text=["足球", "football", "今天", "航母"])), 4)
    assert topics.per_post(windows, "cpu")["topic"].to_list() == ["sports", None, None, "military"]
    shares = topics.compute(windows, "cpu").matrix(["topic_sports", "topic_military", "topic_games"])
    np.testing.assert_allclose(shares, [[1 / 3, 1 / 3, 0]])
    earlier = TopicFeatures(checkpoint=topics.save(tmp_path)["checkpoint"])
    earlier.load(tmp_path)
    assert earlier.per_post(windows, "cpu")["topic"].count() == 3


def test_ngram_counts_against_scikit_learn():
    texts = {0: ["abab", "今天😀今天"], 2: ["Ba", "b"]}
    rows = pl.DataFrame([(row, text) for row in texts for text in texts[row]], ["account", "text"], orient="row")
    vector = ngrams.count_ngrams(rows, 4)
    analyse = CountVectorizer(analyzer="char", ngram_range=(1, 3)).build_analyzer()
    counts = [Counter(gram for text in texts.get(row, []) for gram in analyse(text)) for row in range(4)]
    products = [[sum(a[gram] * b[gram] for gram in a) for b in counts] for a in counts]
    assert (vector.values @ vector.values.T).toarray().tolist() == products
    assert vector.present.tolist() == [True, False, True, False]
