import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import logit
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.preprocessing import KBinsDiscretizer, TargetEncoder
from sklearn.svm import SVC

from trustnet import Detector, InputError
from trustnet.features.table import FeatureTable
from trustnet.heads.svm.credibility_space import CONTENT_MEASURES, CredibilitySpace, entropy_weights, quantise
from trustnet.heads.svm.fitted_ladders import FittedLadder, FittedLadders
from trustnet.heads.svm.head import SvmHead
from trustnet.heads.svm.linear_svm import PENALTIES, best_penalty, fit_linear_svm


def test_ladders_integrity_and_breadth_on_a_worked_example():
    users = pl.DataFrame(
        {
            "user_id": list("abc"),
            "screen_name": ["用户5208731946", "amy88", "山间清风"],
            "education": [None, "第一中学", "复旦大学"],
            "description": ["", "你好", "记录生活里的小事，喜欢摄影、徒步和做饭"],
            "followers": [None, 1, 2],
        }
    )
    posts = pl.DataFrame({"user_id": ["c", "c"], "likes": [4, 1], "comments": [0, 1], "reposts": [3, 0]})
    rows = Detector("ucssvm").features({"users": users, "posts": posts})
    for column in ("screen_name", "education", "description"):
        assert rows[f"{column}_step"].to_list() == [0, 0.5, 1]
    assert rows["integrity"].to_list() == [2 / 5, 1, 1]
    assert rows.select("influence_breadth", "spread_breadth").rows() == [(None, None), (None, None), (6 / 3, 1.5)]


def test_counts_are_quantised_to_equal_steps():
    assert quantise(np.array([0, 0.19, 0.2, 0.79, 1]), 5).tolist() == [0, 0, 0.25, 0.75, 1]


def test_entropy_weights_on_a_worked_example():
    # Normalised entropies of 0.8113 and 0.5436 leave 0.1887 and 0.4564. A constant column gets nothing.
    columns = [np.repeat([0.0, 1], [6, 2]), np.repeat([0.0, 1], [7, 1]), np.ones(8)]
    assert entropy_weights(columns) == pytest.approx([0.1887 / 0.6451, 0.4564 / 0.6451, 0], abs=1e-4)


@given(st.lists(st.lists(st.integers(0, 3), min_size=8, max_size=8), min_size=1, max_size=4))
def test_entropy_weights_sum_to_one(columns):
    weights = entropy_weights(list(np.array(columns, float)))
    assert (weights >= 0).all()
    assert weights.sum() == pytest.approx(1)


def test_the_credibility_space_on_a_worked_example():
    scalars = {
        "integrity": [0.5, 1, 1],
        "name_step": [0, 0.5, 0.5],
        "influence_breadth": [0, 10, 99],
        "spread_breadth": [0, 3, np.nan],
    }
    table = FeatureTable(3, {name: np.array(values, float) for name, values in scalars.items()})
    np.testing.assert_allclose(
        CredibilitySpace.fit(table, 3).transform(table)[0], [[0.5, 0], [1.5, 0.5 + 1], [1.5, 1 + 0.5]]
    )


def test_the_line_and_the_search_for_c_against_scikit_learn():
    rng = np.random.default_rng(0)
    # With repeats, but on no coarse grid: there, points fall exactly on the line and either answer is right.
    points = rng.uniform(0, 2, (150, 2)).round(2).repeat(2, axis=0)
    is_fake = points @ [1, 0.5] + rng.normal(0, 0.3, 300) < 1.2
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    search = GridSearchCV(
        SVC(kernel="linear", class_weight="balanced"), {"C": PENALTIES}, scoring="balanced_accuracy", cv=folds
    ).fit(points, is_fake)
    assert best_penalty(points, is_fake) == search.best_params_["C"]
    expected = [*search.best_estimator_.coef_[0], *search.best_estimator_.intercept_]
    np.testing.assert_allclose(fit_linear_svm(points, is_fake, search.best_params_["C"]), expected, atol=0.02)


def test_the_extra_measures_on_a_worked_example():
    users = pl.DataFrame({"user_id": list("abcd"), "followers": [3, 500, None, 7], "following": [99, 9, 5, None]})
    posts = pl.DataFrame({"user_id": ["a", "a"], "text": ["#one #two!", "see https://example.com/#top"]})
    rows = Detector("ucssvm").features({"users": users, "posts": posts})
    assert rows["max_mutual_share"].to_list() == [0.03, 0.9, None, None]
    assert rows.select("hashtags_per_post", "symbols_per_post").row(0) == (1, 1.5)
    assert "max_mutual_share" not in Detector("ucssvm_paper").features({"users": users, "posts": posts})


def test_fitted_steps_against_scikit_learn():
    rng = np.random.default_rng(0)
    values = rng.lognormal(size=1000)
    is_fake = rng.random(1000) < 0.6 / (1 + values)
    steps = KBinsDiscretizer(10, encode="ordinal", quantile_method="linear").fit_transform(values[:, None])
    fake_share = TargetEncoder(smooth=10).fit(steps, is_fake).transform(steps)[:, 0]
    grades = FittedLadder.fit("count", values, is_fake, 10).grade(values)
    np.testing.assert_allclose(grades, logit(is_fake.mean()) - logit(fake_share))


@given(st.lists(st.tuples(st.none() | st.integers(0, 30), st.booleans()), max_size=40), st.integers(2, 10))
def test_a_fitted_ladder_grades_any_known_value(rows, steps):
    values, is_fake = (np.array(column, float) for column in zip((1, True), *rows, strict=True))
    ladder = FittedLadder.fit("count", values, is_fake.astype(bool), steps)
    assert len(ladder.credibility) <= steps
    assert np.isfinite(ladder.grade(np.array([-1, *range(32), np.nan]))).tolist() == [True] * 33 + [False]


@pytest.mark.parametrize(("count", "used"), [(1.0, "mutual_followers"), (np.nan, "max_mutual_share")])
def test_the_stand_in_is_used_only_without_mutual_followers(count, used):
    table = FeatureTable(4, {"mutual_followers": np.full(4, count), "max_mutual_share": np.linspace(0, 1, 4)})
    assert [each.measure for each in FittedLadders.fit(table, np.arange(4) < 2, 10).ladders] == [used]


def test_ladders_fitted_to_noise_give_no_confident_scores():
    rng = np.random.default_rng(0)
    train, test = (FeatureTable(200, {name: rng.random(200) for name in CONTENT_MEASURES}) for _ in range(2))
    head = SvmHead()
    head.fit(train, pl.Series(["genuine", "fake"] * 100))
    assert (head.predict(test).fake_probability > 0.7).mean() < 0.02


@pytest.mark.parametrize("method", ["ucssvm", "ucssvm_paper"])
def test_it_says_which_columns_it_needs(frames, method):
    with pytest.raises(InputError, match="UCSSVM needs profile texts such as screen_name"):
        Detector(method).fit(frames["users"].select("user_id", "followers", "label"))


@pytest.mark.parametrize(
    "table", [{"marks": {"a": "("}, "steps": [[], ["a"]]}, {"marks": {"a": "a"}, "steps": [[], ["b"]]}]
)
def test_a_bad_ladder_is_named(table):
    with pytest.raises(InputError, match=r"bad ladders\.name"):
        Detector("ucssvm", {"features": {"credibility": {"ladders": {"name": table}}}})
