"""A model of one platform: several members, weighed by how well each does on accounts that it has not seen."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl

from trustnet.core.errors import InputError
from trustnet.features.table import FeatureTable
from trustnet.heads.base import labelled_rows
from trustnet.heads.calibration import BetaCalibration, fit_stack, inner_folds
from trustnet.heads.fused.conduct import conduct_contributions, conduct_count
from trustnet.heads.fused.linear import LinearModel
from trustnet.heads.fused.members import Member, Members
from trustnet.heads.fused.outliers import MahalanobisOutliers
from trustnet.heads.kinds import KindModel
from trustnet.heads.reasons import typical_values

# A few labels cannot weigh the members, so the weights are pulled towards these, in logits for each standard deviation.
_TREES, _MONOTONE_TREES, _PROFILE_TREES, _KERNEL, _PRIOR = 0.7, 0.2, 0.5, 0.7, 0.4
_VECTORS = {"post_ngrams": 0.7, "text_embedding": 0.3, "tuned_text": 0.3}
_FEW_LABELS = 100  # beyond these, the narrow trees must earn their weight
_PRIOR_STRENGTH = 5.0
# Set so that a model moved to another platform calls almost no one fake, and loses few of its own platform's fakes.
_MOST_FAKES, _MISSING_PENALTY = 0.9, 8.0


@dataclass(frozen=True)
class Stack:
    """Its last member is its `prior`: the model that it was fine-tuned from, if any."""

    members: Members
    weights: np.ndarray
    intercept: float
    calibration: BetaCalibration
    importance: np.ndarray  # each member's share of the spread of the logit
    outliers: MahalanobisOutliers
    fake_outliers: MahalanobisOutliers | None
    kinds: KindModel
    typical: dict[str, float]
    conduct_weight: float | None = None  # of a general model, which accuses nobody without evidence of conduct
    prior: "Stack | None" = None

    @classmethod
    def fit(cls, everyone: FeatureTable, labels: pl.Series, folds: int, prior_logits: np.ndarray | None = None) -> Self:
        """`prior_logits` is NaN for the accounts that the prior was itself trained on."""
        unfitted = [LinearModel.unfitted(name, vector) for name, vector in sorted(everyone.vectors.items())]
        known = np.ma.masked_invalid(np.full(len(labels), np.nan) if prior_logits is None else prior_logits)
        priors, is_labelled = known.filled(known.mean() if known.count() else 0), labels.is_not_null().to_numpy()
        table, labels, is_fake = labelled_rows(everyone, labels)
        typical = typical_values(table.take(~is_fake))
        table = _imputed(table, typical)
        members = Members.fit(table, is_fake, unfitted)
        if not any(members.beside(None)):
            raise InputError("The labelled accounts have nothing to learn from. Add profile columns, or their posts.")
        unseen = np.zeros((len(table), len(members.beside(None))))
        for train, test in inner_folds(is_fake, folds):
            unseen[test] = Members.fit(table.take(train), is_fake[train], unfitted).logits(table.take(test))
        unseen[:, -1] = priors[is_labelled]
        few = min(1, _FEW_LABELS / len(table))
        usual = [
            _TREES,
            few * _MONOTONE_TREES,
            few * _PROFILE_TREES,
            _KERNEL,
            *(_VECTORS.get(each.name, 0) for each in unfitted),
            _PRIOR,
        ]
        weights, intercept = _weigh(unseen, is_fake, np.array(usual))
        spread = weights * unseen.std(0)
        names = [name for name in everyone.known_scalars() if not everyone.traits_of(name).grows_with_input]
        # A few labelled fakes cannot show how varied fakes are, so the unlabelled ones that look fake join them.
        suspects = np.zeros(len(everyone), bool)
        suspects[is_labelled] = is_fake
        if not is_labelled.all():
            scores = members.logits(everyone.take(~is_labelled)) @ weights + weights[-1] * priors[~is_labelled]
            suspects[~is_labelled] = scores + intercept > 0
        return cls(
            members,
            weights,
            intercept,
            BetaCalibration.fit(unseen @ weights + intercept, is_fake),
            spread / max(spread.sum(), 1e-12),
            MahalanobisOutliers.fit(everyone, names),
            MahalanobisOutliers.fit(everyone.take(suspects), names, _MOST_FAKES),
            KindModel.fit(table.take(is_fake), labels.filter(is_fake)),
            typical,
        )

    def logits(self, table: FeatureTable) -> np.ndarray:
        table = self._as_read(table)
        shares = (weight * member.logits(table) for weight, member in self._weighed(self.weights))
        conduct = self.conduct_weight * conduct_count(table) if self.conduct_weight else np.zeros(len(table))
        return self.calibration(sum(shares, conduct + self.intercept))

    def contributions(self, table: FeatureTable) -> dict[str, np.ndarray]:
        total = conduct_contributions(table, self.conduct_weight) if self.conduct_weight else {}
        for weight, member in self._weighed(self.weights):
            for name, contribution in member.contributions(self._as_read(table)).items():
                total[name] = total.get(name, 0) + weight * contribution * ~table.is_withheld([name])[:, 0]
        return total

    def evidence(self, table: FeatureTable) -> np.ndarray:
        shares = (share * member.evidence(table) for share, member in self._weighed(self.importance))
        return np.minimum(sum(shares, np.zeros(len(table))), 1)

    def evidence_for(self, table: FeatureTable, logits: np.ndarray) -> np.ndarray:
        """A withheld number cannot clear an account, but a score that is high in spite of it stands."""
        evidence = self.evidence(table)
        return np.where(logits > 0, self.evidence(self._as_read(table)), evidence) if table.withheld else evidence

    def is_outlier(self, table: FeatureTable, logits: np.ndarray) -> np.ndarray:
        """To be called fake, an account must also be like the fakes of training, and have nearly their columns."""
        like_fakes = self.fake_outliers is None or self.fake_outliers.is_inlier(table, _MISSING_PENALTY)
        return ~self.outliers.is_inlier(table) | ~((logits < 0) | like_fakes)

    def lacks_conduct(self, table: FeatureTable) -> np.ndarray | bool:
        return self.conduct_weight is not None and conduct_count(table) == 0

    def _as_read(self, table: FeatureTable) -> FeatureTable:
        """A general model was trained with gaps, and needs none filled."""
        return _imputed(table, self.typical) if self.conduct_weight is None else table

    def _weighed(self, weights: np.ndarray) -> list[tuple[float, Member]]:
        pairs = zip(weights, self.members.beside(self.prior), strict=True)
        return [(weight, member) for weight, member in pairs if weight and member]


def _imputed(table: FeatureTable, typical: dict[str, float]) -> FeatureTable:
    """A withheld number takes the value of a typical genuine account, so that a poor crawl cannot accuse."""
    names = [name for name in table.withheld if name in typical and name in table.scalars]
    values = np.where(table.is_withheld(names), [typical[name] for name in names], table.matrix(names))
    return replace(table, scalars=table.scalars | dict(zip(names, values.T, strict=True)))


def _weigh(unseen: np.ndarray, is_fake: np.ndarray, usual: np.ndarray) -> tuple[np.ndarray, float]:
    """First the members' proportions, and then the scale and offset that calibrate their sum."""
    spread = unseen.std(0)
    scale = np.where(spread > 1e-6, 1 / spread.clip(1e-6), 0)
    weights = fit_stack((unseen - unseen.mean(0)) * scale, is_fake, _PRIOR_STRENGTH, usual)[0] * scale
    (slope,), intercept = fit_stack(unseen @ weights[:, None], is_fake)
    return weights * slope, intercept
