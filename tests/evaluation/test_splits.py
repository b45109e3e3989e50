"""Folds by group and by time, and a benchmark's own split."""

from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import trustnet
from trustnet import Detector, InputError
from trustnet.evaluation.folds import Folds, users_for_split
from trustnet.heads.calibration import inner_folds

LABELS = pl.DataFrame({"label": ["fake", "genuine", "genuine"] * 20})


def days(numbers):
    return pl.Series([None if day is None else datetime(2024, 1, 1) + timedelta(day) for day in numbers])


@pytest.mark.parametrize(("split", "part"), [(None, "Test"), ("test", "Test"), ("validation", "dev")])
def test_a_benchmark_is_trained_once_on_its_training_part(split, part):
    parts = np.repeat(["train", "support", "dev", "Test"], 15)
    folds = Folds.of(LABELS.with_columns(fold=parts), split=split)
    assert [mask.tolist() for mask in folds.training.values()] == [[True] * 30 + [False] * 30]
    assert folds.is_tested.tolist() == (parts == part).tolist()


def test_a_split_column_counts_among_users_and_not_among_posts():
    rows = pl.DataFrame({"user_id": ["a", "b"], "split": ["train", "test"], "group_id": ["1", "2"]})
    assert trustnet.read_accounts({"users": rows}).users["fold"].to_list() == ["train", "test"]
    posts = rows.with_columns(user_id=pl.lit("a"), text=pl.Series(["one", "two"]))
    assert {"fold", "group_id"}.isdisjoint(trustnet.read_accounts({"posts": posts}).users.columns)


@given(st.lists(st.none() | st.sampled_from("abcdefgh"), min_size=40, max_size=40), st.integers(0, 9))
def test_groups_stay_whole_in_outer_and_inner_folds(names, seed):
    groups = pl.Series([*names, *[None] * 20], dtype=pl.String)
    users = LABELS.with_columns(pl.when(pl.int_range(60) > 3).then("label"), group_id=groups)
    folds = Folds.of(users, 3, seed=seed)
    outer = [(train, folds.fold == number) for number, train in enumerate(folds.training.values())]
    inner = list(inner_folds((LABELS["label"] == "fake").to_numpy(), 3, groups, seed))
    for train, test in [*outer, *inner]:
        assert set(groups.to_numpy()[train]) & set(groups.to_numpy()[test]) <= {None}
    assert (folds.is_tested.sum(), sum(len(test) for _, test in inner)) == (56, 60)


@pytest.mark.parametrize("column", ["fold", "group_id"])
def test_near_copies_do_not_flatter_the_out_of_fold_scores(column):
    """Ten copies of each of 30 random profiles, whose labels are random too."""
    rng, source = np.random.default_rng(0), np.arange(300) // 10
    users = pl.DataFrame({name: rng.integers(1, 999, 30)[source] for name in ("followers", "following", "post_count")})
    users = users.with_columns(user_id=np.arange(300), label=source % 2)

    def separation(users):
        held_out = Detector(config={"head": {"fused": {"inner_folds": 3}}}).fit(users).training.held_out
        return held_out.fake.mean() - held_out.genuine.mean()

    assert separation(users.with_columns(pl.Series(column, source // 2 % 3))) < 0.2 < 0.8 < separation(users)


def test_folds_by_time_train_only_on_the_past():
    day = np.random.default_rng(0).integers(30, size=60)
    folds = Folds.of(LABELS.with_columns(created_at=days([None, *day[1:].tolist()])), 3, "time")
    for number, train in enumerate(folds.training.values()):
        assert day[train].max() < day[folds.fold == number].min()
        assert not train[0]
    assert (len(folds), folds.is_tested.sum()) == (3, pytest.approx(45, abs=3))


def test_posts_stand_in_for_the_columns_of_a_split(tmp_path):
    trustnet.synthesize(tmp_path, users=200, posts=3, pictures=0, rings=1)
    accounts = trustnet.read_accounts(tmp_path)
    ring = users_for_split(accounts, "group").join(pl.read_csv(tmp_path / "rings.csv"), "user_id")["group_id"]
    assert (ring == ring.mode()[0]).sum() > 0.8 * len(ring)
    first = accounts.posts.sort("created_at").row(0, named=True)
    assert users_for_split(accounts, "time").filter(user_id=first["user_id"])["created_at"][0] == first["created_at"]


@pytest.mark.parametrize(
    ("columns", "options", "message"),
    [
        ({"group_id": "label"}, {}, "each class in at least 5 groups"),
        ({}, {"split": "test"}, "needs a fold column"),
        ({"fold": np.repeat(["train", "test"], 30)}, {"split": "validation"}, "0 genuine and 0 fake"),
        ({"fold": np.repeat(["train", "test"], 30)}, {"split": "test", "count": 3}, "Leave out --folds"),
        ({"created_at": days([1, 2, 2] * 20)}, {"split": "time"}, "both classes among the earlier"),
    ],
)
def test_a_split_that_cannot_be_made_is_refused(columns, options, message):
    with pytest.raises(InputError, match=message):
        Folds.of(LABELS.with_columns(**columns), **options)
