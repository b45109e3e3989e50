"""How an account writes. Only its own posts count, so a crawl gives the same values with or without reposts."""

from typing import Any

import polars as pl

from trustnet.data.code_points import keep_in_lower_case
from trustnet.data.post_text import EMOJI, HASHTAG, LINK, MENTION, REPLY, RETWEET
from trustnet.data.windows import Windows
from trustnet.features.base import (
    Feature,
    FeatureGroup,
    mode_count,
    mode_of,
    over_posts,
    significantly_above,
    simpson_index,
    text_key,
)
from trustnet.features.counted_posts import posts_sharing, posts_where
from trustnet.features.table import FeatureTable

_MIN_POSTS = 3
_MIN_TEXT_BYTES = 15  # anyone may say "thanks" twice
_EMOTICON = rf"{EMOJI}|[:;]-?[)(DP]|哈哈|[Hh]aha|[Jj]aja"
_PROMOTION = (
    "抽奖|红包|优惠|包邮|代购|代理|兼职|赚钱|免费|领取|下单|购买|折扣|秒杀|促销|返利|抢购|福利|特价|加盟|招募|中奖|好礼|大奖|"
    r"(?i-u:\b(?:free|buy|sale|discount|deals?|offer|earn|cash|income|followers|click|promo|giveaway|airdrop|gratis"
    r"|oferta|descuento)\b)"
)
# Platforms wrap every link, and their own pictures, in these.
_SITE, _WRAPPERS = r"https?://(?:www\.)?([A-Za-z0-9.\-]+)", ["t.co", "t.cn"]

_text, _size, _site, _opening = pl.col("text"), pl.col("size"), pl.col("site"), pl.col("opening_key")
_posts = _text.count()


def _feature(name: str, description: str, value: pl.Expr, monotone_direction: int, **evidence: Any) -> Feature:
    """Build a portable share that is missing for an account with too few posts. `evidence` goes to `Feature`."""
    value = pl.when(_posts >= _MIN_POSTS).then(value)
    return Feature(name, description, value, "share", monotone_direction, portable=True, **evidence)


def _share(
    name: str, what: str, counted: tuple[pl.Expr, pl.Expr], monotone_direction: int, conduct_from: float | None = None
) -> Feature:
    """Build the share of own posts that `what`. From the share `conduct_from`, it is evidence of conduct.

    `counted` is the number of those posts, and their list.
    """
    count, posts = counted
    quote = pl.format(f"{{}} of {{}} posts {what}", count, _posts)
    conduct = None if conduct_from is None else significantly_above(count, _posts, conduct_from)
    description = f"share of own posts that {what}"
    return _feature(name, description, count / _posts, monotone_direction, quote=quote, conduct=conduct, posts=posts)


def _where(holds: pl.Expr) -> tuple[pl.Expr, pl.Expr]:
    return holds.sum(), posts_where(holds)


def _repeats(keys: pl.Expr) -> tuple[pl.Expr, pl.Expr]:
    return keys.count() - keys.drop_nulls().n_unique(), posts_sharing(keys)


FEATURES = [
    _share("own_link_share", "have a link", _where(pl.col("has_link")), 1, 0.9),
    _share("own_contact_share", "give contact details", _where(pl.col("has_contact")), 1, 0.1),
    _share("own_promotion_share", "advertise or offer a prize", _where(pl.col("promotes")), 1, 0.5),
    _share("own_copy_share", "repeat an earlier text", _repeats(pl.col("words_key")), 1, 0.3),
    _share("own_template_share", "open as an earlier one does", _repeats(_opening), 1, 0.6),
    _share("own_reply_share", "reply to someone", _where(pl.col("is_reply")), -1),
    _share("own_mention_share", "mention someone", _where(pl.col("has_mention")), -1),
    _share("own_emoticon_share", "have emoji or laughter", _where(pl.col("has_emoticon")), -1),
    _share("own_short_share", "are a few words long", _where(_size < 30), -1),
    _feature(
        "own_site_share",
        "share of own posts that link to one site",
        mode_count(_site).fill_null(0) / _posts,
        1,
        quote=pl.format("{} of {} posts link to one site, {}", mode_count(_site), _posts, mode_of(_site)),
        conduct=significantly_above(mode_count(_site), _posts, 0.5),
        posts=posts_where(_site == mode_of(_site)),
    ),
    _feature(
        "own_equal_openings",
        "chance that two own posts open alike",
        simpson_index(_opening, _MIN_POSTS),
        1,
        posts=posts_sharing(_opening),
    ),
    _feature(
        "own_size_variation",
        "variation in the length of its own posts",
        _size.std() / _size.mean(),
        -1,
        posts=posts_where(_size.is_not_null()),
    ),
]


class StyleFeatures(FeatureGroup):
    """Platform-independent shares of an account's own posts: links, adverts, copies, replies and emoticons."""

    traces_posts = True
    is_thread_safe = True

    def compute(self, windows: Windows, device: str) -> FeatureTable:
        if "text" not in (posts := windows.posts):
            return FeatureTable(len(windows))
        is_repost = _text.str.contains(RETWEET) | (
            pl.col("is_repost").fill_null(False) if "is_repost" in posts else False
        )
        # A thread or a search gives every post the same mention or hashtag, which says nothing of its author.
        posts = posts.with_columns(has_contact=windows.has_contact)
        own = posts.filter(~is_repost, _text != "").with_columns(
            words=_text.str.strip_prefix("回复")
            .str.replace_all(rf"{LINK}|{MENTION}[:：]?|{HASHTAG}", "")
            .str.strip_chars()
        )
        own = own.with_columns(letters=keep_in_lower_case(own["words"], r"\p{L}"))
        own = own.with_columns(pl.when(pl.col("letters").str.len_bytes() >= _MIN_TEXT_BYTES).then("letters"))
        site = _text.str.extract(_SITE).str.to_lowercase()
        return over_posts(
            FEATURES,
            Windows(windows.users, own),
            "own posts",
            size=pl.col("words").str.len_bytes(),  # bytes, since a Chinese character says about what three letters do
            words_key=text_key(pl.col("letters")),
            opening_key=text_key(pl.col("letters").str.slice(0, 6)),
            site=pl.when(~site.is_in(_WRAPPERS)).then(site),
            has_link=_text.str.contains(LINK),
            has_mention=_text.str.contains(MENTION),
            has_emoticon=_text.str.contains(_EMOTICON),
            is_reply=_text.str.contains(REPLY),
            promotes=pl.col("words").str.contains(_PROMOTION),
        )
