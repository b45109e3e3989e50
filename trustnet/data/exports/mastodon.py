"""Mastodon: statuses and accounts from its API, and an account's own archive."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from trustnet.core.console import log
from trustnet.data.exports.base import Export, Record, Signature, is_default_avatar, nested, picked
from trustnet.data.exports.markup import without_markup
from trustnet.data.exports.reading import Piece, Reading
from trustnet.data.exports.rows import SKIPPED, Row

_ACCOUNT = {"screen_name": "username", "name": "display_name", "created_at": "created_at"}
_ACCOUNT_COUNTS = {"followers": "followers_count", "following": "following_count", "post_count": "statuses_count"}
_COUNTS = {"likes": "favourites_count", "reposts": "reblogs_count", "comments": "replies_count"}
_ACTOR = {"user_id": "id", "screen_name": "preferredUsername", "name": "name", "created_at": "published"}
_LISTS = ("accounts", "statuses", "ancestors", "descendants")  # of a search or a thread
_VISIBLE = ("public", "unlisted")
_PUBLIC = {"https://www.w3.org/ns/activitystreams#Public", "as:Public", "Public"}
_MEDIA = "media_attachments/"


def _counts(record: Record, keys: dict[str, str]) -> Record:
    """A server sends -1 for a count that is hidden."""
    return {name: None if str(count) == "-1" else count for name, count in picked(record, keys).items()}


def _items(record: Record) -> list[Record]:
    return [record] if "id" in record else [item for key in _LISTS for item in record.get(key) or []]


def _account_id(account: Record, by_url: bool) -> Any:
    return (by_url and account.get("url")) or account["id"]


def _user(account: Record, by_url: bool) -> Row:
    cells = {
        "user_id": _account_id(account, by_url),
        "description": without_markup(account.get("note")),
        "default_avatar": is_default_avatar(account.get("avatar"), "missing.png"),
    }
    return "users", picked(account, _ACCOUNT) | _counts(account, _ACCOUNT_COUNTS) | cells


def _post(status: Record, by_url: bool) -> Row:
    account, original, parent = status["account"], status.get("reblog"), status.get("in_reply_to_account_id")
    shown, named = original or status, (account, *(status.get("mentions") or []))
    cells = {
        "user_id": _account_id(account, by_url),
        "post_id": (by_url and status.get("uri")) or status["id"],
        "created_at": status["created_at"],
        "text": without_markup(shown.get("content")),
        "client": nested(status, "application", "name"),
        "is_repost": bool(original),
        "repost_of": original and _account_id(original["account"], by_url),
        "reply_to": next((_account_id(each, by_url) for each in named if each["id"] == parent), parent),
        "image_count": len(shown.get("media_attachments") or []),
    }
    return "posts", cells if original else cells | _counts(status, _COUNTS)


def _rows(by_url: bool, record: Record) -> Iterator[Row]:
    for item in _items(record):
        if "username" in item:
            yield _user(item, by_url)
        elif item.get("visibility") in _VISIBLE and nested(item, "reblog", "visibility") in (None, *_VISIBLE):
            yield _user(item["account"], by_url)
            yield _post(item, by_url)
        else:  # what was written for followers or for one reader must not reach a report
            yield SKIPPED, {}


def _id_rows(record: Record) -> Iterator[Row]:
    for item in _items(record):
        for account in (item, nested(item, "account"), nested(item, "reblog", "account")):
            if nested(account, "acct") and account.get("url"):
                yield "ids", {"id": str(account.get("id")), "url": str(account["url"])}


def _ids_clash(reading: Reading) -> bool:
    """Whether an id stands for two accounts, or an account has two ids, as in files from several servers."""
    found = replace(reading, left_out={}, advance=lambda _: None).raw_records(_id_rows)
    pairs = {pair for table, raw in found if table != SKIPPED for pair in raw.select("id", "url").unique().rows()}
    return any(len(set(side)) < len(pairs) for side in zip(*pairs, strict=True))


def _read_api(reading: Reading) -> Iterator[Piece]:
    if by_url := _ids_clash(reading):
        log.info("The Mastodon files come from several servers, so each user_id is the account's URL.")
    return reading.from_records(partial(_rows, by_url))


def _actor_rows(actor: Record) -> Iterator[Row]:
    yield "users", picked(actor, _ACTOR) | {"description": without_markup(actor.get("summary"))}


def _activity_rows(folder: Path, activity: Record) -> Iterator[Row]:
    audiences = (activity.get(key) or [] for key in ("to", "cc"))
    if not any(_PUBLIC & set([each] if isinstance(each, str) else each) for each in audiences):
        return
    cells = {
        "user_id": activity["actor"],
        "post_id": activity["id"],
        "created_at": activity["published"],
        "is_repost": activity["type"] == "Announce",
    }
    if isinstance(note := activity["object"], dict):  # that of a boost is a bare URL
        urls = [each["url"] for each in note.get("attachment") or [] if each.get("mediaType", "").startswith("image")]
        images = [(folder / url[url.index(_MEDIA) :]).as_posix() for url in urls if _MEDIA in url]
        cells |= {"text": without_markup(note.get("content")), "image_count": len(urls), "images": images}
    yield "posts", cells


def _read_outbox(reading: Reading) -> Iterator[Piece]:
    def rows_in(path: Path) -> Iterator[Row]:
        folder = path.parent.relative_to(reading.root)
        return reading.rows_in(path, partial(_activity_rows, folder), "orderedItems.item")

    return reading.from_files(rows_in)


_API = Signature(["account content visibility", "id acct username", "accounts statuses", "ancestors descendants"])
EXPORTS = [
    Export("Mastodon API", _API, _read_api),
    Export("Mastodon archive", Signature(["preferredUsername"]), lambda reading: reading.from_records(_actor_rows)),
    Export("Mastodon archive", Signature(["orderedItems"]), _read_outbox),
]
