"""Training of a general model: one stack that transfers to unseen platforms."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self, get_args

import numpy as np
import polars as pl

from trustnet.core.errors import InputError
from trustnet.data.labels import FAKE, GENUINE
from trustnet.features.table import EMBEDDING, FeatureTable, Source
from trustnet.heads.base import GENERAL_FAKE_SHARE, labelled_rows
from trustnet.heads.calibration import BetaCalibration, fit_stack
from trustnet.heads.fused.conduct import conduct_count
from trustnet.heads.fused.linear import LinearModel
from trustnet.heads.fused.members import Members
from trustnet.heads.fused.outliers import MahalanobisOutliers
from trustnet.heads.fused.stack import Stack
from trustnet.heads.fused.trees import Masking, TreeModel
from trustnet.heads.kinds import KindModel
from trustnet.heads.reasons import typical_values

# Random split points carry over to another platform better than the best ones do.
_TREES = (
    130,
    {
        "learning_rate": 0.07,
        "num_leaves": 16,
        "extra_trees": True,
        "feature_fraction": 0.3,
        "min_sum_hessian_in_leaf": 2,
        "lambda_l2": 5,
    },
)
_ACCOUNTS_PER_CLASS = 700
_CLASS_WEIGHT = 500  # in each set, whatever its size, so that no set's share of fakes can be learnt
_CRAWL_WEIGHT = 0.5  # of a class. Most accounts of an ordinary crawl are genuine, but not all
_MASKED_COPIES, _GROUP_DROPOUT, _FEATURE_DROPOUT = 3, 0.3, 0.15
_MIN_POSTS = 3
_EMBEDDING_PENALTY = 0.3  # on standardised coordinates, for each unit of sample weight
# Genuine accounts' embedding scores shift by about this many logits between platforms, which must not accuse them.
_EMBEDDING_MARGIN = 0.6
_SOURCES = get_args(Source)
_FULL_EVIDENCE_GAIN = 0.15  # counts alone, times alone or text alone are enough to judge by


@dataclass(frozen=True)
class _Sample:
    """Weighted accounts of one set."""

    table: FeatureTable
    is_fake: np.ndarray
    weights: np.ndarray

    @classmethod
    def of(cls, table: FeatureTable, labels: pl.Series, seed: int) -> Self:
        weight = _CLASS_WEIGHT * (1 if labels.count() else _CRAWL_WEIGHT)
        if labels.count():
            table, labels, _ = labelled_rows(table, labels)
        is_fake, rng = (labels != GENUINE).fill_null(False).to_numpy(), np.random.default_rng(seed)
        rows = np.concatenate([rng.permutation(np.flatnonzero(is_fake == c))[:_ACCOUNTS_PER_CLASS] for c in (0, 1)])
        table, is_fake = replace(table.without(table.vectors.keys() - {EMBEDDING}), graphs={}).take(rows), is_fake[rows]
        return cls(table, is_fake, weight / np.bincount(is_fake)[is_fake.astype(int)])

    @classmethod
    def concat(cls, samples: Sequence["_Sample"]) -> Self:
        return cls(
            FeatureTable.concat([sample.table for sample in samples]),
            np.concatenate([sample.is_fake for sample in samples]),
            np.concatenate([sample.weights for sample in samples]),
        )


def fit_general(sets: Sequence[tuple[FeatureTable, pl.Series]], seed: int = 0) -> Stack:
    """Boosted trees with monotone constraints on platform-independent features, and a linear model on the account
    network's embedding. They are weighted and calibrated on held-out sets.

    Args:
        sets: The features and labels of each set. One without labels is an ordinary crawl, taken as mostly genuine.
        seed: Seed of the samples, the dropout and the trees.
    """
    samples = [_Sample.of(table, labels, seed) for table, labels in sets]
    labelled = [sample for sample in samples if sample.is_fake.any()]
    if len(labelled) < 2:
        raise InputError("A general model needs at least two sets with labels. Train on one set alone.")
    whole = _Sample.concat(samples)
    traits = {name: whole.table.traits_of(name) for name in whole.table.known_scalars()}
    names = [name for name, own in traits.items() if own.portable]
    if not names:
        raise InputError("These sets have no signal that carries over to other platforms. Train on each alone.")
    masking = Masking(_MIN_POSTS, [name for name in names if traits[name].zero_may_be_unknown])
    augmented = {id(sample): _with_dropout(sample, names, seed) for sample in samples}

    def trees_without(held_out: _Sample | None) -> TreeModel:
        rows = _Sample.concat([augmented[id(sample)] for sample in samples if sample is not held_out])
        return TreeModel.fit(
            rows.table, rows.is_fake, names, [_TREES], monotone=True, weights=rows.weights, masking=masking, seed=seed
        )

    def scores_without(held_out: _Sample) -> np.ndarray:
        linear = _on_embedding([sample for sample in samples if sample is not held_out])
        logits = Members([trees_without(held_out)], None, [linear]).logits(held_out.table)
        return np.column_stack([logits[:, 0], conduct_count(held_out.table), logits[:, 2]])

    # Models are far surer of their own sets than they should be of a new one, so each set is scored without it.
    scores, held_out = np.vstack(list(map(scores_without, labelled))), _Sample.concat(labelled)
    weights = held_out.weights * np.where(held_out.is_fake, GENERAL_FAKE_SHARE, 1 - GENERAL_FAKE_SHARE)
    (slope, conduct_weight), intercept = fit_stack(scores[:, :2], held_out.is_fake, weights=weights)
    stack = Stack(
        Members([trees_without(None)], None, []),
        weights=np.array([slope, 0.0, 0.0]),
        intercept=intercept,
        calibration=BetaCalibration(),
        importance=np.array([1 / _FULL_EVIDENCE_GAIN, 0.0, 0.0]),
        # Only profile counts can be absurd. Shares are bounded, and an extreme one is still evidence.
        outliers=MahalanobisOutliers.fit(
            whole.table, [name for name in names if traits[name].source == "profile" and name not in masking.zeros]
        ),
        fake_outliers=None,
        kinds=KindModel.fit(FeatureTable(1), pl.Series([FAKE])),
        typical=typical_values(whole.table.take(~whole.is_fake)),
        conduct_weight=float(conduct_weight),
    )
    if not (rows := scores[:, 2] != 0).any():  # it takes two sets with posts to grade the embedding on one
        return stack
    (slope, conduct_weight, of_embedding), intercept = fit_stack(
        scores[rows], held_out.is_fake[rows], weights=weights[rows]
    )
    return replace(
        stack,
        members=replace(stack.members, vectors=[_on_embedding(samples)]),
        weights=np.array([slope, 0.0, of_embedding, 0.0]),
        intercept=intercept - _EMBEDDING_MARGIN,
        importance=np.append(stack.importance, 0.0),
        conduct_weight=float(conduct_weight),
        without_embedding=stack,
    )


def _on_embedding(samples: Sequence[_Sample]) -> LinearModel | None:
    """Fit a ridge classifier on the embedding, with a fixed effect for each set.

    An embedding tells platforms and languages apart. Centring each set leaves only how its two classes differ.
    """
    from sklearn.linear_model import Ridge

    parts = []
    for sample in samples:
        rows = sample.table.has(EMBEDDING)
        if len(counts := np.bincount(is_fake := sample.is_fake[rows])) == 2 and counts.all():
            values, weights = sample.table.vectors[EMBEDDING].values[rows], 0.5 / counts[is_fake.astype(int)]
            parts.append((values - weights @ values, np.where(is_fake, 1, -1), weights, weights @ values))
    if not parts:
        return None
    *stacked, means = zip(*parts, strict=True)
    centred, targets, weights = map(np.concatenate, stacked)
    scale = 1 / np.sqrt(weights @ centred**2 / weights.sum()).clip(1e-3)
    ridge = Ridge(_EMBEDDING_PENALTY * weights.sum(), fit_intercept=False).fit(centred * scale, targets, weights)
    intercept = -float(np.mean(means, 0) * scale @ ridge.coef_)
    return LinearModel(EMBEDDING, np.arange(len(scale)), scale, 1.0, ridge.coef_, intercept)


def _with_dropout(sample: _Sample, names: list[str], seed: int) -> _Sample:
    """Augment a sample with copies that lack random sources (profile, times, text) and random features."""
    table, rng = replace(sample.table, vectors={}), np.random.default_rng(seed)
    names = [name for name in names if name in table.scalars]
    source = np.array([_SOURCES.index(table.traits[name].source) for name in names], int)
    has_source = ~np.isnan(table.matrix(names)) @ (source[:, None] == np.arange(len(_SOURCES)))
    copies = [replace(sample, table=table, weights=sample.weights / (1 + _MASKED_COPIES))]
    for _ in range(_MASKED_COPIES):
        dropped = rng.random(has_source.shape) < _GROUP_DROPOUT
        dropped &= (has_source & ~dropped).any(1, keepdims=True)
        hidden = dropped[:, source] | (rng.random((len(table), len(names))) < _FEATURE_DROPOUT)
        scalars = dict(zip(names, np.where(hidden, np.nan, table.matrix(names)).T, strict=True))
        copies.append(replace(copies[0], table=replace(table, scalars=table.scalars | scalars)))
    return _Sample.concat(copies)
