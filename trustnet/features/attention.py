"""The attention that an account gets from the others in the same input."""

import numpy as np
import polars as pl

from trustnet.data.text import MENTION
from trustnet.data.windows import ACCOUNT, Windows
from trustnet.features.base import MIN_ACCOUNTS_TO_COMPARE, FeatureGroup, FeatureTable

_SENTENCES = {
    "mentions_received": "mentions by the other accounts",
    "replies_received": "replies from the other accounts",
    "reposts_received": "reposts by the other accounts",
}


class AttentionFeatures(FeatureGroup):
    def compute(self, windows: Windows, device: str) -> FeatureTable:
        posts, users = windows.posts, windows.users.with_row_index("target")
        if len(windows) < MIN_ACCOUNTS_TO_COMPARE:
            return FeatureTable(len(windows))
        ids = users.select("target", handle="user_id")
        handles = pl.concat([ids, *([users.select("target", handle="screen_name")] if "screen_name" in users else [])])
        handles = handles.with_columns(pl.col("handle").str.to_lowercase().str.strip_prefix("@")).unique()
        sources = {"replies_received": (pl.col("reply_to"), ids), "reposts_received": (pl.col("repost_of"), ids)}
        if "mentions" in posts or "screen_name" in users:
            named = pl.col("mentions") if "mentions" in posts else pl.col("text").str.extract_all(MENTION)
            sources["mentions_received"] = (
                named.list.eval(pl.element().str.to_lowercase().str.strip_prefix("@")),
                handles,
            )
        numbers = {}
        for name, (handle, known) in sources.items():
            if set(handle.meta.root_names()) <= set(posts.columns):
                rows = posts.select(ACCOUNT, handle=handle)
                rows = rows.explode("handle") if name == "mentions_received" else rows
                # A name that several accounts bear points at none of them.
                targets = rows.join(known.unique("handle", keep="none"), on="handle").filter(
                    pl.col(ACCOUNT) != pl.col("target")
                )
                numbers[name] = np.bincount(targets["target"].to_numpy(), minlength=len(windows)).astype(float)
        return FeatureTable(len(windows), numbers, sentences={name: _SENTENCES[name] for name in numbers})
