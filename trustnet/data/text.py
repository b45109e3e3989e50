"""The markup of microblog text, and the forms of a post that encoders read."""

import polars as pl

LINK = r"https?://[A-Za-z0-9\-._~:/?#@!$&'()*+,;=%]+"
MENTION = r"@[\w\-]+"
HASHTAG = r"#[^#\s][^#\n]{0,39}#|#\w+"  # Weibo closes a tag; other platforms do not
EMOJI = r"\[[\p{Han}a-zA-Z]{1,8}\]|\p{Extended_Pictographic}"
CONTACT = r"(?i)微信|[v薇威]信|(?-u:\b)(vx|qq|whatsapp|telegram)(?-u:\b)|[0-9]{6,}"

# Written by the platform in place of a post that is gone or hidden.
_NOTICE = (
    r"^(抱歉，(此微博已被|由于作者设置|作者已设置|该内容暂时无法)|该微博因被|该账号因被|根据相关法律法规和政策"
    r"|此微博已被|This (Tweet|Post|post) (is unavailable|was deleted|has been withheld))"
)


def is_notice(text: pl.Expr) -> pl.Expr:
    return text.str.contains(_NOTICE)


def is_chinese(text: pl.Expr) -> pl.Expr:
    """Han characters make up a third of the letters, and there is no kana to make it Japanese."""
    han = text.str.count_matches(r"\p{Han}")
    return (han > 0) & (3 * han >= text.str.count_matches(r"\p{L}")) & ~text.str.contains(r"[ぁ-んァ-ン]{2}")


def wording(text: pl.Expr) -> pl.Expr:
    """The post without its links, whose random letters cost tokens and make copies of one text distinct."""
    return _tidy(text.str.replace_all(LINK, " "))


def caption_wording(text: pl.Expr) -> pl.Expr:
    """What could describe a picture: no links, mentions or emoticons, and hashtags as plain words."""
    return _tidy(text.str.replace_all(rf"{LINK}|{MENTION}|{EMOJI}|#", " "))


def topic_wording(text: pl.Expr) -> pl.Expr:
    """Only the words. Punctuation goes too, since in the training titles it shows the source and not the topic."""
    return _tidy(text.str.replace_all(rf"{LINK}|{MENTION}|{EMOJI}|<[a-z/][^<>]*>|[^\p{{L}}\p{{N}}]", " "))


def _tidy(text: pl.Expr) -> pl.Expr:
    return text.str.replace_all(r"\s+", " ").str.strip_chars().replace("", None)
