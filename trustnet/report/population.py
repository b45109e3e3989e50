"""Charts of the input as a whole."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from trustnet.detector import Detector
from trustnet.features.table import EMBEDDING
from trustnet.heads.scaling import Scaler
from trustnet.heads.svm.credibility_space import AXES, CredibilitySpace
from trustnet.report.charts import COLOURS, PALETTE, Chart, chart, escape_html, rounded
from trustnet.report.report_data import ReportData
from trustnet.report.rhythm import GAP_NAMES, mean_share

_MIN_ACCOUNTS = 12
_CLUSTERS, _HEAT_ROWS = 4, 14


def score_histogram(report: ReportData) -> Chart:
    """Return the histogram of the probabilities in `report`, by verdict."""
    edges, verdict = np.linspace(0, 1, 21), report.scores["verdict"].to_numpy()
    bars, centres = [], rounded(edges[:-1] + 0.025)
    for name, colour in COLOURS.items():
        counts = np.histogram(report.probability[verdict == name], edges)[0].tolist()
        bars.append({"type": "bar", "name": name, "x": centres, "y": counts, "marker": {"color": colour}})
    return chart("Spread of scores", "", bars, "probability of being fake", "accounts", barmode="stack", bargap=0.05)


def patterns(report: ReportData, shares: dict[str, np.ndarray]) -> Iterator[Chart]:
    """Yield the charts of clusters, pauses and credibility that `report` has the data for.

    `shares` is from `rhythms`.
    """
    sample = report.sample
    drawn = f" It shows a random {len(sample):,} accounts." * (len(report) > len(sample))
    if len(sample) >= _MIN_ACCOUNTS:
        yield from _clusters(report, sample, drawn)
    if "gaps" in shares and shares["gaps"].any():
        verdict = report.scores["verdict"].to_numpy()
        gaps = {name: shares["gaps"][verdict == name] for name in COLOURS}
        lines = [
            {"name": name, "x": GAP_NAMES, "y": rounded(mean_share(rows)), "line": {"color": COLOURS[name]}}
            for name, rows in gaps.items()
            if rows.any()
        ]
        note = "The mean share of an account's pauses, by verdict."
        yield chart("Pauses between posts", note, lines, yaxis={"tickformat": ".0%"}, showlegend=True)
    yield from _credibility(report, sample, drawn)


def _clusters(report: ReportData, sample: np.ndarray, drawn: str) -> Iterator[Chart]:
    detector = Detector("embeddings", device=report.detector.device)
    table = detector.feature_table(report.sample_accounts)
    if len(names := table.known_scalars()) < 2 or not table.vectors[EMBEDDING].present.any():
        return
    head = detector.model.head.model_copy(update={"clusters": _CLUSTERS})
    clusters = head.fit_assign(table, pl.repeat(None, len(table), dtype=pl.String, eager=True))
    scaled = Scaler.fit(table.matrix(names)).transform(table.matrix(names))
    projected = head.embed(table)[:, :-3:-1]  # the principal components, with the largest last
    cluster_ids = range(len(head.summaries))
    dots = [
        _dots(
            f"{n}: {escape_html(head.summaries[n].name)}",
            PALETTE[n],
            projected[clusters == n],
            sample[clusters == n],
            report,
        )
        for n in cluster_ids
    ]
    hidden = {"showticklabels": False, "zeroline": False}
    note = f"The two main directions of the embeddings. Clusters follow behaviour, and need not follow verdicts.{drawn}"
    yield chart("Accounts by cluster", note, dots, xaxis=hidden, yaxis=hidden)
    means = np.array([scaled[clusters == n].mean(0) for n in cluster_ids]).T
    rows = np.argsort(np.ptp(means, axis=1))[-_HEAT_ROWS:]
    heat = {
        "type": "heatmap",
        "x": [f"cluster {n}" for n in cluster_ids],
        "y": [escape_html(table.descriptions[names[row]]) for row in rows],
        "z": rounded(means[rows], 2),
        "zmid": 0,
        "colorscale": "RdBu",
    }
    note = "Standard deviations from the mean of all accounts, for the signals that differ most."
    yield chart("Signals by cluster", note, [heat], yaxis={"dtick": 1, "type": "category"})


def _credibility(report: ReportData, sample: np.ndarray, drawn: str) -> Iterator[Chart]:
    table = Detector("ucssvm").feature_table(report.sample_accounts)
    if (space := CredibilitySpace.fit(table, steps=10)).means:
        points = space.transform(table)[0] + np.random.default_rng(0).normal(0, 0.01, (len(sample), 2))
        verdict = report.scores["verdict"].to_numpy()[sample]
        dots = [
            _dots(name, colour, points[verdict == name], sample[verdict == name], report)
            for name, colour in COLOURS.items()
        ]
        note = f"UCSSVM's two measures, scattered a little so that equal points show.{drawn}"
        yield chart("Credibility", note, dots, *AXES)


def _dots(name: str, colour: str, points: np.ndarray, rows: np.ndarray, report: ReportData) -> dict[str, object]:
    ids = report.accounts.users["user_id"].gather(rows).to_list()
    return {
        "mode": "markers",
        "name": name,
        "x": rounded(points[:, 0]),
        "y": rounded(points[:, 1]),
        "text": list(map(escape_html, ids)),
        "customdata": ids,
        "hoverinfo": "text",
        "marker": {"color": colour, "size": 6, "opacity": 0.6},
    }
