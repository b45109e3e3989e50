"""Classification metrics. Given a `fake_share`, they weigh the accounts so that fakes make up that share."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
import polars as pl
from scipy.special import stdtrit
from sklearn import metrics

from trustnet.data.labels import FAKE, GENUINE
from trustnet.heads.base import Prediction
from trustnet.pipeline.intervals import TAILS, Estimate
from trustnet.pipeline.verdicts import UNCERTAIN, Verdicts

THRESHOLD = 0.5
RECALL = "recall_at_1_percent"
_FALSE_ALARMS = 0.01
_REPEATED = ("auc", "average_precision", RECALL, "accuracy", "macro_f1", "specificity", "mcc", "calibration_error")


def prediction_metrics(truth: np.ndarray, prediction: Prediction, thresholds: Verdicts) -> dict[str, Any]:
    """Return the metrics of a `prediction` against the labels `truth`, with those of its verdicts by `thresholds`."""
    verdict, is_fake = thresholds.of(prediction), truth != GENUINE
    weights, flagged = class_weights(is_fake, thresholds.fake_share), verdict == FAKE
    figures = binary_metrics(is_fake, prediction.fake_probability, thresholds.fake_share)
    figures["verdicts"] = {
        name: {said: int((verdict[rows] == said).sum()) for said in (GENUINE, UNCERTAIN, FAKE)}
        for name, rows in ((GENUINE, ~is_fake), (FAKE, is_fake))
    }
    figures["fake_verdicts"] = {
        "false_alarms": asdict(Estimate.of_proportion(flagged[~is_fake])),
        "recall": asdict(Estimate.of_proportion(flagged[is_fake])),
        "precision": float(np.average(is_fake[flagged], weights=weights[flagged])) if flagged.any() else None,
    }
    if set(truth) - {GENUINE, FAKE}:
        kinds = prediction.kind.fill_null(FAKE).to_numpy().astype(str)
        predicted = np.where(prediction.fake_probability > THRESHOLD, kinds, GENUINE)
        figures["kinds"] = class_metrics(truth, predicted, weights)
    return figures


def binary_metrics(is_fake: np.ndarray, probability: np.ndarray, fake_share: float | None = None) -> dict[str, Any]:
    """Return the metrics of the predicted `probability` against the true classes `is_fake`, at `fake_share`."""
    flagged, weights = probability > THRESHOLD, class_weights(is_fake, fake_share)
    return {
        "auc": float(metrics.roc_auc_score(is_fake, probability)),
        "average_precision": float(metrics.average_precision_score(is_fake, probability, sample_weight=weights)),
        RECALL: recall_at_one_percent(is_fake, probability),
        "mcc": float(metrics.matthews_corrcoef(is_fake, flagged, sample_weight=weights)),
        "specificity": float(1 - flagged[~is_fake].mean()),
        "intervals": bootstrap_intervals(is_fake, probability, fake_share=fake_share),
        "calibration_error": calibration_error(is_fake, probability, weights=weights),
        **class_metrics(np.where(is_fake, FAKE, GENUINE), np.where(flagged, FAKE, GENUINE), weights),
    }


def majority_metrics(is_fake: np.ndarray, fake_share: float | None) -> dict[str, Any]:
    """Return the metrics of giving every account of `is_fake` the share of fakes, by default their own."""
    return binary_metrics(is_fake, np.full(len(is_fake), fake_share or is_fake.mean()), fake_share)


def class_weights(is_fake: np.ndarray, fake_share: float | None) -> np.ndarray:
    """Return weights with a mean of one, under which `fake_share` of the accounts `is_fake` are fake."""
    share = fake_share or is_fake.mean()
    return np.where(is_fake, share / is_fake.mean(), (1 - share) / (1 - is_fake.mean()))


def class_metrics(truth: np.ndarray, predicted: np.ndarray, weights: np.ndarray) -> dict[str, Any]:
    """Return accuracy, F1 and each class's metrics, for the `predicted` labels against the `truth`, by `weights`.

    The confusion matrix counts accounts. It has a row for each true class and a column for each predicted one.
    """
    classes = sorted({*truth.tolist(), *predicted.tolist()}, key=lambda name: (name != GENUINE, name))
    counts = metrics.confusion_matrix(truth, predicted, labels=classes)
    precision, recall, f1, _ = metrics.precision_recall_fscore_support(
        truth, predicted, labels=classes, average=None, sample_weight=weights, zero_division=0
    )
    by_class = pl.DataFrame({"precision": precision, "recall": recall, "f1": f1, "count": counts.sum(1)})
    return {
        "accuracy": float(np.average(truth == predicted, weights=weights)),
        "macro_f1": float(f1.mean()),
        "classes": dict(zip(classes, by_class.to_dicts(), strict=True)),
        "confusion_matrix": counts.tolist(),
    }


def recall_at_one_percent(is_fake: np.ndarray, probability: np.ndarray) -> float | None:
    """Return the highest recall of `is_fake` by `probability` at 1% false alarms. None under 100 genuine accounts."""
    if (~is_fake).sum() * _FALSE_ALARMS < 1:
        return None
    false_alarms, recall, _ = metrics.roc_curve(is_fake, probability, drop_intermediate=False)
    return float(recall[false_alarms <= _FALSE_ALARMS].max())


def calibration_error(
    is_fake: np.ndarray, probability: np.ndarray, bins: int = 10, weights: np.ndarray | float = 1.0
) -> float:
    """Return the expected calibration error.

    Args:
        is_fake: Whether each account is fake.
        probability: Each account's predicted probability.
        bins: How many bins of equal width to use.
        weights: Each account's weight. Their mean is one.
    """
    bin_of = np.minimum((probability * bins).astype(int), bins - 1)
    return float(np.abs(np.bincount(bin_of, weights * (probability - is_fake))).sum() / len(probability))


def bootstrap_intervals(
    is_fake: np.ndarray, probability: np.ndarray, draws: int = 1000, fake_share: float | None = None
) -> dict[str, list[float]]:
    """Return 95% intervals of AUC, accuracy, macro F1 and recall at 1% false alarms, by a stratified bootstrap.

    Args:
        is_fake: Whether each account is fake.
        probability: Each account's predicted probability. They are pooled into at most 2,000 levels.
        draws: How many resamples to draw.
        fake_share: The share of fakes at which to take the figures.
    """
    levels = np.union1d(np.quantile(probability, np.linspace(0, 1, 2000), method="lower"), [THRESHOLD])
    level, rng = np.searchsorted(levels, probability), np.random.default_rng(0)
    fake, genuine = (
        rng.multinomial(rows.sum(), np.bincount(level[rows], minlength=len(levels)) / rows.sum(), draws)
        for rows in (is_fake, ~is_fake)
    )
    fakes, others, flagged, share = is_fake.sum(), (~is_fake).sum(), levels > THRESHOLD, fake_share or is_fake.mean()
    caught, cleared = share * fake[:, flagged].sum(1) / fakes, (1 - share) * genuine[:, ~flagged].sum(1) / others
    wrong, below = 1 - caught - cleared, genuine.cumsum(1) - genuine
    samples = {
        "auc": (fake * (below + genuine / 2)).sum(1) / (fakes * others),
        "accuracy": caught + cleared,
        "macro_f1": caught / (2 * caught + wrong) + cleared / (2 * cleared + wrong),
    }
    if others * _FALSE_ALARMS >= 1:
        samples[RECALL] = (fake * ((others - below) / others <= _FALSE_ALARMS)).sum(1) / fakes
    return {name: np.quantile(values, TAILS).tolist() for name, values in samples.items()}


def over_repeats(repeats: Sequence[dict[str, Any]]) -> dict[str, Any]:
    """Return each figure's `values` in the metrics of `repeats`, their `mean`, and Student's 95% `interval` of it."""
    summary = {}
    for name in _REPEATED:
        if None not in (values := [figures[name] for figures in repeats]):
            mean, error = np.mean(values), np.std(values, ddof=1) / np.sqrt(len(values))
            interval = (mean + error * stdtrit(len(values) - 1, TAILS)).clip(-1 if name == "mcc" else 0, 1)
            summary[name] = {"mean": float(mean), "interval": interval.tolist(), "values": values}
    return summary
