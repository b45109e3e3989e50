"""Bluesky's API: pages of feeds, searches and follows, and single posts and profiles."""

import re
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from functools import partial
from typing import Any

from trustnet.data.exports.base import Export, Record, Signature, nested, picked
from trustnet.data.exports.rows import Row

_PROFILE = {"user_id": "did", "followers": "followersCount", "following": "followsCount", "post_count": "postsCount"}
_COUNTS = {"likes": "likeCount", "reposts": "repostCount", "comments": "replyCount"}
_FIRST_YEAR = 2000  # posts imported from other platforms are older than Bluesky


def _time(written: Any) -> datetime | None:
    try:
        time = datetime.fromisoformat(written)
    except TypeError, ValueError:
        return None
    return time.replace(tzinfo=time.tzinfo or UTC) if time.year >= _FIRST_YEAR else None


def possible_time(claimed: Any, seen: Any) -> str | None:
    """The time that a client `claimed`, unless it is no real time or is after the record was `seen`. Both are ISO."""
    times = list(filter(None, map(_time, (claimed, seen))))
    return min(times).astimezone(UTC).isoformat() if times else None


def account_in(uri: str | None) -> str | None:
    """The account that the record at `uri` belongs to."""
    return uri and uri.split("/")[2]


def profile_cells(profile: Record, has_description: bool) -> Record:
    """The cells that a view and a record of a `profile` share. An absent description is empty if `has_description`."""
    return {
        "name": profile.get("displayName") or "",
        "description": profile.get("description") or ("" if has_description else None),
        "created_at": possible_time(profile.get("createdAt"), None),
        "default_avatar": not profile.get("avatar"),
    }


def post_cells(record: Record, seen: str | None) -> Record:
    """The cells that a post's own `record` gives. `seen` is when a server first saw it."""
    embed = record.get("embed") or {}
    media = embed.get("media") or embed
    return {
        "created_at": possible_time(record.get("createdAt"), seen),
        "text": _with_links(record),
        "is_repost": False,
        "reply_to": account_in(nested(record, "reply", "parent", "uri")),
        "image_count": len(media.get("images") or media.get("items") or []),
    }


def _with_links(record: Record) -> str:
    """The text with the whole URL of each link. A facet's range counts UTF-8 bytes."""
    text = (record.get("text") or "").encode()
    links = {
        (facet["index"]["byteStart"], facet["index"]["byteEnd"]): feature["uri"].encode()
        for facet in record.get("facets") or []
        for feature in facet.get("features") or []
        if feature.get("uri") and "index" in facet
    }
    limit = len(text)
    for (start, end), url in sorted(links.items(), reverse=True):
        # A client can write any range, also one that overlaps the next or ends inside a character.
        if 0 <= start < end <= limit and not any(byte & 0xC0 == 0x80 for byte in text[start:][:1] + text[end:][:1]):
            is_shortened = text[start:end].removesuffix("…".encode()).rstrip(b".").lower() in url.lower()
            kept, gap = text[:start] if is_shortened else text[:end] + b" ", b" " * text[end:][:1].isalnum()
            text, limit = kept + url + gap + text[end:], start
    return text.decode()


def _camel_case(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_camel_case, value))
    if not isinstance(value, dict):
        return value
    keys = ("$type" if key == "py_type" else re.sub("_(.)", lambda found: found[1].upper(), key) for key in value)
    return dict(zip(keys, map(_camel_case, value.values()), strict=True))


def _user(profile: Record) -> Row:
    # The view of a post's author is the only one without a description, and without these keys.
    is_whole = any(profile.get(key) is not None for key in ("indexedAt", "followersCount"))
    handle = None if profile.get("handle") == "handle.invalid" else profile.get("handle")
    return "users", picked(profile, _PROFILE) | profile_cells(profile, is_whole) | {"screen_name": handle}


def _post_rows(item: Record) -> Iterator[Row]:
    post, reason = item.get("post", item), item.get("reason") or {}
    if "record" not in post:  # blocked or deleted
        return
    author, cells = post["author"], post_cells(post["record"], post.get("indexedAt")) | {"post_id": post["uri"]}
    if reason.get("$type", "").endswith("#reasonRepost"):  # the post is the original, and the act is in the reason
        cells |= {"post_id": f"{post['uri']}#repost", "created_at": reason["indexedAt"], "reply_to": None}
        author, cells = reason["by"], cells | {"is_repost": True, "repost_of": author["did"]}
    else:
        cells |= picked(post, _COUNTS)
    yield _user(author)
    yield "posts", cells | {"user_id": author["did"]}


def _profile_rows(page: Record) -> Iterator[Row]:
    if "did" in page:
        yield _user(page)
    if subject := page.get("subject"):
        yield _user(subject)
    for key in ("followers", "follows", "profiles", "actors"):
        for profile in page.get(key) or []:
            yield _user(profile)
            if subject:
                ends = (profile["did"], subject["did"]) if key == "followers" else (subject["did"], profile["did"])
                yield "follows", {"user_id": ends[0], "follows_id": ends[1]}


def _in_any_case(rows_of: Callable[[Record], Iterator[Row]], record: Record) -> Iterator[Row]:
    """The Python SDK saves its models with their keys in snake case."""
    is_snake_case = "py_type" in record or "py_type" in (record.get("subject") or ())
    return rows_of(_camel_case(record) if is_snake_case else record)


def _export(signature: Signature, rows_of: Callable[[Record], Iterator[Row]], inside: str = "") -> Export:
    return Export("Bluesky", signature, lambda reading: reading.from_records(partial(_in_any_case, rows_of), inside))


EXPORTS = [
    _export(Signature(["feed"]), _post_rows, "feed.item"),
    _export(Signature(["posts cursor", "posts hitsTotal"], ["posts"]), _post_rows, "posts.item"),
    _export(Signature(["uri author record", "post reason", "post feedContext"], ["post"]), _post_rows),
    _export(
        Signature(["did handle", "subject followers", "subject follows", "actors cursor"], ["profiles", "actors"]),
        _profile_rows,
    ),
]
