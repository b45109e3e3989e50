"""The tables of weibo-crawler, weiboSpider and weibo-search."""

from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path

import polars as pl

from trustnet.data.exports.base import BEIJING, TABLE_FORMATS, Export, Signature
from trustnet.data.exports.dataabc import NAME, NONE, QUOTED_ORIGINAL, URL, pictures_in
from trustnet.data.exports.dataabc_rows import cells_by_header
from trustnet.data.exports.markup import column_without_markup
from trustnet.data.exports.reading import Piece, Reading
from trustnet.data.exports.rows import SKIPPED, Row, batched
from trustnet.data.exports.uneven_rows import csv_rows
from trustnet.data.exports.weibo import DEFAULT_AVATAR
from trustnet.data.io.bad_records import count_cut_off
from trustnet.data.io.files import FILE, ROW, read_pieces
from trustnet.data.io.streams import format_of, name_of
from trustnet.data.layout import Rule
from trustnet.data.schema import plain

_USERS = Signature(["用户id 昵称 高清头像"])
_POSTS = Signature(["id 正文 原始图片url", "微博id 微博正文 原始图片url", "bid user_id 微博正文"])
_ALWAYS_WRITTEN = {"点赞数", "高清头像"}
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


def _rows_in(path: Path, is_header: Signature) -> Iterator[Row]:
    """Each row under headers in plain form. It is named after its header, so that a batch has one set of columns."""
    rows = csv_rows(path) if format_of(path) == ".csv" else iter(())
    _, header = next(rows, (0, []))
    if not is_header(header):  # saved again by a spreadsheet, so no longer ragged
        for raw in read_pieces(path, is_header):
            name, numbers, raw = ",".join(raw.columns), raw[ROW], raw.drop(ROW)
            for number, cells in zip(numbers, raw.iter_rows(named=True), strict=True):
                yield name, {plain(key): cell for key, cell in cells.items()} | {FILE: str(path), ROW: number}
        return
    name, file, first, header = ",".join(header), str(path), header[0], list(map(plain, header))
    for number, row in rows:
        if row[0].removeprefix("\ufeff") == first and is_header(row):  # weiboSpider writes it with each run
            name, header = ",".join(row), list(map(plain, row))
        elif len(row) > 1 and not _ALWAYS_WRITTEN.isdisjoint(header[len(row) :]):
            count_cut_off(path, f"row {number}")
        else:
            yield name, cells_by_header(header, row) | {FILE: file, ROW: number}


def _first_of(raw: pl.DataFrame, *headers: str) -> pl.Expr:
    cells = (pl.col(header).str.strip_chars().replace(["", NONE], None) for header in headers if header in raw)
    return pl.coalesce(*cells, pl.lit(None, pl.String))


def _read_users(reading: Reading) -> Iterator[Piece]:
    for _, raw in batched(reading.each_file(partial(_rows_in, is_header=_USERS))):
        # Not the totals, nor the rows on which some forks write the time of each run.
        yield reading.piece("users", raw.filter(_first_of(raw, "昵称", "高清头像").is_not_null()), _USER_HEADERS)


def _read_posts(reading: Reading) -> Iterator[Piece]:
    pictures = cache(partial(pictures_in, root=reading.root))

    def rows_in(path: Path) -> Iterator[Row]:
        account = name_of(path) if name_of(path).isdigit() else None
        found = pictures(path.parent)
        for name, cells in _rows_in(path, _POSTS):
            if not any(map(cells.get, ("日期", "发布时间", "正文", "微博正文"))):  # totals, or the time of a run
                continue
            if not (authors := [cells[key] for key in _AUTHOR_HEADERS if key in cells]) and not account:
                reading.left_out[path] = "names no author: name it after the account's number, or add a uid column"
                return
            cells["userid"] = next(filter(None, authors), account)
            if found:  # a repost's are filed under the original's id
                ids = (str(cells.get(key)).strip() for key in ("id", "微博id", "源微博id"))
                cells["images"] = next(filter(None, map(found.get, ids)), [])
            yield (name, cells) if cells["userid"] else (SKIPPED, {ROW: cells[ROW]})

    for name, raw in batched(reading.each_file(rows_in)):
        yield from [Piece(name, raw)] if name == SKIPPED else _post_pieces(reading, raw)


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
