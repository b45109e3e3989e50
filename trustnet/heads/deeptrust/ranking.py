"""DeepTrust's other outputs: accounts ranked by reputation, and a trust score for each post."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import polars as pl
from scipy.special import expit, logit

from trustnet.core.errors import InputError
from trustnet.data.windows import ACCOUNT, Windows
from trustnet.features.table import FeatureTable

if TYPE_CHECKING:
    from trustnet.heads.deeptrust.head import DeepTrustHead


@dataclass(frozen=True)
class Ranking:
    """Accounts and their posts, as a fitted DeepTrust head rates them.

    Attributes:
        head: The fitted head.
        windows: The accounts and their latest posts.
        table: The features of the accounts.
    """

    head: "DeepTrustHead"
    windows: Windows
    table: FeatureTable

    def accounts(self, topic: str | None = None) -> pl.DataFrame:
        """Return the accounts by falling reputation. A `topic`, a keyword or hashtag, keeps those that posted on it."""
        head, windows = self.head, self.windows
        table = self.table | head.fitted.reputation.transform(self.table)
        names = ["reputation", "acquaintance", "influence", "sentiment_score", "topic_authority"]
        rows = pl.DataFrame(table.matrix(names), names, orient="row").fill_nan(None)
        rows = rows.with_columns(windows.users["user_id"], trust=1 - head.predict(table).fake_probability)
        if topic is not None:
            counts = np.bincount(_on_topic(windows.posts, topic)[ACCOUNT].to_numpy(), minlength=len(windows))
            # The post that makes it a candidate earns no authority; its earlier ones on the topic do.
            earlier = np.log(np.maximum(counts, 1))
            rows = rows.with_columns(topic_authority=earlier / max(earlier.max(), 1e-9)).filter(counts > 0)
        rows = rows.sort("reputation", "trust", "user_id", descending=[True, True, False], nulls_last=True)
        known = (pl.col("reputation") >= head.known_from).fill_null(False)
        return rows.with_row_index("rank", 1).select("user_id", "rank", "trust", *names, well_known=known)

    def posts(self, posts: pl.DataFrame, topic: str | None = None) -> pl.DataFrame:
        """Return `posts` with a `trust` column. A `topic` keeps those that mention it.

        A post's trust is its author's, shifted by how its message features differ from the author's mean.
        """
        head, windows, table = self.head, self.windows, self.table
        if not head.fitted.message_weights:
            raise InputError("Scoring posts needs a deeptrust model that was trained on posts.")
        shifts = (
            weight * (pl.col(name) - pl.col(name).mean().over(ACCOUNT))
            for name, weight in head.fitted.message_weights.items()
            if name in posts
        )
        shift = posts.with_columns(shift=pl.sum_horizontal(pl.lit(0.0), *shifts))["shift"].to_numpy()
        author = logit(head.predict(table).fake_probability)[posts[ACCOUNT].to_numpy()]
        posts = posts.with_columns(windows.users["user_id"].gather(posts[ACCOUNT]), trust=expit(-author - shift))
        posts = posts if topic is None else _on_topic(posts, topic)
        return posts.select(
            name for name in ("user_id", "post_id", "created_at", "trust", "sentiment", "text") if name in posts
        )


def _on_topic(posts: pl.DataFrame, topic: str) -> pl.DataFrame:
    if "text" not in posts:
        raise InputError("A topic needs the text column in posts.")
    keyword = pl.escape_regex(topic.strip().strip("#"))
    # Whole words where a script has spaces: "art" is not in "party".
    pattern = f"(?i)(^|[^a-z0-9]){keyword}([^a-z0-9]|$)" if topic.isascii() else f"(?i){keyword}"
    if not keyword or (found := posts.filter(pl.col("text").str.contains(pattern))).is_empty():
        raise InputError(f"No post mentions {topic!r}.")
    return found
