"""The tables of weibo-crawler, weiboSpider and weibo-search."""

from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path

import polars as pl

from trustnet.data.exports.base import BEIJING, TABLE_FORMATS, Export, Signature
from trustnet.data.exports.dataabc import NAME, NONE, QUOTED_ORIGINAL, URL, pictures_in
from trustnet.data.exports.dataabc_rows import named_frames
from trustnet.data.exports.markup import column_without_markup
from trustnet.data.exports.reading import NOTHING_PUBLIC, Piece, Reading
from trustnet.data.exports.rows import SKIPPED
from trustnet.data.exports.weibo import DEFAULT_AVATAR
from trustnet.data.io.files import FILE, ROW
from trustnet.data.io.streams import name_of
from trustnet.data.layout import Rule

_USERS = Signature(["用户id 昵称 高清头像"])
_POSTS = Signature(["id 正文 原始图片url", "微博id 微博正文 原始图片url", "bid user_id 微博正文"])
_NO_AUTHOR = "names no author: name it after the account's number, or add a uid column"
_AUTHOR_HEADERS = ("userid", "uid", "用户id")
_PICTURE_HEADERS = ("原始图片url", "微博图片url", "源微博原始图片url", "被转发微博原始图片url")
_COUNT_HEADERS = {"likes": "点赞数", "reposts": "转发数", "comments": "评论数"}
_USER_HEADERS: dict[str, str | Rule] = {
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
    "level": Rule(column="微博等级", null_if=r"^\s*0([.,]0+)?\s*$"),  # written where Weibo gives none
    "verified": "是否认证",
    "default_avatar": Rule(column="高清头像", null_if="^$", matches=DEFAULT_AVATAR),
    "label": "label",
}
_SEARCH_USER_HEADERS: dict[str, str | Rule] = {
    "user_id": "user_id",
    "screen_name": "用户昵称",
    "verified": Rule(column="user_authentication", null_if="^$", matches="V"),
}


def _first_of(raw: pl.DataFrame, *headers: str) -> pl.Expr:
    cells = (pl.col(header).str.strip_chars().replace(["", NONE], None) for header in headers if header in raw)
    return pl.coalesce(*cells, pl.lit(None, pl.String))


def _written(raw: pl.DataFrame, *headers: str) -> list[pl.Expr]:
    return [pl.col(header).replace("", None) for header in headers if header in raw]


def _without_empty_columns(raw: pl.DataFrame) -> pl.DataFrame:
    return raw.drop(column.name for column in raw if column.has_nulls() and not column.count())


def _read_users(reading: Reading) -> Iterator[Piece]:
    for raw in map(_without_empty_columns, named_frames(reading, _USERS)):
        # Not the totals, nor the rows on which some forks write the time of each run.
        yield reading.piece("users", raw.filter(_first_of(raw, "昵称", "高清头像").is_not_null()), _USER_HEADERS)


def _read_posts(reading: Reading) -> Iterator[Piece]:
    pictures, read, skipped = cache(partial(pictures_in, root=reading.root)), set[str](), set[str]()
    for raw in named_frames(reading, _POSTS):
        # Not the totals, nor the time of a run.
        raw = raw.filter(pl.coalesce(_written(raw, "日期", "发布时间", "正文", "微博正文")).is_not_null())
        names = {file: name_of(Path(file)) for file in raw[FILE].unique()}
        accounts = {file: name for file, name in names.items() if name.isdigit()}
        if not (authors := _written(raw, *_AUTHOR_HEADERS)):
            reading.left_out.update(dict.fromkeys(map(Path, sorted(names.keys() - accounts.keys())), _NO_AUTHOR))
            raw = raw.filter(pl.col(FILE).is_in(list(accounts)))
        by_name = pl.col(FILE).replace_strict(accounts, default=None, return_dtype=pl.String)
        raw = raw.with_columns(userid=pl.coalesce(*authors, by_name))
        posts, others = raw.drop_nulls("userid"), raw.filter(pl.col("userid").is_null())
        read, skipped = read | set(posts[FILE].unique()), skipped | set(others[FILE].unique())
        if posts.height:
            yield from _post_pieces(reading, _with_pictures(_without_empty_columns(posts), pictures))
        yield Piece(SKIPPED, others)
    reading.left_out.update(dict.fromkeys(map(Path, sorted(skipped - read)), NOTHING_PUBLIC))


def _with_pictures(raw: pl.DataFrame, pictures: Callable[[Path], dict[str, list[str]]]) -> pl.DataFrame:
    """Add `images` to the posts of each file that has downloaded pictures beside it."""
    folders = {file: str(Path(file).parent) for file in raw[FILE].unique() if pictures(Path(file).parent)}
    if not folders:
        return raw
    found = {f"{each}/{post}": names for each in {*folders.values()} for post, names in pictures(Path(each)).items()}
    folder, kind = pl.col(FILE).replace_strict(folders, default=None, return_dtype=pl.String), pl.List(pl.String)
    # A repost's are filed under the original's id.
    keys = (folder + "/" + _first_of(raw, header) for header in ("id", "微博id", "源微博id"))
    images = (key.replace_strict(found, default=None, return_dtype=kind) for key in keys)
    return raw.with_columns(images=pl.when(folder.is_not_null()).then(pl.coalesce(*images, pl.lit([], kind))))


def _post_pieces(reading: Reading, raw: pl.DataFrame) -> Iterator[Piece]:
    says_repost = _first_of(raw, "是否原创", "是否为原创微博").str.to_lowercase().is_in(["false", "0", "否"])
    urls = pl.concat_str((_first_of(raw, header) for header in _PICTURE_HEADERS), ignore_nulls=True)
    text = column_without_markup(_first_of(raw, "正文", "微博正文")).str.replace_all(QUOTED_ORIGINAL, "")
    ours = {
        "user_id": pl.col("userid"),
        "post_id": _first_of(raw, "id", "微博id"),
        "created_at": _first_of(raw, "完整日期", "日期", "发布时间"),
        "text": text.fill_null(""),
        "is_repost": says_repost.fill_null(False) | _first_of(raw, "retweetid").is_not_null(),
        "repost_of": _first_of(raw, "源用户id"),
        "image_count": urls.str.count_matches(URL),
    }
    if "工具" in raw or "发布工具" in raw:
        ours["client"] = _first_of(raw, "工具", "发布工具").fill_null("")
    if "用户昵称" in raw:
        yield reading.piece("users", raw, _SEARCH_USER_HEADERS)
    counts = {name: pl.col(header) for name, header in _COUNT_HEADERS.items() if header in raw}
    yield reading.piece("posts", raw.select(FILE, ROW, "^images$", **ours, **counts))


EXPORTS = [
    Export(NAME, _USERS, _read_users, BEIJING, TABLE_FORMATS),
    Export(NAME, _POSTS, _read_posts, BEIJING, TABLE_FORMATS),
]
