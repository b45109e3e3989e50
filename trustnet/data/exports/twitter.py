"""Twitter's API v1.1 and v2, as twarc writes them. TwiBot-22's users and tweets are v2 records too."""

import html
from collections.abc import Iterator
from typing import Any

from trustnet.data.exports.base import Export, Record, Signature, is_default_avatar, picked
from trustnet.data.exports.markup import without_markup
from trustnet.data.exports.rows import Row

DEFAULT_AVATAR = "default_profile"

_OPTIONAL_TEXTS = ("description", "location", "url")
_SHARED = {name: name for name in ("name", "created_at", "verified", *_OPTIONAL_TEXTS)}
V1_USER = _SHARED | {
    "screen_name": "screen_name",
    "followers": "followers_count",
    "following": "friends_count",
    "post_count": "statuses_count",
    "likes_given": "favourites_count",
    "listed": "listed_count",
    "default_avatar": "default_profile_image",
}
_V1_COUNTS = {"likes": "favorite_count", "reposts": "retweet_count", "comments": "reply_count"}
_V2_USER_COUNTS = {
    "followers": "followers_count",
    "following": "following_count",
    "post_count": "tweet_count",
    "listed": "listed_count",
    "likes_given": "like_count",
}
_V2_COUNTS = {"likes": "like_count", "reposts": "retweet_count", "comments": "reply_count"}


def v1_user(user: Record) -> Row:
    """The row of the v1.1 profile `user`."""
    cells = picked(user, V1_USER)
    cells["user_id"] = _id(user)
    for name in _OPTIONAL_TEXTS:
        if name in user and not user[name]:
            cells[name] = ""
    return "users", cells


def v1_post(tweet: Record, author: str) -> Row:
    """The row of the v1.1 `tweet`, which the account `author` posted."""
    whole, original = tweet.get("extended_tweet") or tweet, tweet.get("retweeted_status")
    text = html.unescape(whole.get("full_text") or whole.get("text") or "")
    entities = whole.get("extended_entities") or whole.get("entities")
    is_repost = bool(original) or text.startswith("RT @")
    cells = {
        "user_id": author,
        "post_id": _id(tweet),
        "created_at": tweet["created_at"],
        "text": text,
        "client": without_markup(tweet.get("source")),
        "is_repost": is_repost,
        "repost_of": _id(original["user"]) if original and "user" in original else None,
        "reply_to": tweet.get("in_reply_to_user_id_str") or tweet.get("in_reply_to_user_id"),
        "image_count": None if entities is None else len(entities.get("media") or []),
    }
    # A retweet carries the counts of the original, which are not this account's.
    return "posts", cells if is_repost else cells | picked(tweet, _V1_COUNTS)


def _id(record: Record) -> Any:
    return record.get("id_str") or record["id"]


def _v1_rows(record: Record) -> Iterator[Row]:
    yield from map(v1_user, record.get("users") or [record] * ("screen_name" in record))
    for tweet in record.get("statuses") or [record] * ("user" in record):
        yield v1_user(tweet["user"])
        yield v1_post(tweet, _id(tweet["user"]))


def _v2_user(user: Record, observed: str | None) -> Row:
    cells = picked(user, _SHARED) | picked(user.get("public_metrics") or {}, _V2_USER_COUNTS)
    if "description" in user:  # the profile was asked for, and the API leaves out what is empty
        cells |= {name: cells[name] or "" for name in _OPTIONAL_TEXTS}
    return "users", cells | {
        "user_id": user["id"],
        "screen_name": user.get("username"),
        "default_avatar": is_default_avatar(user.get("profile_image_url"), DEFAULT_AVATAR),
        "observed_at": observed,
    }


def v2_rows(record: Record) -> Iterator[Row]:
    """The rows of `record`: a v2 page, tweet or profile."""
    included, observed = record.get("includes") or {}, (record.get("__twarc") or {}).get("retrieved_at")
    users, tweets = ({each["id"]: each for each in included.get(kind, [])} for kind in ("users", "tweets"))
    data = record.get("data", record)
    for item in data if isinstance(data, list) else [data]:
        if "username" in item:
            yield _v2_user(item, observed)
        elif item.get("author_id"):
            if author := item.get("author") or users.get(item["author_id"]):
                yield _v2_user(author, observed)
            yield v2_post(item, tweets)


def v2_post(tweet: Record, included: dict[str, Record]) -> Row:
    """The row of the v2 `tweet`. `included` holds the tweets that its page refers to, by id."""
    prefix = "u" * str(tweet["id"]).startswith("t")  # TwiBot-22 marks each id with its kind, but not inside a tweet

    def account(number: Any) -> str | None:
        return f"{prefix}{str(number).removeprefix(prefix)}" if number else None

    original = next((each for each in tweet.get("referenced_tweets") or [] if each["type"] == "retweeted"), None)
    text = html.unescape((tweet.get("note_tweet") or tweet).get("text") or "")
    attached, is_repost = tweet.get("attachments") or {}, bool(original) or text.startswith("RT @")
    pictures = len(attached.get("media_keys") or attached.get("media") or [])
    cells = {
        "user_id": account(tweet.get("author_id")),
        "post_id": tweet["id"],
        "created_at": tweet.get("created_at"),
        "text": text,
        "client": without_markup(tweet.get("source")),
        "is_repost": is_repost,
        "repost_of": original and account(included.get(original["id"], original).get("author_id")),
        "reply_to": account(tweet.get("in_reply_to_user_id")),
        "image_count": pictures if pictures or tweet.get("created_at") else None,  # a bare text says nothing of them
    }
    return "posts", cells if is_repost else cells | picked(tweet.get("public_metrics") or {}, _V2_COUNTS)


_V1 = Signature(["id_str user", "id_str screen_name friends_count", "statuses", "users next_cursor"])
_V2 = Signature(
    [
        *(f"data {key}" for key in ("includes", "meta", "__twarc")),
        *(f"author_id {key}" for key in ("author", "public_metrics", "conversation_id")),
        "username public_metrics",
    ]
)
EXPORTS = [
    Export("Twitter API v1.1", _V1, lambda reading: reading.from_records(_v1_rows)),
    Export("Twitter API v2", _V2, lambda reading: reading.from_records(v2_rows)),
]
