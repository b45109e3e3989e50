"""Bluesky: pages of getAuthorFeed, and profiles from getProfile."""

from collections.abc import Iterator
from typing import Any

from trustnet.data.exports.base import Export, Row, picked

_PROFILE = {
    "user_id": "did",
    "screen_name": "handle",
    "name": "displayName",
    "description": "description",
    "created_at": "createdAt",
    "followers": "followersCount",
    "following": "followsCount",
    "post_count": "postsCount",
}
_COUNTS = {"likes": "likeCount", "reposts": "repostCount", "comments": "replyCount"}


def _profile_rows(profile: dict[str, Any]) -> Iterator[Row]:
    yield "users", picked(profile, _PROFILE) | {"default_avatar": not profile.get("avatar")}


def _feed_rows(item: dict[str, Any]) -> Iterator[Row]:
    post, reason = item["post"], item.get("reason") or {}
    is_repost, record, embed = (
        reason.get("$type", "").endswith("#reasonRepost"),
        post["record"],
        post.get("embed") or {},
    )
    author = reason["by"] if is_repost else post["author"]
    cells = {
        "user_id": author["did"],
        "text": record.get("text"),
        "is_repost": is_repost,
        "image_count": len((embed.get("media") or embed).get("images") or []),
    }
    if is_repost:  # the post is the original, so the time of the act is in the reason
        cells |= {
            "post_id": f"{post['uri']}#repost",
            "created_at": reason["indexedAt"],
            "repost_of": post["author"]["did"],
        }
    else:
        parent = record["reply"]["parent"]["uri"].split("/")[2] if record.get("reply") else None
        cells |= picked(post, _COUNTS) | {"post_id": post["uri"], "created_at": record["createdAt"], "reply_to": parent}
    yield from _profile_rows(author)
    yield "posts", cells


EXPORTS = [
    Export("Bluesky", ["feed"], lambda reading: reading.from_records(_feed_rows, "feed.item")),
    Export("Bluesky", ["did handle followersCount"], lambda reading: reading.from_records(_profile_rows)),
]
