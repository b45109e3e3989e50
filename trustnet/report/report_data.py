"""The scored input from which a report is made."""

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
    """An input with its features and scores.

    Attributes:
        detector: The detector that scored it.
        accounts: The input.
        windows: The accounts and their latest posts.
        table: The features of the accounts.
        thresholds: The thresholds for verdicts.
        scores: The rows of `Detector.score`.
        held_out: The labelled rows that the model was not trained on.
    """

    detector: Detector
    accounts: Accounts
    windows: Windows
    table: FeatureTable
    thresholds: Verdicts
    scores: pl.DataFrame
    held_out: np.ndarray

    @classmethod
    def of(cls, detector: Detector, accounts: Accounts, thresholds: Verdicts) -> Self:
        """Score an input.

        Args:
            detector: A fitted detector.
            accounts: The input.
            thresholds: The thresholds for verdicts.
        """
        scores, table = detector.score_with_features(accounts, thresholds)
        windows = cut_windows(accounts, detector.method.window.max_posts, detector.method.window.max_days)
        labelled = np.flatnonzero(accounts.users["label"].is_not_null())
        held_out = labelled[~np.isin(fingerprints(accounts.users[labelled]), detector.training.seen)]
        return cls(detector, accounts, windows, table, thresholds, scores, held_out)

    @property
    def probability(self) -> np.ndarray:
        """Each account's probability of being fake."""
        return self.scores["fake_probability"].to_numpy()

    @property
    def is_fake(self) -> np.ndarray:
        """Whether each held-out account is fake."""
        return (self.accounts.users["label"].gather(self.held_out) != GENUINE).to_numpy()

    def of_rows(self, rows: np.ndarray) -> Accounts:
        """Return the accounts at `rows`, in that order, with their posts."""
        users = self.accounts.users[rows]
        posts = self.accounts.posts.join(users.select("user_id"), "user_id", "semi")
        return replace(self.accounts, users=users, posts=posts, follows=self.accounts.follows.clear())
