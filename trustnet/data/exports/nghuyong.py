"""nghuyong's WeiboSpider: lines of posts, profiles, fans or follows."""

import re
from collections.abc import Iterator

from trustnet.data.exports.base import BEIJING, Export, Record, Signature, picked
from trustnet.data.exports.markup import without_markup
from trustnet.data.exports.rows import Row
from trustnet.data.exports.weibo import COUNTS, has_default_avatar

_SAME_KEYS = ("description", "gender", "location", "birthday", "company", "education", "created_at", "verified")
_USER_COUNTS = {"following": "friends_count", "followers": "followers_count", "post_count": "statuses_count"}
_USER = {"screen_name": "nick_name"} | _USER_COUNTS | {name: name for name in _SAME_KEYS}
_POST = COUNTS | {
    "post_id": "_id",
    "created_at": "created_at",
    "observed_at": "crawl_time",
    "text": "content",
    "is_repost": "is_retweet",
    "image_count": "pic_num",
}
_AUTHOR_IN_URL = re.compile(r"weibo\.com/(\d+)/")


def _user(user: Record, record: Record) -> Row:
    cells = {
        "user_id": user["_id"],
        "observed_at": record.get("crawl_time"),
        "default_avatar": has_default_avatar(user),
    }
    return "users", picked(user, _USER) | cells


def _rows(record: Record) -> Iterator[Row]:
    if "mblogid" in record:
        if record.get("user"):
            yield _user(record["user"], record)
        author = record["user"]["_id"] if record.get("user") else _AUTHOR_IN_URL.findall(record["url"])[0]
        yield "posts", picked(record, _POST) | {"user_id": author, "client": without_markup(record.get("source"))}
    elif "nick_name" in record:
        yield _user(record, record)
    elif fan := record.get("fan_info"):
        yield _user(fan, record)
        if followed := record.get("follower_id"):
            yield "follows", {"user_id": fan["_id"], "follows_id": followed}
    elif followed := record.get("follower_info"):
        yield _user(followed, record)
        if fan := record.get("fan_id"):
            yield "follows", {"user_id": fan, "follows_id": followed["_id"]}


_SIGNATURE = Signature(["mblogid content", "_id nick_name avatar_hd", "fan_info", "follower_info"])
EXPORTS = [Export("WeiboSpider", _SIGNATURE, lambda reading: reading.from_records(_rows), BEIJING)]
