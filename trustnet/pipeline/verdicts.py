"""Probabilities to verdicts, at the share of fakes and the precision that the user names."""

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
    genuine_below: Share = 0.5
    fake_from: Share = 0.7
    min_evidence: Share = 0.5
    fake_share: Annotated[float, Field(gt=0, lt=1)] | None = None  # among the accounts to be scored

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.genuine_below > self.fake_from:
            raise ValueError("genuine_below is above fake_from")
        return self

    def changed(self, fake_share: float | None, precision: float | None) -> Self:
        """Where each `fake` has at least the probability `precision`, at least that share of them should be right."""
        changes = {} if fake_share is None else {"fake_share": fake_share}
        if precision is not None:
            if not 0 < precision < 1:
                raise InputError(f"The precision {precision} is not between 0 and 1. Write 95% as 0.95.")
            changes |= {"fake_from": precision, "genuine_below": min(precision, self.genuine_below)}
        return validated(type(self), self.model_dump() | changes, "The call")

    def at_fake_share(self, prediction: Prediction, trained_share: float) -> Prediction:
        """By Bayes' rule, which holds where only the share of fakes differs from training."""
        if self.fake_share is None:
            return prediction
        logits = logit(prediction.fake_probability) + logit(self.fake_share) - logit(trained_share)
        return replace(prediction, fake_probability=expit(logits))

    def of(self, prediction: Prediction) -> np.ndarray:
        probability, doubtful = prediction.fake_probability, self.is_thin(prediction) | prediction.is_outlier
        cases = [
            doubtful,
            (probability >= self.fake_from) & np.logical_not(prediction.lacks_conduct),
            probability < self.genuine_below,
        ]
        return np.select(cases, [UNCERTAIN, FAKE, GENUINE], UNCERTAIN)

    def is_thin(self, prediction: Prediction) -> np.ndarray:
        return prediction.evidence < self.min_evidence
