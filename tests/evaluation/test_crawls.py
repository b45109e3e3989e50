"""A verdict describes the account, and not how it was crawled."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from people import joined, people

import trustnet
from trustnet import Detector, read_accounts
from trustnet.evaluation.crawl_changes import changed_crawls

GENERAL = trustnet.load()
SEEDS = st.integers(10, 10_000)


@pytest.fixture(scope="module")
def trained():
    """Its fakes look as a poor crawl makes people look: few posts, no reposts, on the hour, and no followers."""
    genuine, fake = people(150, 1), people(150, 2)
    fake["users"] = fake["users"].with_columns(pl.col("followers", "post_count") // 30 + 1, label=pl.lit("fake"))
    posts = fake["posts"].filter(~pl.col("is_repost")).group_by("user_id").tail(9)
    fake["posts"] = posts.with_columns(pl.col("created_at").dt.truncate("20m"))
    genuine["users"] = genuine["users"].with_columns(label=pl.lit("genuine"))
    return Detector().fit(joined(genuine, fake))


@pytest.mark.parametrize("model", ["general", "trained"])
@settings(max_examples=2)
@given(seed=SEEDS)
def test_no_change_of_crawl_accuses_people(trained, model, seed):
    detector, accounts = GENERAL if model == "general" else trained, read_accounts(people(200, seed))
    before = detector.score(accounts)["verdict"] == "fake"
    accused = {name: detector.score(crawl)["verdict"] == "fake" for name, crawl in changed_crawls(accounts)}
    assert len(accused) == 8 and before.mean() <= 0.02
    assert [name for name, now in accused.items() if (now & ~before).mean() > 0.01] == []


@settings(max_examples=5)
@given(SEEDS, st.integers(1, 150), st.sampled_from([1, 20]))
def test_small_or_quiet_people_are_not_fake(seed, posts, shrinkage):
    crawl = people(100, seed)
    crawl["users"] = crawl["users"].with_columns(pl.col("followers", "following") // shrinkage, post_count=posts)
    assert (GENERAL.score(crawl)["verdict"] == "fake").mean() <= 0.05


@settings(max_examples=4)
@given(SEEDS, st.integers(1, 80))
def test_other_accounts_and_unused_columns_move_no_general_score(seed, count):
    crawl, others = people(count, seed), people(120, 0)
    crawl["posts"] = crawl["posts"].with_columns(pl.col("is_repost") & (seed % 2 == 0))
    texts = dict.fromkeys(["location", "description", "screen_name"], pl.lit("somewhere 7"))
    others["users"] = others["users"].with_columns(**texts, verified=True, listed=3)
    others["posts"] = others["posts"].with_columns(pl.col("created_at").dt.truncate("1d"), client=pl.lit("web"))
    together = joined(crawl, others)
    together["users"] = together["users"].with_columns(pl.col(list(texts)).fill_null(""), karma=pl.int_range(pl.len()))
    alone, among = (GENERAL.score(each)["fake_probability"][:count] for each in (crawl, together))
    np.testing.assert_allclose(among, alone, atol=1e-3)
