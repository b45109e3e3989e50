"""Blank avatars, and avatars that several accounts share."""

from collections.abc import Iterable

import polars as pl

from trustnet.data.accounts import Accounts
from trustnet.data.io.picture_files import report_unread
from trustnet.data.windows import Windows
from trustnet.features.base import MIN_ACCOUNTS_TO_COMPARE, CrossAccountGroup, Feature, over_users
from trustnet.features.pictures.near_duplicates import near_duplicate_keys, picture_hashes
from trustnet.features.table import FeatureTable

# Whether a crawl has an account's avatar depends on the crawl, and on whether the account was since removed. A null
# would tell a head so. An account without a file therefore gets the values of one with an ordinary avatar.
FEATURES = [
    Feature("blank_avatar", "blank avatar", pl.col("is_blank").fill_null(False), "flag", 1, zero_may_be_unknown=True),
    Feature(
        "avatar_sharers",
        "other accounts with the same avatar",
        pl.col("sharers").fill_null(0),
        monotone_direction=1,
        grows_with_input=True,
        zero_may_be_unknown=True,
    ),
]


class AvatarFeatures(CrossAccountGroup):
    """Whether an avatar is blank, and how many other accounts have a near-duplicate of it."""

    def applies_to(self, accounts: Accounts) -> bool:
        return "avatar" in accounts.users

    def compare(self, users: pl.DataFrame, shards: Iterable[tuple[int, Windows]]) -> FeatureTable:
        if "avatar" not in users:
            return FeatureTable(users.height)
        folder = next(iter(shards))[1].folder
        # Many exports give the avatar's URL, which names no file.
        names = users["avatar"].filter((users["avatar"] != "") & ~users["avatar"].str.contains("://")).unique()
        hashes = picture_hashes(folder, names.to_list()).filter("is_readable")
        report_unread(names, hashes["image"], folder, "avatars")
        if hashes.is_empty():
            return FeatureTable(users.height)
        hashes = hashes.select("is_blank", avatar="image", picture=near_duplicate_keys(hashes["hash"]))
        rows = users.select("avatar", "^default_avatar$").join(hashes, "avatar", "left", maintain_order="left")
        if users.height >= MIN_ACCOUNTS_TO_COMPARE:
            is_own = ~pl.col("is_blank") & pl.all_horizontal(True, pl.col("^default_avatar$").ne_missing(True))
            rows = rows.with_columns(sharers=pl.when(is_own).then(is_own.sum().over("picture") - 1))
        return over_users(FEATURES, rows)
