"""The columns of the three input tables."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Literal

Kind = Literal["id", "text", "count", "flag", "time", "list"]


@lru_cache(4096)
def plain(header: str) -> str:
    """Normalise `header` for matching, so that `User ID`, `userId` and `user-id` are equal."""
    return snake_case(header).replace("_", "")


def snake_case(header: str) -> str:
    """Return `header` in lower case, with underscores between its words."""
    return re.sub(r"[\W_]+", "_", unicodedata.normalize("NFKC", header).lower()).strip("_")


@dataclass(frozen=True)
class Schema:
    """The columns of one input table.

    Attributes:
        name: The table's name.
        required: The columns that every row needs.
        columns: The kind of each column.
        keeps_extra_numbers: Whether other numeric columns are kept as features.
        aliases: Other headers of each column, joined by spaces, the likeliest first.
    """

    name: str
    required: tuple[str, ...]
    columns: dict[str, Kind]
    keeps_extra_numbers: bool = False
    aliases: dict[str, str] = field(default_factory=dict)

    def match(self, headers: Iterable[str], given: Mapping[str, str]) -> dict[str, str]:
        """Map our columns to a file's `headers`: by the `given` mapping, then by our names, then by aliases."""
        free = {plain(header): header for header in headers}
        wishes = [
            *((column, column) for column in self.columns),
            *((column, alias) for column, aliases in self.aliases.items() for alias in aliases.split()),
        ]
        found = {column: free[plain(wish)] for column, wish in given.items() if plain(wish) in free}
        free = {spelling: header for spelling, header in free.items() if header not in found.values()}
        for column, wish in wishes:
            if column not in found and plain(wish) in free:
                found[column] = free.pop(plain(wish))
        return found


def _columns(kinds: dict[Kind, str]) -> dict[str, Kind]:
    return {name: kind for kind, names in kinds.items() for name in names.split()}


_USER_ID = "用户id 用户编号 账号id 博主id 作者id author_id account_id uid"
_LABEL = "类别 标注 是否水军 is_fake is_bot"
_OBSERVED = "抓取时间 采集时间 爬取时间 crawled_at crawl_time"

# What is said about an account, as against what was crawled. None of it is ever a feature.
ANNOTATIONS = ("label", "fold", "group_id")
MAYBE_OF_POSTS = frozenset({"split", "groupid"})  # in a row of posts, these plain headers need not describe the author

USERS = Schema(
    "users",
    required=("user_id",),
    columns=_columns(
        {
            "id": "user_id label fold group_id avatar",
            "text": "screen_name name description location url gender birthday education company occupation "
            "hometown tags",
            "time": "observed_at created_at",
            "count": "followers following mutual_followers post_count likes_given listed level",
            "flag": "verified default_avatar",
        }
    ),
    keeps_extra_numbers=True,
    aliases={
        "user_id": _USER_ID,
        "label": _LABEL,
        "fold": "split",
        "observed_at": _OBSERVED,
        "screen_name": "昵称 用户昵称 用户名 username nickname",
        "name": "姓名 display_name",
        "description": "简介 个人简介 描述 bio",
        "location": "所在地 地区",
        "gender": "性别",
        "birthday": "生日",
        "education": "学习经历 教育经历 学校",
        "company": "公司 工作经历",
        "occupation": "职业",
        "hometown": "家乡",
        "tags": "标签 个人标签",
        "created_at": "注册时间 注册日期 创建时间",
        "followers": "粉丝数 粉丝 粉丝数量 followers_count follower_count",
        "following": "关注数 关注 关注数量 following_count friends_count",
        "mutual_followers": "互粉数",
        "post_count": "微博数 发帖数 帖子数 statuses_count tweet_count posts_count",
        "likes_given": "favourites_count",
        "listed": "listed_count",
        "level": "微博等级 等级",
        "verified": "是否认证 认证",
        "default_avatar": "默认头像 default_profile_image",
    },
)

POSTS = Schema(
    "posts",
    required=("user_id",),
    columns=_columns(
        {
            "id": "user_id post_id repost_of reply_to",
            "time": "observed_at created_at",
            "text": "text client",
            "flag": "is_repost",
            "count": "likes reposts comments image_count",
            "list": "mentions images",
        }
    ),
    aliases={
        "user_id": _USER_ID,
        "observed_at": _OBSERVED,
        "post_id": "微博id 帖子id tweet_id status_id",
        "created_at": "发布时间 发表时间 发帖时间 创建时间 时间 日期 posted_at timestamp datetime",
        "text": "正文 微博正文 内容 微博内容 文本 博文 博文内容 微博文本 "
        "full_text content tweet tweet_text post_text message",
        "client": "发布工具 工具 来源 客户端",
        "is_repost": "是否转发 is_retweet",
        "likes": "点赞数 点赞 like_count favorite_count",
        "reposts": "转发数 转发 repost_count retweet_count",
        "comments": "评论数 评论 comment_count reply_count",
        "images": "图片",
        "image_count": "图片数",
    },
)

FOLLOWS = Schema(
    "follows", ("user_id", "follows_id"), _columns({"id": "user_id follows_id"}), aliases={"user_id": _USER_ID}
)

LABELS = Schema(
    "labels",
    required=("user_id",),
    columns=_columns({"id": "user_id label fold group_id"}),
    aliases={"user_id": f"{_USER_ID} id", "label": f"标签 {_LABEL}", "fold": "split"},
)

SCHEMAS = {schema.name: schema for schema in (USERS, POSTS, FOLLOWS, LABELS)}

# Training rows of the domain classifier.
TOPIC_TEXTS = Schema("texts", required=("text", "topic"), columns={"text": "text", "topic": "id"})

# Training rows of the forgery detector, and of the consistency scorer.
PICTURES = Schema(
    "pictures", required=("image", "kind"), columns=dict.fromkeys(["image", "kind", "mask", "split"], "id")
)
PAIRS = Schema("pairs", required=("image", "text"), columns={"image": "id", "text": "text"})

# What `trustnet features` writes.
FEATURE_ROWS = Schema("features", required=("user_id",), columns={"user_id": "id"}, keeps_extra_numbers=True)
