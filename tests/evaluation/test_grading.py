"""Grading a saved model, seeds, repeats, the share of fakes, and the scikit-learn classifier."""

import json

import numpy as np
import polars as pl
import pytest
from scipy import stats
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import PredefinedSplit, cross_val_score

import trustnet
from trustnet import AccountClassifier, Detector, InputError, evaluate
from trustnet.evaluation.metrics import binary_metrics

CONFIG = {"head": {"fused": {"inner_folds": 2}}}


@pytest.fixture(scope="module")
def users(frames):
    return frames["users"].drop("screen_name", "description")


@pytest.fixture(scope="module")
def trained(users):
    return Detector(config=CONFIG).fit(users[:90])


def test_figures_at_a_share_of_fakes_are_those_of_a_set_with_that_share():
    rng = np.random.default_rng(0)
    is_fake = np.arange(400) < 200
    probability = 0.3 * is_fake + 0.7 * rng.random(400)
    rows = np.repeat(np.arange(400), np.where(is_fake, 1, 9))
    found, expected = binary_metrics(is_fake, probability, 0.1), binary_metrics(is_fake[rows], probability[rows])
    for name in ("auc", "average_precision", "accuracy", "macro_f1", "mcc", "calibration_error"):
        assert found[name] == pytest.approx(expected[name])
    assert found["recall_at_1_percent"] == (probability[is_fake] > np.sort(probability[~is_fake])[-3]).mean()
    assert all(low < found[name] < high for name, (low, high) in found["intervals"].items())
    assert binary_metrics(is_fake[:299], probability[:299])["recall_at_1_percent"] is None


def test_a_model_is_graded_on_the_accounts_that_it_has_not_seen(trained, users, run, tmp_path):
    data, model, out, rows = (tmp_path / name for name in ("users.csv", "model", "metrics.json", "predictions.csv"))
    users.write_csv(data)
    trained.save(model)
    status, printed, _ = run(
        "evaluate", data, "--model", model, "--out", out, "--predictions", rows, "--fake-share", 0.1
    )
    assert (status, "60 accounts, without 90 that trained the model, as if 10% were fake" in printed) == (0, True)
    expected, found = trained.score(users[90:], fake_share=0.1), pl.read_csv(rows)
    assert found.select("user_id", "verdict").equals(expected.select("user_id", "verdict"))
    assert found["fake_probability"].to_list() == pytest.approx(expected["fake_probability"].to_list())
    assert json.loads(out.read_text())["auc"] == roc_auc_score(found["label"] != "genuine", found["fake_probability"])
    assert "input file" in run("evaluate", data, "--model", model, "--predictions", data)[2]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "0 genuine and 0 fake labels without 90 that trained"),
        ({"folds": 3, "seed": 0}, "Leave out --folds, --seed"),
        ({"model": None, "split": "month"}, "no split 'month'"),
        ({"model": None, "seed": -1}, "bad seed"),
        ({"model": None, "repeats": 0}, "at least 1"),
        ({"model": None, "fake_share": 2}, "bad fake_share"),
    ],
)
def test_what_cannot_be_evaluated_is_named(trained, users, options, message):
    with pytest.raises(InputError, match=message):
        evaluate(users[:90], **{"model": trained} | options)


def test_a_benchmarks_split_gives_one_figure_by_every_route(users):
    parts = np.repeat(["train", "dev", "test"], [90, 20, 40])
    split, is_fake = users.with_columns(fold=parts), (users["label"] != "normal").to_numpy()
    detector, result = Detector(config=CONFIG).fit(split), evaluate(split, config=CONFIG)
    assert (sum(detector.training.labels.values()), result["accounts"], result["folds"]) == (90, 40, 1)
    assert evaluate(split, model=detector)["auc"] == pytest.approx(result["auc"])
    rows = [(np.flatnonzero(parts == "train"), np.flatnonzero(parts == "test"))]
    found = cross_val_score(
        AccountClassifier(split, config=CONFIG), users["user_id"], is_fake, cv=rows, scoring="roc_auc"
    )
    assert found == pytest.approx([result["auc"]])


def test_repeats_take_the_next_seeds(users, tmp_path):
    options = {"config": {"features": {"profile": None}, "head": {"spectral": {}}}, "folds": 2}
    repeated = evaluate(users, repeats=3, seed=4, predictions=tmp_path / "rows.csv", **options)["repeats"]["auc"]
    values, rows = repeated["values"], pl.read_csv(tmp_path / "rows.csv").filter(seed=5)
    assert (len(set(values)), rows.height, set(rows["fold"])) == (3, 150, {0, 1})
    assert values[1] == evaluate(users, seed=5, **options)["auc"]
    assert values[1] == pytest.approx(roc_auc_score(rows["label"] != "genuine", rows["fake_probability"]))
    assert repeated["interval"] == pytest.approx(np.clip(stats.ttest_1samp(values, 0).confidence_interval(), 0, 1))


def test_cross_validation_corrects_to_the_share_of_fakes(users, run, tmp_path):
    users.with_columns(fold=np.repeat(["train", "test"], 75)).write_csv(data := tmp_path / "users.csv")
    printed = run("evaluate", data, "--fake-share", 0.02, "--repeats", 2, "--predictions", tmp_path / "rows.csv")[1]
    assert "Means of 2 repeats" in printed
    assert pl.read_csv(tmp_path / "rows.csv")["fake_probability"].mean() < 0.2


@pytest.mark.parametrize("command", ["train", "finetune"])
def test_the_seed_decides_the_model(command, users, run, tmp_path):
    users[:30].write_csv(data := tmp_path / "users.csv")
    scores = []
    for seed in (1, 1, 2):
        assert run(command, data, "--seed", seed, "--out", tmp_path / "model")[0] == 0
        scores.append(trustnet.load(tmp_path / "model").score(data)["fake_probability"].to_list())
    assert scores[0] == scores[1] != scores[2]


def test_the_classifier_keeps_scikit_learns_conventions(users):
    X, y = users.to_pandas(), np.where(users["label"] == "normal", "human", "bot")
    classifier = clone(AccountClassifier(config=CONFIG, random_state=3))
    assert cross_val_score(classifier, X, y, cv=PredefinedSplit(np.arange(150) % 2)).min() > 0.65
    with pytest.raises(NotFittedError):
        classifier.predict(X)
    assert classifier.fit(X, y).classes_.tolist() == ["bot", "human"]
    expected = classifier.detector_.score(users)["fake_probability"].to_numpy()
    assert classifier.predict_proba(X[::-1])[::-1] == pytest.approx(np.column_stack([expected, 1 - expected]), abs=1e-4)
    with pytest.raises(InputError, match="one genuine class and one fake"):
        classifier.fit(X, users["label"])
    with pytest.raises(InputError, match="not in data: a"):
        AccountClassifier(users).fit(["a", "b"], [0, 1])
