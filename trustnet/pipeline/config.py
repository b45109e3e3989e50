"""Configs: YAML files or mappings, whose keys change either the method or the run."""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any, Self

import yaml
from pydantic import Field

from trustnet.core.errors import InputError
from trustnet.core.settings import Settings, validated
from trustnet.data.layout import Layout
from trustnet.pipeline.distributed import RayCluster

type Config = str | PathLike[str] | Mapping[str, Any]


class RunSettings(Settings):
    """The settings of one run, which are not saved with a model.

    Attributes:
        data: How the input is read.
        ray: The Ray cluster that computes features, if any.
    """

    data: Layout = Field(default_factory=Layout)
    ray: RayCluster | None = None

    @classmethod
    def of(cls, config: Config | None) -> Self:
        """Read the run settings from `config`."""
        given = {key: value or {} for key, value in read_config(config).items() if key in cls.model_fields}
        return validated(cls, given, "The config")


def method_keys(config: Config | None) -> dict[str, Any]:
    """Return the entries of `config` that change the method."""
    return {key: value for key, value in read_config(config).items() if key not in RunSettings.model_fields}


def read_config(config: Config | None) -> dict[str, Any]:
    """Return `config`, a YAML file, a mapping or None, as a dictionary."""
    if not isinstance(config, str | PathLike):
        return dict(config or {})
    try:
        settings = yaml.safe_load(Path(config).read_bytes())
    except (OSError, yaml.YAMLError, RecursionError) as error:
        raise InputError(f"The config {config} cannot be read: {' '.join(str(error).split())}") from error
    if not isinstance(settings, dict):
        raise InputError(f"The config {config} should hold keys such as data, window and features.")
    return settings
