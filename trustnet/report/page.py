"""The report as one HTML file that needs no network."""

import base64
import hashlib
from os import PathLike
from pathlib import Path
from typing import Any

import jinja2
from plotly.offline import get_plotlyjs

from trustnet.core.atomic import new_file
from trustnet.core.errors import InputError
from trustnet.core.memory import release_memory
from trustnet.data.accounts import Data, Labels
from trustnet.detector import Detector
from trustnet.pipeline.false_alarms import ThresholdOptions
from trustnet.pipeline.model_runner import ModelRunner
from trustnet.report.content import page_content
from trustnet.report.report_data import ReportData
from trustnet.report.selection import AccountIds, read_ids, rows_of
from trustnet.report.times import named_zone, zone_of
from trustnet.report.translation import Translator

_ASSETS = Path(__file__).parent / "assets"
# They share one scope, and run in this order.
_SCRIPTS = [
    "content",
    "marks",
    "conflicts",
    "downloads",
    "table",
    "charts",
    "posts",
    "account",
    "group_pictures",
    "groups",
    "main",
]


def write_report(
    detector: Detector,
    data: Data,
    out: str | PathLike[str],
    details: int = 200,
    fake_share: float | None = None,
    precision: float | None = None,
    false_alarms: float | None = None,
    audit: "Data | None" = None,
    *,
    accounts: AccountIds = (),
    language: str = "en",
    time_zone: str | None = None,
    genuine: str | None = None,
    labels: Labels = True,
) -> None:
    """Score an input, and write the result as one HTML file.

    Args:
        detector: A fitted detector.
        data: The input, in any form that `read_accounts` takes.
        out: The file to write.
        details: How many of the likeliest fakes are shown with their topics and pictures.
        fake_share: The expected share of fakes. By default that of training.
        precision: The lowest probability that is called `fake`.
        false_alarms: The share of genuine accounts that may be called `fake`.
        audit: The labelled sample from which that threshold is taken, as for `Detector.score`.
        accounts: The ids of accounts to show in full, or a file of them.
        language: The language of the page and its reasons: `en` or `zh`.
        time_zone: The IANA zone in which times are shown. By default the data's.
        genuine: The label of genuine accounts, where its spelling is not a usual one.
        labels: A file or frame of `user_id` and `label`, which overrides the data's own labels.
    """
    if details < 0:
        raise InputError("details must be at least 0.")
    translator, ids, zone = Translator(language), read_ids(accounts), time_zone and named_zone(time_zone)
    options = ThresholdOptions(fake_share, precision, false_alarms)
    runner = ModelRunner(detector.model, detector.run, detector.device)
    with runner.shards(data, genuine, labels) as shards, runner.scorer(shards) as scorer:
        named = rows_of(ids, shards.whole.users)
        thresholds, conformal = scorer.thresholds(options, runner.audit(scorer, audit, genuine))
        report = ReportData.of(detector, scorer, thresholds, zone or zone_of(shards))
        overview, content = page_content(report, named, details, translator)
    # Marks that were made before this time do not override the labels.
    content["labelsSavedAt"] = 1000 * Path(labels).stat().st_mtime if isinstance(labels, str | PathLike) else 0
    del report, scorer
    release_memory()
    _render(overview | {"conformal": conformal}, content, translator, Path(out))


def _render(overview: dict[str, Any], content: dict[str, Any], translator: Translator, out: Path) -> None:
    own = "\n".join((_ASSETS / f"{name}.js").read_text(encoding="utf-8") for name in _SCRIPTS)
    scripts = [get_plotlyjs(), f'"use strict";\n{own}']
    environment = jinja2.Environment(loader=jinja2.FileSystemLoader(_ASSETS), autoescape=True, trim_blocks=True)
    environment.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
    page = environment.get_template("report.html").stream(
        overview,
        t=translator.format,
        language=translator.language,
        content=content | {"catalogue": translator.catalogue},
        scripts=scripts,
        hashes=[base64.b64encode(hashlib.sha256(script.encode()).digest()).decode() for script in scripts],
    )
    with new_file(out) as draft:
        page.dump(str(draft), "utf-8")
