"""The share of fakes that a fine-tuned model's probabilities assume."""

import numpy as np
import polars as pl

from trustnet.data.labels import GENUINE

_SIGNIFICANCE = 0.001


def label_share(labels: pl.Series) -> float:
    """Return the share of fakes among the `labels` that are not null."""
    return int((labels != GENUINE).sum()) / labels.count() if labels.count() else 1.0


def assumed_fake_share(labels: pl.Series, before: np.ndarray, after: np.ndarray) -> float:
    """The share among the labels, unless the accounts were chosen by their scores: then the mean over all accounts.

    Choosing by score leaves the probability given the features as it is on the platform. Correcting it from the
    labels' share would count the rarity of fakes twice. Such a choice shows in labelled genuine accounts that outscore
    the unlabelled ones, which a fair sample of them cannot do.

    Args:
        labels: Each account's label, or null.
        before: The probabilities of the model that fine-tuning started from.
        after: Those of the fine-tuned model.
    """
    from scipy.stats import mannwhitneyu

    genuine, unlabelled = before[(labels == GENUINE).fill_null(False)], before[labels.is_null()]
    if len(unlabelled) and mannwhitneyu(genuine, unlabelled, alternative="greater").pvalue < _SIGNIFICANCE:
        return float(after.mean())
    return label_share(labels)
