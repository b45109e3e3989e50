import numpy as np
import polars as pl
import pytest
import yaml

from trustnet import InputError, evaluate
from trustnet.evaluation.folds import NEVER_TESTED, assign_folds
from trustnet.evaluation.metrics import binary_figures


def test_figures_on_a_worked_example():
    figures = binary_figures(np.array([0, 0, 0, 1, 1], bool), np.array([0.15, 0.25, 0.75, 0.65, 0.95]))
    assert figures["confusion_matrix"] == [[2, 1], [0, 2]]
    assert figures["classes"]["fake"] == pytest.approx({"precision": 2 / 3, "recall": 1, "f1": 0.8, "count": 2})
    expected = {"auc": 5 / 6, "average_precision": 5 / 6, "accuracy": 0.8, "mcc": 2 / 3, "calibration_error": 0.31}
    assert {name: figures[name] for name in expected} == pytest.approx(expected)


def test_the_fold_column_is_used():
    users = pl.DataFrame({"label": ["fake", "genuine", None, "fake", "fake"], "fold": ["b", "a", "a", None, "a"]})
    assert assign_folds(users, 5).tolist() == [1, 0, NEVER_TESTED, NEVER_TESTED, 0]
    with pytest.raises(InputError, match="at least two values"):
        assign_folds(users.with_columns(fold=pl.lit("a")), 5)


def test_without_it_folds_are_stratified():
    fold = assign_folds(pl.DataFrame({"label": ["fake"] * 10 + ["genuine"] * 40}), 5)
    assert np.bincount(fold[:10]).tolist() == [2] * 5
    assert np.bincount(fold[10:]).tolist() == [8] * 5


@pytest.mark.parametrize("method", ["trustnet", "mapm"])
def test_shuffled_labels_cannot_be_predicted(configs, frames, method):
    assert evaluate(frames, config=configs[method], folds=3)["auc"] > 0.8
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
