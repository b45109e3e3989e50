"""Mastodon: statuses from its API, and an account's own archive."""

from collections.abc import Iterator
from typing import Any

from trustnet.data.exports.base import Export, Piece, Reading, Row, picked, without_markup

_ACCOUNT = {
    "screen_name": "username",
    "name": "display_name",
    "created_at": "created_at",
    "followers": "followers_count",
    "following": "following_count",
    "post_count": "statuses_count",
}
_COUNTS = {"likes": "favourites_count", "reposts": "reblogs_count", "comments": "replies_count"}
_ACTOR = {"user_id": "id", "screen_name": "preferredUsername", "name": "name", "created_at": "published"}
_PUBLIC = "https://www.w3.org/ns/activitystreams#Public"
_MEDIA = "media_attachments/"


def _status_rows(status: dict[str, Any]) -> Iterator[Row]:
    account, original = status["account"], status.get("reblog")
    avatar, shown = account.get("avatar"), original or status
    yield (
        "users",
        picked(account, _ACCOUNT)
        | {
            "user_id": account["id"],
            "description": without_markup(account.get("note")),
            "default_avatar": avatar.endswith("missing.png") if avatar else None,
        },
    )
    yield (
        "posts",
        ({} if original else picked(status, _COUNTS))
        | {
            "user_id": account["id"],
            "post_id": status["id"],
            "created_at": status["created_at"],
            "text": without_markup(shown.get("content")),
            "client": (status.get("application") or {}).get("name"),
            "is_repost": bool(original),
            "repost_of": original and original["account"]["id"],
            "reply_to": status.get("in_reply_to_account_id"),
            "image_count": len(shown.get("media_attachments") or []),
        },
    )


def _actor_rows(actor: dict[str, Any]) -> Iterator[Row]:
    yield "users", picked(actor, _ACTOR) | {"description": without_markup(actor.get("summary"))}


def _outbox(reading: Reading) -> Iterator[Piece]:
    folder = reading.path.parent.relative_to(reading.root)

    def rows(activity: dict[str, Any]) -> Iterator[Row]:
        # An archive holds private messages too, which must not reach a report.
        if _PUBLIC not in [*activity.get("to", []), *activity.get("cc", [])]:
            return
        note = activity["object"] if isinstance(activity["object"], dict) else {}
        urls = [each["url"] for each in note.get("attachment") or [] if each.get("mediaType", "").startswith("image")]
        yield (
            "posts",
            {
                "user_id": activity["actor"],
                "post_id": activity["id"],
                "created_at": activity["published"],
                "text": without_markup(note.get("content")),
                "is_repost": activity["type"] == "Announce",
                "image_count": len(urls),
                "images": [(folder / url[url.index(_MEDIA) :]).as_posix() for url in urls if _MEDIA in url],
            },
        )

    return reading.from_records(rows, "orderedItems.item")


EXPORTS = [
    Export("Mastodon API", ["account content visibility"], lambda reading: reading.from_records(_status_rows)),
    Export("Mastodon archive", ["preferredUsername"], lambda reading: reading.from_records(_actor_rows)),
    Export("Mastodon archive", ["orderedItems"], _outbox),
]
