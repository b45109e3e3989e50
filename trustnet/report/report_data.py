"""What a report is made from."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl

from trustnet.data.accounts import Accounts
from trustnet.data.labels import GENUINE
from trustnet.data.windows import Windows, cut_windows
from trustnet.detector import Detector
from trustnet.features.table import FeatureTable
from trustnet.pipeline.extraction import fingerprints
from trustnet.pipeline.verdicts import Verdicts


@dataclass(frozen=True)
class ReportData:
    detector: Detector
    accounts: Accounts
    windows: Windows
    table: FeatureTable
    limits: Verdicts
    scores: pl.DataFrame
    held_out: np.ndarray  # the rows whose labels the model was not trained on

    @classmethod
    def of(cls, detector: Detector, accounts: Accounts, limits: Verdicts) -> Self:
        scores, table = detector.score_with_features(accounts, limits)
        windows = cut_windows(accounts, detector.method.window.max_posts, detector.method.window.max_days)
        labelled = np.flatnonzero(accounts.users["label"].is_not_null())
        held_out = labelled[~np.isin(fingerprints(accounts.users[labelled]), detector.training.seen)]
        return cls(detector, accounts, windows, table, limits, scores, held_out)

    @property
    def probability(self) -> np.ndarray:
        return self.scores["fake_probability"].to_numpy()

    @property
    def is_fake(self) -> np.ndarray:
        """Of the held-out rows."""
        return (self.accounts.users["label"].gather(self.held_out) != GENUINE).to_numpy()

    def of_rows(self, rows: np.ndarray) -> Accounts:
        """Those accounts alone, in that order."""
        users = self.accounts.users[rows]
        posts = self.accounts.posts.join(users.select("user_id"), "user_id", "semi")
        return replace(self.accounts, users=users, posts=posts, follows=self.accounts.follows.clear())
