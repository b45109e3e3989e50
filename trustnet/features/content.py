"""What an account's posts look like, and how others respond to them."""

import polars as pl

from trustnet.data.text import EMOJI, HASHTAG, LINK, MENTION
from trustnet.data.windows import Windows
from trustnet.features.base import Feature, FeatureGroup, FeatureTable, commonest_share, entropy, over_posts

_MARKS = {
    "links": LINK,
    "hashtags": HASHTAG,
    "mentions": MENTION,
    "emoji": EMOJI,
    "digits": r"[0-9]",
    "exclamations": r"[!！]",
    "questions": r"[?？]",
    "commas": r"[,，、]",
    "brackets": r"[【《「『]",
}
_RESPONSES = ("likes", "reposts", "comments")

_text, _length, _client = pl.col("text"), pl.col("length"), pl.col("client_name")


def _distinct_share(values: pl.Expr) -> pl.Expr:
    return values.drop_nulls().n_unique() / values.count()


FEATURES = [
    Feature("window_posts", "posts read", pl.len()),
    Feature("length_mean", "characters a post", _length.mean()),
    Feature("length_spread", "spread of post lengths", _length.std()),
    Feature("short_share", "share of posts under 15 characters", (_length < 15).mean()),
    *(Feature(f"{name}_per_post", f"{name} a post", pl.col(f"{name}_in_text").mean()) for name in _MARKS),
    *(
        Feature(f"{name}_share", f"share of posts with {name}", (pl.col(f"{name}_in_text") > 0).mean())
        for name in ("links", "hashtags", "mentions", "emoji")
    ),
    Feature("distinct_text_share", "share of distinct texts", _distinct_share(_text)),
    Feature("distinct_opening_share", "share of distinct openings", _distinct_share(pl.col("opening"))),
    Feature("notice_share", "share of posts deleted or hidden", pl.col("is_notice").mean()),
    Feature("repost_share", "share of reposts", pl.col("is_repost").mean()),
    Feature("repost_switch_share", "share of switches to or from reposting", pl.col("repost").diff().abs().mean()),
    Feature("reply_share", "share of replies", pl.col("reply_to").is_not_null().mean()),
    *(Feature(f"{name}_sum", f"{name} received", pl.col(name).mean() * pl.col(name).count()) for name in _RESPONSES),
    *(Feature(f"with_{name}_share", f"share of posts with {name}", (pl.col(name) > 0).mean()) for name in _RESPONSES),
    Feature("client_count", "apps posted from", pl.when(_client.count() > 0).then(_client.drop_nulls().n_unique())),
    Feature("client_entropy", "variety of apps posted from, in bits", entropy(_client)),
    Feature("main_client_share", "share of posts from its main app", commonest_share(_client)),
    Feature("picture_share", "share of posts with pictures", (pl.col("image_count") > 0).mean()),
    Feature("richness", "mix of posts with and without pictures, in bits", entropy(pl.col("image_count") > 0)),
]


class ContentFeatures(FeatureGroup):
    def compute(self, windows: Windows, device: str) -> FeatureTable:
        counts = {f"{name}_in_text": _text.str.count_matches(pattern) for name, pattern in _MARKS.items()}
        if "mentions" in windows.posts.columns:
            counts["mentions_in_text"] = pl.col("mentions").list.len()
        return over_posts(
            FEATURES,
            windows,
            length=_text.str.len_chars(),
            opening=_text.str.slice(0, 6),
            repost=pl.col("is_repost").cast(pl.Int8),
            client_name=pl.col("client").replace("", None),
            **counts,
        )
