"""Figures for a set of predictions."""

from typing import Any

import numpy as np
from sklearn import metrics

from trustnet.data.labels import FAKE, GENUINE

THRESHOLD = 0.5


def binary_figures(is_fake: np.ndarray, probability: np.ndarray) -> dict[str, Any]:
    flagged = probability > THRESHOLD
    return {
        "auc": float(metrics.roc_auc_score(is_fake, probability)),
        "average_precision": float(metrics.average_precision_score(is_fake, probability)),
        "mcc": float(metrics.matthews_corrcoef(is_fake, flagged)),
        "specificity": float(1 - flagged[~is_fake].mean()),
        "intervals": bootstrap_intervals(is_fake, probability),
        "calibration_error": calibration_error(is_fake, probability),
        **class_figures(np.where(is_fake, FAKE, GENUINE), np.where(flagged, FAKE, GENUINE)),
    }


def class_figures(truth: np.ndarray, predicted: np.ndarray) -> dict[str, Any]:
    """The confusion matrix has a row for each true class and a column for each predicted one."""
    classes = sorted({*truth.tolist(), *predicted.tolist()}, key=lambda name: (name != GENUINE, name))
    precision, recall, f1, count = metrics.precision_recall_fscore_support(
        truth, predicted, labels=classes, zero_division=0
    )
    return {
        "accuracy": float(np.mean(truth == predicted)),
        "macro_f1": float(f1.mean()),
        "classes": {
            name: {
                "precision": float(precision[i]),
                "recall": float(recall[i]),
                "f1": float(f1[i]),
                "count": int(count[i]),
            }
            for i, name in enumerate(classes)
        },
        "confusion_matrix": metrics.confusion_matrix(truth, predicted, labels=classes).tolist(),
    }


def calibration_error(is_fake: np.ndarray, probability: np.ndarray, bins: int = 10) -> float:
    """The mean gap between predicted and observed shares of fakes, over bins of equal width."""
    bin_of = np.minimum((probability * bins).astype(int), bins - 1)
    return float(np.abs(np.bincount(bin_of, probability - is_fake)).sum() / len(probability))


def bootstrap_intervals(is_fake: np.ndarray, probability: np.ndarray, draws: int = 1000) -> dict[str, list[float]]:
    """95% intervals over accounts, each class drawn apart. Scores are pooled into at most 2,000 levels."""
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
