"""The base of everything that a method file configures."""

from pydantic import BaseModel, ConfigDict


class Settings(BaseModel):
    """Typed options. A misspelt one is an error, never a silent default."""

    model_config = ConfigDict(extra="forbid", defer_build=True)
