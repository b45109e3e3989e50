"""DeepTrust's message features: values from 0 to 1 for each post, and their means for each account."""

import numpy as np
import polars as pl

from trustnet.data.post_text import EMOJI, HASHTAG, LINK, MENTION, wording
from trustnet.data.windows import ACCOUNT, Windows
from trustnet.features.base import Feature, over_posts
from trustnet.features.table import FeatureTable
from trustnet.features.text.semantics import SemanticFeatures
from trustnet.features.text.sentiment import sentiment_of, unit_length

PREFIX = "message_"

_text = pl.col("text")


def _saturating(count: pl.Expr, half_at: float) -> pl.Expr:
    return count / (count + half_at)


# Each is a value for one post. Its sentence is for the account's mean.
MESSAGE = [
    Feature("length", "length of its posts, from 0 to 1", _saturating(_text.str.len_chars(), 60)),
    Feature("hashtag", "posts with a hashtag", _text.str.contains(HASHTAG)),
    Feature("link", "posts with a link", _text.str.contains(LINK)),
    Feature("mention", "posts with a mention", _text.str.contains(MENTION)),
    Feature("emoji", "posts with emoji", _text.str.contains(EMOJI)),
    Feature("repeated", "posts that it repeats", pl.when(_text != "").then(pl.struct(ACCOUNT, "text").is_duplicated())),
    Feature("is_repost", "posts that are reposts", pl.col("is_repost")),
    Feature("replies", "replies to its posts, from 0 to 1", _saturating(pl.col("comments"), 2)),
    Feature("reposts", "reposts of its posts, from 0 to 1", _saturating(pl.col("reposts"), 2)),
    Feature("likes", "likes of its posts, from 0 to 1", _saturating(pl.col("likes"), 2)),
    Feature("positive", "positive posts", pl.col("sentiment") > 0.5),
    Feature("negative", "negative posts", pl.col("sentiment") < -0.5),
]

_positive, _negative = (pl.col(PREFIX + name).sum() for name in ("positive", "negative"))
FEATURES = [
    *(Feature(PREFIX + each.name, each.description, pl.col(PREFIX + each.name).mean()) for each in MESSAGE),
    Feature("sentiment_mean", "mean sentiment, from -1 to 1", pl.col("sentiment").mean()),
    Feature(
        "sentiment_score",
        "positive share of its emotional posts",
        pl.when(pl.col("sentiment").count() > 0).then((_positive + 1) / (_positive + _negative + 2)),
    ),
]


class MessageFeatures(SemanticFeatures):
    """Each account's mean message features, its sentiment and its topic authority.

    Attributes:
        contextual: Whether an account's means come from the whole encoder. Its token embeddings alone are far
            faster. Single posts always go through the whole encoder.
    """

    gives_scalars = True
    traces_posts = False

    contextual: bool = True

    def per_post(self, windows: Windows, device: str) -> pl.DataFrame:
        """Return the posts, with `sentiment` and the message columns."""
        return self._with_messages(windows.posts, device, contextual=True)

    def compute(self, windows: Windows, device: str) -> FeatureTable:
        table = over_posts(
            FEATURES, Windows(windows.users, self._with_messages(windows.posts, device, self.contextual))
        )
        if (posts := windows.worded_posts()).is_empty():
            return table
        # With no keyword, an account's topic is its own: authority is the mean cosine between two of its posts.
        means = self.text_encoder(device, self.contextual).mean_by_account(posts, len(windows), unit_length).values
        counts = np.bincount(posts[ACCOUNT].to_numpy(), minlength=len(windows))
        focus = np.where(counts > 1, (counts * np.square(means).sum(1) - 1) / np.maximum(counts - 1, 1), np.nan)
        return table | FeatureTable(
            len(windows), {"topic_authority": focus}, descriptions={"topic_authority": "focus on one subject"}
        )

    def _with_messages(self, posts: pl.DataFrame, device: str, contextual: bool) -> pl.DataFrame:
        if "text" in posts:
            worded = posts.select(wording(_text)).with_row_index(ACCOUNT).drop_nulls()
            sentiment = np.full(posts.height, np.nan)
            if worded.height:
                encoder = self.text_encoder(device, contextual)
                found = encoder.mean_by_account(worded, posts.height, sentiment_of(encoder))
                sentiment[found.present] = found.values[found.present, 0]
            posts = posts.with_columns(sentiment=pl.Series(sentiment).fill_nan(None))
        usable = [feature for feature in MESSAGE if feature.fits(posts.columns)]
        return posts.with_columns(**{PREFIX + feature.name: feature.expression.cast(pl.Float64) for feature in usable})
