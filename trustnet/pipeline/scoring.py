"""Scoring of one input: predictions, thresholds, drift and the share of fakes."""

from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
import polars as pl

from trustnet.core.console import log
from trustnet.core.errors import InputError
from trustnet.data.labels import GENUINE, with_labels
from trustnet.data.shards import Shards
from trustnet.data.windows import Windows
from trustnet.features.table import FeatureTable
from trustnet.heads.base import Head, Prediction
from trustnet.pipeline.drift import SignalDistributions, drift_notice
from trustnet.pipeline.extraction import ByGroup, Extraction, join_tables
from trustnet.pipeline.false_alarms import ConformalThreshold, HeldOutScores, ThresholdOptions
from trustnet.pipeline.intervals import Estimate
from trustnet.pipeline.model_folder import TrainingInfo
from trustnet.pipeline.prevalence import estimate_fake_share
from trustnet.pipeline.scores import score_rows
from trustnet.pipeline.verdicts import Verdicts


@dataclass(frozen=True)
class Assessment:
    """The scores of an input, and what is known about it as a whole.

    Attributes:
        scores: A row for each account.
        threshold: The threshold for the false-alarm rate, if one was given.
        fake_share: The share of fakes among the accounts that the model was not trained on, if it can be estimated.
        drift: A row for each signal that has drifted from training. None if the model has nothing to compare with.
    """

    scores: pl.DataFrame
    threshold: ConformalThreshold | None
    fake_share: Estimate | None
    drift: pl.DataFrame | None


@dataclass(frozen=True)
class Audit:
    """The scores of an audit sample.

    Attributes:
        scores: Those of its accounts that the model was not trained on.
        is_of_input: Whether it was drawn from the input that is scored, and so shows its share of fakes.
    """

    scores: HeldOutScores
    is_of_input: bool = True


@dataclass(frozen=True)
class Scored:
    """The result of one pass over an input.

    Attributes:
        rows: The rows of `scores.csv`.
        features: The features without vectors, if they were kept. It always has the edge keys.
        probability: The head's probabilities, before any correction for the share of fakes.
        drift: As in `Assessment`.
    """

    rows: pl.DataFrame
    features: FeatureTable
    probability: np.ndarray
    drift: pl.DataFrame | None


@dataclass(frozen=True)
class Scorer:
    """A fitted model, applied to one open input.

    Attributes:
        head: The model's head.
        training: What it was trained on.
        defaults: Its thresholds.
        extraction: The computation of its features.
        shards: The input.
    """

    head: Head
    training: TrainingInfo
    defaults: Verdicts
    extraction: Extraction
    shards: Shards

    def predict(self, wanted: np.ndarray) -> Prediction:
        """Return the prediction for the accounts in the mask `wanted`. Signals between accounts see all accounts."""
        return Prediction.concat(self.extraction.map(self.shards, partial(_predict, self.head), wanted))

    def audit(self, labels: pl.DataFrame) -> Audit:
        """Score the accounts of `labels`, a frame of `user_id` and normalised `label`, that training did not see."""
        labels = labels.select("user_id", "label").drop_nulls()
        if labels.is_empty():
            raise InputError("The audit sample has no labels. Fill in its label column with genuine or fake.")
        users, found = with_labels(self.shards.whole.users.select("user_id"), labels)
        wanted = users["label"].is_not_null().to_numpy() & ~self._is_seen
        left_out = f"{labels.height - found:,} are not in the input, and {found - wanted.sum():,} trained the model"
        if not wanted.any():
            raise InputError(
                f"No account of the audit sample can be used: {left_out}. Draw one with `trustnet sample`."
            )
        if wanted.sum() < labels.height:
            log.warning("Of the audit sample's accounts, %s. Those are left out.", left_out)
        is_fake = (users["label"].filter(wanted) != GENUINE).to_numpy()
        return Audit(HeldOutScores.of(self.predict(wanted).fake_probability, is_fake))

    def thresholds(self, options: ThresholdOptions, audit: Audit | None) -> tuple[Verdicts, ConformalThreshold | None]:
        """Return the thresholds that `options` ask for. An `audit` takes the place of the out-of-fold scores."""
        verdicts, threshold = options.applied(self.defaults, self.training.fake_share, self._held_out(audit))
        if threshold:
            log.info(
                "Threshold from %s. %s", "the audit sample" if audit else "training's out-of-fold scores", threshold
            )
        return verdicts, threshold

    def score(self, thresholds: Verdicts, keep: bool = False) -> Scored:
        """Score every account by `thresholds`, and warn of drift. `keep` says whether to keep the features."""
        distributions = self.training.distributions
        work = partial(_score, self.head, thresholds, self.training.fake_share, distributions, keep)
        rows, tables, probabilities, counts = zip(*self.extraction.map(self.shards, work), strict=True)
        drift = distributions.drifted(np.sum(counts, 0)) if distributions else None
        if drift is not None and drift.height:
            log.warning(drift_notice(drift))
        return Scored(pl.concat(rows), FeatureTable.concat(tables), np.concatenate(probabilities), drift)

    def assess(self, options: ThresholdOptions, audit: Audit | None) -> Assessment:
        """Score every account as `options` ask, and estimate the share of fakes, with the `audit` if there is one."""
        verdicts, threshold = self.thresholds(options, audit)
        scored, held_out, share, basis = self.score(verdicts), self._held_out(audit), None, "their scores"
        if audit and audit.is_of_input:
            is_fake = np.repeat([False, True], [len(audit.scores.genuine), len(audit.scores.fake)])
            share, basis = Estimate.of_proportion(is_fake), "the audit sample, if it was drawn at random"
        elif held_out:
            share = estimate_fake_share(scored.probability[~self._is_seen], held_out)
            basis += ", which drift may have moved" * (scored.drift is not None and scored.drift.height > 0)
        if share:
            whom = "accounts" + " that the model was not trained on" * bool(self._is_seen.any())
            log.info(f"Of the {(~self._is_seen).sum():,} {whom}, {share} are fake, judging by {basis}.")
        return Assessment(scored.rows, threshold, share, scored.drift)

    @cached_property
    def _is_seen(self) -> np.ndarray:
        return self.training.has_seen(self.shards.whole.users)

    def _held_out(self, audit: Audit | None) -> HeldOutScores | None:
        return audit.scores if audit else self.training.held_out


def _predict(head: Head, windows: Windows, tables: ByGroup) -> Prediction:
    return head.predict(join_tables(windows, tables))


def _score(
    head: Head,
    thresholds: Verdicts,
    trained_share: float,
    distributions: SignalDistributions | None,
    keep: bool,
    windows: Windows,
    tables: ByGroup,
) -> tuple[pl.DataFrame, FeatureTable, np.ndarray, np.ndarray | None]:
    table = join_tables(windows, tables)
    prediction = head.predict(table)
    rows = score_rows(head, thresholds, thresholds.at_fake_share(prediction, trained_share), windows.users, table)
    keys_only = FeatureTable(len(table), edge_keys=table.edge_keys)
    kept = replace(table, vectors={}, quotes={}, sequences={}) if keep else keys_only
    return rows, kept, prediction.fake_probability, distributions.count(table) if distributions else None
