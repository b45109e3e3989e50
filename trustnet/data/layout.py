"""What a file cannot say about itself: the `data` key of a config."""

from datetime import datetime
from typing import Self
from zoneinfo import ZoneInfo

from pydantic import Field, model_validator

from trustnet.data.schema import SCHEMAS
from trustnet.settings import Settings


class Layout(Settings):
    # For each table, our column names to the file's headers.
    users: dict[str, str] = Field(default_factory=dict)
    posts: dict[str, str] = Field(default_factory=dict)
    follows: dict[str, str] = Field(default_factory=dict)
    labels: dict[str, str] = Field(default_factory=dict)
    time_zone: ZoneInfo | None = None  # of times that name none
    day_first: bool | None = None
    crawled_at: datetime | None = None  # from which "5分钟前" counts back

    @model_validator(mode="after")
    def _names_our_columns(self) -> Self:
        for name, schema in SCHEMAS.items():
            if unknown := sorted(self.headers(name).keys() - schema.columns.keys()):
                raise ValueError(
                    f"{name} has no column {unknown[0]}. Write `our column: your header`, "
                    f"where ours is one of {', '.join(schema.columns)}"
                )
        return self

    def headers(self, table: str) -> dict[str, str]:
        return getattr(self, table) if table in SCHEMAS else {}
