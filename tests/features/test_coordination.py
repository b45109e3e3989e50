import itertools
import math
from datetime import UTC, datetime

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from sklearn.metrics import adjusted_rand_score

from trustnet import Detector, InputError, find_groups, read_accounts, synthesize
from trustnet.core.workers import Workers, local_workers
from trustnet.data import shards
from trustnet.data.io.cells import TIME
from trustnet.data.spill import load_blocks, spill
from trustnet.data.synthetic.rings import posts_in_common
from trustnet.data.windows import cut_windows
from trustnet.features.coordination import acts, biclusters, moments, near_copies, products, sharers
from trustnet.features.coordination.acts import collect_acts
from trustnet.features.coordination.biclusters import Biclusters
from trustnet.features.coordination.incidence import Incidence
from trustnet.features.coordination.merging import merge
from trustnet.features.coordination.sketches import SHINGLE_BYTES, minhash, shingle
from trustnet.features.coordination.validation import log_false_alarms

START = int(datetime(2024, 1, 1, tzinfo=UTC).timestamp())
HOUR, DAY = 3600, 86400
KINDS = ["texts", "links", "reposts", "moments"]
EVIDENCE = ["texts posted alike", "links in common", "reposted sources in common", "moments of posting together"]
seeds = st.integers(0, 2**32 - 1)


def ids(count):
    return pl.Series("user_id", [f"u{number:04}" for number in range(count)])


def timeline(users, seconds):
    """A row of `seconds` after START for each user."""
    times = pl.Series((START + np.ravel(seconds)) * 1_000_000).cast(TIME)
    return pl.DataFrame(
        {"user_id": users.gather(np.repeat(np.arange(len(users)), len(seconds[0]))), "created_at": times}
    )


def everyday(users, rng):
    return timeline(users, rng.integers(300 * DAY, size=(len(users), 10)))


def choices(accounts, each, among, rng, skew=0):
    """Accounts x acts. Each account does `each` acts, whose popularity follows Zipf's law with exponent `skew`."""
    keys = rng.gumbel(size=(accounts, among)) - skew * np.log(np.arange(1, among + 1))
    return (-keys).argsort(1).argsort(1) < each


def groups_in(users, *posts, folder=None):
    tables = {"users": users.to_frame(), "posts": pl.concat(map(pl.DataFrame, posts), how="diagonal")}
    return find_groups(read_accounts(tables, pictures=folder))


def sets_of(found):
    return found.group_by("group", maintain_order=True).agg("user_id")["user_id"].to_list()


def planted(accounts, kind, rng, *rings):
    """The groups among everyday accounts, of which each of `rings` is the members and what they take part in."""
    users = ids(accounts)
    posts = everyday(users, rng)
    extra = [posts_in_common(users[rows], part, kind, posts["created_at"], rng) for rows, part in rings]
    return groups_in(users, posts, *extra)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    ("size", "accounts", "each", "among"),
    [(5, 300, 4, 5), (10, 300, 6, 10), (60, 1000, 3, 5), (150, 1000, 3, 5), (40, 50, 6, 8), (5000, 6000, 3, 5)],
)
def test_a_ring_is_one_group(kind, size, accounts, each, among):
    rng = np.random.default_rng(0)
    found = planted(accounts, kind, rng, (slice(size), choices(size, each, among, rng)))
    assert sets_of(found) == [ids(size).to_list()]
    assert f" {EVIDENCE[KINDS.index(kind)]}, such as" in found["evidence"][0]
    assert ";" not in found["evidence"][0]


@settings(max_examples=15, deadline=None, derandomize=True)
@given(seeds, st.sampled_from(KINDS), st.lists(st.integers(8, 200), min_size=2, max_size=4), st.integers(5, 10))
def test_several_rings_stay_apart(seed, kind, sizes, among):
    rng, ends = np.random.default_rng(seed), np.cumsum(sizes)
    rings = [
        (slice(end - n, end), choices(n, math.ceil(0.7 * among), among, rng))
        for n, end in zip(sizes, ends, strict=True)
    ]
    assert sorted(sets_of(planted(1000, kind, rng, *rings))) == [ids(1000)[rows].to_list() for rows, _ in rings]


def test_an_account_in_two_rings_does_not_join_them():
    rings = (slice(30), np.ones((30, 8))), (slice(29, 49), np.ones((20, 6)))
    assert sets_of(planted(300, "links", np.random.default_rng(0), *rings)) == [
        ids(30).to_list(),
        ids(49)[30:].to_list(),
    ]


def test_a_ring_that_shares_out_many_acts_is_found():
    rng = np.random.default_rng(0)
    assert sets_of(planted(1000, "links", rng, (slice(30), choices(30, 40, 150, rng)))) == [ids(30).to_list()]


def test_those_who_share_one_act_of_a_ring_are_not_members():
    rng = np.random.default_rng(0)
    takes_part = np.vstack([choices(50, 6, 8, rng), choices(40, 1, 8, rng)])
    assert sets_of(planted(300, "links", rng, (slice(90), takes_part))) == [ids(50).to_list()]


@pytest.mark.parametrize("sharers", [100, 1000])
@pytest.mark.parametrize(
    ("each", "among", "skew"),
    [(1, 1, 0), (3, 3, 0), (1, 5, 0), (3, 8, 0), (4, 10, 0), (3, 10, 1), (5, 20, 1), (7, 30, 0)],
)
def test_sharing_popular_things_makes_no_group(sharers, each, among, skew):
    rng = np.random.default_rng(0)
    assert planted(1000, "links", rng, (slice(sharers), choices(sharers, each, among, rng, skew))).is_empty()


def test_stock_phrases_make_no_group():
    rng, users = np.random.default_rng(0), ids(1000)
    phrases = pl.Series([letter * 30 for letter in "abcdef"]).gather(rng.integers(6, size=10_000))
    assert groups_in(users, everyday(users, rng).with_columns(text=phrases)).is_empty()


def test_a_viral_post_with_many_links_and_pictures_is_one_act(tmp_path):
    for name in "abcdef":
        (tmp_path / name).write_text(name)
    text = "Look at all of these, they are spreading everywhere " + " ".join(f"http://a.example/{n}" for n in range(6))
    posts = {"user_id": ids(50), "text": [text] * 50, "images": [list("abcdef")] * 50}
    assert groups_in(ids(300), posts, folder=tmp_path).is_empty()


def test_a_link_in_every_post_does_not_hide_the_others():
    posts = [
        {"user_id": user, "text": f"http://home.example/ http://b.example/{n}."}
        for number, user in enumerate(ids(10))
        for n in range(8)
        if n != number
    ]
    assert sets_of(groups_in(ids(300), posts)) == [ids(10).to_list()]


@pytest.mark.parametrize("celebrities", [1, 5])
def test_reposting_celebrities_again_and_again_makes_no_group(celebrities):
    posts = timeline(ids(100), np.random.default_rng(0).integers(300 * DAY, size=(100, 20)))
    posts = posts.with_columns(
        repost_of=(pl.int_range(pl.len()) % celebrities).cast(pl.String), text=pl.lit("转发微博")
    )
    assert groups_in(ids(300), posts).is_empty()


def test_the_same_picture_under_other_names_makes_a_group(tmp_path):
    posts = []
    for number, user in enumerate(ids(100)):
        for n in range(8):
            (tmp_path / f"{user}-{n}").write_text(str(n) if number < 6 else f"{user}-{n}")
            posts.append({"user_id": user, "images": f"{user}-{n}"})
    assert sets_of(groups_in(ids(100), posts, folder=tmp_path)) == [ids(6).to_list()]


def test_messages_that_differ_in_one_word_are_separate_acts():
    text = "Everyone should go and buy the wonderful product number {} today"
    posts = [{"user_id": user, "text": text.format(n)} for user in ids(10) for n in range(6)]
    assert sets_of(groups_in(ids(300), posts)) == [ids(10).to_list()]


@pytest.mark.parametrize(("precision", "groups"), [(1, 1), (60, 1), (HOUR, 0), (DAY, 0)])
def test_posting_together_makes_a_group_if_times_are_precise(precision, groups):
    rng, users = np.random.default_rng(0), ids(300)
    signal = rng.integers(300 * DAY, size=8) + rng.integers(-55, 55, (12, 8))
    posts = pl.concat([everyday(users, rng), timeline(ids(12), signal)])
    found = groups_in(users, posts.with_columns(pl.col("created_at").dt.truncate(f"{precision}s")))
    assert sets_of(found) == [ids(12).to_list()] * groups


SCHEDULES = {
    "a thread": lambda rng: rng.integers(HOUR, size=(100, 25)),
    "a busy thread": lambda rng: rng.integers(HOUR // 4, size=(100, 10)),
    "hourly": lambda rng: np.tile(np.arange(30) * HOUR, (100, 1)),
    "on some hours": lambda rng: rng.integers(30, size=(100, 25)) * HOUR,
    "daily at nine": lambda rng: np.tile(np.arange(30) * DAY + 9 * HOUR, (100, 1)),
    "most days at half past": lambda rng: rng.integers(20, size=(100, 25)) * DAY + HOUR // 2,
    "weekly": lambda rng: np.tile(np.arange(10) * 7 * DAY, (100, 1)),
}


@pytest.mark.parametrize("accounts", [100, 2000])
@pytest.mark.parametrize("schedule", SCHEDULES)
def test_being_awake_together_or_posting_by_the_clock_makes_no_group(schedule, accounts):
    rng, users = np.random.default_rng(0), ids(accounts)
    seconds = SCHEDULES[schedule](rng)
    found = groups_in(users, everyday(users, rng), timeline(ids(100), seconds + rng.integers(5, size=seconds.shape)))
    assert found.is_empty()


def test_a_daily_signal_off_the_clock_makes_a_group():
    rng, users = np.random.default_rng(0), ids(300)
    seconds = np.arange(8) * DAY + 37 * 60 + rng.integers(60, size=(20, 8))
    assert sets_of(groups_in(users, everyday(users, rng), timeline(ids(20), seconds))) == [ids(20).to_list()]


@given(st.lists(st.integers(-100, 100), min_size=1, max_size=60))
def test_windows_are_short_and_apart_and_the_fullest_is_whole(ticks):
    ticks = np.sort(ticks)
    with local_workers() as workers:
        rows = spill(workers.scratch, pl.DataFrame({"account": 0, "habit": 0.0, "act": ticks}))
        starts = load_blocks(moments.as_moments(workers, [rows]))["act"].to_numpy()
    distinct, counts = np.unique(starts, return_counts=True)
    assert ((starts <= ticks) & (ticks < starts + 13)).all()
    assert counts.max() == max(sum(start <= tick < start + 13 for tick in ticks) for start in ticks)
    assert all(ticks[starts == start].max() < later for start, later in itertools.pairwise(distinct))


def test_false_alarms_against_the_formula(tmp_path):
    rng = np.random.default_rng(0)
    uses, posts = rng.random((1200, 40)) < 0.01, rng.integers(1, 50, 1200)
    uses[:6, :5] |= rng.random((6, 5)) < 0.8
    rows = pl.DataFrame(np.argwhere(uses), ["account", "act"], orient="row")
    blocks = [spill(tmp_path, rows.filter(is_early)) for is_early in (rows["account"] < 4, rows["account"] >= 4)]
    incidence = Incidence.of(Workers(1, tmp_path), blocks, posts)
    assert (incidence.uses.toarray() == uses).all()
    assert (incidence.by_act.toarray() == uses.T).all()
    block = Biclusters(*(sparse.csr_array([np.arange(n) < k], dtype=np.int32) for n, k in ((1200, 6), (40, 5))))
    chance = np.outer(posts / posts.sum(), uses.sum(0))[:6, :5][uses[:6, :5]]
    chance = np.array([max(each, min(2 * each, 0.04)) for each in chance])
    ways = math.comb(1200, 6) * math.comb(40, 5) * math.comb(30, len(chance))
    assert log_false_alarms(block, incidence) == pytest.approx([math.log(ways * chance.prod())], rel=1e-5)


@given(seeds)
def test_products_in_pieces_equal_dense_ones(seed):
    left, right, mask = (np.random.default_rng(seed).random((3, 12, 12)) < 0.4).astype(np.int32)
    whole, factors = left @ right, (sparse.csr_array(left), sparse.csr_array(right))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(products, "_MULTIPLICATIONS_AT_ONCE", 50)
        assert (products.masked_product(*factors, sparse.csr_array(mask)) == whole * mask).all()
        assert (products.overlaps(*factors, lambda row, column, _: row >= column) == np.tril(whole * (whole > 1))).all()


def test_merging_joins_a_set_to_one_larger_set_only():
    sets = [range(10), range(7, 16), [7, 8, 9, 20], range(30, 34)]
    members = sparse.csr_array([np.isin(np.arange(40), each) for each in sets], dtype=np.int32)
    listed, group = merge(members, np.array([-5.0, -50, -5, -5]))
    assert group.tolist() == [1, 0, 1, 2]
    assert listed.filter(group=1)["account"].sort().to_list() == [*range(7), 20]


@pytest.mark.parametrize("weights", [None, np.ones(1 << 22, np.float32)], ids=["plain", "weighted"])
@given(st.text("abcdefgh今天", min_size=30, max_size=60), st.integers(0, 30))
def test_minhash_estimates_jaccard(weights, text, cut):
    texts = [text, text[cut:] + "xyz" * 3]
    first, second = (
        {each[i:].encode()[:SHINGLE_BYTES] for i in range(len(each)) if len(each[i:].encode()) >= SHINGLE_BYTES}
        for each in texts
    )
    ours, theirs = minhash(shingle(pl.Series(texts)), weights)
    assert (ours == theirs).mean() == pytest.approx(len(first & second) / len(first | second), abs=0.3)


def test_rewordings_share_a_number_and_other_texts_do_not(tmp_path):
    texts = [
        "thisserumchangedmyskininjusttwoweeksordernowwhilestockslast",
        "wowthisserumchangedmyskininonlytwoweeksordernowwhilestockslast",
        "thecouncilwillvoteonthenewbusroutesatitsmeetingonthursday",
        "这款面膜真的太好用了用完皮肤又白又嫩姐妹们快来下单",
        "这款面膜真的很好用用完皮肤又白又嫩大家快来下单",
    ]
    parts = [
        near_copies.StoredTexts.of(tmp_path, pl.Series(some, dtype=pl.String)) for some in (texts[:4], [], texts[4:])
    ]
    assert near_copies.near_copies(Workers(1, tmp_path), parts, 0.3).tolist() == [0, 0, 2, 3, 3]


@settings(max_examples=30, deadline=None, derandomize=True)
@given(seeds)
def test_clusters_that_are_united_in_batches_are_the_connected_components(seed):
    batches, parents = np.random.default_rng(seed).integers(60, size=(5, 2, 8)), np.arange(60)
    for left, right in batches:
        near_copies._unite(parents, left, right)
    component = connected_components(sparse.coo_array((np.ones(40), tuple(np.hstack(batches))), (60, 60)), False)[1]
    assert near_copies._roots(parents).tolist() == [component.tolist().index(own) for own in component]


def test_partitions_and_threads_change_no_group(tmp_path, monkeypatch):
    synthesize(tmp_path, users=300, posts=6, pictures=0, rings=3)
    whole = find_groups(tmp_path)
    assert whole["group"].n_unique() >= 2
    monkeypatch.setattr(pl, "thread_pool_size", lambda: 3)
    monkeypatch.setattr(shards, "SHARD_ACCOUNTS", 130)
    monkeypatch.setattr(acts, "_PARTITION_TEXTS", 1000)
    monkeypatch.setattr(sharers, "_PARTITION_ROWS", 1000)
    monkeypatch.setattr(near_copies, "_BUCKET_ROWS", 1000)
    monkeypatch.setattr(moments, "_TICKS_AT_ONCE", 500)
    monkeypatch.setattr(biclusters, "_USES_AT_ONCE", 500)
    assert_frame_equal(find_groups(tmp_path), whole)


def test_acts_are_collected_from_plain_windows():
    def windows(*texts):
        users = ids(len(texts))
        return cut_windows(
            read_accounts({"users": users.to_frame(), "posts": pl.DataFrame([users, pl.Series("text", texts)])}), 5
        )

    acts = collect_acts(iter([(0, windows("http://a.example/", "hi")), (2, windows("see http://a.example/"))]), 4)
    assert acts.posts.tolist() == [1, 1, 1, 0]
    assert acts.by_kind["links"].group_by("act").agg(pl.col("account").sort())["account"].to_list() == [[0, 2]]


def test_planted_rings_are_found_in_any_row_order(run, tmp_path):
    synthesize(tmp_path / "data", users=1500, posts=15, pictures=0, rings=6)
    assert run("groups", tmp_path / "data", "--out", tmp_path / "groups.parquet")[0] == 0
    found, truth = pl.read_parquet(tmp_path / "groups.parquet"), pl.read_csv(tmp_path / "data/rings.csv")
    both = found.join(truth, on="user_id")
    assert both.height > 0.9 * max(found.height, truth.height)
    assert adjusted_rand_score(both["ring"], both["group"]) > 0.95
    accounts = read_accounts(tmp_path / "data")
    shuffled = {name: getattr(accounts, name).sample(fraction=1, shuffle=True, seed=0) for name in ("users", "posts")}
    assert_frame_equal(find_groups(shuffled), found)
    sizes = Detector(config={"features": {"coordination": None}}).features(accounts).join(found, on="user_id")
    assert (sizes["coordinated_accounts"] == sizes["group_size"]).all()


@pytest.mark.parametrize(
    "columns", [{"text": ["hi"]}, {"text": ["a text that is long enough to count"]}, {"created_at": ["2024-01-01"]}]
)
def test_one_post_makes_no_group(columns):
    found = groups_in(ids(1), {"user_id": ids(1)} | columns)
    assert (found.height, found.columns) == (0, ["user_id", "group", "group_size", "evidence"])


def test_groups_need_posts():
    with pytest.raises(InputError, match="needs posts with text, created_at, images or repost_of"):
        find_groups(pl.DataFrame({"user_id": ["a"]}))
