"""Fitting and fine-tuning of a model, with what it keeps for later decisions: held-out scores and distributions."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from trustnet.core.errors import InputError
from trustnet.data.labels import GENUINE
from trustnet.features.table import FeatureTable
from trustnet.heads.base import Head, labelled_rows
from trustnet.heads.calibration import inner_folds
from trustnet.pipeline.drift import SignalDistributions
from trustnet.pipeline.extraction import TrainingRows
from trustnet.pipeline.false_alarms import HeldOutScores
from trustnet.pipeline.model_folder import Model, TrainingInfo
from trustnet.pipeline.prevalence import is_chosen_by_score


def fitted_model(model: Model, sets: Sequence[TrainingRows], seed: int | None) -> Model:
    """Return `model` fitted on `sets`, with the head's own seed or `seed`. Several sets give a general model."""
    head, training = model.method.build_head().unfitted(seed), TrainingInfo.of(sets)
    if len(sets) > 1:  # a platform that is new to it is unlike training by design, so nothing is kept to compare with
        head.fit_general([(rows.table, rows.labels) for rows in sets])
        return replace(model, head=head, training=training)
    table, labels = sets[0].table, sets[0].labels
    head.fit(table, labels)
    held_out, distributions = held_out_scores(head, table, labels), _distributions(head, table, labels)
    return replace(model, head=head, training=replace(training, held_out=held_out, distributions=distributions))


def finetuned_model(model: Model, before: TrainingInfo, rows: TrainingRows, seed: int | None) -> Model:
    """Return a model that is adapted to new labels.

    Args:
        model: The model to start from.
        before: What it was trained on.
        rows: The new platform's accounts.
        seed: The seed, if not the head's own.
    """
    table, labels, seen = rows.table, rows.labels, np.isin(rows.fingerprints, before.seen)
    base = model.head.with_seed(seed)

    def refit(kept: np.ndarray) -> Head:
        return base.finetuned(table.take(kept), labels.filter(kept), seen[kept])

    head = base.finetuned(table, labels, seen)
    training = replace(TrainingInfo.of([rows], before), distributions=_distributions(head, table, labels))
    if is_chosen_by_score(labels, base.predict(table).fake_probability):
        # Such a choice leaves the probability given the features as it is on the platform. Correcting it from the
        # labels' share would count the rarity of fakes twice. Nor do those genuine accounts stand for the others.
        training = replace(training, fake_share=float(head.predict(table).fake_probability.mean()))
    else:
        training = replace(training, held_out=held_out_scores(head, table, labels, refit))
    return replace(model, head=head, training=training)


def held_out_scores(
    head: Head, table: FeatureTable, labels: pl.Series, refit: Callable[[np.ndarray], Head] | None = None
) -> HeldOutScores | None:
    """Return out-of-fold scores of the labelled accounts: a head's own, or else by cross-validating it.

    Args:
        head: The head, just fitted.
        table: The features that it was fitted on.
        labels: Their labels.
        refit: Fits the head again on the rows of a mask. By default it starts afresh.
    """
    labelled, _, is_fake = labelled_rows(table, labels)
    if head.out_of_fold is not None:
        return HeldOutScores.of(head.out_of_fold, is_fake)
    if head.refit_folds is None:
        return None

    def afresh(kept: np.ndarray) -> Head:
        (copy := head.unfitted()).fit(table.take(kept), labels.filter(kept))
        return copy

    rows, probability = np.flatnonzero(labels.is_not_null()), np.zeros(len(is_fake))
    try:
        for _, test in inner_folds(is_fake, head.refit_folds, labelled.groups, head.seed):
            others = ~np.isin(np.arange(len(table)), rows[test])
            probability[test] = (refit or afresh)(others).predict(labelled.take(test)).fake_probability
    except InputError:  # a fold has too few labels to train on
        return None
    # A head with few distinct scores shifts them a little in each fit, so the final fit could put a whole cluster of
    # genuine accounts above a threshold from the folds. Its own scores of them are a floor.
    scores, own = HeldOutScores.of(probability, is_fake), head.predict(labelled.take(~is_fake)).fake_probability
    return replace(scores, genuine=np.maximum(scores.genuine, np.sort(own)))


def _distributions(head: Head, table: FeatureTable, labels: pl.Series) -> SignalDistributions | None:
    """Summarise the signals of each class. An account without a label counts for both, by its probability."""
    fake_weights, unlabelled = (labels != GENUINE).cast(pl.Float64).to_numpy(writable=True), labels.is_null().to_numpy()
    if unlabelled.any():
        fake_weights[unlabelled] = head.predict(table.take(unlabelled)).fake_probability
    return SignalDistributions.fit(table, fake_weights)
