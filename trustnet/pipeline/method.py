"""A method: a window, feature groups and a head, as a file in `configs/` lays them out."""

import pkgutil
from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import Field, PositiveFloat, PositiveInt

from trustnet.core.errors import InputError
from trustnet.core.settings import Settings, validated
from trustnet.core.shipped import CONFIGS
from trustnet.features.base import FeatureGroup
from trustnet.features.registry import FEATURE_GROUPS
from trustnet.heads.base import Head
from trustnet.heads.registry import HEADS
from trustnet.pipeline.config import Config, method_keys, read_config
from trustnet.pipeline.plugins import Plugin
from trustnet.pipeline.verdicts import Verdicts


class WindowSettings(Settings):
    """Which of an account's posts are read.

    Attributes:
        max_posts: How many of its latest posts.
        max_days: How many days back from its last post.
    """

    max_posts: PositiveInt = 200
    max_days: PositiveFloat | None = None


class Method(Settings):
    """The definition of a detection method.

    Attributes:
        name: Its name.
        window: Which posts are read.
        features: The settings of each feature group, by its registered name, or a `Plugin` under any name.
        head: The settings of the one head, in the same way.
        verdicts: The thresholds for verdicts.
    """

    name: str
    window: WindowSettings = Field(default_factory=WindowSettings)
    features: Annotated[dict[str, dict[str, Any] | None], Field(min_length=1)]
    head: Annotated[dict[str, dict[str, Any] | None], Field(min_length=1, max_length=1)]
    verdicts: Verdicts = Field(default_factory=Verdicts)

    @classmethod
    def named(cls, name: str, config: Config | None = None) -> "Method":
        """Return the shipped method `name`, with each top-level key of `config` in place of its own.

        The plug-ins that `config` names are imported, so it must come from the user and not from a model folder.
        """
        files = {path.stem: read_config(path) for path in sorted(CONFIGS.glob("*.yaml"))}
        methods = {stem: settings for stem, settings in files.items() if "head" in settings}
        if name not in methods:
            raise InputError(f"There is no method {name!r}. The methods are: {', '.join(methods)}.")
        method = validated(cls, methods[name] | method_keys(config), "The config")
        for key, entry in (*method.features.items(), *method.head.items()):
            if plugin := Plugin.of(entry, f"The config's {key}"):
                plugin.import_module()
        return method

    def build_group(self, name: str) -> FeatureGroup:
        """Create the feature group `name` with this method's settings."""
        return _build("feature group", FeatureGroup, FEATURE_GROUPS, name, self.features.get(name))

    def build_head(self) -> Head:
        """Create this method's head, unfitted."""
        return _build("head", Head, HEADS, *next(iter(self.head.items())))


def _build(role: str, base: type, registry: Mapping[str, str], name: str, entry: Mapping[str, Any] | None) -> Any:
    source = f"The {role} {name}"
    if plugin := Plugin.of(entry, source):
        return plugin.build(base, source)
    if name not in registry:
        raise InputError(f"There is no {role} {name!r}. Give its class_path, or choose from: {', '.join(registry)}.")
    return validated(pkgutil.resolve_name(registry[name]), entry or {}, source)
