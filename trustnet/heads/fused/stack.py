"""A stacked ensemble, whose members are weighted by their out-of-fold predictions."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl

from trustnet.core.errors import InputError
from trustnet.features.table import EMBEDDING, FeatureTable
from trustnet.heads.base import labelled_rows
from trustnet.heads.calibration import BetaCalibration, fit_stack, inner_folds
from trustnet.heads.fused.conduct import conduct_contributions, conduct_count
from trustnet.heads.fused.linear import LinearModel
from trustnet.heads.fused.members import FitMembers, Member, Members
from trustnet.heads.fused.outliers import MahalanobisOutliers
from trustnet.heads.fused.trees import TreeModel
from trustnet.heads.kinds import KindModel
from trustnet.heads.reasons import typical_values

# A few labels cannot weigh the members, so the weights are pulled towards these, in logits for each standard deviation.
_TREES, _MONOTONE_TREES, _PROFILE_TREES, _KERNEL, _PERCEPTRON, _PRIOR = 0.4, 0.1, 0.5, 0.6, 0.4, 0.3
_VECTORS = {"post_ngrams": 0.8, "profile_ngrams": 0.15, "text_embedding": 0.3, "tuned_text": 0.3}
_FEW_LABELS = 100  # beyond these, the prior weights of the monotone and profile trees shrink
_PRIOR_STRENGTH = 15.0
# Set so that a model moved to another platform calls almost no one fake, and loses few of its own platform's fakes.
_FAKE_QUANTILE, _MISSING_PENALTY = 0.9, 11.0


@dataclass(frozen=True)
class Stack:
    """A calibrated, weighted sum of base models.

    Attributes:
        members: The base models.
        weights: The weight of each member, and last that of `prior`.
        intercept: The bias of the sum.
        calibration: The calibration of the sum.
        importance: Each member's share of the spread of the logit.
        outliers: The outlier detector for all training accounts.
        fake_outliers: The outlier detector for the training fakes.
        kinds: The classifier of kinds of fake.
        typical: The median of each scalar among genuine accounts.
        conduct_weight: The weight of the conduct count. Only a general model has one, and calls no account fake without
            evidence of conduct.
        prior: The stack that this one was fine-tuned from.
        without_embedding: A general model's stack for the accounts that have too few posts for an embedding.
        neighbour_trees: The trees that score an account's neighbours, if training had follows.
        out_of_fold: The calibrated out-of-fold logits of the labelled accounts. The head takes them out after fitting.
    """

    members: Members
    weights: np.ndarray
    intercept: float
    calibration: BetaCalibration
    importance: np.ndarray
    outliers: MahalanobisOutliers
    fake_outliers: MahalanobisOutliers | None
    kinds: KindModel
    typical: dict[str, float]
    conduct_weight: float | None = None
    prior: "Stack | None" = None
    without_embedding: "Stack | None" = None
    neighbour_trees: TreeModel | None = None
    out_of_fold: np.ndarray | None = None

    @classmethod
    def fit(
        cls,
        all_accounts: FeatureTable,
        labels: pl.Series,
        folds: int,
        prior_logits: np.ndarray | None = None,
        seed: int = 0,
        fit_members: FitMembers = Members.fit,
    ) -> Self:
        """Fit the members, their weights, the calibration and the outlier detectors.

        Args:
            all_accounts: The features of all accounts, labelled or not.
            labels: Each account's label, or null.
            folds: How many inner folds to use.
            prior_logits: The logits of the prior model. NaN for the accounts that it was trained on.
            seed: Seed of the inner folds and the members.
            fit_members: Fits the members on some accounts.
        """
        unfitted = [LinearModel.unfitted(name, vector) for name, vector in sorted(all_accounts.vectors.items())]
        known = np.ma.masked_invalid(np.full(len(labels), np.nan) if prior_logits is None else prior_logits)
        priors, is_labelled = known.filled(known.mean() if known.count() else 0), labels.is_not_null().to_numpy()
        table, labels, is_fake = labelled_rows(all_accounts, labels)
        typical = typical_values(table.take(~is_fake))
        table = _imputed(table, typical)
        members = fit_members(table, is_fake, unfitted, seed)
        if not any(members.models):
            raise InputError("The labelled accounts have nothing to learn from. Add profile columns, or their posts.")
        out_of_fold = np.zeros((len(table), len(members.models) + 1))
        for train, test in inner_folds(is_fake, folds, table.groups, seed):
            out_of_fold[test] = fit_members(table.take(train), is_fake[train], unfitted, seed).logits(table.take(test))
        out_of_fold[:, -1] = priors[is_labelled]
        few = min(1, _FEW_LABELS / len(table))
        of_scalars = [_TREES, few * _MONOTONE_TREES, few * _PROFILE_TREES, _KERNEL]
        of_vectors = [_VECTORS.get(each.name, 0) for each in unfitted]
        prior_mean = np.array([*of_scalars, *of_vectors, *[_PERCEPTRON] * len(members.perceptrons), _PRIOR])
        weights, intercept = _fit_weights(out_of_fold, is_fake, prior_mean)
        spread = weights * out_of_fold.std(0)
        names = [name for name in all_accounts.known_scalars() if not all_accounts.traits_of(name).grows_with_input]
        # A few labelled fakes cannot show how varied fakes are, so the unlabelled ones that look fake join them.
        suspects = np.zeros(len(all_accounts), bool)
        suspects[is_labelled] = is_fake
        if not is_labelled.all():
            scores = members.logits(all_accounts.take(~is_labelled)) @ weights + weights[-1] * priors[~is_labelled]
            suspects[~is_labelled] = scores + intercept > 0
        calibration = BetaCalibration.fit(stacked := out_of_fold @ weights + intercept, is_fake)
        return cls(
            members,
            weights,
            intercept,
            calibration,
            spread / max(spread.sum(), 1e-12),
            MahalanobisOutliers.fit(all_accounts, names),
            MahalanobisOutliers.fit(all_accounts.take(suspects), names, _FAKE_QUANTILE),
            KindModel.fit(table.take(is_fake), labels.filter(is_fake)),
            typical,
            out_of_fold=calibration(stacked),
        )

    def logits(self, table: FeatureTable) -> np.ndarray:
        """Return the calibrated logit of each account of `table`."""
        logits = np.zeros(len(table))
        for stack, rows, own in self._by_stack(table):
            logits[rows] = stack._own_logits(own)
        return logits

    def contributions(self, table: FeatureTable) -> dict[str, np.ndarray]:
        """Return each feature's contribution to the logit of each account of `table`."""
        total = defaultdict[str, np.ndarray](lambda: np.zeros(len(table)))
        for stack, rows, own in self._by_stack(table):
            for name, contribution in stack._own_contributions(own):
                total[name][rows] += contribution
        return dict(total)

    def evidence(self, table: FeatureTable) -> np.ndarray:
        """Return the members' evidence for each account of `table`, weighted by their importance."""
        shares = (share * member.evidence(table) for share, member in self._weighted_members(self.importance))
        return np.minimum(sum(shares, np.zeros(len(table))), 1)

    def evidence_for(self, table: FeatureTable, logits: np.ndarray) -> np.ndarray:
        """Return the evidence for `table`, counting withheld features as known where `logits` are positive.

        A withheld feature cannot clear an account, but a score that is high without it stands.
        """
        if not table.withheld:
            return self.evidence(table)
        imputed = self._preprocessed(table).without(self.typical.keys() - table.scalars.keys())
        return np.where(logits > 0, self.evidence(imputed), self.evidence(table))

    def is_outlier(self, table: FeatureTable, logits: np.ndarray) -> np.ndarray:
        """Return whether each account of `table` is unlike the training accounts.

        Where `logits` say fake, the account must also resemble the training fakes, and have nearly all their features.
        """
        like_fakes = self.fake_outliers is None or self.fake_outliers.is_inlier(table, _MISSING_PENALTY)
        return ~self.outliers.is_inlier(table) | ~((logits < 0) | like_fakes)

    def lacks_conduct(self, table: FeatureTable) -> np.ndarray | bool:
        """Return whether each account of `table` lacks the evidence of conduct that a general model needs."""
        return self.conduct_weight is not None and conduct_count(table) == 0

    def _by_stack(self, table: FeatureTable) -> "list[tuple[Stack, np.ndarray | slice, FeatureTable]]":
        """Split `table` between this stack and `without_embedding`. Each comes with its rows and its part."""
        if not self.without_embedding or (embedded := table.has(EMBEDDING)).all():
            return [(self, slice(None), table)]
        parts = ((self, embedded), (self.without_embedding, ~embedded))
        return [(stack, rows, table.take(rows)) for stack, rows in parts if rows.any()]

    def _own_logits(self, table: FeatureTable) -> np.ndarray:
        table = self._preprocessed(table)
        shares = (weight * member.logits(table) for weight, member in self._weighted_members(self.weights))
        conduct = self.conduct_weight * conduct_count(table) if self.conduct_weight else np.zeros(len(table))
        return self.calibration(sum(shares, conduct + self.intercept))

    def _own_contributions(self, table: FeatureTable) -> Iterator[tuple[str, np.ndarray]]:
        if self.conduct_weight:
            yield from conduct_contributions(table, self.conduct_weight).items()
        imputed = self._preprocessed(table)
        for weight, member in self._weighted_members(self.weights):
            contributions = member.contributions(imputed)
            for name, is_withheld in zip(contributions, table.is_withheld(list(contributions)).T, strict=True):
                yield name, weight * contributions[name] * ~is_withheld

    def _preprocessed(self, table: FeatureTable) -> FeatureTable:
        """Impute the withheld features, except for a general model, which was trained with missing values."""
        return _imputed(table, self.typical) if self.conduct_weight is None else table

    def _weighted_members(self, weights: np.ndarray) -> "list[tuple[float, Member | Stack]]":
        members: list[Member | Stack | None] = [*self.members.models, self.prior]
        return [(weight, member) for weight, member in zip(weights, members, strict=True) if weight and member]


def _imputed(table: FeatureTable, typical: dict[str, float]) -> FeatureTable:
    """Fill withheld and absent scalars with the genuine accounts' medians, so that a poor crawl cannot accuse."""
    names = [name for name in typical if name in table.withheld or name not in table.scalars]
    is_unknown = table.is_withheld(names) | np.array([name not in table.scalars for name in names], bool)
    values = np.where(is_unknown, [typical[name] for name in names], table.matrix(names))
    return replace(table, scalars=table.scalars | dict(zip(names, values.T, strict=True)))


def _fit_weights(out_of_fold: np.ndarray, is_fake: np.ndarray, prior_mean: np.ndarray) -> tuple[np.ndarray, float]:
    """Fit the members' relative weights, and then the scale and intercept that calibrate their sum."""
    spread = out_of_fold.std(0)
    scale = np.where(spread > 1e-6, 1 / spread.clip(1e-6), 0)
    weights = fit_stack((out_of_fold - out_of_fold.mean(0)) * scale, is_fake, _PRIOR_STRENGTH, prior_mean)[0] * scale
    (slope,), intercept = fit_stack(out_of_fold @ weights[:, None], is_fake)
    return weights * slope, intercept
