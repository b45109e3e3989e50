"""The signals that weighed most, in words."""

import numpy as np
import polars as pl

from trustnet.features.base import FeatureTable

MAX_REASONS = 3
_NEGLIGIBLE = 0.05  # of a logit


def written(number: pl.Expr) -> pl.Expr:
    rounded = pl.when(number.abs() >= 100).then(number.round()).otherwise(number.round_sig_figs(2))
    return rounded.cast(pl.String).str.strip_suffix(".0")


def genuine_medians(table: FeatureTable, is_fake: np.ndarray, names: list[str]) -> np.ndarray:
    return np.ma.median(np.ma.masked_invalid(table.matrix(names)[~is_fake]), 0).filled(np.nan) if names else np.zeros(0)


def strongest_reasons(
    push: np.ndarray, towards_fake: np.ndarray, values: np.ndarray, typical: np.ndarray, sentences: list[str]
) -> pl.Series:
    """`push` is each signal's share of each account's logit.

    The first signals are numbers, with their `values` and what is `typical` of genuine accounts. The rest are blocks.
    """
    support = np.where(towards_fake[:, None], push, -push)
    padding = len(sentences) - len(typical)
    values, typical = np.pad(values, ((0, 0), (0, padding))), np.pad(typical, (0, padding))
    accounts, reasons = np.arange(len(push)), []
    for signal in np.argsort(-support, axis=1, kind="stable")[:, :MAX_REASONS].T:
        sentence = pl.lit(pl.Series(sentences).gather(signal))
        value = written(pl.lit(pl.Series(values[accounts, signal]).fill_nan(None))).fill_null("not known")
        usual = pl.format(
            " (genuine accounts: typically {})", written(pl.lit(pl.Series(typical[signal]).fill_nan(None)))
        )
        side = pl.when(pl.Series(towards_fake)).then(pl.lit("fake")).otherwise(pl.lit("genuine"))
        reason = (
            pl.when(pl.Series(signal >= len(sentences) - padding))
            .then(pl.format("{}: like {} accounts", sentence, side))
            .otherwise(pl.format("{}: {}{}", sentence, value, usual.fill_null("")))
        )
        reasons.append(pl.when(pl.Series(support[accounts, signal] > _NEGLIGIBLE)).then(reason))
    return pl.select(pl.concat_str(reasons, separator="; ", ignore_nulls=True)).to_series()
