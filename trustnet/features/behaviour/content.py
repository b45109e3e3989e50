"""What an account's posts look like, and how others respond to them."""

from dataclasses import replace
from functools import partial

import polars as pl

from trustnet.data.code_points import count_characters
from trustnet.data.post_text import HASHTAG, LINK, MENTION, NAMED_EMOJI, PICTOGRAPH, without_addresses
from trustnet.data.time_precision import MINUTE
from trustnet.data.windows import Windows
from trustnet.features.base import (
    MIN_SAMPLE_SIZE,
    Feature,
    FeatureGroup,
    entropy,
    mode_share,
    over_posts,
    simpson_index,
    text_key,
)
from trustnet.features.counted_posts import posts_sharing, posts_where, posts_with_most
from trustnet.features.table import FeatureTable

# Each mark is counted by a pattern, or as single characters, or both.
_PATTERNS = {"links": LINK, "hashtags": HASHTAG, "mentions": MENTION, "emoji": NAMED_EMOJI}
_CHARACTERS = {
    "emoji": PICTOGRAPH,
    "digits": r"[0-9]",
    "exclamations": r"[!！]",
    "questions": r"[?？]",
    "commas": r"[,，、]",
    "brackets": r"[【《「『]",
}
_RESPONSES = {"likes": -1, "reposts": 0, "comments": -1}  # with their monotone directions

_by_depth = partial(Feature, varies_with_depth=True)
_text, _length, _opening, _client = pl.col("text"), pl.col("length"), pl.col("opening"), pl.col("client_key")


def _distinct_share(values: pl.Expr) -> pl.Expr:
    return values.drop_nulls().n_unique() / values.count()


def _share(name: str, what: str, holds: pl.Expr, monotone_direction: int = 0) -> Feature:
    posts = posts_where(holds.cast(pl.Boolean))
    return Feature(f"{name}_share", f"share of {what}", holds.mean(), "share", monotone_direction, posts=posts)


def _per_post(mark: str) -> Feature:
    count = pl.col(f"{mark}_in_text")
    return Feature(f"{mark}_per_post", f"{mark} per post", count.mean(), posts=posts_with_most(count))


def _received(response: str) -> Feature:
    count = pl.col(response)
    total = count.mean() * count.count()
    return _by_depth(f"{response}_sum", f"{response} received", total, posts=posts_with_most(count))


# EGSLA reads these three too.
LENGTH = Feature("length_mean", "characters per post", _text.str.len_chars().mean())
REPOSTS = replace(_share("repost", "reposts", pl.col("is_repost"), -1), portable=True, zero_may_be_unknown=True)
LINKS = _share("links", "posts with links", _text.str.contains(LINK), 1)

FEATURES = [
    _by_depth("window_posts", "posts read", pl.len()),
    LENGTH,
    _by_depth(
        "length_least", "characters in its shortest post", _length.min(), posts=posts_where(_length == _length.min())
    ),
    Feature("length_spread", "spread of post lengths", _length.std()),
    Feature(
        "length_variation",
        "variation in post length",
        pl.when(_length.count() >= MIN_SAMPLE_SIZE).then(_length.std() / _length.mean()),
        "share",
        -1,
    ),
    _share("short", "posts under 15 characters", _length < 15),
    *map(_per_post, _PATTERNS | _CHARACTERS),
    *(_share(name, f"posts with {name}", pl.col(f"{name}_in_text") > 0) for name in ("hashtags", "mentions", "emoji")),
    LINKS,
    _share("contact", "posts with contact details", pl.col("has_contact"), 1),
    _by_depth(
        "distinct_text_share",
        "share of distinct texts",
        _distinct_share(pl.col("text_key")),
        "share",
        posts=posts_sharing(pl.col("text_key")),
    ),
    _by_depth(
        "distinct_opening_share",
        "share of distinct openings",
        _distinct_share(_opening),
        "share",
        posts=posts_sharing(_opening),
    ),
    Feature(
        "equal_openings",
        "chance that two posts open alike",
        simpson_index(_opening),
        "share",
        1,
        posts=posts_sharing(_opening),
    ),
    _share("notice", "posts deleted or hidden", pl.col("is_notice")),
    REPOSTS,
    replace(
        _share("repost_switch", "switches to or from reposting", pl.col("repost").diff().abs()),
        zero_may_be_unknown=True,
    ),
    _share("reply", "replies", pl.col("reply_to").is_not_null()),
    *map(_received, _RESPONSES),
    *(
        _share(f"with_{name}", f"posts with {name}", pl.col(name) > 0, direction)
        for name, direction in _RESPONSES.items()
    ),
    _by_depth("client_count", "apps posted from", pl.when(_client.count() > 0).then(_client.drop_nulls().n_unique())),
    _by_depth("client_entropy", "variety of apps posted from, in bits", entropy(_client)),
    Feature(
        "main_client_share",
        "share of posts from its main app",
        mode_share(_client),
        "share",
        posts=posts_sharing(_client),
    ),
    _share("picture", "posts with pictures", pl.col("image_count") > 0),
    Feature("richness", "mix of posts with and without pictures, in bits", entropy(pl.col("image_count") > 0)),
]


class ContentFeatures(FeatureGroup):
    """Statistics of an account's posts: length, markup, repetition, responses, apps and pictures."""

    traces_posts = True
    is_thread_safe = True

    def compute(self, windows: Windows, device: str) -> FeatureTable:
        texts = dict.fromkeys(("hashtags", "mentions"), pl.col("plain_text"))
        counts = {f"{name}_in_text": texts.get(name, _text).str.count_matches(mark) for name, mark in _PATTERNS.items()}
        if "mentions" in windows.posts.columns:
            counts["mentions_in_text"] = pl.col("mentions").list.len()
        if "text" in windows.posts.columns:
            counts["has_contact"] = pl.lit(windows.has_contact)
            for found in count_characters(windows.posts["text"], _CHARACTERS):
                column = f"{found.name}_in_text"
                counts[column] = counts.get(column, 0) + pl.lit(found)
        # Posts without a clock are in no known order.
        is_ordered = pl.col("time_precision") <= MINUTE
        return over_posts(
            FEATURES,
            windows,
            length=_text.str.len_chars(),
            text_key=text_key(_text),
            opening=text_key(_text.str.slice(0, 6)),
            plain_text=without_addresses(_text),
            repost=pl.when(is_ordered).then(pl.col("is_repost").cast(pl.Int8)),
            client_key=text_key(pl.col("client")),
            **counts,
        )
