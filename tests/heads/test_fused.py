from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from scipy import sparse
from scipy.special import expit, logit
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.metrics import roc_auc_score

from trustnet.evaluation.metrics import calibration_error
from trustnet.features.table import FeatureTable, Traits, VectorFeature
from trustnet.heads.calibration import fit_stack
from trustnet.heads.fused.head import FusedHead
from trustnet.heads.fused.kernel import KernelModel
from trustnet.heads.fused.linear import LinearModel
from trustnet.heads.fused.trees import FEW_COLUMNS, RANDOM_SPLITS, TreeModel
from trustnet.heads.reasons import strongest_reasons
from trustnet.pipeline.verdicts import Verdicts

SLOPES = {"signal": -2.0, "second": 1.0, "third": 1.0, "noise": 0.0}


def sample(count, seed):
    rng = np.random.default_rng(seed)
    scalars = {name: rng.normal(10, 1, count) for name in SLOPES}
    vectors = {"static": VectorFeature(rng.normal(size=(count, 8)).astype(np.float32), np.ones(count, bool))}
    logits = sum(slope * (scalars[name] - 10) for name, slope in SLOPES.items())
    labels = np.where(rng.random(count) < expit(logits), "fake", "genuine")
    descriptions, traits = (
        {name: name for name in scalars | vectors},
        {"signal": Traits(monotone_direction=-1, portable=True, source="profile")},
    )
    return FeatureTable(count, scalars, vectors, descriptions, traits=traits), pl.Series(labels)


def changed(table, **scalars):
    return replace(
        table, scalars=table.scalars | {name: np.broadcast_to(value, len(table)) for name, value in scalars.items()}
    )


@pytest.fixture(scope="module")
def head():
    head = FusedHead()
    head.fit(*sample(1500, 0))
    return head


def test_probabilities_are_calibrated(head):
    table, labels = sample(5000, 1)
    assert calibration_error((labels == "fake").to_numpy(), head.predict(table).fake_probability) < 0.04


def test_they_stay_calibrated_at_the_share_of_fakes_that_is_named(head):
    table, labels = sample(20_000, 1)
    kept = (labels == "genuine").to_numpy() | (np.arange(len(labels)) % 19 == 0)
    is_fake, prediction = (labels == "fake").to_numpy()[kept], head.predict(table.take(kept))
    limits = Verdicts(fake_share=0.05, fake_from=0.6)
    shifted = limits.at_fake_share(prediction, 0.5)
    assert (
        calibration_error(is_fake, shifted.fake_probability)
        < 0.015
        < 0.1
        < calibration_error(is_fake, prediction.fake_probability)
    )
    assert is_fake[limits.of(shifted) == "fake"].mean() > 0.6


def test_the_first_reason_is_the_signal_whose_removal_moves_the_score_most(head, monkeypatch):
    monkeypatch.setattr("trustnet.heads.reasons._USUAL_RATIO", 1)  # all values here are near the typical 10
    table, _ = sample(400, 2)
    whole = logit(head.predict(table).fake_probability)
    without = np.column_stack([logit(head.predict(changed(table, **{name: 10.0})).fake_probability) for name in SLOPES])
    support = (whole[:, None] - without) * np.sign(whole)[:, None]
    reasons, clear = head.explain(table, whole >= 0), np.diff(np.sort(support), axis=1)[:, -1] > 0.5
    first = reasons.str.extract(r"^(\w+): [\d.]+ \(genuine accounts: typically [\d.]+\)").to_numpy()
    assert clear.mean() > 0.5
    assert (first == np.array(list(SLOPES))[support.argmax(1)])[clear].mean() > 0.97


def test_the_trees_contributions_add_up_to_lightgbms_logit():
    table, labels = sample(300, 3)
    trees = TreeModel.fit(table, (labels == "fake").to_numpy(), list(SLOPES), [RANDOM_SPLITS, FEW_COLUMNS])
    assert np.ptp(trees.logits(table) - sum(trees.contributions(table).values())) < 1e-3 < 1 < trees.logits(table).std()


def test_a_missing_value_is_not_read_as_zero(head):
    prediction = head.predict(changed(sample(50, 3)[0], signal=np.nan, second=np.nan))
    assert prediction.fake_probability.mean() == pytest.approx(0.5, abs=0.2)
    assert set(Verdicts().of(prediction)) == {"uncertain"}


def test_an_account_unlike_any_in_training_is_never_called_fake(head):
    table, _ = sample(500, 4)
    assert head.predict(table).is_outlier.mean() < 0.01
    prediction = head.predict(changed(table, second=1e4, third=1e4))
    assert (prediction.fake_probability > 0.7).any()
    assert set(Verdicts().of(prediction)) == {"uncertain"}


def test_nor_is_one_in_an_input_that_lacks_columns_of_training(head):
    table, _ = sample(500, 4)
    prediction = head.predict(table.without(["noise", "third"]))
    assert (prediction.fake_probability > 0.7).mean() > 0.2
    assert (Verdicts().of(prediction) == "fake").mean() < 0.05


def test_shuffled_labels_teach_nothing():
    (table, labels), (new, _) = sample(600, 5), sample(2000, 6)
    head = FusedHead()
    head.fit(table, labels.shuffle(0))
    # Members memorise their own rows, so a stack that was weighed on those would be sure of itself.
    for accounts in (table, new):
        assert np.abs(head.predict(accounts).fake_probability - 0.5).max() < 0.25


def test_a_prior_helps_few_labels_but_is_not_judged_on_its_own_training_rows(head):
    (table, labels), (new, truth) = sample(24, 7), sample(2000, 8)
    tuned, repeated = (head.finetuned(table, labels, np.full(24, seen)) for seen in (False, True))
    alone = FusedHead()
    alone.fit(table, labels)
    scores = [each.predict(new).fake_probability for each in (tuned, repeated, alone)]
    np.testing.assert_allclose(scores[1], scores[2])
    assert roc_auc_score(truth == "fake", scores[0]) > roc_auc_score(truth == "fake", scores[2]) + 0.01


def test_a_general_head_reads_only_portable_signals_each_in_its_own_direction():
    (first, labels), (second, others), (new, truth) = sample(400, 9), sample(400, 10), sample(1000, 11)
    head = FusedHead()
    head.fit_general([(first, labels), (second.without(["third"]), others)])
    scores = head.predict(new).fake_probability
    np.testing.assert_array_equal(head.predict(changed(new, second=0.0, karma=1.0)).fake_probability, scores)
    assert roc_auc_score(truth == "fake", scores) > 0.75
    assert (np.diff(scores[new.scalars["signal"].argsort()]) <= 0).all()


def test_a_usual_value_is_no_reason():
    table = FeatureTable(2, {"level": np.array([7.0, 2.0])}, descriptions={"level": "level"})
    reasons = strongest_reasons(table, {"level": np.ones(2)}, np.ones(2, bool), {"level": 7.0})
    assert reasons.to_list() == ["", "level: 2 (genuine accounts: typically 7)"]


def test_the_stack_against_scikit_learn():
    rng = np.random.default_rng(0)
    logits = rng.normal(size=(5000, 3))
    is_fake = rng.random(5000) < expit(logits @ [1, 0.5, -1] - 1)
    reference = LogisticRegression().fit(logits[:, :2], is_fake)
    weights, intercept = fit_stack(logits, is_fake)
    np.testing.assert_allclose([*weights, intercept], [*reference.coef_[0], 0, *reference.intercept_], atol=0.01)


def test_ngram_scores_against_scikit_learns_tf_idf():
    rng = np.random.default_rng(0)
    counts, is_fake = sparse.csr_array(rng.poisson(0.7, (80, 30)).astype(np.float32)), rng.random(80) < 0.4
    table = FeatureTable(80, vectors={"words": VectorFeature(counts, np.ones(80, bool))})
    rows = TfidfTransformer(sublinear_tf=True).fit_transform(counts).toarray()
    reference = RidgeClassifier(0.1, class_weight="balanced").fit(rows, is_fake)
    scores = LinearModel.unfitted("words", table.vectors["words"]).fit(table, is_fake).logits(table)
    np.testing.assert_allclose(scores, reference.decision_function(rows), atol=0.02)


def test_random_features_against_the_exact_kernel():
    (table, labels), (new, _) = sample(300, 12), sample(300, 13)
    model = KernelModel.fit(table, (labels == "fake").to_numpy())
    rows, fresh = (model.scaler.transform(each.matrix(model.names)) for each in (table, new))
    exact = KernelRidge(0.3, kernel="rbf", gamma=0.7 / 4).fit(rows, np.where(labels == "fake", 1, -1))
    assert np.corrcoef(model.logits(new), exact.predict(fresh))[0, 1] > 0.99
