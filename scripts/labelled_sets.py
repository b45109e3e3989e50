"""A labelled set with what the evaluation scripts ask of it."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import peers
import polars as pl

from trustnet import read_accounts
from trustnet.data.accounts import Accounts
from trustnet.data.post_text import is_chinese

COMMON_WORDS = {
    "English": "the|and|you|is|of",
    "Spanish": "que|los|por|una|pero",
    "Italian": "che|di|per|non|il",
    "French": "les|est|pas|et|une",
}
SLICES = ["Chinese", *COMMON_WORDS, "other or no text", "under 10 posts", "10 to 39", "40 or more"]
SHARES = ["genuine called `fake`", "fakes called `fake`", "`uncertain`"]


@dataclass
class LabelledSet:
    folder: Path

    @cached_property
    def accounts(self) -> Accounts:
        return read_accounts(self.folder)

    @cached_property
    def plain_features(self) -> pl.DataFrame:
        return peers.plain_features(self.accounts)

    @cached_property
    def is_fake(self) -> np.ndarray:
        return (self.accounts.users["label"] != "genuine").fill_null(False).to_numpy()

    def subset(self, rows: np.ndarray) -> Accounts:
        users = self.accounts.users.filter(rows)
        return read_accounts({"users": users, "posts": self.accounts.posts.join(users, "user_id", "semi")})

    def shares(self, verdict: np.ndarray) -> list[float]:
        """The figures under `SHARES`."""
        flagged = verdict == "fake"
        return [rows.mean() for rows in (flagged[~self.is_fake], flagged[self.is_fake], verdict == "uncertain")]

    def false_alarms(self, verdict: np.ndarray) -> list[str]:
        """The genuine accounts called fake, of all in each of `SLICES`."""
        users, posts, text = self.accounts.users.select("user_id"), self.accounts.posts, pl.col("text")
        by_words = (
            pl.when(text.str.contains(rf"(?i)\b({words})\b")).then(pl.lit(name)) for name, words in COMMON_WORDS.items()
        )
        language = pl.coalesce(pl.when(is_chinese(text)).then(pl.lit("Chinese")), *by_words).drop_nulls().mode().min()
        timelines = posts.group_by("user_id").agg(
            pl.len(), language=language if "text" in posts else pl.lit(None, pl.String)
        )
        rows = users.join(timelines, "user_id", "left", maintain_order="left")
        spoken, counts = rows["language"].fill_null("other or no text"), rows["len"].fill_null(0)
        members = [*(spoken == name for name in SLICES[:-3]), counts < 10, counts.is_between(10, 39), counts >= 40]
        verdicts = (verdict[each.to_numpy() & ~self.is_fake] for each in members)
        return [f"{(each == 'fake').sum()} / {len(each):,}" if len(each) else "" for each in verdicts]


def labelled_sets(folder: Path) -> dict[str, LabelledSet]:
    """Each data folder below `folder`, by name."""
    return {path.name: LabelledSet(path) for path in sorted(folder.iterdir()) if path.is_dir()}


def percent(*shares: float) -> list[str]:
    return [f"{share:.1%}" for share in shares]
