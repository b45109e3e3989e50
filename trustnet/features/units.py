"""Formatting of feature values for reasons."""

from typing import Literal

import polars as pl

Unit = Literal["number", "share", "seconds", "flag"]

_DURATIONS = {"days": 86400, "hours": 3600, "minutes": 60}


def format_number(number: pl.Expr) -> pl.Expr:
    """Format `number` with two significant digits, or as a whole number from 100."""
    rounded = pl.when(number.abs() >= 100).then(number.round()).otherwise(number.round_sig_figs(2))
    return rounded.cast(pl.String).str.strip_suffix(".0")


def format_duration(seconds: pl.Expr) -> pl.Expr:
    """Format `seconds` in the largest unit of which there are at least two, as in `10 minutes`."""
    value = pl.field("value")
    larger = (
        pl.when(value >= 2 * size).then(format_number(value / size) + f" {name}") for name, size in _DURATIONS.items()
    )
    # As a field it is computed once. In an aggregation, polars would compute it again at each use.
    text = pl.coalesce(*larger, format_number(value) + " s").alias("text")
    return pl.struct(value=seconds).struct.with_fields(text).struct.field("text")


def format_value(number: pl.Expr, unit: pl.Expr) -> pl.Expr:
    """Format `number` in each row's `unit`: `85%`, `10 minutes`, `yes`."""
    return (
        pl.when(unit == "share")
        .then(format_number(number * 100) + "%")
        .when(unit == "seconds")
        .then(format_duration(number))
        .when(unit == "flag")
        .then(pl.when(number > 0.5).then(pl.lit("yes")).when(number <= 0.5).then(pl.lit("no")))
        .otherwise(format_number(number))
    )
