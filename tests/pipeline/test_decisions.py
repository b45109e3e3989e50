"""False-alarm rates, audits, the share of fakes and drift."""

import math

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from polars.testing import assert_frame_equal
from scipy import stats
from scipy.special import expit

import trustnet
from trustnet import Detector, InputError
from trustnet.features.table import FeatureTable
from trustnet.pipeline.drift import SignalDistributions
from trustnet.pipeline.false_alarms import ConformalThreshold, HeldOutScores
from trustnet.pipeline.intervals import Estimate
from trustnet.pipeline.prevalence import estimate_fake_share

NONE = np.zeros(0)


def profiles(count, seed, fake_share=0.3):
    rng = np.random.default_rng(seed)
    is_fake = np.arange(count) < fake_share * count
    medians = {"followers": 5 - 1.5 * is_fake, "following": 5 + 1.5 * is_fake, "post_count": 6 + 0 * is_fake}
    counts = {name: rng.lognormal(median, 1).astype(int) + 1 for name, median in medians.items()}
    ids = [f"{seed}-{number}" for number in range(count)]
    return pl.DataFrame({"user_id": ids, **counts, "label": np.where(is_fake, "fake", "genuine")})


@pytest.fixture(scope="module")
def trained():
    return Detector(config={"head": {"fused": {"inner_folds": 3}}}).fit(profiles(600, seed=0))


@pytest.fixture(scope="module")
def crawl():
    return profiles(1500, seed=1, fake_share=0.1)


@given(st.lists(st.sampled_from([0, 0.1, 0.5, 0.9, 1]) | st.floats(0, 1), min_size=1), st.floats(0.01, 0.99))
def test_a_left_out_account_reaches_the_threshold_no_more_often_than_asked(scores, rate):
    """The conformal guarantee, counted exactly over each choice of the new account."""
    scores = np.sort([*scores, *np.linspace(0.2, 0.8, math.ceil(1 / rate))])
    thresholds = [
        ConformalThreshold.of(HeldOutScores(np.delete(scores, new), NONE), rate).probability
        for new in range(len(scores))
    ]
    assert (scores >= thresholds).mean() <= rate + 1e-9


def test_the_interval_of_the_false_alarms_holds_95_times_in_100():
    rng = np.random.default_rng(0)
    found = [ConformalThreshold.of(HeldOutScores(np.sort(rng.random(299)), NONE), 0.01) for _ in range(2000)]
    rates, stated = 1 - np.array([each.probability for each in found]), found[0].false_alarms
    assert (rates.mean(), stated.value) == pytest.approx((0.01, 0.01), abs=3e-4)
    assert ((stated.low <= rates) & (rates <= stated.high)).mean() == pytest.approx(0.95, abs=0.015)


def test_too_few_labels_are_refused():
    assert ConformalThreshold.of(HeldOutScores(np.linspace(0, 0.5, 99), NONE), 0.01).probability > 0.5
    with pytest.raises(InputError, match=r"1% needs 99 genuine accounts .* there are 98"):
        ConformalThreshold.of(HeldOutScores(np.linspace(0, 0.5, 98), NONE), 0.01)


@given(st.lists(st.booleans(), min_size=1))
def test_the_interval_of_a_share_is_scipys(flags):
    found, expected = Estimate.of_proportion(np.array(flags)), stats.binomtest(sum(flags), len(flags)).proportion_ci()
    assert (found.low, found.high) == pytest.approx(tuple(expected))


@pytest.mark.parametrize(("labels", "accounts", "share"), [(25, 5000, 0.02), (1000, 100, 0.1), (300, 1000, 0.6)])
def test_the_interval_of_the_share_of_fakes_covers_it(labels, accounts, share):
    rng, fakes = np.random.default_rng(0), round(share * accounts)

    def scores(genuine, fake):
        return expit(rng.normal(-3, 2, genuine)), expit(rng.normal(2, 2, fake))

    found = [
        estimate_fake_share(np.concatenate(scores(accounts - fakes, fakes)), HeldOutScores(*scores(labels, labels)))
        for _ in range(300)
    ]
    assert np.mean([each.low <= share <= each.high for each in found]) > 0.92
    assert np.median([each.value for each in found]) == pytest.approx(share, abs=0.015)
    assert np.median([each.high - each.low for each in found]) < 0.2


def test_a_saved_model_keeps_the_rate_at_any_share_of_fakes(trained, crawl, tmp_path):
    trained.save(tmp_path)
    found = trustnet.load(tmp_path).assess(crawl, false_alarms=0.05)
    flagged = found.scores["verdict"] == "fake"
    assert found.threshold.genuine == 420
    assert flagged.filter(crawl["label"] == "genuine").mean() == pytest.approx(0.05, abs=0.025)
    assert found.fake_share.value == pytest.approx(0.1, abs=0.06)  # training's was 0.3
    assert found.drift.is_empty()
    assert (trained.score(crawl, fake_share=0.01, false_alarms=0.05)["verdict"] == "fake").equals(flagged)
    thresholds = trained.thresholds(crawl, false_alarms=0.05)
    assert_frame_equal(trained.score_with_features(crawl, thresholds)[0], found.scores)
    assert trained.thresholds(crawl, precision=0.99, false_alarms=0.05).fake_from == 0.99


def test_a_head_without_scores_of_its_own_is_cross_validated(crawl):
    config = {"features": {"profile": None}, "head": {"spectral": {"clusters": 6}}}
    scores = Detector(config=config).fit(profiles(300, seed=0)).score(crawl, false_alarms=0.2)
    flagged = scores["verdict"] == "fake"
    assert flagged.filter(crawl["label"] == "genuine").mean() < 0.25 < flagged.filter(crawl["label"] == "fake").mean()
    with pytest.raises(InputError, match="--audit"):
        without = Detector(config=config | {"head": {"spectral": {"refit_folds": None}}})
        without.fit(profiles(100, seed=0)).score(crawl, false_alarms=0.2)


def test_an_audit_sets_the_threshold_of_the_general_model(crawl):
    general = trustnet.load()
    with pytest.raises(InputError, match="trustnet sample"):
        general.score(crawl, false_alarms=0.05)
    audit = general.sample(crawl, 300).select("user_id").join(crawl.select("user_id", "label"), "user_id")
    found = general.assess(crawl.drop("label"), false_alarms=0.05, audit=audit)
    genuine = found.scores.join(audit.filter(label="genuine"), "user_id")["fake_probability"]
    assert found.threshold.probability == pytest.approx(genuine.sort()[-((len(genuine) + 1) // 20)], abs=1e-4)
    assert found.fake_share.value == (audit["label"] == "fake").mean()
    apart = general.assess(crawl[:10], false_alarms=0.05, audit={"users": crawl.join(audit, "user_id", "semi")})
    assert apart.threshold.probability == pytest.approx(found.threshold.probability)


def test_training_accounts_are_neither_sampled_nor_audited(trained, crawl, caplog):
    both = pl.concat([profiles(600, seed=0), crawl[100:400]])
    drawn = trained.sample(both, 50)
    assert (drawn["user_id"].str.starts_with("1-").sum(), drawn["label"].count()) == (50, 0)
    assert_frame_equal(trained.sample(both.reverse(), 80)[:50], drawn)
    assert trained.assess(both, false_alarms=0.05, audit=both.select("user_id", "label")).threshold.genuine == 250
    assert "600 trained the model" in caplog.text


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"false_alarms": 1}, "Write 1% as 0.01"),
        ({"false_alarms": math.nan}, "not between 0 and 1"),
        ({"false_alarms": 0.001}, "needs 999 genuine"),
        ({"audit": pl.DataFrame({"user_id": ["1-0"], "label": [""]})}, "has no labels"),
        ({"audit": pl.DataFrame({"user_id": ["other"], "label": ["genuine"]})}, "1 are not in the input"),
    ],
)
def test_what_cannot_give_a_threshold_is_named(trained, crawl, options, message):
    with pytest.raises(InputError, match=message):
        trained.score(crawl, **options)


def test_drift_is_named_by_signal(trained, crawl, caplog):
    drift = trained.assess(crawl.with_columns(pl.col("post_count") * 5)).drift
    changes = dict(drift.select("signal", "change").rows())
    assert (changes["post_count"], "followers" in changes, "following" in changes) == ("higher", False, False)
    assert "posts in all (higher)" in caplog.text


def test_the_distance_of_drift_is_kolmogorov_smirnovs_and_chance_is_quiet():
    rng = np.random.default_rng(0)

    def table(count, shift=0):
        return FeatureTable(count, {str(number): rng.normal(shift, 1, count) for number in range(20)})

    training, shifted = table(2000), table(2000, 0.8)
    fitted = SignalDistributions.fit(training, rng.integers(2, size=2000))
    found = fitted.drifted(
        fitted.count(shifted.take(np.arange(500))) + fitted.count(shifted.take(np.arange(500, 2000)))
    )
    expected = [stats.ks_2samp(training.scalars[name], shifted.scalars[name]).statistic for name in found["signal"]]
    assert (found.height, found["distance"].to_list()) == (20, pytest.approx(expected, abs=0.04))
    assert sum(fitted.drifted(fitted.count(table(30))).height > 0 for _ in range(50)) <= 1


def test_the_commands_audit_a_threshold_and_keep_the_labels(trained, crawl, run, tmp_path):
    model, data, audit, out = (tmp_path / name for name in ("model", "users.csv", "audit.csv", "scores.csv"))
    trained.save(model)
    crawl.drop("label").with_columns(screen_name=pl.lit("=1+1")).write_csv(data)
    assert run("sample", data, "--model", model, "--out", audit)[0] == 0
    pl.read_csv(audit).update(crawl.select("user_id", "label"), "user_id").write_csv(audit)
    filled = audit.read_text()
    assert "may hold labels" in run("sample", data, "--out", audit)[2]
    assert "input file" in run("score", data, "--audit", audit, "--out", audit)[2]
    status, _, notices = run("score", data, "--model", model, "--false-alarms", 0.01, "--audit", audit, "--out", out)
    assert (status, audit.read_text()) == (0, filled)
    assert "Threshold from the audit sample" in notices
    assert set(pl.read_csv(out)["screen_name"]) == {"'=1+1"}
