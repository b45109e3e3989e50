"""A method: a window, feature groups and a head, as a file in `configs/` lays them out."""

import pkgutil
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Annotated, Any, Self, TypeAlias, TypeVar

import yaml
from pydantic import Field, PositiveFloat, PositiveInt, ValidationError, model_validator

from trustnet.errors import InputError
from trustnet.features.base import FeatureGroup
from trustnet.features.registry import FEATURE_GROUPS
from trustnet.heads.base import Head
from trustnet.heads.registry import HEADS
from trustnet.settings import Settings
from trustnet.shipped import CONFIGS

Config: TypeAlias = str | PathLike[str] | Mapping[str, Any]
Share = Annotated[float, Field(ge=0, le=1)]
Part = TypeVar("Part", bound=Settings)


class Window(Settings):
    max_posts: PositiveInt = 200
    max_days: PositiveFloat | None = None


class Verdicts(Settings):
    genuine_below: Share = 0.5
    fake_from: Share = 0.7
    min_evidence: Share = 0.5

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.genuine_below > self.fake_from:
            raise ValueError("genuine_below is above fake_from")
        return self


class Method(Settings):
    name: str
    window: Window = Field(default_factory=Window)
    features: Annotated[dict[str, dict[str, Any] | None], Field(min_length=1)]
    head: Annotated[dict[str, dict[str, Any] | None], Field(min_length=1, max_length=1)]
    verdicts: Verdicts = Field(default_factory=Verdicts)

    @classmethod
    def named(cls, name: str, config: Config | None = None) -> "Method":
        """The shipped method `name`, with each top-level key of `config` in place of its own."""
        files = {path.stem: _read(path) for path in sorted(CONFIGS.glob("*.yaml"))}
        methods = {stem: settings for stem, settings in files.items() if "head" in settings}
        if name not in methods:
            raise InputError(f"There is no method {name!r}. The methods are: {', '.join(methods)}.")
        changes = _read(Path(config)) if isinstance(config, str | PathLike) else config or {}
        return validated(cls, {**methods[name], **changes}, "The config")

    def build_features(self) -> dict[str, FeatureGroup]:
        return {name: _build("feature group", FEATURE_GROUPS, name, given) for name, given in self.features.items()}

    def build_head(self) -> Head:
        return _build("head", HEADS, *next(iter(self.head.items())))


def validated(kind: type[Part], settings: Mapping[str, Any], source: str) -> Part:
    try:
        return kind.model_validate(settings)
    except ValidationError as error:
        first = error.errors()[0]
        problem = "there is no such setting" if first["type"] == "extra_forbidden" else first["msg"]
        raise InputError(f"{source} has a bad {'.'.join(map(str, first['loc']))}: {problem}.") from error


def _build(role: str, registry: Mapping[str, str], name: str, settings: Mapping[str, Any] | None) -> Any:
    # Only registered names are resolved, so a config cannot name code to run.
    if name not in registry:
        raise InputError(f"There is no {role} {name!r}. Choose from: {', '.join(registry)}.")
    return validated(pkgutil.resolve_name(registry[name]), settings or {}, f"The {role} {name}")


def _read(path: Path) -> dict[str, Any]:
    try:
        settings = yaml.safe_load(path.read_bytes())
    except (OSError, yaml.YAMLError) as error:
        raise InputError(f"The config {path} cannot be read: {' '.join(str(error).split())}") from error
    if not isinstance(settings, dict):
        raise InputError(f"The config {path} should hold keys such as window, features and head.")
    return settings
