"""What a run read."""

from collections import Counter
from dataclasses import dataclass, field
from datetime import tzinfo

import polars as pl


@dataclass
class ReadSummary:
    """Counts of what was read from an input, and of what was dropped.

    Attributes:
        accounts: The accounts read.
        posts: The distinct posts read.
        pictures: The pictures that those posts name.
        labels: The accounts with each label.
        repeats: The duplicate posts dropped.
        unjoined: The labels and follows that name no account of the input.
        skipped: The records that hold no account and no public post.
        time_zone: The zone in which the posts' times are written, if the input or the config shows one.
    """

    accounts: int = 0
    posts: int = 0
    pictures: int = 0
    labels: Counter[str] = field(default_factory=Counter)
    repeats: int = 0
    unjoined: int = 0
    skipped: int = 0
    time_zone: tzinfo | None = None

    def count_posts(self, posts: pl.DataFrame) -> None:
        """Add `posts` and their pictures to the counts."""
        self.posts += posts.height
        self.pictures += int(posts["images"].list.len().sum()) if "images" in posts else 0

    def __str__(self) -> str:
        labels = ", ".join(f"{count:,} {label}" for label, count in sorted(self.labels.items())[:8])
        read = [_count(self.accounts, "account"), _count(self.posts, "post"), _count(self.pictures, "picture")]
        skipped = f", and {_count(self.skipped, 'record')} with no account or public post" * bool(self.skipped)
        return (
            f"Read {', '.join(read)} and {_count(self.labels.total(), 'label')}{labels and f' ({labels})'}. Dropped "
            f"{_count(self.repeats, 'repeated post')} and {_count(self.unjoined, 'row')} that joined nothing{skipped}."
        )


def _count(number: int, thing: str) -> str:
    return f"{number:,} {thing}{'s' * (number != 1)}"
