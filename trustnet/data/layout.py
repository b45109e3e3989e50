"""The `data` key of a config: column mappings, and how times are written."""

from datetime import datetime
from typing import Self
from zoneinfo import ZoneInfo

import polars as pl
from pydantic import Field, field_validator, model_validator

from trustnet.core.settings import Settings
from trustnet.data.exports.markup import column_without_markup
from trustnet.data.io.cells import parse_flag
from trustnet.data.schema import SCHEMAS, Kind, plain


class Rule(Settings):
    """A column that is computed from one of the file's. The steps run in the order of the fields.

    Attributes:
        column: The file's header.
        json_string: Whether to decode a cell that is a quoted JSON string.
        replace: Texts to replace in each cell, with their replacements.
        html: Whether to remove tags and decode entities.
        null_if: A regular expression. A cell in which it is found is unknown.
        matches: A regular expression. The value is whether it is found in the cell.
        count: A regular expression. The value is how often it is found in the cell.
        unless: Another of our columns, such as `is_repost`. The value is unknown where that one is true.
    """

    column: str
    json_string: bool = False
    replace: dict[str, str] = Field(default_factory=dict)
    html: bool = False
    null_if: str | None = None
    matches: str | None = None
    count: str | None = None
    unless: str | None = None

    @field_validator("null_if", "matches", "count")
    @classmethod
    def _is_a_pattern(cls, pattern: str | None) -> str | None:
        try:
            pl.Series([""]).str.contains(pattern or "")
        except pl.exceptions.ComputeError as error:
            raise ValueError(f"{pattern} is not a regular expression") from error
        return pattern

    def expression(self, headers: dict[str, str], kind: Kind) -> pl.Expr:
        """The computed column, before `unless`.

        Args:
            headers: The file's headers, by their plain form.
            kind: The kind of our column. An empty cell of text is known to be empty.
        """
        value = pl.col(headers[plain(self.column)]).cast(pl.String)
        if kind == "text" or self.matches or self.count:
            value = value.fill_null("")
        if self.json_string:
            value = pl.coalesce(pl.when(value.str.starts_with('"')).then(value).str.json_path_match("$"), value)
        if self.replace:
            value = value.str.replace_many(self.replace)
        if self.html:
            value = column_without_markup(value)
        if self.null_if:
            value = pl.when(~value.str.contains(self.null_if)).then(value)
        if self.matches:
            value = value.str.contains(self.matches)
        elif self.count:
            value = value.str.count_matches(self.count)
        return value


class Layout(Settings):
    """A mapping from our columns to a file's, and how the file spells its times.

    Attributes:
        users: For each of our columns, the file's header or a `Rule`. So too `posts`, `follows` and `labels`.
        time_zone: The zone of times that name none.
        day_first: Whether `01/02/2024` is in February.
        crawled_at: The time from which `5分钟前` counts back.
        keep_columns: Further columns of `users` that are features even if they give the label away.
    """

    users: dict[str, str | Rule] = Field(default_factory=dict)
    posts: dict[str, str | Rule] = Field(default_factory=dict)
    follows: dict[str, str | Rule] = Field(default_factory=dict)
    labels: dict[str, str | Rule] = Field(default_factory=dict)
    time_zone: ZoneInfo | None = None
    day_first: bool | None = None
    crawled_at: datetime | None = None
    keep_columns: list[str] = Field(default_factory=list)

    @field_validator(*SCHEMAS, mode="before")
    @classmethod
    def _parse_rules(cls, mapping: object) -> object:
        """Validate rules first. Otherwise pydantic reports a mistake in a rule as the rule not being a string."""
        if not isinstance(mapping, dict):
            return mapping
        return {name: Rule.model_validate(each) if isinstance(each, dict) else each for name, each in mapping.items()}

    @model_validator(mode="after")
    def _names_our_columns(self) -> Self:
        for name, schema in SCHEMAS.items():
            if unknown := sorted(self.headers(name).keys() - schema.columns.keys()):
                raise ValueError(
                    f"{name} has no column {unknown[0]}. Write `our column: your header`, "
                    f"where ours is one of {', '.join(schema.columns)}"
                )
            if unknown := sorted({rule.unless or "" for rule in self.rules(name).values()} - {"", *self.mapping(name)}):
                raise ValueError(f"`unless: {unknown[0]}` names no column that {name} maps")
        return self

    def mapping(self, table: str) -> dict[str, str | Rule]:
        """The header or rule of each mapped column of `table`."""
        return getattr(self, table) if table in SCHEMAS else {}

    def headers(self, table: str) -> dict[str, str]:
        """The header from which each mapped column of `table` is read."""
        return {name: each if isinstance(each, str) else each.column for name, each in self.mapping(table).items()}

    def rules(self, table: str) -> dict[str, Rule]:
        """The computed columns of `table`. A header that an earlier column has taken is copied."""
        headers = list(map(plain, self.headers(table).values()))
        return {
            name: Rule(column=each) if isinstance(each, str) else each
            for number, (name, each) in enumerate(self.mapping(table).items())
            if isinstance(each, Rule) or headers[number] in headers[:number]
        }

    def applied(self, raw: pl.DataFrame, table: str) -> tuple[pl.DataFrame, Self]:
        """The frame with its computed columns, and a layout that maps them by header alone.

        Args:
            raw: Cells under the file's headers.
            table: The name of the table that they are read as.
        """
        if not (rules := self.rules(table)):
            return raw, self
        present, headers = {plain(header): header for header in raw.columns}, self.headers(table)
        rules = {name: rule for name, rule in rules.items() if plain(rule.column) in present}
        headers |= {name: f"{rule.column} (as {name})" for name, rule in rules.items()}
        kinds = SCHEMAS[table].columns
        raw = raw.with_columns(
            rule.expression(present, kinds[name]).alias(headers[name]) for name, rule in rules.items()
        )
        present |= {plain(header): header for header in raw.columns}
        for name, rule in rules.items():
            if rule.unless and (other := present.get(plain(headers.get(rule.unless, "")))):
                raw = raw.with_columns(pl.when(~parse_flag(raw[other]).fill_null(False)).then(headers[name]))
        used_up = {plain(rule.column) for rule in rules.values()} - set(map(plain, headers.values()))
        return raw.drop(present[header] for header in used_up), self.model_copy(update={table: headers})
