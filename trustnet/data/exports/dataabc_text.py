"""weiboSpider's text file of an account. Unlike its CSV, it has the profile."""

import re
from collections.abc import Iterator
from pathlib import Path

from trustnet.data.exports.base import BEIJING, Export, Signature
from trustnet.data.exports.dataabc import NAME, NONE, spider_text
from trustnet.data.exports.rows import SKIPPED, Row
from trustnet.data.io.files import FILE, ROW
from trustnet.data.io.streams import blocks


def _fields(**labels: str) -> str:
    """A pattern for fields, each on a line or set apart by spaces."""
    return r"\s+".join(rf"{label}[:：] ?(?P<{name}>.*?)" for name, label in labels.items()) + "$"


_USER = _fields(screen_name="用户昵称", user_id="用户id", post_count="微博数", following="关注数", followers="粉丝数")
_POST = _fields(created_at="发布时间", likes="点赞数", reposts="转发数", comments="评论数", client="发布工具")
_PROFILE = re.compile(rf"用户信息：?\n{_USER}", re.MULTILINE)
_END_OF_POST = re.compile(rf"^(?:微博位置[:：].*\n)?{_POST}", re.MULTILINE)
_HEADING = re.compile(r"^(?:原创)?微博内容[:：] ?$", re.MULTILINE)


def _rows_in(path: Path) -> Iterator[Row]:
    text = b"".join(blocks(path)).decode()
    # Each run appends the profile again, so the last is the latest.
    if not (profiles := [found.groupdict() for found in _PROFILE.finditer(text)]):
        yield SKIPPED, {FILE: str(path), ROW: 1}
        return
    yield "users", profiles[-1] | {FILE: str(path), ROW: 1}
    # The other formats hold the same posts, with ids and pictures.
    if any(path.with_suffix(suffix).is_file() for suffix in (".csv", ".json")):
        return
    posts, start, line = {}, 0, 1
    for end in _END_OF_POST.finditer(text):
        line += text.count("\n", start, end.end())
        content = _HEADING.sub("", _PROFILE.sub("", text[start : end.start()])).strip()
        cells = end.groupdict() | spider_text(content) | {"client": "" if end["client"] == NONE else end["client"]}
        posts[end["created_at"], content] = cells | {"user_id": profiles[-1]["user_id"], FILE: str(path), ROW: line}
        start = end.end()
    yield from (("posts", cells) for cells in posts.values())


EXPORTS = [
    Export(NAME, Signature(first_cells="用户信息：?$"), lambda reading: reading.from_files(_rows_in), BEIJING, [".txt"])
]
