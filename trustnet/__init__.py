"""Find fake accounts on microblogs. Names are imported on first use, so that the command starts at once."""

import pkgutil
from os import PathLike
from typing import TYPE_CHECKING, Any

from trustnet.core.errors import InputError as InputError

if TYPE_CHECKING:
    from trustnet.data.accounts import read_accounts as read_accounts
    from trustnet.data.convert import convert as convert
    from trustnet.data.layout import Layout as Layout
    from trustnet.data.synthetic.generator import synthesize as synthesize
    from trustnet.detector import Detector as Detector
    from trustnet.detector import rank_accounts as rank_accounts
    from trustnet.detector import score_posts as score_posts
    from trustnet.evaluation.classifier import AccountClassifier as AccountClassifier
    from trustnet.evaluation.comparison import evaluate as evaluate
    from trustnet.features.coordination.groups import find_groups as find_groups
    from trustnet.pipeline.config import Config
    from trustnet.report.page import write_report as write_report


_HOMES = {
    "AccountClassifier": "evaluation.classifier",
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
if not TYPE_CHECKING:  # type checkers cannot read a computed list, and take the imports above
    __all__ = ["InputError", "load", *_HOMES]


def load(path: str | PathLike[str] | None = None, device: str = "auto", config: "Config | None" = None) -> "Detector":
    """Load a saved model.

    Args:
        path: A model folder, or `hf://owner/name` on the Hugging Face Hub. By default the shipped general model.
        device: Where encoders run: `auto`, `cpu`, `cuda` or `cuda:N`.
        config: A YAML file or a mapping that changes the method or the run.
    """
    from trustnet.detector import Detector

    return Detector.load(path, device, config)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'trustnet' has no attribute {name!r}")
    return pkgutil.resolve_name(f"trustnet.{_HOMES[name]}:{name}")
