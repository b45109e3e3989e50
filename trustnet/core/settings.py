"""The base of everything that a config sets."""

from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError

from trustnet.core.errors import InputError


class Settings(BaseModel):
    """Typed options. A misspelt one is an error, never a silent default."""

    model_config = ConfigDict(extra="forbid", defer_build=True)


def validated[Kind: Settings](kind: type[Kind], settings: Mapping[str, Any], source: str) -> Kind:
    """Validate settings, and raise an `InputError` that names the first bad one.

    Args:
        kind: The class of the settings.
        settings: Their values.
        source: Where they came from, for the message.
    """
    try:
        return kind.model_validate(settings)
    except ValidationError as error:
        first = error.errors()[0]
        problem = "there is no such setting" if first["type"] == "extra_forbidden" else first["msg"]
        where = ".".join(map(str, first["loc"])) or "setting"
        raise InputError(f"{source} has a bad {where}: {problem.removeprefix('Value error, ')}.") from error
