"""The scored input from which a report is made. Its posts stay in shards, and each part of the report reads them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import tzinfo
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl

from trustnet.core.console import progress
from trustnet.data.accounts import Accounts
from trustnet.data.labels import GENUINE
from trustnet.data.shards import Shards
from trustnet.data.windows import ACCOUNT, Windows, cut_windows, latest_posts
from trustnet.detector import Detector
from trustnet.features.base import FeatureGroup
from trustnet.features.counted_posts import POST_NUMBER
from trustnet.pipeline.extraction import canonical_order
from trustnet.pipeline.scoring import Scorer
from trustnet.pipeline.verdicts import Verdicts
from trustnet.report.times import with_local_times

SAMPLE_SIZE = 3000


@dataclass(frozen=True)
class ReportData:
    """An input with its features and scores. A row is an account's place in the input.

    Attributes:
        detector: The detector that scored it.
        shards: The input.
        zone: The zone in which times are shown.
        group_keys: For each account, the key of its coordinated group, if the model finds groups.
        thresholds: The thresholds for verdicts.
        scores: The rows of `Detector.score`.
        held_out: The labelled rows that the model was not trained on.
        drifted: The descriptions of the signals that have drifted from training, the furthest first.
    """

    detector: Detector
    shards: Shards
    zone: tzinfo
    group_keys: pl.Series | None
    thresholds: Verdicts
    scores: pl.DataFrame
    held_out: np.ndarray
    drifted: list[str]

    @classmethod
    def of(cls, detector: Detector, scorer: Scorer, thresholds: Verdicts, zone: tzinfo) -> Self:
        """Score an input.

        Args:
            detector: A fitted detector.
            scorer: Its model, on the open input.
            thresholds: The thresholds for verdicts.
            zone: The zone in which times are shown.
        """
        scored, users = scorer.score(thresholds), scorer.shards.whole.users
        labelled = np.flatnonzero(users["label"].is_not_null())
        held_out = labelled[~detector.training.has_seen(users[labelled])]
        drifted = [] if scored.drift is None else scored.drift["description"].to_list()
        group_keys = scored.features.edge_keys.get("coordination")
        return cls(detector, scorer.shards, zone, group_keys, thresholds, scored.rows, held_out, drifted)

    def __len__(self) -> int:
        return self.scores.height

    @property
    def accounts(self) -> Accounts:
        """All accounts. The table of posts has its columns, but may have no rows."""
        return self.shards.whole

    @property
    def probability(self) -> np.ndarray:
        """Each account's probability of being fake."""
        return self.scores["fake_probability"].to_numpy()

    @property
    def is_fake(self) -> np.ndarray:
        """Whether each held-out account is fake."""
        return (self.accounts.users["label"].gather(self.held_out) != GENUINE).to_numpy()

    @cached_property
    def ranked(self) -> np.ndarray:
        """The rows from the likeliest fake down."""
        return self.scores.select(pl.arg_sort_by(-pl.col("fake_probability"), "user_id")).to_series().to_numpy()

    @cached_property
    def sample(self) -> np.ndarray:
        """Random rows, which stand for a large input."""
        return np.random.default_rng(0).permutation(canonical_order(self.accounts.users))[:SAMPLE_SIZE]

    @cached_property
    def sample_accounts(self) -> Accounts:
        """The accounts of `sample`, with their latest posts."""
        return self.of_rows(self.sample)

    def group(self, name: str) -> FeatureGroup:
        """Return the feature group `name`. One that the model lacks is not kept, so that its network is freed."""
        model = self.detector.model
        return model.group(name) if name in self.detector.training.groups else model.method.build_group(name)

    def of_rows(self, rows: np.ndarray) -> Accounts:
        """Return the accounts at `rows`, in that order, with their latest posts."""
        max_posts = self.detector.method.window.max_posts
        parts = (
            latest_posts(part.posts.join(part.users.select("user_id").with_row_index(ACCOUNT), "user_id"), max_posts)
            for _, part in self._parts(rows)
        )
        # Selected texts keep their whole shard in memory, unless they are copied.
        copies = (pl.read_ipc(part.drop(ACCOUNT).write_ipc(None).getvalue()) for part in parts)
        posts = pl.concat([self.accounts.posts.clear(), *copies], how="diagonal")
        return replace(
            self.accounts, users=self.accounts.users[rows], posts=posts, follows=self.accounts.follows.clear()
        )

    def windows(self, rows: np.ndarray | None = None) -> Iterator[tuple[np.ndarray, Windows]]:
        """Yield the windows of the accounts at `rows`, or of all, shard by shard. Each comes after its own rows."""
        return ((own, self.cut(part)) for own, part in self._parts(np.arange(len(self)) if rows is None else rows))

    def cut(self, accounts: Accounts) -> Windows:
        """Cut the model's windows of `accounts`. Their posts gain `post_number`, `local_time` and `precision`."""
        window = self.detector.method.window
        windows = cut_windows(accounts, window.max_posts, window.max_days)
        posts = windows.posts.with_columns(pl.int_range(pl.len(), dtype=pl.UInt32).over(ACCOUNT).alias(POST_NUMBER))
        return replace(windows, posts=with_local_times(posts, self.zone, accounts.coverage))

    def _parts(self, rows: np.ndarray) -> Iterator[tuple[np.ndarray, Accounts]]:
        """Only the users of a part are narrowed to `rows`. Its posts are the whole shard's."""
        rows, shards = np.unique(rows), self.shards.parts
        by_shard = np.split(rows, np.searchsorted(rows, [shard.first for shard in shards[1:]]))
        with progress("Writing the report", len(shards), shown=len(shards) > 1) as advance:
            for shard, own in zip(shards, by_shard, strict=True):
                if len(own):
                    yield own, replace(shard.load(), users=shard.accounts.users[own - shard.first])
                advance(1)


def each_post_alone(posts: pl.DataFrame, windows: Windows) -> Windows:
    """Return some `posts` of `windows` as accounts of one post each, so that what reads accounts can judge posts."""
    numbers = pl.int_range(posts.height, dtype=pl.UInt32, eager=True)
    users = numbers.cast(pl.String).to_frame("user_id")
    return Windows(users, posts.with_columns(numbers.alias(ACCOUNT)), windows.folder)
