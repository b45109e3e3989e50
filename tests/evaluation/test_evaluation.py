import numpy as np
import polars as pl
import pytest
import yaml
from sklearn.metrics import f1_score, roc_auc_score

from trustnet import InputError, evaluate
from trustnet.evaluation.estimators import Estimator
from trustnet.evaluation.folds import NEVER_TESTED, Folds
from trustnet.evaluation.metrics import binary_metrics, bootstrap_intervals
from trustnet.features.table import FeatureTable
from trustnet.heads.base import Prediction


def test_metrics_on_a_worked_example():
    figures = binary_metrics(np.array([0, 0, 0, 1, 1], bool), np.array([0.15, 0.25, 0.75, 0.65, 0.95]))
    assert figures["confusion_matrix"] == [[2, 1], [0, 2]]
    assert figures["classes"]["fake"] == pytest.approx({"precision": 2 / 3, "recall": 1, "f1": 0.8, "count": 2})
    expected = {
        "auc": 5 / 6,
        "average_precision": 5 / 6,
        "accuracy": 0.8,
        "mcc": 2 / 3,
        "specificity": 2 / 3,
        "calibration_error": 0.31,
    }
    assert {name: figures[name] for name in expected} == pytest.approx(expected)


def test_the_fold_column_is_used():
    users = pl.DataFrame({"label": ["fake", "genuine", None, "fake", "fake"], "fold": ["b", "a", "a", None, "a"]})
    assert Folds.of(users).fold.tolist() == [1, 0, NEVER_TESTED, NEVER_TESTED, 0]
    with pytest.raises(InputError, match="at least two values"):
        Folds.of(users.with_columns(fold=pl.lit("a")))


def test_without_it_folds_are_stratified():
    fold = Folds.of(pl.DataFrame({"label": ["fake"] * 10 + ["genuine"] * 40})).fold
    assert np.bincount(fold[:10]).tolist() == [2] * 5
    assert np.bincount(fold[10:]).tolist() == [8] * 5


@pytest.mark.parametrize("method", ["trustnet", "mapm", "deeptrust", "ucssvm", "egsla"])
def test_shuffled_labels_cannot_be_predicted(configs, clear_data, method):
    frames = {"users": pl.read_csv(clear_data / "users.csv"), "posts": pl.read_parquet(clear_data / "posts.parquet")}
    assert evaluate(frames, config=configs[method], folds=3)["auc"] > 0.7
    shuffled = frames | {"users": frames["users"].with_columns(pl.col("label").shuffle(0))}
    result = evaluate(shuffled, config=configs[method], folds=3)
    assert result["auc"] == pytest.approx(0.5, abs=0.15)
    assert result["baselines"]["depth-2 tree"]["auc"] == pytest.approx(0.5, abs=0.15)


def test_ablations_leave_out_one_module_each(configs, data):
    ablations = evaluate(data, config=configs["mapm"], folds=2, ablations=True)["ablations"]
    assert list(ablations) == [
        "whole",
        *(f"without {name}" for name in ("SIDN", "BERT", "CLIP", "forgery", "all deep modules")),
    ]
    assert len({figures["silhouette"] for figures in ablations.values()}) == 6
    method = yaml.safe_load(configs["mapm"].read_text())
    plain = evaluate(data, config=method | {"features": {"profile": None, "content": None}}, folds=2, ablations=True)
    assert plain["ablations"]["whole"] == ablations["without all deep modules"]
    assert plain["ablations"]["without CLIP"] is None


def test_intervals_against_resampling_the_rows():
    rng = np.random.default_rng(0)
    is_fake = np.arange(200) < 60
    probability = (0.3 * is_fake + 0.7 * rng.random(200)).round(2)
    draws = np.hstack([rng.integers(0, 60, (2000, 60)), rng.integers(60, 200, (2000, 140))])
    found = bootstrap_intervals(is_fake, probability, draws=20_000)
    graders = {"auc": roc_auc_score, "macro_f1": lambda truth, score: f1_score(truth, score > 0.5, average="macro")}
    for name, grade in graders.items():
        expected = np.quantile([grade(is_fake[rows], probability[rows]) for rows in draws], [0.025, 0.975])
        assert found[name] == pytest.approx(expected, abs=0.015)


def test_training_gets_its_share_of_labels_and_no_tested_row():
    seen = []

    def spy(train, labels, test):
        assert not set(train.scalars["row"]) & set(test.scalars["row"])
        seen.append((len(train), labels.count(), (labels == "fake").sum()))
        return Prediction(test.scalars["row"], np.ones(len(test)), pl.Series([None] * len(test), dtype=pl.String))

    folds = Folds.of(pl.DataFrame({"label": ["fake"] * 100 + ["genuine"] * 300}), 2)
    estimator = Estimator(FeatureTable(400, {"row": np.arange(400.0)}), spy)
    assert folds.predict(estimator, label_share=0.08).fake_probability.tolist() == list(range(400))
    folds.predict(estimator, account_share=0.5)
    assert seen == [(200, 16, 4)] * 2 + [(100, 100, 25)] * 2


def test_methods_are_compared_with_baselines_and_curves(run, frames, tmp_path):
    frames["users"].write_csv(tmp_path / "users.csv")
    status, printed, _ = run("evaluate", tmp_path, "--method", "egsla,ucssvm", "--folds", 2, "--baselines", "--curves")
    assert status == 0
    for expected in ("EGSLA needs posts", "naive Bayes", "linear sum", "specificity", "Accuracy by label share", "30%"):
        assert expected in printed
