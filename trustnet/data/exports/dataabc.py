"""What dataabc's three Weibo tools share: weibo-crawler, weiboSpider and weibo-search."""

import re
from collections import defaultdict
from pathlib import Path

NAME = "one of dataabc's Weibo tools"
NONE = "无"  # weiboSpider's empty value
QUOTED_ORIGINAL = r"(?s)^转发理由[:：]|原始用户[:：].*"
URL = "https?://"

# DATE_ID_N under img, or ID-N under images.
_PICTURE_FILE = re.compile(r"(?:[^_]*_)?([0-9A-Za-z]+)(?:[_-](\d+))?\.(?:jpe?g|png|gif|webp)", re.IGNORECASE)
_PICTURE_FOLDER = re.compile(r"img|images|[12]\d{3}-\d\d?")


def spider_text(content: str) -> dict[str, str | bool]:
    """The account's own words in weiboSpider's `content`, and whether they are a repost's."""
    return {"text": re.sub(QUOTED_ORIGINAL, "", content), "is_repost": bool(re.search("原始用户[:：]", content))}


def pictures_in(folder: Path, root: Path) -> dict[str, list[str]]:
    """The downloaded pictures in `folder`, by the post id in their names, as paths that start at `root`."""
    found: dict[str, list[tuple[int, str]]] = defaultdict(list)
    for inner in (each for each in folder.iterdir() if _PICTURE_FOLDER.fullmatch(each.name)):
        for path in inner.rglob("*"):
            if named := _PICTURE_FILE.fullmatch(path.name):
                found[named[1]].append((int(named[2] or 0), path.relative_to(root).as_posix()))
    return {post: [name for _, name in sorted(names)] for post, names in found.items()}
