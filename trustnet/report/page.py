"""The report as one HTML file that needs no network."""

import base64
import hashlib
from collections.abc import Callable
from os import PathLike
from pathlib import Path
from typing import Any

import jinja2
import numpy as np
import polars as pl
from plotly.offline import get_plotlyjs

from trustnet.core.atomic import new_file
from trustnet.core.console import log
from trustnet.core.errors import InputError
from trustnet.data.accounts import Data
from trustnet.data.io.cells import FORMULA_START
from trustnet.data.windows import cut_windows
from trustnet.detector import Detector
from trustnet.features.coordination.groups import find_groups
from trustnet.report.charts import COLOURS, rounded
from trustnet.report.grading import grading, worst_mistakes
from trustnet.report.population import patterns, score_histogram
from trustnet.report.posts import influential_posts, topic_mixes
from trustnet.report.report_data import ReportData
from trustnet.report.rhythm import GAP_NAMES, mean_share, rhythms
from trustnet.report.thumbnails import thumbnails

_ASSETS = Path(__file__).parent
# These keep the file under 20 MB.
_LISTED, _WITH_REASONS, _GROUPS, _MEMBERS = 100_000, 10_000, 30, 40
_SIGNALS = {
    "followers and follows": "users.followers",
    "names": "users.screen_name",
    "descriptions": "users.description",
    "account ages": "users.created_at",
    "text": "posts.text",
    "posting times": "posts.created_at",
    "reposts": "posts.is_repost",
    "likes": "posts.likes",
    "posting apps": "posts.client",
    "pictures": "posts.images",
}


def write_report(
    detector: Detector,
    data: Data,
    out: str | PathLike[str],
    details: int = 200,
    fake_share: float | None = None,
    precision: float | None = None,
) -> None:
    """Score an input, and write the result as one HTML file.

    Args:
        detector: A fitted detector.
        data: The input, in any form that `read_accounts` takes.
        out: The file to write.
        details: How many of the likeliest fakes are shown with their posts, rhythm, topics and pictures.
        fake_share: The expected share of fakes. By default that of training.
        precision: The lowest probability that is called `fake`.
    """
    if details < 0:
        raise InputError("details must be at least 0.")
    report = ReportData.of(
        detector, detector.read(data), detector.method.verdicts.with_overrides(fake_share, precision)
    )
    ranked = report.scores.select(pl.arg_sort_by(-pl.col("fake_probability"), "user_id")).to_series().to_numpy()
    mistakes = worst_mistakes(report)
    chosen = np.array(list(dict.fromkeys([*ranked[:details], *mistakes[: 2 * details]])), int)
    shares, notes = rhythms(report.windows), list[str]()
    graded, is_usual = grading(report), (report.scores["verdict"] == "genuine").to_numpy()
    ids = report.accounts.users["user_id"]
    content = {
        "accounts": _table(report, ranked, np.append(chosen, mistakes)),
        "details": _details(report, chosen, shares, notes),
        "typical": {name: rounded(mean_share(rows[is_usual])) for name, rows in shares.items()},
        "charts": {
            "spread": [score_histogram(report)],
            "patterns": list(patterns(report, shares)),
            "grading": graded["charts"] if graded else [],
        },
        "mistakes": ids.gather(mistakes).to_list(),
        "gapNames": GAP_NAMES,
        "colours": COLOURS,
        "formulaStart": FORMULA_START,
        "key": hashlib.sha256(ids.sort().str.join("\n").item().encode()).hexdigest()[:16],
    }
    scripts = [get_plotlyjs(), (_ASSETS / "report.js").read_text(encoding="utf-8")]
    environment = jinja2.Environment(loader=jinja2.FileSystemLoader(_ASSETS), autoescape=True, trim_blocks=True)
    environment.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
    page = environment.get_template("report.html").render(
        _overview(report),
        groups=_groups(report),
        graded=graded,
        notes=notes,
        content=content,
        scripts=scripts,
        hashes=[base64.b64encode(hashlib.sha256(script.encode()).digest()).decode() for script in scripts],
    )
    with new_file(Path(out)) as draft:
        draft.write_text(page, encoding="utf-8")


def _overview(report: ReportData) -> dict[str, Any]:
    accounts, training = report.accounts, report.detector.training
    coverage = {}
    for signal, name in _SIGNALS.items():
        table, column = (accounts.users if name.startswith("users") else accounts.posts), name.partition(".")[2]
        has = pl.col(column).list.len() > 0 if column == "images" else pl.col(column).is_not_null()
        coverage[signal] = table.filter(has)["user_id"].n_unique() / accounts.users.height if column in table else 0
    return {
        "summary": accounts.summary,
        "count": accounts.users.height,
        "listed": min(accounts.users.height, _LISTED),
        "verdicts": {name: int((report.scores["verdict"] == name).sum()) for name in COLOURS},
        "coverage": coverage,
        "method": report.detector.method.name,
        "training": training,
        "thresholds": report.thresholds,
        "fake_share": report.thresholds.fake_share or training.fake_share,
        "trained_on": accounts.users["label"].count() - len(report.held_out),
    }


def _table(report: ReportData, ranked: np.ndarray, chosen: np.ndarray) -> dict[str, list[Any]]:
    """Return the table of accounts by columns, which is compact.

    It lists every labelled account, so no label is lost.
    """
    users, place = report.accounts.users, ranked.argsort()
    is_chosen = np.isin(np.arange(users.height), chosen)
    rows = report.scores.select(
        id="user_id",
        name=users["screen_name"].str.slice(0, 100) if "screen_name" in users else pl.lit(""),
        probability=pl.col("fake_probability").round(3),
        verdict=pl.col("verdict").replace_strict({name: number for number, name in enumerate(COLOURS)}),
        kind=pl.col("kind").fill_null(""),
        label=users["label"].fill_null(""),
        reasons=pl.when(pl.Series((place < _WITH_REASONS) | is_chosen)).then("reasons").otherwise(pl.lit("")),
    )
    is_listed = (place < _LISTED) | is_chosen | users["label"].is_not_null().to_numpy()
    return rows[ranked[is_listed[ranked]]].to_dict(as_series=False)


def _details(report: ReportData, rows: np.ndarray, shares: dict[str, np.ndarray], notes: list[str]) -> list[Any]:
    if not len(rows):
        return []
    window = report.detector.method.window
    windows = cut_windows(report.of_rows(rows), window.max_posts, window.max_days)
    parts: dict[str, dict[int, Any]] = {"posts": influential_posts(report, rows, windows)}
    by_network: dict[str, Callable[..., dict[int, Any]]] = {"topics": topic_mixes, "pictures": thumbnails}
    for name, make in by_network.items():
        try:
            parts[name] = make(report, windows)
        except InputError as error:  # the scores stand without these
            notes.append(f"The report has no {name}. {error}")
            log.warning(notes[-1])
    profile = [
        name for name in ("name", "description", "followers", "following", "post_count") if name in windows.users
    ]
    return [
        {"id": user["user_id"], "profile": {name: _shown(user[name]) for name in profile}}
        | {name: rounded(values[row], 2) for name, values in shares.items() if values[row].any()}
        | {name: found.get(number) for name, found in parts.items()}
        for number, (row, user) in enumerate(zip(rows, windows.users.rows(named=True), strict=True))
    ]


def _shown(value: object) -> str:
    return f"{value:,.0f}" if isinstance(value, float) else str(value or "")[:300]


def _groups(report: ReportData) -> list[dict[str, Any]] | None:
    if not {"text", "created_at", "images", "repost_of"} & set(report.accounts.posts.columns):
        return None
    members = find_groups(report.accounts, report.detector.method.window.max_posts)
    groups = members.group_by("group", "group_size", "evidence", maintain_order=True).agg(
        pl.col("user_id").head(_MEMBERS)
    )
    return groups.head(_GROUPS).to_dicts()
