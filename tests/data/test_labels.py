"""Labels mean what they say, and never come in as features."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from trustnet import Detector, InputError, Layout, convert, read_accounts
from trustnet.data.labels import normalise_labels

IS_FAKE = np.arange(200) % 100 >= 60
NOISE = np.random.default_rng(0).normal(size=200)


def users_with(**columns):
    labels = np.where(IS_FAKE, "bot", "human")
    return pl.DataFrame({"user_id": list(map(str, range(200))), "label": labels, **columns}, nan_to_null=True)


@pytest.mark.parametrize(
    ("meaning", "labels"),
    [
        (
            "genuine",
            ["not bot", "Non-Spam", "not_fake", "nonspam", "not-a-bot", "非水军", "real user", "正常账号", "humans"],
        ),
        ("fake", ["not human", "non-genuine", "不是真人", "bots", "fake_account"]),
        (None, ["not sure", "不确定"]),
    ],
)
def test_phrases(meaning, labels):
    assert normalise_labels(pl.Series(["genuine", *labels])).to_list()[1:] == [meaning] * len(labels)


@pytest.mark.parametrize("typo", ["geniune", "genuin", "gneuien", "humna", "bto", "fak", "正长", "lotery"])
def test_a_likely_typo_is_named(typo):
    with pytest.raises(InputError, match=f"'{typo}'.* typo"):
        normalise_labels(pl.Series(["human", "正常", "bot", *["lottery"] * 10, typo]))


def test_kinds_that_resemble_a_known_word_are_kinds():
    kinds = ["scam", "scammer", "bot1", "bot2", "spambot", "异常", "ad", "human-run spam", "fake follower", "news"]
    assert normalise_labels(pl.Series(["normal", "正常", "spam", "spammer", "bot", *kinds])).to_list()[5:] == kinds


@pytest.mark.parametrize("phrase", ["real estate", "not spambot", "非营销号"])
def test_a_phrase_that_may_mean_genuine_is_not_guessed(phrase):
    labels = pl.Series(["human", phrase])
    with pytest.raises(InputError, match="--genuine"):
        normalise_labels(labels)
    assert normalise_labels(labels, "human").to_list() == ["genuine", phrase]


def test_convert_leaves_the_genuine_label_open(tmp_path):
    (tmp_path / "users.csv").write_text("user_id,label\na,0\nb,1\nc,2\n")
    convert(tmp_path / "users.csv", tmp_path / "out")
    assert read_accounts(tmp_path / "out", genuine="2").users["label"].to_list() == ["fake", "fake", "genuine"]


@pytest.mark.parametrize("name", ["is_bot", "isSpam", "target", "是否机器人", "序号", "idx", "Row No"])
def test_known_names_are_no_features(name):
    assert read_accounts(users_with(**{name: NOISE, "karma": NOISE})).users.columns == ["user_id", "label", "karma"]


@pytest.mark.parametrize(
    "leak",
    [
        IS_FAKE ^ (np.arange(200) == 5),
        NOISE - 10 * IS_FAKE,
        np.arange(200),
        np.arange(200) % 3 * 2 + IS_FAKE,
        np.where(IS_FAKE, NOISE, np.nan),
    ],
    ids=["flag with a slip", "score", "place in sorted lists", "code of the source", "filled for fakes"],
)
def test_a_column_that_gives_the_label_away_is_left_out_unless_kept(tmp_path, caplog, leak):
    users = users_with(hint=leak, karma=NOISE + 2 * IS_FAKE)
    assert read_accounts(users).users.columns == ["user_id", "label", "karma"]
    assert "label away: hint" in caplog.text
    assert "hint" in read_accounts(users, layout=Layout(keep_columns=["Hint"])).users
    assert "hint" not in read_accounts(read_accounts(users, labels=False), labels=users["user_id", "label"]).users
    users.write_csv(tmp_path / "users.csv")
    convert(tmp_path / "users.csv", tmp_path / "out")
    assert "hint" not in pl.read_parquet(tmp_path / "out/users.parquet")


@given(st.integers(0, 2**32), st.integers(2, 200), st.sampled_from([2, 5, 10**6]))
def test_noise_is_no_leak(seed, count, values):
    rng = np.random.default_rng(seed)
    users = users_with(karma=rng.integers(values, size=200))[rng.permutation(200)[:count]]
    assert "karma" in read_accounts(users).users


def test_labels_do_not_take_a_column_from_a_trained_model():
    detector = Detector(config={"features": {"profile": None}}).fit(users_with(karma=NOISE + 2 * IS_FAKE))
    assert "karma" in detector.read(users_with(karma=IS_FAKE)).users


def test_a_kept_column_needs_no_config_to_be_scored(tmp_path):
    users = users_with(target=NOISE + 2 * IS_FAKE)
    detector = Detector(config={"features": {"profile": None}, "data": {"keep_columns": ["target"]}}).fit(users)
    detector.save(tmp_path / "model")
    assert Detector.load(tmp_path / "model").score(users).equals(detector.score(users))
