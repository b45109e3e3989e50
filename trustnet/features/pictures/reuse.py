"""Pictures that an account posts again, or that other accounts post too."""

from collections.abc import Iterable
from dataclasses import replace

import polars as pl

from trustnet.data.accounts import Accounts
from trustnet.data.windows import ACCOUNT, Windows
from trustnet.features.base import MIN_ACCOUNTS_TO_COMPARE, CrossAccountGroup, Feature, over_posts
from trustnet.features.pictures.near_duplicates import near_duplicate_keys, picture_hashes
from trustnet.features.table import FeatureTable

_repeats = pl.len() - pl.col("picture").n_unique()
_shared = pl.col("picture").filter("is_shared").n_unique()
FEATURES = [
    Feature(
        "repeated_picture_share",
        "share of pictures that it had posted before",
        pl.when(pl.col("post").n_unique() > 1).then(_repeats / pl.len()),
        "share",
        varies_with_depth=True,
        quote=pl.format("{} of {} pictures repeat an earlier one", _repeats, pl.len()),
    ),
    Feature(
        "shared_picture_share",
        "share of pictures that other accounts post too",
        _shared / pl.col("picture").n_unique(),
        "share",
        grows_with_input=True,
        quote=pl.format("{} of {} pictures are also posted by other accounts", _shared, pl.col("picture").n_unique()),
    ),
]


class PictureReuseFeatures(CrossAccountGroup):
    """Near-duplicates among the pictures of original posts. A repost shows someone else's picture, and is left out."""

    def applies_to(self, accounts: Accounts) -> bool:
        return "images" in accounts.posts

    def compare(self, users: pl.DataFrame, shards: Iterable[tuple[int, Windows]]) -> FeatureTable:
        parts = []
        for first, windows in shards:
            if "images" not in windows.posts:  # all shards have the same columns
                return FeatureTable(users.height)
            parts.append(_hashed_pictures(windows).with_columns(pl.col(ACCOUNT) + first))
        rows = pl.concat(parts)
        # The shots of a burst in one post are alike, and are no reuse.
        rows = rows.select(ACCOUNT, "post", picture=near_duplicate_keys(rows["hash"])).unique()
        if users.height >= MIN_ACCOUNTS_TO_COMPARE:
            rows = rows.with_columns(is_shared=pl.col(ACCOUNT).n_unique().over("picture") > 1)
        return over_posts(FEATURES, Windows(users, rows), "own posts")


def _hashed_pictures(windows: Windows) -> pl.DataFrame:
    posts = windows.posts.filter(pl.all_horizontal(True, pl.col("^is_repost$").ne_missing(True)))
    rows = replace(windows, posts=posts).picture_pairs()
    hashes = picture_hashes(windows.folder, rows["image"].unique().to_list())
    return rows.join(hashes.filter("is_readable", ~pl.col("is_blank")), "image").select(ACCOUNT, "post", "hash")
