"""The compiled walk through trees, against LightGBM's own predictor."""

import lightgbm
import numpy as np
import pytest

from trustnet import InputError
from trustnet.heads.fused.tree_arrays import TreeArrays


def trained(seed, **parameters):
    rng = np.random.default_rng(seed)
    rows = rng.normal(size=(300, 5)).round(1)
    is_fake = rows[:, 0] * rows[:, 1] + rows[:, 2] + rng.normal(size=300) > 0
    rows[:, :2][rng.random((300, 2)) < 0.2] = np.nan  # the other columns meet no missing value in training
    settings = {"objective": "binary", "verbose": -1, "num_threads": 1, "min_data_in_leaf": 5} | parameters
    return lightgbm.train(settings, lightgbm.Dataset(rows, is_fake), 15)


@pytest.mark.parametrize("seed", range(3))
def test_sums_are_lightgbms_and_the_changes_add_up_to_them(seed):
    boosters = [trained(seed), trained(seed, min_data_in_leaf=200), trained(seed, extra_trees=True, num_leaves=4)]
    rng = np.random.default_rng(seed)
    rows = np.where(rng.random((70, 5)) < 0.3, np.nan, rng.normal(size=(70, 5)).round(1))
    trees = TreeArrays.parse(booster.model_to_string() for booster in boosters)
    sums, changes = trees.walk(rows)
    assert sums == pytest.approx(sum(booster.predict(rows, raw_score=True) for booster in boosters), abs=1e-12)
    assert changes.sum(1) + trees.values[trees.roots].sum() == pytest.approx(sums)
    gains = sum(booster.feature_importance("gain") for booster in boosters)
    assert np.bincount(trees.features, trees.gains) == pytest.approx(gains, rel=1e-4)


@pytest.mark.parametrize(
    ("right", "wrong"),
    [("left_child=-1", "left_child=0"), ("split_feature=", "split_feature=9"), ("leaf_value=", "value=")],
)
def test_damaged_trees_are_refused(right, wrong):
    text = trained(0, num_leaves=2).model_to_string()
    with pytest.raises(InputError, match="damaged"):
        TreeArrays.parse([text.replace(right, wrong)]).walk(np.zeros((1, 5)))
