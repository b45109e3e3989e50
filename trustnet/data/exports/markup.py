"""HTML in posts and profiles to plain text."""

import html
import re

import polars as pl

_BLOCK_TAGS = "p|div|blockquote|pre|ul|ol|li|h[1-6]|tr"
_BREAK = re.compile(
    rf"<br\s*/?>|</(?:{_BLOCK_TAGS})>(?:\s*</?(?:{_BLOCK_TAGS})(?:\s[^<>]*)?>)*|<(?:blockquote|pre|li)>"
)
# Named tags only, since crawlers' text can hold a bare < that is the author's own.
_INLINE_TAGS = "a|span|img|em|strong|b|i|u|s|del|ins|code|sub|sup|small|abbr|ruby|rt|rp|hr|table|td|th"
_TAG = re.compile(rf"</?(?:{_BLOCK_TAGS}|{_INLINE_TAGS})(?:\s[^<>]*)?/?>")
ENTITIES = {"&amp;": "&", "&lt;": "<", "&gt;": ">", "&quot;": '"', "&#39;": "'", "&nbsp;": " "}


def without_markup(text: str | None) -> str | None:
    """Return the plain text of the HTML fragment `text`, with a line break between its block elements."""
    return text and html.unescape(_TAG.sub("", _BREAK.sub("\n", text)) if "<" in text else text)


def column_without_markup(text: pl.Expr) -> pl.Expr:
    """Apply `without_markup` to the column `text`."""
    return text.str.replace_all(_BREAK.pattern, "\n").str.replace_all(_TAG.pattern, "").str.replace_many(ENTITIES)
