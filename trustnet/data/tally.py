"""What a run read."""

from collections import Counter
from dataclasses import dataclass, field

import polars as pl


@dataclass
class Tally:
    accounts: int = 0
    posts: int = 0
    pictures: int = 0
    labels: Counter[str] = field(default_factory=Counter)
    repeats: int = 0  # of posts
    unjoined: int = 0  # labels and follows that name no account of the input
    skipped: int = 0  # records that hold no account and no public post

    def count_posts(self, posts: pl.DataFrame) -> None:
        self.posts += posts.height
        self.pictures += int(posts["images"].list.len().sum()) if "images" in posts else 0

    def __str__(self) -> str:
        labels = ", ".join(f"{count:,} {label}" for label, count in sorted(self.labels.items())[:8])
        return (
            f"Read {self.accounts:,} accounts, {self.posts:,} posts, {self.pictures:,} pictures and "
            f"{self.labels.total():,} labels{labels and f' ({labels})'}. "
            f"Dropped {self.repeats:,} repeated posts and {self.unjoined:,} rows that joined nothing"
            + (f", and skipped {self.skipped:,} records with no account or public post." if self.skipped else ".")
        )
