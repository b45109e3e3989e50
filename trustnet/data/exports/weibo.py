"""Weibo's own JSON: pages and statuses of weibo.com/ajax, cards of m.weibo.cn, and their profiles."""

import re
from collections.abc import Iterator
from typing import Any

from trustnet.data.exports.base import BEIJING, Export, Record, Signature, is_default_avatar, nested, picked
from trustnet.data.exports.markup import without_markup
from trustnet.data.exports.rows import SKIPPED, Row

DEFAULT_AVATAR = "default_avatar"
COUNTS = {"likes": "attitudes_count", "reposts": "reposts_count", "comments": "comments_count"}

_USER = {name: name for name in ("screen_name", "description", "gender", "location", "url", "created_at", "verified")}
_USER |= {"followers": "followers_count", "post_count": "statuses_count", "mutual_followers": "bi_followers_count"}
_CONTAINERS = ("data", "list", "cards", "card_group", "statuses", "status", "mblog", "users", "user", "userInfo")
_STATUS_KEYS = ("mblogid", "attitudes_count", "reposts_count")
_PICTURE_LISTS = ("pic_ids", "pics", "pic_urls")
_EMOTICON = re.compile(r"""<img[^<>]*?\balt=["']?(\[[^\]<>]*\])[^<>]*>""")
_SHORT_LINK = re.compile(r"""<a[^<>]*?\bdata-url=["'](https?://[^"']+)["'].*?</a>""")
_READ_MORE = re.compile(r"<(a|span)\b[^<>]*>(全文|展开)</\1>$")


def has_default_avatar(user: Record) -> bool | None:
    """Whether the profile `user` shows Weibo's default picture. None if it has no URL of one."""
    return is_default_avatar(user.get("avatar_hd") or user.get("profile_image_url"), DEFAULT_AVATAR)


def _is_status(item: Record) -> bool:
    return "created_at" in item and "rootid" not in item and not item.keys().isdisjoint(_STATUS_KEYS)


def _items(node: Any) -> Iterator[Record]:
    """The statuses and profiles of a page, however deep its cards lie. Comments are neither."""
    if isinstance(node, list):
        yield from (item for each in node for item in _items(each))
    elif isinstance(node, dict):
        if _is_status(node) or ("screen_name" in node and "id" in node):
            yield node
        elif "text" not in node:
            yield from (item for key in _CONTAINERS for item in _items(node.get(key)))


def _user(user: Record) -> Row:
    return "users", picked(user, _USER) | {
        "user_id": user["id"],
        "following": user.get("follow_count", user.get("friends_count")),  # its own `following` is a flag
        "level": user.get("urank") or None,
        "default_avatar": has_default_avatar(user),
    }


def _text(status: Record) -> str | None:
    text = nested(status, "longText", "longTextContent") or status.get("text_raw") or status.get("raw_text")
    if not text and status.get("text"):
        shown = _READ_MORE.sub("", status["text"].rstrip())
        text = without_markup(_SHORT_LINK.sub(r"\1 ", _EMOTICON.sub(r"\1", shown)))
    return (text or "").rstrip("\u200b ")


def _status_rows(status: Record) -> Iterator[Row]:
    # A deleted status has no user. Any visibility but 0 is for friends, fans or the author alone.
    if not nested(status, "user", "id") or nested(status, "visible", "type"):
        yield SKIPPED, {}
        return
    cells = {
        "user_id": status["user"]["id"],
        "post_id": status.get("idstr") or status["id"],
        "created_at": status["created_at"],
        "text": _text(status),
        "client": without_markup(status.get("source")),
        "is_repost": bool(status.get("retweeted_status")),
        "repost_of": nested(status, "retweeted_status", "user", "id"),
        "image_count": status.get("pic_num") or len(next(filter(None, map(status.get, _PICTURE_LISTS)), ())),
    }
    yield _user(status["user"])
    yield "posts", cells | picked(status, COUNTS)


def _rows(page: Record) -> Iterator[Row]:
    items = list(_items(page))
    authors = {str(nested(item, "user", "id")) for item in items if _is_status(item)}
    for item in items:
        if _is_status(item):
            yield from _status_rows(item)
        elif not authors or str(item["id"]) in authors:  # any other profile among posts is a recommendation
            yield _user(item)


_SIGNATURE = Signature(
    [
        *(f"ok {key}" for key in ("data", "statuses", "users", "cards")),
        *(f"statuses {key}" for key in ("total_number", "next_cursor", "since_id", "max_id")),
        *(f"id user {key}" for key in _STATUS_KEYS),
        *(f"id screen_name {key}" for key in ("mbrank", "avatar_hd", "bi_followers_count")),
        *(f"card_type {key}" for key in ("card_group", "user")),
        *("users total_number", "since_id list", "mblog", "cardlistInfo", "userInfo"),
    ]
)
EXPORTS = [Export("Weibo", _SIGNATURE, lambda reading: reading.from_records(_rows), BEIJING)]
