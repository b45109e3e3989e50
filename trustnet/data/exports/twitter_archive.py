"""The archive that Twitter or X gives an account: JSON behind a JavaScript assignment, in a file for each topic."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from trustnet.data.exports.base import Export, Record, Signature, is_default_avatar, nested, picked
from trustnet.data.exports.reading import Piece, Reading
from trustnet.data.exports.rows import Row
from trustnet.data.exports.twitter import DEFAULT_AVATAR, v1_post
from trustnet.data.io.records import records

SUFFIX = ".js"

# By name, since the files of deleted tweets and of those for a closed circle have the same keys.
_FILE_NAME = r"(account|profile|tweets?|follower|following)(-part\d+)?\.js"
_ACCOUNT = {"user_id": "accountId", "screen_name": "username", "name": "accountDisplayName", "created_at": "createdAt"}
_DESCRIPTION = {"description": "bio", "url": "website", "location": "location"}


@dataclass(frozen=True)
class _Archive:
    user: Record
    pictures: dict[str, list[str]]  # by post id

    def rows(self, record: Record) -> Iterator[Row]:
        owner = self.user["user_id"]
        yield "users", dict(self.user)
        if "follower" in record:
            yield "follows", {"user_id": record["follower"]["accountId"], "follows_id": owner}
        elif "following" in record:
            yield "follows", {"user_id": owner, "follows_id": record["following"]["accountId"]}
        elif "account" not in record and "profile" not in record:
            tweet = record.get("tweet", record)  # older archives do not wrap it
            _, cells = v1_post(tweet, owner)
            for mention in nested(tweet, "entities", "user_mentions") or []:
                # -1 stands for an account that is gone.
                if cells["text"].startswith(f"RT @{mention['screen_name']}:") and mention["id_str"] != "-1":
                    cells["repost_of"] = mention["id_str"]
            yield "posts", cells | ({"images": self.pictures.get(cells["post_id"], [])} if self.pictures else {})


def _first(path: Path, key: str) -> Record:
    return next(records(path, key), {}) if path.is_file() else {}


def _archive(folder: Path, root: Path) -> _Archive:
    account, profile = _first(folder / "account.js", "account"), _first(folder / "profile.js", "profile")
    user = picked(account, _ACCOUNT) | picked(profile.get("description") or {}, _DESCRIPTION)
    pictures = defaultdict(list)
    for path in sorted(folder.glob("tweet*_media/*-*")):
        if path.suffix != ".mp4":
            pictures[path.name.partition("-")[0]].append(path.relative_to(root).as_posix())
    return _Archive(
        user | {"default_avatar": is_default_avatar(profile.get("avatarMediaUrl"), DEFAULT_AVATAR)}, pictures
    )


def _read(reading: Reading) -> Iterator[Piece]:
    archive_in = cache(_archive)

    def rows_in(path: Path) -> Iterator[Row]:
        archive = archive_in(path.parent, reading.root)
        if not archive.user["user_id"]:
            reading.left_out[path] = "names no author: put the archive's account.js beside it"
            return
        yield from reading.rows_in(path, archive.rows)

    return reading.from_files(rows_in)


_SIGNATURE = Signature(["id_str full_text"], sole_keys=("account", "profile", "tweet", "follower", "following"))
EXPORTS = [Export("Twitter archive", _SIGNATURE, _read, formats=[SUFFIX], file_name=_FILE_NAME)]
