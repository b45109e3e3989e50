import numpy as np
import polars as pl
import pytest
from scipy import sparse
from scipy.special import expit
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.linear_model import LogisticRegression

from trustnet.evaluation.metrics import calibration_error
from trustnet.features.base import Block, FeatureTable
from trustnet.heads.fused import FusedHead, fit_stack
from trustnet.heads.linear import BlockModel


def sample(count, seed):
    """Only `signal` tells the classes apart."""
    rng = np.random.default_rng(seed)
    numbers = {"signal": rng.normal(10, 1, count), "noise": rng.normal(size=count)}
    blocks = {"static": Block(rng.normal(size=(count, 8)).astype(np.float32), np.ones(count, bool))}
    labels = np.where(rng.random(count) < expit(2 * (10 - numbers["signal"])), "fake", "genuine")
    return FeatureTable(count, numbers, blocks, {name: name for name in numbers | blocks}), pl.Series(labels)


@pytest.fixture(scope="module")
def head():
    head = FusedHead()
    head.fit(*sample(1500, 0))
    return head


def test_probabilities_are_calibrated(head):
    table, labels = sample(5000, 1)
    assert calibration_error((labels == "fake").to_numpy(), head.predict(table).fake_probability) < 0.04


def test_the_first_reason_is_the_signal_that_decides(head):
    table, _ = sample(200, 2)
    clear = np.abs(table.numbers["signal"] - 10) > 1
    assert (
        head.explain(table).filter(clear).str.contains(r"^signal: [\d.]+ \(genuine accounts: typically 1[01]\)").all()
    )


def test_a_missing_number_is_not_read_as_zero(head):
    table, _ = sample(50, 3)
    prediction = head.predict(FeatureTable(50, table.numbers | {"signal": np.full(50, np.nan)}, table.blocks))
    assert prediction.fake_probability.mean() == pytest.approx(0.5, abs=0.2)
    assert prediction.evidence.max() < 0.5


def test_the_stack_against_scikit_learn():
    rng = np.random.default_rng(0)
    logits = rng.normal(size=(5000, 3))
    is_fake = rng.random(5000) < expit(logits @ [1, 0.5, -1] - 1)
    reference = LogisticRegression().fit(logits[:, :2], is_fake)
    weights, intercept = fit_stack(logits, is_fake)
    np.testing.assert_allclose([*weights, intercept], [*reference.coef_[0], 0, *reference.intercept_], atol=0.01)


def test_ngram_logits_against_scikit_learns_tf_idf():
    rng = np.random.default_rng(0)
    counts, is_fake = sparse.csr_array(rng.poisson(0.7, (80, 30)).astype(np.float32)), rng.random(80) < 0.4
    table = FeatureTable(80, blocks={"words": Block(counts, np.ones(80, bool))})
    rows = TfidfTransformer(sublinear_tf=True).fit_transform(counts)
    reference = LogisticRegression(C=10, class_weight="balanced", solver="liblinear").fit(rows, is_fake)
    logits = BlockModel.fit(table, "words", is_fake).logits(table)
    np.testing.assert_allclose(logits, reference.decision_function(rows), atol=0.02)
