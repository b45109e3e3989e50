"""Features of an account's profile: its counts, names and description."""

from functools import partial

import numpy as np
import polars as pl

from trustnet.data.post_text import LINK, has_contact
from trustnet.data.schema import ANNOTATIONS, USERS
from trustnet.data.windows import ACCOUNT, Windows
from trustnet.features.base import Feature, FeatureGroup, over_users
from trustnet.features.table import FeatureTable
from trustnet.features.units import format_number

_NO_PROFILE = ("user_id", "observed_at", *ANNOTATIONS)
_NAMES = ("screen_name", "name")
# Only whether these are filled in counts. A gender or a place is never evidence.
_DETAILS = ("location", "url", "gender", "birthday", "education", "company", "occupation", "hometown", "tags")

_portable = partial(Feature, portable=True)
_of_text = partial(Feature, zero_may_be_unknown=True)  # exports write an uncollected text as an empty one
_followers, _following, _posts = pl.col("followers"), pl.col("following"), pl.col("post_count")
_likes = pl.col("likes_given")
_age_days = (pl.col("seen_at") - pl.col("created_at")).dt.total_seconds().clip(0) / 86400
_seniority = (pl.col("level") + 1) ** 2  # each level takes longer to reach than the last


def _quote(description: str, *counts: pl.Expr) -> pl.Expr:
    return pl.format(description, *map(format_number, counts))


_follow_counts = _quote("follows {} accounts and has {} followers", _following, _followers)
_activity = _quote("follows {} accounts and has {} posts", _following, _posts)

FEATURES = [
    _portable("followers", "followers", _followers, quote=_follow_counts),
    _portable(
        "following",
        "accounts followed",
        _following,
        quote=_activity,
        conduct=(_following >= 1000) & (_following >= 3 * _posts) & (2 * _following >= _followers),
    ),
    Feature("mutual_followers", "mutual followers", pl.col("mutual_followers")),
    _portable("post_count", "posts in all", _posts, quote=_activity),
    _portable("likes_given", "likes given", _likes, monotone_direction=-1),
    _portable("listed", "lists that it is on", pl.col("listed"), monotone_direction=-1),
    Feature("level", "platform level", pl.col("level"), monotone_direction=-1),
    _portable("verified", "verified", pl.col("verified"), "flag", -1, zero_may_be_unknown=True),
    _portable("default_avatar", "default avatar", pl.col("default_avatar"), "flag", 1, zero_may_be_unknown=True),
    Feature(
        "follower_ratio",
        "followers per account followed",
        _followers / (_following + 1),
        monotone_direction=-1,
        quote=_follow_counts,
    ),
    # The added ones keep an account that has just been opened, and follows nobody, in the middle.
    _portable(
        "follower_share",
        "share of its ties that are followers",
        (_followers + 3) / (_followers + _following + 6),
        "share",
        -1,
        quote=_follow_counts,
        conduct=(_following >= 500) & (_following >= 10 * _followers),
    ),
    _portable(
        "follow_pressure",
        "accounts followed, squared, per follower",
        _following**2 / (_followers + 1),
        monotone_direction=1,
        quote=_follow_counts,
    ),
    _portable(
        "posts_per_follower",
        "posts per follower",
        _posts / (_followers + 1),
        quote=_quote("has {} posts and {} followers", _posts, _followers),
    ),
    _portable(
        "posts_per_following",
        "posts per account followed",
        _posts / (_following + 1),
        quote=_activity,
        conduct=(_posts >= 1000) & (_following <= 10),
    ),
    _portable(
        "likes_per_post",
        "likes given per post",
        (_likes + 1) / (_posts + 20),
        monotone_direction=-1,
        quote=_quote("has {} posts and has liked {}", _posts, _likes),
        conduct=(_posts >= 2000) & (_posts >= 1000 * _likes),
    ),
    Feature("posts_for_level", "posts for its level", _posts / _seniority),
    Feature("followers_for_level", "followers for its level", _followers / _seniority),
    Feature("following_for_level", "accounts followed for its level", _following / _seniority),
    Feature("mutual_share", "share of follows returned", pl.col("mutual_followers") / (_following + 1), "share"),
    _portable("age_days", "age in days", _age_days, monotone_direction=-1),
    _portable("lifetime_posts_per_day", "posts a day over its life", _posts / (_age_days + 1)),
    *(
        _of_text(f"{name}_length", f"characters in the {name.replace('_', ' ')}", pl.col(name).str.len_chars())
        for name in _NAMES
    ),
    _portable(
        "description_length",
        "characters in the description",
        pl.col("description").str.len_chars(),
        monotone_direction=-1,
        zero_may_be_unknown=True,
    ),
    *(
        _of_text(f"{name}_digits", f"digits in the {name}", pl.col(name).str.count_matches(r"\d"))
        for name in ("name", "description")
    ),
    _portable(
        "screen_name_digits",
        "digits in the screen name",
        pl.col("screen_name").str.count_matches(r"\d"),
        monotone_direction=1,
        zero_may_be_unknown=True,
    ),
    _of_text(
        "description_contact",
        "a link or contact details in the description",
        pl.col("description").str.contains(LINK) | has_contact(pl.col("description")),
        "flag",
        1,
    ),
    *(_of_text(f"has_{name}", f"{name} filled in", pl.col(name) != "", "flag") for name in _DETAILS),
]


class ProfileFeatures(FeatureGroup):
    """The profile features, and each extra numeric column of `users` under its own name."""

    is_thread_safe = True

    def compute(self, windows: Windows, device: str) -> FeatureTable:
        users = windows.users
        own = [
            Feature(name, name.replace("_", " "), pl.col(name))
            for name in users.drop(USERS.columns, strict=False).columns
        ]
        moments: list[pl.Series] = [users["observed_at"]] if "observed_at" in users.columns else []
        if "created_at" in windows.posts.columns:
            last_posts = windows.posts.group_by(ACCOUNT).agg(pl.col("created_at").max())
            moments.append(windows.per_account(last_posts).to_series())
        if moments:
            users = users.with_columns(seen_at=pl.coalesce(moments))
        table = over_users(own, windows.users) | over_users(FEATURES, users)
        # An author known only from its posts has not left its profile empty: nobody has fetched it.
        filled = (
            pl.nth(n).cast(pl.String) != "" for n, name in enumerate(windows.users.columns) if name not in _NO_PROFILE
        )
        unfetched = (
            ~windows.users.with_columns(filled=pl.any_horizontal(False, *filled))["filled"].fill_null(False).to_numpy()
        )
        for values in table.scalars.values():
            values[unfetched] = np.nan
        return table
