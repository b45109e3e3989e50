"""What an account says about itself, and its counts."""

import polars as pl

from trustnet.data.schema import USERS
from trustnet.data.text import LINK
from trustnet.data.windows import ACCOUNT, Windows
from trustnet.features.base import Feature, FeatureGroup, FeatureTable, over_users

_COUNTS = {
    "followers": "followers",
    "following": "accounts followed",
    "mutual_followers": "mutual followers",
    "post_count": "posts in all",
    "likes_given": "likes given",
    "listed": "lists that it is on",
    "level": "platform level",
    "verified": "verified",
    "default_avatar": "default avatar",
}
_NAMES = ("screen_name", "name")
# Only whether these are filled in counts. A gender or a place is never evidence.
_DETAILS = ("location", "url", "gender", "birthday", "education", "company", "occupation", "hometown", "tags")
_CONTACT = rf"(?i){LINK}|微信|[v薇威]信|\bvx\b|qq|whatsapp|telegram|\d{{6,}}"

_followers, _following, _posts = pl.col("followers"), pl.col("following"), pl.col("post_count")
_age_days = (pl.col("seen_at") - pl.col("created_at")).dt.total_seconds().clip(0) / 86400

FEATURES = [
    *(Feature(name, sentence, pl.col(name)) for name, sentence in _COUNTS.items()),
    Feature("follower_ratio", "followers per account followed", _followers / (_following + 1)),
    Feature("posts_per_follower", "posts per follower", _posts / (_followers + 1)),
    Feature("posts_per_following", "posts per account followed", _posts / (_following + 1)),
    Feature("mutual_share", "share of follows returned", pl.col("mutual_followers") / (_following + 1)),
    Feature("age_days", "age in days", _age_days),
    Feature("lifetime_posts_per_day", "posts a day over its life", _posts / (_age_days + 1)),
    *(
        Feature(f"{name}_length", f"characters in the {name.replace('_', ' ')}", pl.col(name).str.len_chars())
        for name in (*_NAMES, "description")
    ),
    *(
        Feature(f"{name}_digits", f"digits in the {name.replace('_', ' ')}", pl.col(name).str.count_matches(r"\d"))
        for name in (*_NAMES, "description")
    ),
    Feature("description_contact", "contact details in the description", pl.col("description").str.contains(_CONTACT)),
    *(Feature(f"has_{name}", f"{name} filled in", pl.col(name) != "") for name in _DETAILS),
]


class ProfileFeatures(FeatureGroup):
    """The features above, and each further numeric column of `users` under its own name."""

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
        return over_users(own, windows.users) | over_users(FEATURES, users)
