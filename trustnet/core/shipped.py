"""Where the configs and weights that come with the package are."""

from pathlib import Path

_PACKAGE = Path(__file__).parent.parent
# A wheel holds both folders inside the package; a checkout holds them beside it.
_ROOT = _PACKAGE if (_PACKAGE / "configs").is_dir() else _PACKAGE.parent

CONFIGS = _ROOT / "configs"
CHECKPOINTS = _ROOT / "checkpoints"
GENERAL_MODEL = CHECKPOINTS / "general"
