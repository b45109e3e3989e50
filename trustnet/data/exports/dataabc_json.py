"""The JSON file of an account from weibo-crawler or weiboSpider."""

import re
from collections.abc import Iterator
from functools import lru_cache, partial
from pathlib import Path

from trustnet.data.exports.base import BEIJING, Export, Record, Signature, picked
from trustnet.data.exports.dataabc import NAME, NONE, URL, pictures_in, spider_text
from trustnet.data.exports.markup import without_markup
from trustnet.data.exports.reading import Piece, Reading
from trustnet.data.exports.rows import Row
from trustnet.data.exports.weibo import COUNTS, has_default_avatar
from trustnet.data.io.streams import name_of

_SAME_KEYS = {name: name for name in ("gender", "birthday", "location", "education", "description")}
_CRAWLER_USER = _SAME_KEYS | {
    "screen_name": "screen_name",
    "company": "company",
    "created_at": "registration_time",
    "post_count": "statuses_count",
    "followers": "followers_count",
    "following": "follow_count",
    "verified": "verified",
}
_SPIDER_USER = _SAME_KEYS | {
    "screen_name": "nickname",
    "company": "work",
    "post_count": "weibo_num",
    "followers": "followers",
    "following": "following",
}
_SPIDER_POST = {"created_at": "publish_time", "likes": "up_num", "reposts": "retweet_num", "comments": "comment_num"}


def _user_rows(path: Path, user: Record) -> Iterator[Row]:
    cells = picked(user, _SPIDER_USER if "nickname" in user else _CRAWLER_USER)
    cells |= {"level": user.get("urank") or None, "default_avatar": has_default_avatar(user)}
    yield "users", cells | {"user_id": user.get("id", name_of(path))}


def _post_rows(author: str, pictures: dict[str, list[str]], post: Record) -> Iterator[Row]:
    original = post.get("retweet") or {}
    if "publish_time" in post:
        post = {key: value for key, value in post.items() if value != NONE}
        cells = picked(post, _SPIDER_POST) | spider_text(post.get("content") or "")
        cells |= {"client": post.get("publish_tool"), "is_repost": cells["is_repost"] or post.get("original") is False}
    else:
        cells = picked(post, COUNTS) | {
            "created_at": post.get("full_created_at") or post.get("created_at"),
            "text": without_markup(post.get("text")),
            "client": post.get("source"),
            "is_repost": bool(original),
            "repost_of": original.get("user_id") or None,
        }
    urls = [original.get("pics"), *(post.get(key) for key in ("pics", "original_pictures", "retweet_pictures"))]
    cells["image_count"] = len(re.findall(URL, " ".join(filter(None, urls))))
    if pictures:  # a repost's are filed under the original's id
        cells["images"] = pictures.get(str(post["id"])) or pictures.get(str(original.get("id")), [])
    yield "posts", cells | {"user_id": author, "post_id": post["id"]}


def _read(reading: Reading) -> Iterator[Piece]:
    pictures = lru_cache(1)(partial(pictures_in, root=reading.root))

    def rows_in(path: Path) -> Iterator[Row]:
        author = name_of(path)
        for row in reading.rows_in(path, partial(_user_rows, path), "user", limit=1):
            author = row[1].get("user_id", author)
            yield row
        yield from reading.rows_in(path, partial(_post_rows, author, pictures(path.parent)), "weibo.item")

    return reading.from_files(rows_in)


EXPORTS = [Export(NAME, Signature(["user weibo"]), _read, BEIJING)]
