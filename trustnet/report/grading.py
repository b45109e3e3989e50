"""How the scores compare with labels that the model was not trained on."""

from typing import Any

import numpy as np
from sklearn import metrics

from trustnet.data.labels import FAKE, GENUINE
from trustnet.evaluation.metrics import binary_metrics
from trustnet.report.charts import COLOURS, chart, rounded
from trustnet.report.report_data import ReportData

_MISTAKES_EACH, _CURVE_POINTS = 10, 400
_DIAGONAL = {"x": [0, 1], "y": [0, 1], "mode": "lines", "line": {"dash": "dot", "color": COLOURS["uncertain"]}}


def worst_mistakes(report: ReportData) -> np.ndarray:
    """Return the rows of `report` for the highest-scoring genuine accounts, and then the lowest-scoring fakes."""
    rows, is_fake = report.held_out, report.is_fake
    error = np.abs(report.probability[rows] - is_fake)
    order = np.argsort(-error, kind="stable")[: (error > 0.5).sum()]
    return rows[np.concatenate([order[is_fake[order] == side][:_MISTAKES_EACH] for side in (False, True)])]


def grading(report: ReportData) -> dict[str, Any] | None:
    """Return the confusion counts and the curves for the held-out labels of `report`, or None without both classes."""
    is_fake, probability = report.is_fake, report.probability[report.held_out]
    if len(np.unique(is_fake)) < 2:
        return None
    summary, verdict = binary_metrics(is_fake, probability), report.scores["verdict"].to_numpy()[report.held_out]
    false_positive_rate, true_positive_rate, _ = metrics.roc_curve(is_fake, probability)
    precision, recall, _ = metrics.precision_recall_curve(is_fake, probability)
    bins = np.minimum(probability * 10, 9).astype(int)
    counts = np.bincount(bins)
    predicted, observed = (
        np.bincount(bins, values)[counts > 0] / counts[counts > 0] for values in (probability, is_fake)
    )
    sizes = {"mode": "lines+markers", "text": [f"{count:,} accounts" for count in counts[counts > 0]]}
    return {
        "accounts": len(is_fake),
        "confusion": {
            truth: [int((verdict[rows] == name).sum()) for name in COLOURS]
            for truth, rows in {GENUINE: ~is_fake, FAKE: is_fake}.items()
        },
        "charts": [
            chart(
                "ROC",
                "AUC {:.3f}, with a 95% interval of {:.3f} to {:.3f}.".format(
                    summary["auc"], *summary["intervals"]["auc"]
                ),
                [_curve(false_positive_rate, true_positive_rate), _DIAGONAL],
                "share of genuine accounts flagged",
                "share of fakes flagged",
                showlegend=False,
            ),
            chart(
                "Precision and recall",
                f"Average precision {summary['average_precision']:.3f}, where {is_fake.mean():.0%} are fake.",
                [_curve(recall, precision)],
                "recall",
                "precision",
                yaxis={"range": [0, 1.03]},
            ),
            chart(
                "Calibration",
                f"Expected calibration error {summary['calibration_error']:.3f}.",
                [_curve(predicted, observed) | sizes, _DIAGONAL],
                "probability given",
                "share that is fake",
                showlegend=False,
            ),
        ],
    }


def _curve(x: np.ndarray, y: np.ndarray) -> dict[str, Any]:
    kept = np.unique(np.linspace(0, len(x) - 1, _CURVE_POINTS).astype(int))
    return {"x": rounded(x[kept]), "y": rounded(y[kept]), "mode": "lines", "line": {"color": COLOURS[GENUINE]}}
