"""The signals that weighed most, in words."""

import numpy as np
import polars as pl

from trustnet.features.table import FeatureTable, Unit

MAX_REASONS = 3
_NEGLIGIBLE = 0.05  # of a logit
_DURATIONS = {"days": 86400, "hours": 3600, "minutes": 60}


def written(number: pl.Expr) -> pl.Expr:
    rounded = pl.when(number.abs() >= 100).then(number.round()).otherwise(number.round_sig_figs(2))
    return rounded.cast(pl.String).str.strip_suffix(".0")


def in_unit(number: pl.Expr, unit: pl.Expr) -> pl.Expr:
    """As a person would say it: `85%`, `10 minutes`, `yes`."""
    duration = pl.coalesce(
        *(pl.when(number >= 2 * size).then(written(number / size) + f" {name}") for name, size in _DURATIONS.items()),
        written(number) + " s",
    )
    return (
        pl.when(unit == "share")
        .then(written(number * 100) + "%")
        .when(unit == "seconds")
        .then(duration)
        .when(unit == "flag")
        .then(pl.when(number > 0.5).then(pl.lit("yes")).when(number <= 0.5).then(pl.lit("no")))
        .otherwise(written(number))
    )


def typical_values(table: FeatureTable) -> dict[str, float]:
    return {name: float(np.nanmedian(table.numbers[name])) for name in table.known_numbers()}


def strongest_reasons(
    push: np.ndarray,
    towards_fake: np.ndarray,
    values: np.ndarray,
    typical: np.ndarray,
    sentences: list[str],
    units: list[Unit] | None = None,
) -> pl.Series:
    """`push` is each signal's share of each account's logit.

    The first signals are numbers, with their `values` and what is `typical` of genuine accounts. The rest are blocks.
    """
    if not sentences:
        return pl.repeat("", len(push), eager=True)
    support = np.where(towards_fake[:, None], push, -push)
    padding = len(sentences) - len(typical)
    values, typical = np.pad(values, ((0, 0), (0, padding))), np.pad(typical, (0, padding))
    accounts, reasons = np.arange(len(push)), []
    for signal in np.argsort(-support, axis=1, kind="stable")[:, :MAX_REASONS].T:
        sentence = pl.lit(pl.Series(sentences).gather(signal))
        unit = pl.lit(pl.Series(units or ["number"] * len(sentences)).gather(signal))
        value, usual = (
            in_unit(pl.lit(pl.Series(numbers).fill_nan(None)), unit)
            for numbers in (values[accounts, signal], typical[signal])
        )
        value, usual = value.fill_null("not known"), pl.format(" (genuine accounts: typically {})", usual)
        side = pl.when(pl.Series(towards_fake)).then(pl.lit("fake")).otherwise(pl.lit("genuine"))
        reason = (
            pl.when(pl.Series(signal >= len(sentences) - padding))
            .then(pl.format("{}: like {} accounts", sentence, side))
            .otherwise(pl.format("{}: {}{}", sentence, value, usual.fill_null("")))
        )
        reasons.append(pl.when(pl.Series(support[accounts, signal] > _NEGLIGIBLE)).then(reason))
    return pl.select(pl.concat_str(reasons, separator="; ", ignore_nulls=True)).to_series()


def clockwork(table: FeatureTable, pushes: dict[str, np.ndarray], typical: dict[str, float]) -> pl.Expr:
    """Many signals see one regular rhythm, each in its own terms. Where they push, this says what they saw."""
    pause, wobble = table.matrix(["gap_median", "gap_deviation"]).T
    push = sum((values for name, values in pushes.items() if "gap" in name), np.zeros(len(table)))
    said = [
        in_unit(pl.lit(value, pl.Float64), pl.lit("seconds"))
        for value in (pl.Series(pause), pl.Series(wobble), typical.get("gap_deviation"))
    ]
    sentence = pl.format("a post every {}, give or take {} (genuine accounts: typically give or take {})", *said)
    return pl.when(pl.Series((wobble < pause / 10) & (push > 10 * _NEGLIGIBLE))).then(sentence)
