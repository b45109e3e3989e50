"""Bluesky's Jetstream: a line for each event on the network."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta

from trustnet.data.exports.base import Export, Record, Signature, nested
from trustnet.data.exports.bluesky import account_in, possible_time, post_cells, profile_cells
from trustnet.data.exports.reading import Piece, Reading
from trustnet.data.exports.rows import Row, batched
from trustnet.data.io.files import FILE, ROW

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def _event_rows(event: Record) -> Iterator[Row]:
    account, commit = event["did"], event.get("commit") or {}
    collection, record = commit.get("collection"), commit.get("record")
    if handle := nested(event, "identity", "handle"):
        yield "users", {"user_id": account, "screen_name": handle}
    elif record and collection == "app.bsky.actor.profile":
        yield "users", profile_cells(record, has_description=True) | {"user_id": account}
    elif record and commit.get("operation") != "update":
        seen = (_EPOCH + timedelta(microseconds=event["time_us"])).isoformat()
        ids = {"user_id": account, "post_id": f"at://{account}/{collection}/{commit['rkey']}"}
        if collection == "app.bsky.feed.post":
            yield "posts", post_cells(record, seen) | ids
        elif collection == "app.bsky.feed.repost":
            time, original = possible_time(record.get("createdAt"), seen), nested(record, "subject", "uri")
            yield "posts", ids | {"created_at": time, "is_repost": True, "repost_of": account_in(original)}
        elif collection == "app.bsky.graph.follow":
            yield "follows", {"user_id": account, "follows_id": record["subject"]}


def _rows(reading: Reading) -> Iterator[Row]:
    """A stream has the identity events of the whole network, so only those who post or follow are accounts."""
    profiles: dict[str, Record] = defaultdict(dict)
    accounts: dict[str, Record] = {}
    for table, cells in reading.each_file(lambda path: reading.rows_in(path, _event_rows)):
        if table == "users":
            profiles[cells["user_id"]] |= cells
            continue
        if "user_id" in cells and cells["user_id"] not in accounts:
            accounts[cells["user_id"]] = {key: cells[key] for key in ("user_id", FILE, ROW)}
        yield table, cells
    yield from (("users", profiles.get(account, cells)) for account, cells in accounts.items())


def _read(reading: Reading) -> Iterator[Piece]:
    return (reading.validated(table, raw) for table, raw in batched(_rows(reading)))


EXPORTS = [Export("Jetstream", Signature(["did time_us"]), _read)]
