import numpy as np
import polars as pl
import pytest
from scipy.special import logit

import trustnet
from trustnet import Detector, InputError
from trustnet.features.table import FeatureTable
from trustnet.heads.deeptrust.head import rank_features
from trustnet.heads.deeptrust.reputation import Reputation


@pytest.fixture(scope="module")
def deeptrust(configs, data):
    return Detector(config=configs["deeptrust"]).fit(data)


def table_of(**scalars):
    return FeatureTable(
        len(next(iter(scalars.values()))), {name: np.array(values, float) for name, values in scalars.items()}
    )


def test_reputation_on_a_worked_example():
    reputation = Reputation.fit(table_of(followers=[0, 9999], comments_sum=[0, 99], likes_sum=[0, 9]))
    new = table_of(
        followers=[99, 10**9], comments_sum=[99, np.nan], likes_sum=[0, np.nan], sentiment_score=[0.6, np.nan]
    )
    found = reputation.transform(new).scalars
    # 99 followers are half way up the log scale. The second account is beyond its top.
    assert found["acquaintance"] == pytest.approx([(0.5 + 1) / 2, 1])
    assert found["influence"] == pytest.approx([(0.5 + 0) / 2, 1])
    assert found["reputation"] == pytest.approx([0.5 * 0.8, 0.75])


def test_features_are_ranked_by_what_they_tell():
    rng = np.random.default_rng(0)
    is_fake = rng.random(400) < 0.5
    table = table_of(
        a_noise=rng.random(400), b_weak=rng.random(400) + 0.4 * is_fake, c_strong=rng.random(400) + is_fake
    )
    assert list(rank_features(table, is_fake)) == ["c_strong", "b_weak", "a_noise"]


def test_attention_counts_only_the_other_accounts():
    users = pl.DataFrame({"user_id": [str(n) for n in range(200)], "screen_name": [f"Name{n}" for n in range(200)]})
    posts = pl.DataFrame(
        {"user_id": ["0", "1", "2"], "text": ["@name1 @Name2 hi", "@Name1", "@name1"], "repost_of": ["2", None, "2"]}
    )
    rows = Detector(config={"features": {"attention": None}}).features({"users": users, "posts": posts})
    assert rows.select("mentions_received", "reposts_received").head(3).rows() == [(0, 0), (2, 0), (1, 1)]


def test_message_features_on_a_worked_example(tiny_bert):
    texts = ["足球 http://a.example", "航母", "航母", "网游"]
    data = {
        "users": pl.DataFrame({"user_id": ["a"]}),
        "posts": pl.DataFrame({"user_id": "a", "post_id": range(4), "text": texts, "likes": [0, 2, 2, 6]}),
    }
    detector = Detector(config={"features": {"messages": {"encoder": tiny_bert}}})
    row = detector.features(data).row(0, named=True)
    assert (row["message_link"], row["message_repeated"], row["message_likes"]) == (0.25, 0.5, (0.5 + 0.5 + 0.75) / 4)
    vectors = detector.model.group("messages").text_encoder("auto").encode(["足球", *texts[1:]])
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    assert row["topic_authority"] == pytest.approx((vectors @ vectors.T)[np.triu_indices(4, 1)].mean(), abs=1e-5)


def test_sentiment_in_chinese_and_english():
    """Downloads the default sentence encoder."""
    texts = [
        "What a delightful concert, best night ever",
        "演出太精彩了，好幸福",
        "The service was rude and the food disgusting",
        "快递丢了，真是又气又烦",
    ]
    ids = {"user_id": list("abcd")}
    rows = Detector(config={"features": {"messages": None}}).features(
        {"users": pl.DataFrame(ids), "posts": pl.DataFrame(ids | {"text": texts})}
    )
    assert rows["message_positive"].to_list() == [1, 1, 0, 0]
    assert rows["message_negative"].to_list() == [0, 0, 1, 1]


def test_accounts_are_ranked_for_a_topic(deeptrust, data, frames):
    ranking = trustnet.rank_accounts(deeptrust, data, "#抽奖#")
    counts = frames["posts"].filter(pl.col("text").str.contains("抽奖"))["user_id"].value_counts()
    joined = ranking.join(counts, on="user_id")
    assert joined.height == ranking.height == counts.height < 150
    assert ranking["reputation"].is_sorted(descending=True)
    assert (ranking["well_known"] == (ranking["reputation"] >= 0.1)).all()
    np.testing.assert_allclose(joined["topic_authority"], np.log(joined["count"]) / np.log(counts["count"].max()))
    with pytest.raises(InputError, match="No post mentions"):
        trustnet.rank_accounts(deeptrust, data, "c++")


def test_an_accounts_posts_average_to_its_own_trust(run, deeptrust, data, tmp_path):
    deeptrust.save(tmp_path / "model")
    outputs = ["--out", tmp_path / "ranking.csv", "--posts", tmp_path / "posts.parquet"]
    assert run("rank", data, "--model", tmp_path / "model", *outputs)[0] == 0
    posts = pl.read_parquet(tmp_path / "posts.parquet")
    means = posts.with_columns(odds=logit(posts["trust"].to_numpy())).group_by("user_id").agg(pl.col("odds").mean())
    both = pl.read_csv(tmp_path / "ranking.csv").join(means, on="user_id")
    np.testing.assert_allclose(both["odds"], logit(both["trust"]), atol=1e-6)
    own = posts.with_columns(pl.col("trust") - pl.col("trust").mean().over("user_id"))
    assert own.filter(pl.col("text").str.contains("抽奖"))["trust"].mean() < 0


def test_other_methods_give_no_ranking(detector, data):
    with pytest.raises(InputError, match="Use deeptrust"):
        trustnet.rank_accounts(detector, data)
