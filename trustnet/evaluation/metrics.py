"""Classification metrics."""

from typing import Any

import numpy as np
import polars as pl
from sklearn import metrics

from trustnet.data.labels import FAKE, GENUINE

THRESHOLD = 0.5


def binary_metrics(is_fake: np.ndarray, probability: np.ndarray) -> dict[str, Any]:
    """Return the metrics of the predicted `probability` against the true classes `is_fake`."""
    flagged = probability > THRESHOLD
    return {
        "auc": float(metrics.roc_auc_score(is_fake, probability)),
        "average_precision": float(metrics.average_precision_score(is_fake, probability)),
        "mcc": float(metrics.matthews_corrcoef(is_fake, flagged)),
        "specificity": float(1 - flagged[~is_fake].mean()),
        "intervals": bootstrap_intervals(is_fake, probability),
        "calibration_error": calibration_error(is_fake, probability),
        **class_metrics(np.where(is_fake, FAKE, GENUINE), np.where(flagged, FAKE, GENUINE)),
    }


def class_metrics(truth: np.ndarray, predicted: np.ndarray) -> dict[str, Any]:
    """Return accuracy, F1 and each class's metrics, for the `predicted` labels against the `truth`.

    The confusion matrix has a row for each true class and a column for each predicted one.
    """
    classes = sorted({*truth.tolist(), *predicted.tolist()}, key=lambda name: (name != GENUINE, name))
    scores = metrics.precision_recall_fscore_support(truth, predicted, labels=classes, zero_division=0)
    by_class = pl.DataFrame(scores, ["precision", "recall", "f1", "count"], orient="col").cast({"count": int})
    return {
        "accuracy": float(np.mean(truth == predicted)),
        "macro_f1": float(scores[2].mean()),
        "classes": dict(zip(classes, by_class.to_dicts(), strict=True)),
        "confusion_matrix": metrics.confusion_matrix(truth, predicted, labels=classes).tolist(),
    }


def calibration_error(is_fake: np.ndarray, probability: np.ndarray, bins: int = 10) -> float:
    """Return the expected calibration error.

    Args:
        is_fake: Whether each account is fake.
        probability: Each account's predicted probability.
        bins: How many bins of equal width to use.
    """
    bin_of = np.minimum((probability * bins).astype(int), bins - 1)
    return float(np.abs(np.bincount(bin_of, probability - is_fake)).sum() / len(probability))


def bootstrap_intervals(is_fake: np.ndarray, probability: np.ndarray, draws: int = 1000) -> dict[str, list[float]]:
    """Return 95% intervals of AUC, accuracy and macro F1, by a stratified bootstrap over accounts.

    Args:
        is_fake: Whether each account is fake.
        probability: Each account's predicted probability. They are pooled into at most 2,000 levels.
        draws: How many resamples to draw.
    """
    levels = np.unique(np.append(np.quantile(probability, np.linspace(0, 1, 2000), method="lower"), THRESHOLD))
    level, rng = np.searchsorted(levels, probability), np.random.default_rng(0)
    fake, genuine = (
        rng.multinomial(rows.sum(), np.bincount(level[rows], minlength=len(levels)) / rows.sum(), draws)
        for rows in (is_fake, ~is_fake)
    )
    fakes, others, flagged = is_fake.sum(), (~is_fake).sum(), levels > THRESHOLD
    caught, cleared = fake[:, flagged].sum(1), genuine[:, ~flagged].sum(1)
    wrong = fakes - caught + others - cleared
    samples = {
        "auc": (fake * (genuine.cumsum(1) - genuine / 2)).sum(1) / (fakes * others),
        "accuracy": 1 - wrong / len(is_fake),
        "macro_f1": caught / (2 * caught + wrong) + cleared / (2 * cleared + wrong),
    }
    return {name: np.quantile(values, [0.025, 0.975]).tolist() for name, values in samples.items()}
