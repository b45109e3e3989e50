"""X's own tweet objects, as Zeeschuimer captures them and 4CAT stores them."""

from collections.abc import Iterator

from trustnet.data.exports.base import Export, Record, Signature, is_default_avatar, nested
from trustnet.data.exports.rows import Row
from trustnet.data.exports.twitter import DEFAULT_AVATAR, v1_post, v1_user

# X has moved the fields of a profile out of `legacy` a few at a time.
_MOVED = {
    **{name: ("core", name) for name in ("screen_name", "name", "created_at")},
    "description": ("profile_bio", "description"),
    "location": ("location", "location"),
    "url": ("website", "url"),
    "verified": ("verification", "verified"),
    "followers_count": ("relationship_counts", "followers"),
    "friends_count": ("relationship_counts", "following"),
    "statuses_count": ("tweet_counts", "tweets"),
    "favourites_count": ("action_counts", "favorites_count"),
}


def _unwrapped(tweet: Record | None) -> Record:
    """A tweet with limited visibility lies one level deeper."""
    return (tweet or {}).get("tweet") or tweet or {}


def _author(tweet: Record) -> Record:
    """The author as a v1.1 profile."""
    user = nested(tweet, "core", "user_results", "result") or {}
    moved = {name: value for name, keys in _MOVED.items() if (value := nested(user, *keys)) is not None}
    found: Record = {"default_profile_image": is_default_avatar(nested(user, "avatar", "image_url"), DEFAULT_AVATAR)}
    found |= (user.get("legacy") or tweet.get("user") or {}) | moved
    if "description" in found:  # a profile without a link has no such key
        found.setdefault("url", "")
    return found | {"id_str": nested(tweet, "legacy", "user_id_str") or user.get("rest_id"), "id": None}


def _rows(record: Record) -> Iterator[Row]:
    tweet = _unwrapped(record.get("data", record))
    if not nested(tweet, "legacy", "created_at") or not (author := _author(tweet))["id_str"]:
        return  # unavailable, or from another platform
    legacy = {"source": tweet.get("source"), "id_str": tweet.get("rest_id")} | tweet["legacy"]
    if original := _unwrapped(nested(legacy, "retweeted_status_result", "result")):
        legacy["retweeted_status"] = {"user": _author(original)}
    if whole_text := nested(tweet, "note_tweet", "note_tweet_results", "result", "text"):
        legacy["full_text"] = whole_text
    yield "users", v1_user(author)[1] | {"observed_at": record.get("timestamp_collected")}
    yield v1_post(legacy, author["id_str"])


_SIGNATURE = Signature(["source_platform data", "rest_id legacy", "legacy user type"])
EXPORTS = [Export("Zeeschuimer", _SIGNATURE, lambda reading: reading.from_records(_rows))]
