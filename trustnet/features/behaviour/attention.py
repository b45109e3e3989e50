"""The attention that an account gets from the others in the same input."""

from collections.abc import Iterable

import numpy as np
import polars as pl

from trustnet.data.post_text import MENTION
from trustnet.data.windows import ACCOUNT, Windows
from trustnet.features.base import MIN_ACCOUNTS_TO_COMPARE, CrossAccountGroup
from trustnet.features.table import FeatureTable, Traits

_DESCRIPTIONS = {
    "mentions_received": "mentions by the other accounts",
    "replies_received": "replies from the other accounts",
    "reposts_received": "reposts by the other accounts",
}


class AttentionFeatures(CrossAccountGroup):
    """Counts of the mentions, replies and reposts that an account receives from others in the input."""

    def compare(self, users: pl.DataFrame, shards: Iterable[tuple[int, Windows]]) -> FeatureTable:
        if users.height < MIN_ACCOUNTS_TO_COMPARE:
            return FeatureTable(users.height)
        users = users.with_row_index("target")
        ids = users.select("target", handle="user_id")
        handles = pl.concat([ids, *([users.select("target", handle="screen_name")] if "screen_name" in users else [])])
        handles = handles.with_columns(pl.col("handle").str.to_lowercase().str.strip_prefix("@")).unique()
        # A name that several accounts bear points at none of them.
        known = dict.fromkeys(_DESCRIPTIONS, ids) | {"mentions_received": handles.unique("handle", keep="none")}
        scalars: dict[str, np.ndarray] = {}
        for first, windows in shards:
            for name, named in _named_accounts(windows).items():
                targets = named.join(known[name], on="handle").filter(pl.col(ACCOUNT) + first != pl.col("target"))
                np.add.at(scalars.setdefault(name, np.zeros(users.height)), targets["target"].to_numpy(), 1)
        return FeatureTable(
            users.height,
            scalars,
            descriptions={name: _DESCRIPTIONS[name] for name in scalars},
            traits=dict.fromkeys(scalars, Traits(grows_with_input=True)),
        )


def _named_accounts(windows: Windows) -> dict[str, pl.DataFrame]:
    """Rows of `account` and the `handle` that one of its posts names."""
    posts, columns = windows.posts, {"replies_received": "reply_to", "reposts_received": "repost_of"}
    found = {name: posts.select(ACCOUNT, handle=column) for name, column in columns.items() if column in posts}
    if "mentions" in posts or ("text" in posts and "screen_name" in windows.users):
        named = pl.col("mentions") if "mentions" in posts else pl.col("text").str.extract_all(MENTION)
        mentions = posts.select(ACCOUNT, handle=named).explode("handle")
        found["mentions_received"] = mentions.with_columns(pl.col("handle").str.to_lowercase().str.strip_prefix("@"))
    return found
