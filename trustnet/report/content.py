"""What the page shows: the values for its template, and the data for its scripts."""

from collections.abc import Callable
from typing import Any

import numpy as np
import polars as pl

from trustnet.core.console import log
from trustnet.core.errors import InputError
from trustnet.core.memory import release_memory
from trustnet.data.io.cells import FORMULA_START
from trustnet.data.labels import GENUINE
from trustnet.data.schema import USERS
from trustnet.report.charts import COLOURS, rounded
from trustnet.report.evidence import MAX_CHARACTERS, ROW, evidence, field_name, packed, reasons_of, shortened
from trustnet.report.grading import grading, worst_mistakes
from trustnet.report.groups import Groups, can_have_groups
from trustnet.report.population import patterns, score_histogram
from trustnet.report.report_data import ReportData
from trustnet.report.rhythm import GAP_NAMES, mean_share
from trustnet.report.selection import Selection
from trustnet.report.survey import Survey
from trustnet.report.thumbnails import thumbnails
from trustnet.report.times import reason_in_zone
from trustnet.report.topics import topic_counts
from trustnet.report.translation import Translator

_NAME_CHARACTERS = 100


def page_content(
    report: ReportData, named: np.ndarray, details: int, translator: Translator
) -> tuple[dict[str, Any], dict[str, Any]]:
    """Return the values for the template, and the data for the scripts.

    Args:
        report: The scored input.
        named: The rows to show in full.
        details: How many of the likeliest fakes have topics and pictures.
        translator: The language of reasons and charts.
    """
    mistakes, graded = worst_mistakes(report), grading(report)
    detailed = np.array(list(dict.fromkeys([*named, *report.ranked[:details], *mistakes[: 2 * details]])), int)
    by_networks, failures = _by_networks(report, detailed)  # first, since they need the most memory
    groups, survey = Groups.of(report), Survey.of(report)
    selection = Selection.of(report, named, detailed, mistakes, groups.members[ROW].to_numpy())
    part_of, parts = np.zeros(len(report), int), list[str]()
    for rows, part in evidence(report, selection, groups.shared):
        part_of[rows] = len(parts)
        parts.append(part)
    release_memory()
    charts = {
        "spread": [score_histogram(report)],
        "patterns": list(patterns(report, survey.rhythms)),
        "grading": graded["charts"] if graded else [],
    }
    table, reasons = _table(report, selection.listed, groups, part=pl.Series(part_of), signature=survey.signatures)
    ids, is_usual = report.accounts.users["user_id"], (report.scores["verdict"] == GENUINE).to_numpy()
    content = {
        "accounts": table,
        "reasons": [translator.sentence(reason_in_zone(reason, report.zone)) for reason in reasons],
        "parts": parts,
        "details": by_networks,
        "groups": _headlines(groups),
        "groupActs": packed(groups.ranked),
        "typical": {name: rounded(100 * mean_share(rows[is_usual]), 1) for name, rows in survey.rhythms.items()},
        "charts": {name: list(map(translator.chart, some)) for name, some in charts.items()},
        "mistakes": ids.gather(mistakes).to_list(),
        "named": ids.gather(named).to_list(),
        "zone": str(report.zone),
        "hasPosts": report.shards.posts > 0,
        "isDated": "created_at" in report.accounts.posts,
        "fieldNames": {name: translator.format(field_name(name)) for name in USERS.columns},
        "gapNames": list(map(translator.sentence, GAP_NAMES)),
        "colours": COLOURS,
        "formulaStart": FORMULA_START,
    }
    overview = _overview(report, selection) | {"coverage": survey.coverage, "graded": graded, "failures": failures}
    return overview, content


def _overview(report: ReportData, selection: Selection) -> dict[str, Any]:
    training = report.detector.training
    return {
        "summary": report.accounts.summary,
        "count": len(report),
        "selection": selection,
        "max_characters": MAX_CHARACTERS,
        "verdicts": {name: int((report.scores["verdict"] == name).sum()) for name in COLOURS},
        "zone": "created_at" in report.accounts.posts and str(report.zone),
        "can_have_groups": can_have_groups(report),
        "drifted": report.drifted,
        "method": report.detector.method.name,
        "training": training,
        "thresholds": report.thresholds,
        "fake_share": report.thresholds.fake_share or training.fake_share,
        "trained_on": report.accounts.users["label"].count() - len(report.held_out),
    }


def _table(
    report: ReportData, rows: np.ndarray, groups: Groups, **columns: pl.Series
) -> tuple[dict[str, list[Any]], pl.Series]:
    """Return the table of accounts by columns, and the distinct reasons, to which its `reasons` are indices."""
    users = report.accounts.users
    names = (pl.col(name).replace("", None) for name in ("screen_name", "name") if name in users)
    table = report.scores.select(
        id="user_id",
        name=users.with_columns(shown=shortened(pl.coalesce(*names, pl.lit("")), _NAME_CHARACTERS))["shown"],
        probability=pl.col("fake_probability").round(3),
        verdict=pl.col("verdict").replace_strict({name: number for number, name in enumerate(COLOURS)}),
        kind=pl.col("kind").fill_null(""),
        given=users["label"].fill_null(""),
        group=pl.Series(dtype=pl.UInt32).clear(len(report)).scatter(groups.members[ROW], groups.members["group"]),
        reasons=reasons_of(report.scores),
        **columns,
    )[rows]
    distinct = table["reasons"].explode().unique(maintain_order=True)
    indices = pl.col("reasons").cast(pl.List(pl.Enum(distinct))).to_physical()
    return table.with_columns(indices).to_dict(as_series=False), distinct


def _headlines(groups: Groups) -> list[dict[str, Any]]:
    """What the list of groups shows before one is opened."""
    if groups.ranked.is_empty():
        return []
    top = pl.col("acts").list.first().struct.field("kind", "sharers", "example")
    return groups.ranked.select(pl.exclude("acts"), top).to_dicts()


def _by_networks(report: ReportData, rows: np.ndarray) -> tuple[list[dict[str, Any]], dict[str, str]]:
    """Return the topics and pictures of the accounts at `rows`, and the error of each network that could not run."""
    if not len(rows):
        return [], {}
    windows, found, failures = report.cut(report.of_rows(rows)), {}, {}
    makers: dict[str, Callable[..., dict[int, Any]]] = {"topics": topic_counts, "pictures": thumbnails}
    for name, make in makers.items():
        release_memory()
        try:
            found[name] = make(report, windows)
        except InputError as error:  # the scores stand without these
            failures[name] = str(error)
            log.warning(f"The report has no {name}. {error}")
    release_memory()
    accounts = enumerate(windows.users["user_id"])
    return [{"id": id} | {name: some.get(row) for name, some in found.items()} for row, id in accounts], failures
