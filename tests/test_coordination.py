from datetime import UTC, datetime, timedelta

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from polars.testing import assert_frame_equal
from scipy.stats import poisson
from sklearn.metrics import adjusted_rand_score

from trustnet import Detector, InputError, find_groups, read_accounts, synthesize
from trustnet.features.coordination import chance
from trustnet.features.coordination.chance import unlikely_pairs
from trustnet.features.coordination.sketches import SHINGLE_BYTES, minhash, near_copies

START = datetime(2024, 1, 1, tzinfo=UTC)
IDS = [f"u{number:03}" for number in range(300)]
RING = IDS[100:106]


def groups_in(posts, folder=None):
    tables = {"users": pl.DataFrame({"user_id": IDS}), "posts": pl.DataFrame(posts)}
    return find_groups(read_accounts(tables, pictures=folder))


@given(st.text("abcdefgh今天", min_size=30, max_size=60), st.integers(0, 30))
def test_minhash_estimates_jaccard(text, cut):
    texts = [text, text[cut:] + "xyz" * 3]
    first, second = (
        {raw[i : i + SHINGLE_BYTES] for i in range(len(raw) - SHINGLE_BYTES + 1)} for raw in map(str.encode, texts)
    )
    ours, theirs = minhash(pl.Series(texts), np.ones(1 << 22, np.float32))
    assert (ours == theirs).mean() == pytest.approx(len(first & second) / len(first | second), abs=0.25)


def test_rewordings_share_a_number_and_other_texts_do_not():
    texts = [
        "thisserumchangedmyskininjusttwoweeksordernowwhilestockslast",
        "wowthisserumchangedmyskininonlytwoweeksordernowwhilestockslast",
        "thecouncilwillvoteonthenewbusroutesatitsmeetingonthursday",
        "这款面膜真的太好用了用完皮肤又白又嫩姐妹们快来下单",
        "这款面膜真的很好用用完皮肤又白又嫩大家快来下单",
    ]
    assert adjusted_rand_score([0, 0, 1, 2, 2], near_copies(lambda: [(np.arange(5), pl.Series(texts))], 5)) == 1


def test_ties_against_comparing_all_pairs(monkeypatch):
    monkeypatch.setattr(chance, "_PAIRS_AT_ONCE", 500)
    uses = np.random.default_rng(0).random((60, 2000)) < 0.006
    for start, shared in enumerate(range(3, 13)):
        uses[2 * start : 2 * start + 2, 20 * start : 20 * start + shared] = True
    common = uses.astype(int) @ uses.T
    expected = np.outer(uses @ (uses.sum(0) - 1), uses.sum(1) / uses.sum())
    tied = (
        (poisson.sf(common - 1, np.maximum(expected, expected.T)) < 0.01 / 60) & (common >= 3) & ~np.eye(60, dtype=bool)
    )
    found = unlikely_pairs(pl.DataFrame(np.argwhere(uses), ["account", "act"], orient="row"), 60)
    assert 0 < tied.sum() < 20
    assert sorted(found.rows()) == [tuple(pair) for pair in np.argwhere(tied)]


def test_shared_links_make_a_group():
    posts = [{"user_id": user, "text": f"http://a.example/{user}/{n}"} for user in IDS for n in range(10)]
    posts += [{"user_id": user, "text": f"http://b.example/{n}."} for user in RING for n in range(8)]
    found = groups_in(posts)
    assert found["user_id"].to_list() == RING
    assert found["evidence"][0].startswith("8 links in common, such as http://b.example/")


def test_the_same_picture_under_other_names_makes_a_group(tmp_path):
    posts = []
    for user in IDS:
        for n in range(8):
            (tmp_path / f"{user}-{n}").write_text(str(n) if user in RING else f"{user}-{n}")
            posts.append({"user_id": user, "images": f"{user}-{n}"})
    assert groups_in(posts, tmp_path)["user_id"].to_list() == RING


def timeline(users, seconds):
    return [
        {"user_id": user, "created_at": START + timedelta(seconds=int(second))}
        for user, own in zip(users, seconds, strict=True)
        for second in own
    ]


@pytest.mark.parametrize("resolution", [1, 60])
def test_posting_together_makes_a_group_but_being_awake_together_does_not(resolution):
    rng = np.random.default_rng(0)
    everyone = rng.integers(0, 10**7, (300, 20))
    signal = rng.integers(0, 10**7, 16) + rng.integers(0, 4, (6, 16))
    watching_a_match = 5 * 10**6 + rng.integers(0, 3600, (8, 60))
    parts = ((IDS, everyone), (RING, signal), (IDS[:8], watching_a_match))
    found = groups_in(
        [post for users, seconds in parts for post in timeline(users, seconds // resolution * resolution)]
    )
    assert found["user_id"].to_list() == RING
    assert "moments of posting together" in found["evidence"][0]


def test_viral_posts_make_no_group():
    ids = pl.int_range(100_000, eager=True).cast(pl.String).alias("user_id").to_frame()
    viral = pl.DataFrame(
        {
            "text": [
                f"{word} is spreading everywhere today http://a.example/{word}"
                for word in ("a" * 30, "b" * 30, "c" * 30)
            ]
        }
    )
    assert find_groups({"users": ids, "posts": ids.join(viral, how="cross").with_columns(created_at=START)}).is_empty()


def test_planted_rings_are_found_in_any_row_order(run, tmp_path):
    synthesize(tmp_path / "data", users=1500, posts=15, pictures=0, rings=6)
    assert run("groups", tmp_path / "data", "--out", tmp_path / "groups.parquet")[0] == 0
    found, truth = pl.read_parquet(tmp_path / "groups.parquet"), pl.read_csv(tmp_path / "data/rings.csv")
    both = found.join(truth, on="user_id")
    assert both.height > 0.9 * max(found.height, truth.height)
    assert adjusted_rand_score(both["ring"], both["group"]) > 0.95
    accounts = read_accounts(tmp_path / "data")
    backwards = {"users": accounts.users.reverse(), "posts": accounts.posts.reverse()}
    assert_frame_equal(find_groups(backwards), found)
    sizes = Detector(config={"features": {"coordination": None}}).features(accounts).join(found, on="user_id")
    assert (sizes["coordinated_accounts"] == sizes["group_size"]).all()


def test_groups_need_posts():
    with pytest.raises(InputError, match="needs posts with text, created_at or images"):
        find_groups(pl.DataFrame({"user_id": ["a"]}))
