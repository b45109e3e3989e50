import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from polars.testing import assert_frame_equal
from sklearn.metrics import roc_auc_score

import trustnet
from trustnet import Detector
from trustnet.data.synthetic.farms import follows_with_farms
from trustnet.features.graph import FollowGraph
from trustnet.heads.fused.neighbour_scores import cross_fit_neighbour_scores

CONFIG = {"head": {"fused": {"inner_folds": 2}}}
IN_FARM, IS_TESTED = np.arange(500) % 4 == 0, np.arange(500) >= 300


@pytest.fixture(scope="module")
def farms():
    """Profiles say nothing about the label here."""
    rng, ids = np.random.default_rng(0), pl.Series([f"u{number:03}" for number in range(500)])
    users = pl.DataFrame({"user_id": ids, **{name: rng.integers(1, 999, 500) for name in ("followers", "following")}})
    users = users.with_columns(label=np.where(IN_FARM, "fake", "genuine"), fold=np.where(IS_TESTED, "test", "train"))
    outsiders = pl.DataFrame({"user_id": ["outsider", "u499"], "follows_id": ["u498", "outsider"]})
    return {"users": users, "follows": pl.concat([follows_with_farms(ids, IN_FARM), outsiders])}


@pytest.fixture(scope="module")
def trained(farms):
    return Detector(config=CONFIG).fit(farms)


@given(st.lists(st.tuples(st.integers(0, 7), st.integers(0, 7)), min_size=1))
def test_the_sparse_products_give_the_means_of_plain_loops(pairs):
    values = np.array([1, 4, np.nan, 9, 2, 7])  # 6 and 7 are outside the input
    edges = {(source, target) for source, target in pairs if source != target}

    def mean(numbers):
        known = [number for number in numbers if not np.isnan(number)]
        return np.mean(known) if known else np.nan

    def of(nodes):
        return mean(values[node] for node in nodes if node < len(values))

    follows = pl.DataFrame(pairs, ["user_id", "follows_id"], orient="row").cast(pl.String)
    found = FollowGraph.of(pl.Series(list("012345")), follows).neighbour_means(values)
    for own in range(6):
        followed = [target for source, target in edges if source == own]
        others = (of(source for source, target in edges if target == each and source != own) for each in followed)
        expected = [of(source for source, target in edges if target == own), of(followed), mean(others)]
        assert [means[own] for means in found.values()] == pytest.approx(expected, nan_ok=True)


def test_degree_and_reciprocity():
    follows = pl.DataFrame({"user_id": list("aabxa"), "follows_id": list("bcaaa")})
    features = Detector().features({"users": pl.DataFrame({"user_id": list("abcd")}), "follows": follows})
    expected = [(2, 2, 0.5, 0.5), (1, 1, 1, 1), (1, 0, None, 0), (None, None, None, None)]
    assert features.select("in_degree", "out_degree", "out_reciprocity", "in_reciprocity").rows() == expected


def test_planted_farms_are_found(trained, farms):
    scores = trained.score(farms).filter(IS_TESTED)
    assert roc_auc_score(IN_FARM[IS_TESTED], scores["fake_probability"]) > 0.7
    assert scores.top_k(20, by="fake_probability")["reasons"].str.contains("it follows").mean() > 0.5
    assert "fake" not in trained.score(farms["users"])["verdict"]


def test_no_label_of_a_test_account_reaches_a_score(trained, farms):
    flipped = np.where(IN_FARM ^ IS_TESTED, "fake", "genuine")
    changed = farms | {"users": farms["users"].with_columns(label=flipped)}
    assert_frame_equal(Detector(config=CONFIG).fit(changed).score(changed), trained.score(farms), check_exact=True)


def test_the_neighbours_of_a_training_account_are_scored_without_its_label(farms):
    table = Detector().feature_table(trustnet.read_accounts(farms), ["follows"])
    table = table.with_groups(pl.Series(np.where(IS_TESTED, "a", "b")))
    first, second = (
        cross_fit_neighbour_scores(table, pl.Series(np.where(is_fake, "fake", "genuine")), 2, 0)[0]
        for is_fake in (IN_FARM, IN_FARM ^ IS_TESTED)
    )
    is_same = np.isclose(first.scalars["score_of_followed"], second.scalars["score_of_followed"], equal_nan=True)
    assert (is_same[IS_TESTED].all(), is_same[~IS_TESTED].all()) == (True, False)


def test_saving_shards_and_row_order_change_no_score(trained, farms, tmp_path, monkeypatch):
    expected = trained.score(farms)
    trained.save(tmp_path)
    monkeypatch.setattr("trustnet.data.shards.SHARD_ACCOUNTS", 200)
    found = trustnet.load(tmp_path).score({name: frame.reverse() for name, frame in farms.items()})
    assert_frame_equal(found.reverse(), expected, abs_tol=1e-4)


def test_an_input_without_follows_does_not_run_the_group(farms, monkeypatch):
    monkeypatch.setattr("trustnet.features.behaviour.follows.FollowFeatures.compare", None)
    assert Detector(config=CONFIG).fit(farms["users"]).training.groups == ["profile"]
