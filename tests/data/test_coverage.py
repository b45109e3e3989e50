"""What a crawl collected, and how precise its times are."""

import logging

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from people import DAY, joined, people, timeline, waking_seconds
from polars.testing import assert_frame_equal

from trustnet import Detector, read_accounts
from trustnet.data import shards
from trustnet.data.time_precision import time_precision
from trustnet.data.windows import cut_windows

CRAWL = people(80, 0)


def precision_of(seconds, crawl_precision=1):
    return time_precision(timeline("a", seconds), "user_id", crawl_precision)["time_precision"].item()


@given(st.integers(0, 1000), st.sampled_from([1, 60, 3600, DAY]), st.integers(0, 3599))
def test_rounding_is_found_whatever_the_clock_that_it_counts_from(seed, step, offset):
    seconds = waking_seconds(np.random.default_rng(seed), 20, 30) // step * step
    assert precision_of(seconds + offset * (step > 60)) == step


def test_dates_among_clocks_count_as_dates():
    seconds = waking_seconds(np.random.default_rng(0), 20, 90)
    older = np.arange(len(seconds)) < 0.6 * len(seconds)
    assert precision_of(np.where(older, seconds // DAY * DAY + 16 * 3600, seconds)) == DAY


@pytest.mark.parametrize("hours", [[9], [1, 5, 10], range(24)])
def test_a_schedule_is_not_rounding_unless_the_whole_crawl_is_rounded(hours):
    seconds = [day * DAY + hour * 3600 for day in range(14) for hour in hours]
    assert (precision_of(seconds), precision_of(seconds, 3600)) == (60, 3600)


def test_a_post_on_every_date_is_no_schedule():
    assert precision_of(np.arange(30) * DAY) == precision_of(np.arange(30) * DAY + 16 * 3600) == DAY


def test_the_summary_says_what_was_not_collected(caplog):
    users = CRAWL["users"].with_columns(followers=0, description=pl.lit(""))
    posts = CRAWL["posts"].with_columns(pl.col("created_at").dt.truncate("1h"), is_repost=False, likes=0)
    with caplog.at_level(logging.INFO, "trustnet"):
        features = Detector().features({"users": users, "posts": posts})
    assert "whole hours" in caplog.text and "followers, description, is_repost, likes." in caplog.text
    assert not {"followers", "description_length", "repost_share", "likes_sum"} & set(features.columns)
    assert features["equal_gaps"].count() == 0 < features["hour_entropy"].count()


def test_one_stray_account_does_not_make_a_column_collected():
    crawl = people(120, 1)
    crawl["users"] = crawl["users"].with_columns(followers=0)
    features = Detector().features(joined(crawl, {"users": pl.DataFrame({"user_id": ["new"], "followers": [7]})}))
    assert features["followers"].drop_nulls().to_list() == [7]


def test_an_account_with_posts_and_a_count_of_none_was_not_fetched():
    users = pl.DataFrame({"user_id": ["posted", "silent"], "followers": 0, "post_count": 0, "following": 9})
    features = Detector().features({"users": users, "posts": timeline("posted", [0])})
    assert features.select("followers", "following").rows() == [(None, 9), (0, 9)]


def test_a_large_input_is_assessed_as_a_small_one_is(monkeypatch):
    crawl = CRAWL | {"posts": pl.concat([CRAWL["posts"]] * 2).with_columns(likes=0)}
    whole = Detector().features(crawl)
    monkeypatch.setattr(shards, "_POSTS_IN_MEMORY", 10)
    assert_frame_equal(Detector().features(crawl), whole)
    assert "likes_sum" not in whole


def test_posts_without_times_are_sampled_evenly_in_any_row_order():
    posts = pl.DataFrame({"user_id": "a", "text": [f"{number:03}" for number in range(100)]})
    for rows in (posts, posts.reverse()):
        assert cut_windows(read_accounts(rows), 4).posts["text"].to_list() == ["000", "025", "050", "075"]
