"""Thresholds for a rate of false alarms, by split conformal prediction."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import betaincinv, expit, logit

from trustnet.core.errors import InputError
from trustnet.pipeline.intervals import TAILS, Estimate, percent
from trustnet.pipeline.verdicts import Verdicts

_MARGIN = 1e-4  # of a logit. Accounts that tie with the order statistic stay below it, though batches round differently


@dataclass(frozen=True)
class HeldOutScores:
    """The probabilities of labelled accounts, each from a model that was not trained on it.

    Attributes:
        genuine: Those of the genuine accounts, ascending.
        fake: Those of the fakes, ascending.
    """

    genuine: np.ndarray
    fake: np.ndarray

    @classmethod
    def of(cls, probability: np.ndarray, is_fake: np.ndarray) -> Self:
        """Split each account's `probability` by its class `is_fake`."""
        return cls(np.sort(probability[~is_fake]), np.sort(probability[is_fake]))


@dataclass(frozen=True)
class ConformalThreshold:
    """The probability that at most a given share of genuine accounts reach, with how well the labels support that.

    Attributes:
        probability: The lowest probability that is called `fake`.
        genuine: How many genuine accounts it was taken from.
        false_alarms: The share of all genuine accounts that reach it. Tied scores can only lower it.
        recall: The share of the held-out fakes that reach it, if there are any.
    """

    probability: float
    genuine: int
    false_alarms: Estimate
    recall: Estimate | None

    @classmethod
    def of(cls, scores: HeldOutScores, rate: float) -> Self:
        """Take the threshold for the false-alarm `rate` from an order statistic of the genuine `scores`."""
        count = len(scores.genuine)
        # A new genuine account outscores the k-th highest of n with probability k / (n + 1).
        if (rank := math.floor(round(rate * (count + 1), 9))) < 1:
            lowest = f", which support {percent(1 / (count + 1))} at best" if count else ""
            raise InputError(
                f"A false-alarm rate of {percent(rate)} needs {math.ceil(round(1 / rate, 9)) - 1:,} genuine accounts "
                f"with held-out scores, and there are {count:,}{lowest}. "
                "Raise the rate, or label a larger random sample and give it as --audit."
            )
        rank = min(rank, count)
        probability = float(np.nextafter(expit(logit(scores.genuine[-rank]) + _MARGIN), np.inf))
        # The share beyond that order statistic has a beta distribution, whatever that of the scores.
        false_alarms = Estimate(rank / (count + 1), *betaincinv(rank, count + 1 - rank, TAILS).tolist())
        recall = Estimate.of_proportion(scores.fake >= probability) if len(scores.fake) else None
        return cls(probability, count, false_alarms, recall)

    def __str__(self) -> str:
        return (
            f"A probability of {self.probability:.6g} is reached by {self.false_alarms} of genuine accounts, "
            f"judging by {self.genuine:,} of them" + (f", and by {self.recall} of fakes." if self.recall else ".")
        )


@dataclass(frozen=True)
class ThresholdOptions:
    """The user's choice of thresholds. Where both `precision` and `false_alarms` are given, the stricter holds.

    Attributes:
        fake_share: The expected share of fakes.
        precision: The lowest probability that is called `fake`.
        false_alarms: The share of genuine accounts that may be called `fake`.
    """

    fake_share: float | None = None
    precision: float | None = None
    false_alarms: float | None = None

    def __post_init__(self) -> None:
        Verdicts().with_overrides(self.fake_share, self.precision)  # refuses bad values before any work
        if self.false_alarms is not None and not 0 < self.false_alarms < 1:
            raise InputError(f"The false-alarm rate {self.false_alarms} is not between 0 and 1. Write 1% as 0.01.")

    def applied(
        self, defaults: Verdicts, trained_share: float, scores: HeldOutScores | None
    ) -> tuple[Verdicts, ConformalThreshold | None]:
        """Return the thresholds for verdicts, and the conformal threshold if a false-alarm rate was given.

        Args:
            defaults: The method's thresholds.
            trained_share: The share of fakes that the model's probabilities assume.
            scores: Held-out scores by that model, if there are any.
        """
        verdicts = defaults.with_overrides(self.fake_share, self.precision)
        if self.false_alarms is None:
            return verdicts, None
        if scores is None:
            raise InputError(
                "This model holds no out-of-fold scores of a fair sample from one platform, so it cannot set a "
                "false-alarm rate by itself. Draw a sample with `trustnet sample`, label it, and give it as --audit."
            )
        shifted = HeldOutScores(*(verdicts.shifted(each, trained_share) for each in (scores.genuine, scores.fake)))
        threshold = ConformalThreshold.of(shifted, self.false_alarms)
        fake_from = max(threshold.probability, self.precision or 0)
        changes = {"fake_from": fake_from, "genuine_below": min(fake_from, defaults.genuine_below)}
        return verdicts.model_copy(update=changes), threshold
