"""The markup of microblog text, and the forms of a post that encoders read."""

import polars as pl

LINK = r"https?://[A-Za-z0-9\-._~:/?#@!$&'()*+,;=%]+"
MENTION = r"@[\w\-]+"
# Weibo closes a tag, and other platforms do not. A # after a space opens the next tag.
# The letter of an open tag is its last. With `\w*` after it, a search together with mentions takes twice as long.
HASHTAG = r"#[^#\s](?:[^#\n]{0,38}[^#\s])?#|#\w*\p{L}[\w--\p{L}]*"
NAMED_EMOJI, PICTOGRAPH = r"\[[\p{Han}a-zA-Z]{1,8}\]", r"\p{Extended_Pictographic}"
EMOJI = f"{NAMED_EMOJI}|{PICTOGRAPH}"
REPLY, RETWEET = r"^(?:回复)?@", r"^RT @"
EMAIL = r"[A-Za-z0-9._+\-]+@[A-Za-z0-9\-]+(?:\.[A-Za-z0-9\-]+)*\.[A-Za-z]{2,}"

_MAX_CHARACTERS = 200
_MESSENGER = r"[微v薇威]信|[qQ]群|(?-u:\b)(?:vx|wx|qq|wechat|whatsapp|telegram)"
_PHONE = r"电话|热线|专线|手机|联系|(?-u:\b)(?:tel|phone|call|text)"
# A messenger's name or a long number alone is ordinary talk. It takes an address to write to.
_CONTACT = "(?i)" + "|".join(
    [
        rf"(?:{_MESSENGER})(?:\p{{Han}}{{0,2}} ?[:：] ?[a-z0-9+]|\p{{Han}}{{0,2}} ?\+?[a-z_\-]*[0-9][a-z0-9_\-]{{2}})",
        r"加我?(?:[微v薇威]信|vx|qq)",
        rf"(?:{_PHONE})\p{{Han}}{{0,2}}[ :：.]{{0,2}}[0-9][0-9 \-]{{6}}",
        r"(?-u:\b)(?:1[3-9][0-9]{9}|[0-9]{3}-[0-9]{3,4}-[0-9]{4})(?-u:\b)",
        r"\+[0-9]{1,3}(?:[ \-]?[0-9]){9}",
    ]
)

# Written by the platform in place of a post that is gone or hidden.
_NOTICE = (
    r"^(抱歉，(此微博已被|由于作者设置|作者已设置|该内容暂时无法)|该微博因被|该账号因被|根据相关法律法规和政策"
    r"|此微博已被|This (Tweet|Post|post) (is unavailable|was deleted|has been withheld))"
)


def is_notice(text: pl.Expr) -> pl.Expr:
    """Return whether `text` is the platform's notice in place of a deleted or hidden post."""
    return text.str.contains(_NOTICE)


def without_addresses(text: pl.Expr) -> pl.Expr:
    """Remove links and e-mail addresses from `text`, since their # and @ are neither hashtags nor mentions."""
    # Few texts have an e-mail address, and a search for links alone is three times as fast.
    has_email = text.str.contains(EMAIL)
    with_email = pl.when(has_email).then(text).otherwise(pl.lit(""))  # polars would search behind a null too
    return (
        pl.when(has_email)
        .then(with_email.str.replace_all(f"{LINK}|{EMAIL}", " "))
        .otherwise(text.str.replace_all(LINK, " "))
    )


def has_contact(text: pl.Expr) -> pl.Expr:
    """Return whether `text` gives an e-mail address, a phone number or a messenger id."""
    return text.str.contains(EMAIL) | text.str.replace_all(f"{LINK}|{MENTION}", " ").str.contains(_CONTACT)


def is_chinese(text: pl.Expr) -> pl.Expr:
    """Return whether `text` is Chinese: a third of its letters are Han characters, and it has no kana."""
    han = text.str.count_matches(r"\p{Han}")
    return (han > 0) & (3 * han >= text.str.count_matches(r"\p{L}")) & ~text.str.contains(r"[ぁ-んァ-ン]{2}")


def wording(text: pl.Expr) -> pl.Expr:
    """Clean `text` for a text encoder by removing links, which cost tokens and make copies of one text distinct."""
    return _tidy(text.str.replace_all(LINK, " "))


def character_wording(text: pl.Expr) -> pl.Expr:
    """Clean `text` for the character encoder. A link or a mention becomes one mark, so that no name is learnt."""
    marked = text.str.replace_all(r"[\x00-\x08]", "").str.replace_all(LINK, "\x01").str.replace_all(MENTION, "\x02")
    return marked.str.strip_chars().str.head(_MAX_CHARACTERS).replace("", None)


def caption_wording(text: pl.Expr) -> pl.Expr:
    """Clean `text` for use as a caption: no links, mentions or emoticons, and hashtags as plain words."""
    return _tidy(text.str.replace_all(rf"{LINK}|{MENTION}|{EMOJI}|#", " "))


def topic_wording(text: pl.Expr) -> pl.Expr:
    """Reduce `text` to its words for the topic classifier.

    In its training titles, punctuation shows only the source.
    """
    return _tidy(text.str.replace_all(rf"{LINK}|{MENTION}|{EMOJI}|<[a-z/][^<>]*>|[^\p{{L}}\p{{N}}]", " "))


def _tidy(text: pl.Expr) -> pl.Expr:
    return text.str.replace_all(r"\s{2,}|[^\S ]", " ").str.strip_chars().replace("", None)
