"""The columns of the three input tables."""

import re
import unicodedata
from dataclasses import dataclass
from typing import Literal

Kind = Literal["id", "text", "count", "flag", "time", "list"]


@dataclass(frozen=True)
class Schema:
    name: str
    required: tuple[str, ...]
    columns: dict[str, Kind]
    keeps_extra_numbers: bool = False

    def column_for(self, header: str) -> str:
        """`User ID`, `userId` and `user-id` all name `user_id`. Other headers come back in snake case."""
        name = re.sub(r"[\W_]+", "_", unicodedata.normalize("NFKC", header).lower()).strip("_")
        return {column.replace("_", ""): column for column in self.columns}.get(name.replace("_", ""), name)


def _columns(kinds: dict[Kind, str]) -> dict[str, Kind]:
    return {name: kind for kind, names in kinds.items() for name in names.split()}


USERS = Schema(
    "users",
    required=("user_id",),
    columns=_columns(
        {
            "id": "user_id label fold",
            "text": "screen_name name description location url gender birthday education company occupation "
            "hometown tags",
            "time": "created_at observed_at",
            "count": "followers following mutual_followers post_count likes_given listed level",
            "flag": "verified default_avatar",
        }
    ),
    keeps_extra_numbers=True,
)

POSTS = Schema(
    "posts",
    required=("user_id",),
    columns=_columns(
        {
            "id": "user_id post_id repost_of reply_to",
            "time": "created_at",
            "text": "text client",
            "flag": "is_repost",
            "count": "likes reposts comments image_count",
            "list": "mentions images",
        }
    ),
)

FOLLOWS = Schema("follows", required=("user_id", "follows_id"), columns=_columns({"id": "user_id follows_id"}))

# Training rows of the domain classifier.
TOPIC_TEXTS = Schema("texts", required=("text", "topic"), columns={"text": "text", "topic": "id"})

# Training rows of the forgery detector, and of the consistency scorer.
PICTURES = Schema(
    "pictures", required=("image", "kind"), columns=dict.fromkeys(["image", "kind", "mask", "split"], "id")
)
PAIRS = Schema("pairs", required=("image", "text"), columns={"image": "id", "text": "text"})

# What `trustnet features` writes.
FEATURE_ROWS = Schema("features", required=("user_id",), columns={"user_id": "id"}, keeps_extra_numbers=True)
