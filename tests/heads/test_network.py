import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from sklearn.metrics import roc_auc_score

from trustnet import Detector, InputError, read_accounts
from trustnet.data.windows import cut_windows
from trustnet.features.behaviour.intervals import IntervalFeatures
from trustnet.features.table import EMBEDDING, TIMELINE, FeatureTable, VectorFeature
from trustnet.heads.fused.general import _on_embedding, _Sample
from trustnet.heads.fused.network_head import NetworkHead
from trustnet.heads.fused.perceptron import Perceptron


def timelines(states, **more):
    """A table whose timeline is the mean of `states`, as accounts x posts x width."""
    posts = [[{"text": f"post {n}; more", "state": state.tolist()} for n, state in enumerate(own)] for own in states]
    kind = pl.List(pl.Struct({"text": pl.String, "state": pl.Array(pl.Float32, states.shape[2])}))
    vectors = {TIMELINE: VectorFeature(states.mean(1).astype(np.float32), np.ones(len(states), bool))}
    sequences = {TIMELINE: pl.Series(posts, dtype=kind)}
    return FeatureTable(len(states), more, vectors, {TIMELINE: "its posts"}, sequences=sequences)


@pytest.fixture(scope="module")
def interaction():
    """Fake where exactly one of two features is high, which no linear model can learn. `noise` says nothing."""
    rng = np.random.default_rng(0)
    a, b, noise = rng.normal(size=(3, 600))
    table, is_fake = timelines(rng.normal(size=(600, 2, 4)), a=a, b=b, noise=noise), (a > 0) ^ (b > 0)
    return table, is_fake, Perceptron.fit(table.take(np.arange(400)), is_fake[:400], 0.3, 300, seed=0)


def test_the_perceptron_learns_an_interaction_and_drops_noise(interaction):
    table, is_fake, model = interaction
    assert roc_auc_score(is_fake[400:], model.logits(table)[400:]) > 0.95
    sizes = {name: np.abs(own).mean() for name, own in model.contributions(table).items()}
    assert sizes["noise"] < 0.1 * sizes["a"]


def test_contributions_add_up_to_the_score(interaction):
    table, _, model = interaction
    rest = model.logits(table) - sum(model.contributions(table).values())
    np.testing.assert_allclose(rest, model.logits(FeatureTable(1))[0], atol=1e-4)


def test_a_reason_quotes_the_post_that_made_the_difference():
    rng = np.random.default_rng(0)
    states, is_fake, telling = rng.normal(0, 0.2, (80, 5, 4)), np.arange(80) % 2 == 0, rng.integers(5, size=80)
    states[is_fake, telling[is_fake], 0] += 5
    head, table = NetworkHead(steps=40, inner_folds=2), timelines(states)
    head.fit(table, pl.Series(np.where(is_fake, "fake", "genuine")))
    expected = [f"posts like those of fake accounts, most of all “post {n} more”" for n in telling[is_fake]]
    assert head.explain(table, is_fake).filter(is_fake).to_list() == expected


def test_the_general_model_learns_classes_and_not_platforms():
    """Moving one platform's embeddings, as another language would, changes no weight."""
    rng = np.random.default_rng(0)
    is_fake, (first, second) = np.arange(100) < 20, rng.normal(size=(2, 100, 3))

    def fitted(shift):
        sets = [each + np.outer(is_fake, [2, 0, 0]) for each in (first, second + shift)]
        tables = (FeatureTable(100, vectors={EMBEDDING: VectorFeature(each, np.ones(100, bool))}) for each in sets)
        model = _on_embedding([_Sample(table, is_fake, np.ones(100)) for table in tables])
        return model.scale * model.coefficients

    np.testing.assert_allclose(fitted([9, -5, 3]), fitted(0))
    assert fitted(0)[0] > 3 * np.abs(fitted(0)[1:]).max()


def test_each_post_keeps_its_own_state(frames):
    users = frames["users"].head(8)
    accounts = read_accounts({"users": users, "posts": frames["posts"].join(users, "user_id", "semi")})
    table = Detector("network").feature_table(accounts, ["account"])
    for user, posts, mean in zip(
        users["user_id"], table.sequences[TIMELINE], table.vectors[TIMELINE].values, strict=True
    ):
        own = accounts.posts.filter(user_id=user).sort("created_at")["text"]
        assert ([] if posts is None else posts.struct["text"].to_list()) == own.to_list()
        if len(own):
            np.testing.assert_allclose(posts.struct["state"].to_numpy().mean(0), mean, atol=5e-3)


def test_a_column_that_training_lacked_changes_no_score(configs, frames):
    plain = {"users": frames["users"].drop("level"), "posts": frames["posts"].drop("likes", "client")}
    detector = Detector(config=configs["network"]).fit(plain)
    assert_frame_equal(detector.score(frames).drop("reasons"), detector.score(plain).drop("reasons"))


def test_interval_errors_of_posts_average_to_the_accounts(data):
    windows, group = cut_windows(read_accounts(data), 200), IntervalFeatures()
    means = windows.per_account(group.per_post(windows, "cpu").group_by("account").agg(pl.mean("interval_error")))
    np.testing.assert_allclose(means["interval_error"], group.compute(windows, "cpu").scalars["interval_error"], 1e-4)


def test_embed(run, frames, data, detector, tmp_path):
    assert run("embed", data, "--out", tmp_path / "e.parquet")[0] == 0
    rows = pl.read_parquet(tmp_path / "e.parquet")
    assert rows.schema == {"user_id": pl.String, "embedding": pl.List(pl.Float32)}
    assert rows["user_id"].equals(frames["users"]["user_id"])
    assert set(rows["embedding"].list.len()) == {128}
    assert "Write .parquet" in run("embed", data, "--out", tmp_path / "e.csv")[2]
    blank = pl.DataFrame({"user_id": ["a", "b"], "followers": [5, None]})
    assert Detector("embeddings").embed(blank)["embedding"].is_null().to_list() == [False, True]
    with pytest.raises(InputError, match="has no account network"):
        detector.embed(data)
    with pytest.raises(InputError, match="reads the feature groups profile, timing, content, style"):
        Detector("embeddings", {"features": {"account": None}}).embed(data)
