"""Reddit's comments and submissions, as in the dumps of Pushshift and Arctic Shift."""

import html
from collections.abc import Iterator

from trustnet.data.exports.base import Export, Record, Signature
from trustnet.data.exports.rows import Row

_GONE = ("[deleted]", "[removed]", "[ Removed by Reddit ]")


def _text(item: Record) -> str | None:
    link = item.get("url") if item.get("is_self") is False and not item.get("crosspost_parent") else None
    parts = (item.get("title"), item.get("selftext"), item.get("body"), link)
    return html.unescape("\n".join(part for part in parts if part and part not in _GONE)) or None


def _rows(item: Record) -> Iterator[Row]:
    if not (author := item.get("author")) or author in _GONE:  # which stands for many people
        return
    score, (original, *_) = item.get("score"), item.get("crosspost_parent_list") or [{}]
    cells = {
        "user_id": author,
        "post_id": f"{'t3' if 'title' in item else 't1'}_{item['id']}",  # each kind has its own ids
        "created_at": item["created_utc"],
        "text": _text(item),
        "is_repost": bool(item.get("crosspost_parent")),
        "repost_of": None if original.get("author") in _GONE else original.get("author"),
        "likes": None if score is None else max(int(score), 0),
        "reposts": item.get("num_crossposts"),
        "comments": item.get("num_comments"),
    }
    yield "users", {"user_id": author, "screen_name": author, "created_at": item.get("author_created_utc")}
    yield "posts", cells


_SIGNATURE = Signature(["author created_utc id body", "author created_utc id title"])
EXPORTS = [Export("Reddit", _SIGNATURE, lambda reading: reading.from_records(_rows))]
