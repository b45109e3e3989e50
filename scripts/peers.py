"""The usual recipes that the docs compare with: trees over plain features, and TF-IDF. They use no trustnet feature."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import polars as pl
from lightgbm import LGBMClassifier
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier

from trustnet.data.accounts import Accounts

_PROFILE_TEXTS = ("screen_name", "name", "description", "location", "url", "education", "tags")
_MARKS = {"links": "https?://", "tags": "#", "mentions": "@", "stops": "[,.!?，。！？]", "faces": r"\["}


def _tf_idf(**options: Any) -> Any:
    counts = TfidfVectorizer(ngram_range=(1, 2), min_df=3, sublinear_tf=True, **options)
    return make_pipeline(counts, LogisticRegression(alpha=1 / 30, class_weight="balanced", max_iter=500))


def forest() -> RandomForestClassifier:
    return RandomForestClassifier(400, class_weight="balanced", n_jobs=-1, random_state=0)


ON_FEATURES: dict[str, Callable[[], Any]] = {
    "depth-2 tree": lambda: DecisionTreeClassifier(max_depth=2, class_weight="balanced", random_state=0),
    "forest": forest,
    "boosted trees": lambda: LGBMClassifier(
        num_leaves=15, learning_rate=0.04, n_estimators=300, class_weight="balanced", verbose=-1
    ),
}
ON_TEXT: dict[str, Callable[[], Any]] = {
    "character TF-IDF": lambda: _tf_idf(analyzer="char"),
    "word TF-IDF": lambda: _tf_idf(lowercase=False, token_pattern=r"\w+|[^\w\s]", max_features=200_000),
}


def plain_features(accounts: Accounts) -> pl.DataFrame:
    """Profile counts and ratios, and the mean and spread of simple measures of posts. What is missing is -1."""
    users, column = accounts.users, pl.col
    features = {name: column(name) for name, kind in users.schema.items() if kind in (pl.Float64, pl.Boolean)}
    for name in filter(users.__contains__, _PROFILE_TEXTS):
        features |= {
            f"{name}_characters": column(name).str.len_chars(),
            f"{name}_numerals": column(name).str.count_matches(r"\d"),
        }
    if "followers" in users:
        features["ratio"] = column("followers") / (column("following") + 1)
        features["posts_per_follower"] = column("post_count") / (column("followers") + 1)
    if "created_at" in users and "observed_at" in users:
        features["age"] = age = (column("observed_at") - column("created_at")).dt.total_days().clip(0) + 1
        features |= {f"daily_{name}": column(name) / age for name in ("followers", "following", "post_count")}
    rows = users.select("user_id", **features)
    if accounts.posts.height:
        rows = rows.join(_post_features(accounts.posts), "user_id", "left", maintain_order="left")
    return rows.drop("user_id").cast(pl.Float64).fill_nan(None).fill_null(-1)


def _post_features(posts: pl.DataFrame) -> pl.DataFrame:
    def entropy(values: pl.Expr) -> pl.Expr:
        return values.drop_nulls().unique_counts().entropy()

    per_post = {name: pl.col(name) for name in ("is_repost", "likes", "reposts", "comments") if name in posts}
    per_account = {"posts": pl.len()}
    if "created_at" in posts:
        posts, time = posts.sort("created_at"), pl.col("created_at")
        gap, hour = time.diff().dt.total_seconds(), time.dt.hour()
        per_post |= {"gap": gap.log1p(), "burst": gap < 60, "hour": hour}
        per_account |= {
            "hours": entropy(hour),
            "usual_gap": gap.log1p().median(),
            "gaps": entropy((2 * gap.log1p()).round()),
        }
    if "text" in posts:
        text = pl.col("text")
        per_post |= {"length": text.str.len_chars()} | {
            name: text.str.count_matches(mark) for name, mark in _MARKS.items()
        }
        joined = text.str.join(" ")
        per_account |= {
            "distinct": text.n_unique() / pl.len(),
            "alphabet": joined.str.split("").list.n_unique() / (joined.str.len_chars() + 1),
        }
    if "client" in posts:
        per_account["clients"] = pl.col("client").n_unique()
    for name, value in per_post.items():
        per_account |= {f"{name}_mean": value.cast(pl.Float64).mean(), f"{name}_spread": value.cast(pl.Float64).std()}
    return posts.group_by("user_id").agg(**per_account)


def joined_texts(accounts: Accounts) -> np.ndarray:
    """All posts of each account as one document."""
    texts = accounts.posts.group_by("user_id").agg(pl.col("text").str.join(" "))
    return accounts.users.join(texts, "user_id", "left", maintain_order="left")["text"].fill_null("").to_numpy()


def pooled_forest(sets: Sequence[tuple[pl.DataFrame, np.ndarray]], new: pl.DataFrame) -> np.ndarray:
    """Scores for `new` from one forest over the features and labels of `sets`, each class of each weighing the same."""
    rows = pl.concat([*(features for features, _ in sets), new], how="diagonal").fill_null(-1).to_numpy()
    is_fake = np.concatenate([own for _, own in sets])
    weights = np.concatenate([1 / np.bincount(own)[own.astype(int)] for _, own in sets])
    model = RandomForestClassifier(200, min_samples_leaf=3, n_jobs=-1, random_state=0)
    return model.fit(rows[: len(is_fake)], is_fake, weights).predict_proba(rows[len(is_fake) :])[:, 1]


def few_labels(is_fake: np.ndarray, draw: int, count: int = 50) -> np.ndarray:
    """A mask of `count` accounts in the classes' proportions, with at least five of each."""
    rng, fakes = np.random.default_rng(draw), min(max(round(count * is_fake.mean()), 5), count - 5)
    chosen = [
        rng.choice(np.flatnonzero(is_fake == side), size, replace=False)
        for side, size in ((True, fakes), (False, count - fakes))
    ]
    return np.isin(np.arange(len(is_fake)), np.concatenate(chosen))
