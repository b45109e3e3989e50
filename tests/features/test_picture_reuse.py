import io
import logging

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist
from sklearn.metrics import adjusted_rand_score

from trustnet import Detector, convert, find_groups, read_accounts
from trustnet.data.shards import open_shards
from trustnet.features.pictures import near_duplicates
from trustnet.features.pictures.near_duplicates import MAX_DISTANCE, near_duplicate_keys
from trustnet.features.pictures.perceptual_hash import BITS, perceptual_hash

USERS = pl.DataFrame({"user_id": [f"u{number:03}" for number in range(200)]})


def scene(seed):
    coarse = np.random.default_rng(seed).integers(0, 256, (6, 8, 3), np.uint8)
    return Image.fromarray(coarse).resize((240, 180), Image.Resampling.BICUBIC)


def altered(picture, seed):
    """Cropped, resized and compressed, each time differently."""
    rng, file = np.random.default_rng(seed), io.BytesIO()
    left, top, right, bottom = rng.uniform(0, 0.03, 4) * (picture.size * 2)
    box, width = (left, top, picture.width - right, picture.height - bottom), int(rng.integers(120, 300))
    picture.resize((width, width * 3 // 4), box=box).save(file, "JPEG", quality=int(rng.integers(50, 90)))
    return Image.open(file)


def distance(first, second):
    return (int.from_bytes(perceptual_hash(first)) ^ int.from_bytes(perceptual_hash(second))).bit_count()


@settings(max_examples=20)
@given(st.integers(0, 10**6))
def test_a_copy_is_near_and_another_picture_is_not(seed):
    picture = scene(seed)
    assert distance(picture, altered(picture, seed)) <= MAX_DISTANCE < distance(picture, scene(seed + 1))


@pytest.mark.parametrize("exact_up_to", [10**6, 0])
def test_keys_are_the_connected_components_of_all_pairs(exact_up_to, monkeypatch):
    monkeypatch.setattr(near_duplicates, "_EXACT_UP_TO", exact_up_to)
    rng = np.random.default_rng(0)
    originals = np.append(rng.integers(400, size=900), [0] * 100)  # one has more copies than a search returns
    bits = (rng.random((400, BITS)) < 0.5)[originals] ^ (rng.random((1000, BITS)) < 0.02)
    expected = connected_components(cdist(bits, bits, "hamming") * BITS <= MAX_DISTANCE)[1]
    hashes = pl.Series(list(map(bytes, np.packbits(bits, axis=1))))
    keys = near_duplicate_keys(hashes)
    assert adjusted_rand_score(expected, keys) == 1
    assert near_duplicate_keys(hashes.reverse()).reverse().equals(keys)


def posted(folder, shown):
    """Accounts whose posts each show a fresh copy of a scene. `shown` has the account's number and the scene's."""
    rows = []
    for number, (account, seed) in enumerate(shown):
        altered(scene(seed), number).save(folder / f"{number}.jpg")
        rows.append({"user_id": f"u{account:03}", "images": f"{number}.jpg", "is_repost": False})
    return pl.DataFrame(rows)


def features(group, folder, **tables):
    accounts = read_accounts({"users": USERS} | tables, pictures=folder)
    table = Detector(config={"features": {group: None}}).feature_table(accounts)
    return {name: values.tolist() for name, values in table.scalars.items()}


def test_reuse_within_and_between_accounts_leaves_out_reposts_and_blank_pictures(tmp_path):
    posts = posted(tmp_path, [(0, 0), (0, 0), (0, 0), (0, 1), (1, 1), (1, 2), (2, 3), (3, 3)])
    posts[7, "is_repost"] = True
    Image.new("RGB", (50, 50), "white").save(tmp_path / "blank.png")
    blank = pl.DataFrame({"user_id": ["u001", "u002"], "images": "blank.png", "is_repost": False})
    found = features("picture_reuse", tmp_path, posts=pl.concat([posts, blank]))
    np.testing.assert_array_equal(found["repeated_picture_share"][:4], [0.5, 0, np.nan, np.nan])
    np.testing.assert_array_equal(found["shared_picture_share"][:4], [0.5, 0.5, 0, np.nan])


def test_copies_are_found_across_shards(tmp_path, monkeypatch):
    posted(tmp_path, [(0, 0), (100, 1), (199, 0)]).write_parquet(tmp_path / "posts.parquet")
    USERS.write_csv(tmp_path / "users.csv")
    monkeypatch.setattr(f"{open_shards.__module__}.SHARD_ACCOUNTS", 80)
    rows = Detector(config={"features": {"picture_reuse": None}}).features(tmp_path)
    assert rows["shared_picture_share"].drop_nulls().to_list() == [1, 0, 1]


def test_altered_copies_make_a_ring_and_a_meme_does_not(tmp_path):
    ring = [(account, seed) for account in range(6) for seed in range(5)]
    meme = [(account, seed) for account in range(10, 50) for seed in (9, 100 + account)]
    found = find_groups(read_accounts({"users": USERS, "posts": posted(tmp_path, ring + meme)}, pictures=tmp_path))
    assert found["user_id"].to_list() == USERS["user_id"].head(6).to_list()


@pytest.fixture
def avatars(tmp_path):
    folder = tmp_path / "data"
    folder.mkdir()
    for number, seed in enumerate([0, 0, 0, 1, 2, 2]):
        altered(scene(seed), number).resize((48, 48)).save(folder / f"{number}.jpg")
    Image.new("RGB", (48, 48), "teal").save(folder / "blank.png")
    names = [*(f"{number}.jpg" for number in range(6)), "blank.png", "blank.png", "gone.jpg", "https://a.example/a.jpg"]
    users = USERS.with_columns(avatar=pl.Series(names + [None] * 190), default_avatar=pl.row_index().is_in([4, 5]))
    users.write_csv(folder / "users.csv")
    return folder


def test_avatars_are_blank_or_shared_and_having_one_counts_for_nothing(avatars, caplog):
    with caplog.at_level(logging.WARNING):
        found = features("avatars", avatars, users=pl.read_csv(avatars / "users.csv"))
    assert found == {"avatar_sharers": [2] * 3 + [0] * 197, "blank_avatar": [0] * 6 + [1] * 2 + [0] * 192}
    assert "1 of 8 avatars count as missing" in caplog.text


def test_convert_copies_the_avatars(avatars, tmp_path):
    convert(avatars, tmp_path / "converted")
    rows = Detector(config={"features": {"avatars": None}}).features(tmp_path / "converted")
    assert rows["avatar_sharers"].head(4).to_list() == [2, 2, 2, 0]
