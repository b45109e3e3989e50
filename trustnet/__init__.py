"""Find fake accounts on microblogs. Names are imported on first use, so that the command starts at once."""

import pkgutil
from os import PathLike
from typing import TYPE_CHECKING, Any

from trustnet.core.errors import InputError

if TYPE_CHECKING:
    from trustnet.data.accounts import read_accounts
    from trustnet.data.convert import convert
    from trustnet.data.layout import Layout
    from trustnet.data.synthetic.generator import synthesize
    from trustnet.detector import Detector, rank_accounts, score_posts
    from trustnet.evaluation.comparison import evaluate
    from trustnet.features.coordination.groups import find_groups
    from trustnet.pipeline.config import Config
    from trustnet.report.page import write_report

__all__ = [
    "Detector",
    "InputError",
    "Layout",
    "convert",
    "evaluate",
    "find_groups",
    "load",
    "rank_accounts",
    "read_accounts",
    "score_posts",
    "synthesize",
    "write_report",
]

_HOMES = {
    "Detector": "detector",
    "Layout": "data.layout",
    "convert": "data.convert",
    "evaluate": "evaluation.comparison",
    "find_groups": "features.coordination.groups",
    "rank_accounts": "detector",
    "score_posts": "detector",
    "read_accounts": "data.accounts",
    "write_report": "report.page",
    "synthesize": "data.synthetic.generator",
}


def load(path: str | PathLike[str] | None = None, device: str = "auto", config: "Config | None" = None) -> "Detector":
    """Load a model folder, or else the general model that comes with trustnet."""
    from trustnet.detector import Detector

    return Detector.load(path, device, config)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'trustnet' has no attribute {name!r}")
    return pkgutil.resolve_name(f"trustnet.{_HOMES[name]}:{name}")
