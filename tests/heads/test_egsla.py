from datetime import UTC, datetime

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.metrics import roc_auc_score

from trustnet import Detector, InputError
from trustnet.features.table import FeatureTable
from trustnet.heads.propagation.graph import KeyEdges
from trustnet.heads.propagation.head import propagate


@given(st.integers(0, 999), st.floats(0.05, 0.99))
def test_propagation_against_the_closed_form(seed, alpha):
    rng = np.random.default_rng(seed)
    weights = np.triu(rng.random((12, 12)) * (rng.random((12, 12)) < 0.25), 1)
    weights += weights.T
    seeds = np.eye(3)[rng.integers(3, size=12)][:, :2]
    degrees = np.where(weights.any(1), weights.sum(1), 1)
    closed = (1 - alpha) * np.linalg.solve(np.eye(12) - alpha * weights / np.sqrt(np.outer(degrees, degrees)), seeds)
    np.testing.assert_allclose(propagate(sparse.csr_array(weights), seeds, alpha), closed, atol=1e-6)


def test_the_four_features_on_a_worked_example():
    times = [datetime(2024, 1, 1, hour, tzinfo=UTC) for hour in (0, 1, 4, 6)]
    posts = {
        "user_id": "a",
        "created_at": times,
        "text": ["ab", "http://a.b", "", "abcd"],
        "is_repost": [True, False, False, False],
    }
    row = Detector("egsla").features({"users": pl.DataFrame({"user_id": ["a"]}), "posts": pl.DataFrame(posts)})
    assert row.select("repost_share", "length_mean", "links_share", "gap_mean").row(0) == (0.25, 4, 0.25, 7200)


def test_a_key_that_everyone_holds_gives_few_edges():
    table = FeatureTable(5000, edge_keys={"key": pl.Series([["same"]] * 4999 + [["other"]])})
    rows, columns = KeyEdges.fit("key", table).edges(table, 10)
    assert len(rows) == 4999 * 10 + 1
    assert ((rows == 4999) == (columns == 4999)).all()


@pytest.mark.parametrize("source", ["name pattern", "follows"])
def test_labels_spread_along_names_and_follows(source):
    """Nothing else tells the classes apart, and the last 40 accounts are new to the graph."""
    rng, count = np.random.default_rng(0), 160
    ids, is_fake = np.array([f"u{n:03}" for n in range(count)]), np.arange(count) % 2 == 0
    users = pl.DataFrame(
        {"user_id": ids, "label": [("fake" if is_fake[n] else "genuine") if n < 30 else None for n in range(count)]}
    )
    posts = pl.DataFrame({"user_id": np.repeat(ids, 9), "is_repost": rng.random(9 * count) < 0.5})
    tables = {"users": users, "posts": posts}
    if source == "follows":
        follower = np.repeat(np.arange(count), 4)
        tables["follows"] = pl.DataFrame(
            {"user_id": ids[follower], "follows_id": ids[rng.integers(60, size=4 * count) * 2 + follower % 2]}
        )
    else:
        tables["users"] = users.with_columns(
            screen_name=np.char.add(np.where(is_fake, "kumar_", "anna"), np.arange(2000, 2000 + count).astype(str))
        )
    old, new = (
        {name: rows.filter(pl.col("user_id").is_in(part.tolist())) for name, rows in tables.items()}
        for part in (ids[:120], ids[120:])
    )
    scores = Detector("egsla").fit(old).score(new)
    assert roc_auc_score(is_fake[120:], scores["fake_probability"]) > 0.9
    assert scores["reasons"].str.contains(source).mean() > 0.5


def test_it_says_which_columns_it_needs(frames):
    with pytest.raises(InputError, match="EGSLA needs posts with text, created_at or is_repost"):
        Detector("egsla").fit(frames["users"])
