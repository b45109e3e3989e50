"""Thresholds that turn probabilities into verdicts."""

from dataclasses import replace
from typing import Annotated, Self

import numpy as np
from pydantic import Field, model_validator
from scipy.special import expit, logit

from trustnet.core.errors import InputError
from trustnet.core.settings import Settings, validated
from trustnet.data.labels import FAKE, GENUINE
from trustnet.heads.base import Prediction

UNCERTAIN = "uncertain"

Share = Annotated[float, Field(ge=0, le=1)]


class Verdicts(Settings):
    """The thresholds for the verdicts `genuine`, `uncertain` and `fake`.

    Attributes:
        genuine_below: The probability below which an account is `genuine`.
        fake_from: The probability from which it is `fake`.
        min_evidence: The evidence below which it is `uncertain`, whatever its probability.
        fake_share: The expected share of fakes among the accounts to be scored.
    """

    genuine_below: Share = 0.5
    fake_from: Share = 0.7
    min_evidence: Share = 0.5
    fake_share: Annotated[float, Field(gt=0, lt=1)] | None = None

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.genuine_below > self.fake_from:
            raise ValueError("genuine_below is above fake_from")
        return self

    def with_overrides(self, fake_share: float | None, precision: float | None) -> Self:
        """Return a copy with the user's `fake_share` and `precision`, where they are given.

        `precision` becomes `fake_from`: with calibrated probabilities, at least that share of `fake` verdicts is right.
        """
        changes = {} if fake_share is None else {"fake_share": fake_share}
        if precision is not None:
            if not 0 < precision < 1:
                raise InputError(f"The precision {precision} is not between 0 and 1. Write 95% as 0.95.")
            changes |= {"fake_from": precision, "genuine_below": min(precision, self.genuine_below)}
        return validated(type(self), self.model_dump() | changes, "The call")

    def at_fake_share(self, prediction: Prediction, trained_share: float) -> Prediction:
        """Return `prediction`, which assumes `trained_share` of fakes, with `shifted` probabilities."""
        return replace(prediction, fake_probability=self.shifted(prediction.fake_probability, trained_share))

    def shifted(self, probability: np.ndarray, trained_share: float) -> np.ndarray:
        """Correct each `probability` for prior shift, from `trained_share` to the expected share of fakes.

        This is Bayes' rule, which holds where only the share of fakes differs from training.
        """
        if self.fake_share is None:
            return probability
        return expit(logit(probability) + logit(self.fake_share) - logit(trained_share))

    def of(self, prediction: Prediction) -> np.ndarray:
        """Return the verdict for each account of `prediction`."""
        probability, doubtful = prediction.fake_probability, self.lacks_evidence(prediction) | prediction.is_outlier
        is_fake = (probability >= self.fake_from) & np.logical_not(prediction.lacks_conduct)
        cases = [doubtful, is_fake, probability < self.genuine_below]
        return np.select(cases, [UNCERTAIN, FAKE, GENUINE], UNCERTAIN)

    def lacks_evidence(self, prediction: Prediction) -> np.ndarray:
        """Return whether each account of `prediction` has too little evidence for a verdict."""
        return prediction.evidence < self.min_evidence
