"""dataabc's three Weibo tools: weibo-crawler, weiboSpider and weibo-search."""

import itertools
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import polars as pl

from trustnet.data.exports.base import (
    BEIJING,
    Export,
    Piece,
    Reading,
    Row,
    column_without_markup,
    picked,
    table_export,
    without_markup,
)
from trustnet.data.files import ROW
from trustnet.data.records import records
from trustnet.data.streams import name_of
from trustnet.errors import InputError

_NAME = "one of dataabc's Weibo tools"
_NONE = "无"  # weiboSpider's empty value
_QUOTED_ORIGINAL = r"(?s)^转发理由[:：]|原始用户[:：].*"
_PICTURE_FILE = re.compile(r"[^_]*_([0-9A-Za-z]+)(_\d+)?\.(jpe?g|png|gif|webp)", re.IGNORECASE)
_URL = "https?://"

_USER_HEADERS = {
    "user_id": "用户id",
    "screen_name": "昵称",
    "gender": "性别",
    "birthday": "生日",
    "location": "所在地",
    "education": "学习经历",
    "company": "公司",
    "created_at": "注册时间",
    "post_count": "微博数",
    "followers": "粉丝数",
    "following": "关注数",
    "description": "简介",
    "level": "微博等级",
    "verified": "是否认证",
    "label": "label",
}
_COUNT_HEADERS = {"likes": "点赞数", "reposts": "转发数", "comments": "评论数"}
_SAME_KEYS = {name: name for name in ("gender", "birthday", "location", "education", "description")}
_CRAWLER_USER = _SAME_KEYS | {
    "screen_name": "screen_name",
    "company": "company",
    "created_at": "registration_time",
    "post_count": "statuses_count",
    "followers": "followers_count",
    "following": "follow_count",
    "level": "urank",
    "verified": "verified",
}
_SPIDER_USER = _SAME_KEYS | {
    "screen_name": "nickname",
    "company": "work",
    "post_count": "weibo_num",
    "followers": "followers",
    "following": "following",
}
_CRAWLER_POST = {
    "client": "source",
    "likes": "attitudes_count",
    "reposts": "reposts_count",
    "comments": "comments_count",
}
_SPIDER_POST = {
    "created_at": "publish_time",
    "client": "publish_tool",
    "likes": "up_num",
    "reposts": "retweet_num",
    "comments": "comment_num",
}


def _pictures(folder: Path, root: Path) -> dict[str, list[str]]:
    """The downloaded pictures beside an account's file, by the id in their names. Some lie in folders of months."""
    found: dict[str, list[str]] = {}
    for path in sorted(itertools.chain(folder.glob("img/**/*"), folder.glob("[12]*-*/**/*"))):
        if named := _PICTURE_FILE.fullmatch(path.name):
            found.setdefault(named[1], []).append(path.relative_to(root).as_posix())
    return found


def _rows_with(raw: pl.DataFrame, *headers: str) -> pl.DataFrame:
    """Not the totals, nor the rows on which some forks write the time of each run."""
    return raw.filter(_first_of(raw, *headers).is_not_null())


def _first_of(raw: pl.DataFrame, *headers: str) -> pl.Expr:
    cells = (pl.col(header).str.strip_chars().replace(["", _NONE], None) for header in headers if header in raw)
    return pl.coalesce(*cells, pl.lit(None, pl.String))


def _read_users(reading: Reading, raw: pl.DataFrame) -> Iterator[Piece]:
    # Where Weibo gives no level, the crawler writes 0.
    raw = _rows_with(raw, "昵称", "高清头像").with_columns(pl.col("^微博等级$").str.replace(r"^\s*0([.,]0+)?\s*$", ""))
    yield reading.piece("users", raw, _USER_HEADERS)


def _read_posts(reading: Reading, raw: pl.DataFrame) -> Iterator[Piece]:
    raw = _rows_with(raw, "日期", "发布时间", "正文", "微博正文")
    if "userid" not in raw and not name_of(reading.path).isdigit():
        raise InputError(f"{reading.path} names no author. Name it after the account's number, as the crawler does.")
    post, original = _first_of(raw, "id", "微博id"), _first_of(raw, "源微博id")
    says_original = _first_of(raw, "是否原创", "是否为原创微博").str.to_lowercase()
    is_repost = (
        _first_of(raw, "retweetid").is_not_null() if "retweetid" in raw else says_original.is_in(["false", "0", "否"])
    )
    urls = pl.concat_str(
        (
            _first_of(raw, header)
            for header in ("原始图片url", "微博图片url", "源微博原始图片url", "被转发微博原始图片url")
        ),
        ignore_nulls=True,
    )
    ours = {
        "user_id": pl.col("userid") if "userid" in raw else pl.lit(name_of(reading.path)),
        "post_id": post,
        "created_at": _first_of(raw, "完整日期", "日期", "发布时间"),
        "text": column_without_markup(_first_of(raw, "正文", "微博正文")).str.replace_all(_QUOTED_ORIGINAL, ""),
        "client": _first_of(raw, "工具", "发布工具"),
        "is_repost": is_repost.fill_null(False),
        "image_count": urls.str.count_matches(_URL),
    }
    if "源用户id" in raw:
        ours["repost_of"] = _first_of(raw, "源用户id")
    if "userid" not in raw and (pictures := _pictures(reading.path.parent, reading.root)):
        # A repost's pictures are filed under the original's id.
        own, relayed = (
            key.replace_strict(pictures, default=None, return_dtype=pl.List(pl.String)) for key in (post, original)
        )
        ours["images"] = pl.coalesce(own, relayed)
    if "用户昵称" in raw:
        yield reading.piece("users", raw, {"user_id": "userid", "screen_name": "用户昵称"})
    counts = {name: pl.col(header) for name, header in _COUNT_HEADERS.items() if header in raw}
    yield reading.piece("posts", raw.select(ROW, **ours, **counts))


def _read_json(reading: Reading) -> Iterator[Piece]:
    author = str(next(records(reading.path, "user.id"), name_of(reading.path)))
    pictures = _pictures(reading.path.parent, reading.root)

    def user_rows(user: dict[str, Any]) -> Iterator[Row]:
        cells = picked(user, _SPIDER_USER if "nickname" in user else _CRAWLER_USER)
        yield "users", cells | {"user_id": author, "level": cells.get("level") or None}

    def post_rows(post: dict[str, Any]) -> Iterator[Row]:
        post = {key: value for key, value in post.items() if value != _NONE}
        original = post.get("retweet") or {}
        if "publish_time" in post:
            text = post.get("content") or ""
            is_repost = post.get("original") is False or "原始用户:" in text
            cells = picked(post, _SPIDER_POST) | {"text": re.sub(_QUOTED_ORIGINAL, "", text), "is_repost": is_repost}
        else:
            cells = picked(post, _CRAWLER_POST) | {
                "created_at": post.get("full_created_at") or post.get("created_at"),
                "text": without_markup(post.get("text")),
                "is_repost": bool(original),
                "repost_of": original.get("user_id") or None,
            }
        urls = [original.get("pics"), *(post.get(key) for key in ("pics", "original_pictures", "retweet_pictures"))]
        cells["image_count"] = len(re.findall(_URL, " ".join(filter(None, urls))))
        cells["images"] = pictures.get(str(post["id"])) or pictures.get(str(original.get("id")))
        yield "posts", cells | {"user_id": author, "post_id": post["id"]}

    yield from reading.from_records(user_rows, "user", first_only=True)
    yield from reading.from_records(post_rows, "weibo.item")


EXPORTS = [
    table_export(_NAME, "用户id 昵称 高清头像", _read_users, BEIJING),
    table_export(_NAME, "id 正文 原始图片url", _read_posts, BEIJING),
    table_export(_NAME, "微博id 微博正文 原始图片url", _read_posts, BEIJING),
    table_export(_NAME, "bid user_id 微博正文", _read_posts, BEIJING),
    Export(_NAME, ["user weibo"], _read_json, BEIJING),
]
