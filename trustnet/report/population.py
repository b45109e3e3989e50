"""Charts of the input as a whole."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from trustnet.detector import Detector
from trustnet.heads.plane import AXES, Plane
from trustnet.heads.scaling import Scaler
from trustnet.heads.spectral import SpectralHead
from trustnet.report.charts import COLOURS, PALETTE, Chart, chart, inert, rounded
from trustnet.report.findings import Findings
from trustnet.report.rhythm import GAP_NAMES, mean_share

_SAMPLE, _LEAST_ACCOUNTS = 3000, 12
_CLUSTERS, _HEAT_ROWS = 4, 14


def score_spread(findings: Findings) -> Chart:
    edges, verdict = np.linspace(0, 1, 21), findings.scores["verdict"].to_numpy()
    bars = [
        {
            "type": "bar",
            "name": name,
            "x": rounded(edges[:-1] + 0.025),
            "y": np.histogram(findings.probability[verdict == name], edges)[0].tolist(),
            "marker": {"color": colour},
        }
        for name, colour in COLOURS.items()
    ]
    return chart("Spread of scores", "", bars, "probability of being fake", "accounts", barmode="stack", bargap=0.05)


def patterns(findings: Findings, shares: dict[str, np.ndarray]) -> Iterator[Chart]:
    """Those that this input has the accounts and columns for."""
    by_id = findings.accounts.users["user_id"].arg_sort().to_numpy()
    sample = np.random.default_rng(0).permutation(by_id)[:_SAMPLE]
    drawn = f" It shows a random {_SAMPLE:,} accounts." * (len(by_id) > _SAMPLE)
    if len(sample) >= _LEAST_ACCOUNTS:
        yield from _clusters(findings, sample, drawn)
    if "gaps" in shares:
        verdict = findings.scores["verdict"].to_numpy()
        lines = [
            {
                "name": name,
                "x": GAP_NAMES,
                "y": rounded(mean_share(shares["gaps"][verdict == name])),
                "line": {"color": colour},
            }
            for name, colour in COLOURS.items()
            if shares["gaps"][verdict == name].any()
        ]
        note = "The mean share of an account's pauses, by verdict."
        yield chart("Pauses between posts", note, lines, yaxis={"tickformat": ".0%"}, showlegend=True)
    yield from _credibility(findings, sample, drawn)


def _clusters(findings: Findings, sample: np.ndarray, drawn: str) -> Iterator[Chart]:
    table = findings.table.take(sample)
    if len(names := table.known_numbers()) < 2:
        return
    head = SpectralHead(clusters=_CLUSTERS)
    clusters = head.fit_assign(table, pl.repeat(None, len(table), dtype=pl.String, eager=True))
    scaled = Scaler.fit(table.matrix(names)).transform(table.matrix(names))
    plane = scaled @ np.linalg.svd(scaled - scaled.mean(0), full_matrices=False)[2][:2].T
    numbers = range(len(head.portraits))
    dots = [
        _dots(
            f"{n}: {inert(head.portraits[n].name)}", PALETTE[n], plane[clusters == n], sample[clusters == n], findings
        )
        for n in numbers
    ]
    hidden = {"showticklabels": False, "zeroline": False}
    note = f"The two main directions of the signals. Clusters follow behaviour, and need not follow verdicts.{drawn}"
    yield chart("Accounts by cluster", note, dots, xaxis=hidden, yaxis=hidden)
    means = np.array([scaled[clusters == n].mean(0) for n in numbers]).T
    rows = np.argsort(np.ptp(means, axis=1))[-_HEAT_ROWS:]
    heat = {
        "type": "heatmap",
        "x": [f"cluster {n}" for n in numbers],
        "y": [inert(table.sentences[names[row]]) for row in rows],
        "z": rounded(means[rows], 2),
        "zmid": 0,
        "colorscale": "RdBu",
    }
    note = "Standard deviations from the mean of all accounts, for the signals that differ most."
    yield chart("Signals by cluster", note, [heat], yaxis={"dtick": 1, "type": "category"})


def _credibility(findings: Findings, sample: np.ndarray, drawn: str) -> Iterator[Chart]:
    table = Detector("ucssvm").feature_table(findings.of_rows(sample))
    if (plane := Plane.fit(table, steps=10)).means:
        points = plane.transform(table)[0] + np.random.default_rng(0).normal(0, 0.01, (len(sample), 2))
        verdict = findings.scores["verdict"].to_numpy()[sample]
        dots = [
            _dots(name, colour, points[verdict == name], sample[verdict == name], findings)
            for name, colour in COLOURS.items()
        ]
        note = f"UCSSVM's two measures, scattered a little so that equal points show.{drawn}"
        yield chart("Credibility", note, dots, *AXES)


def _dots(name: str, colour: str, points: np.ndarray, rows: np.ndarray, findings: Findings) -> dict[str, object]:
    ids = findings.accounts.users["user_id"].gather(rows).to_list()
    return {
        "mode": "markers",
        "name": name,
        "x": rounded(points[:, 0]),
        "y": rounded(points[:, 1]),
        "text": list(map(inert, ids)),
        "customdata": ids,
        "hoverinfo": "text",
        "marker": {"color": colour, "size": 6, "opacity": 0.6},
    }
