"""Reasons: the features that contributed most, in words that an analyst can check."""

from collections.abc import Mapping
from functools import cache

import numpy as np
import polars as pl

from trustnet.features.table import FeatureTable
from trustnet.features.units import format_value

MAX_REASONS = 3
_CANDIDATES = 6  # several signals can quote one fact
_NEGLIGIBLE = 0.05  # of a logit
_USUAL_RATIO, _USUAL_SHARE = 1.1, 0.02  # a value this near the typical one tells an analyst nothing


def typical_values(table: FeatureTable) -> dict[str, float]:
    """Return the median of each scalar of `table` that has any value."""
    return {name: float(np.nanmedian(table.scalars[name])) for name in table.known_scalars()}


def strongest_reasons(
    table: FeatureTable, contributions: Mapping[str, np.ndarray], towards_fake: np.ndarray, typical: Mapping[str, float]
) -> pl.Series:
    """Word each account's strongest signals. Evidence of conduct comes first, and usual values are left out.

    Args:
        table: The accounts, with a sentence for each signal. A signal that is not one of its scalars has no value.
        contributions: Each signal's share of each account's logit.
        towards_fake: Whether to give what speaks for the account being fake, or for it being genuine.
        typical: The median of each scalar among genuine accounts.
    """
    if not (names := [name for name in contributions if name in table.descriptions]):
        return pl.repeat("", len(table), eager=True)
    values, usual = table.matrix(names), np.array([typical.get(name, np.nan) for name in names])
    support = np.column_stack([contributions[name] for name in names]) * np.where(towards_fake, 1, -1)[:, None]
    is_conduct = table.shows_conduct(names) & towards_fake[:, None] & (support > 0)
    absolute = np.where(np.array(table.units(names)) == "share", _USUAL_SHARE, 0)
    relative = (_USUAL_RATIO - 1) * np.minimum(np.abs(values), np.abs(usual))
    is_usual = np.abs(values - usual) <= np.maximum(absolute, relative)
    support = np.where(is_conduct, support + support.max(initial=0) + 1, np.where(is_usual, 0, support))
    ranked = np.argsort(-support, axis=1, kind="stable")[:, :_CANDIDATES]
    account, rank = np.nonzero(np.take_along_axis(support, ranked, 1) > _NEGLIGIBLE)
    signal = ranked[account, rank]
    no_quotes = pl.Series(dtype=pl.String).clear(len(table))
    quotes = pl.concat(table.quotes.get(name, no_quotes) for name in names)
    signals = {
        "sentence": [table.descriptions[name] for name in names],
        "unit": table.units(names),
        "is_number": [name in table.scalars for name in names],
        "usual": usual,
    }
    rows = pl.DataFrame(signals)[signal].with_columns(
        account=account,
        value=values[account, signal],
        quote=quotes.gather(signal * len(table) + account),
        towards_fake=towards_fake[account],
    )
    reasons = rows.fill_nan(None).select("account", reason=_reason()).unique(maintain_order=True)
    joined = reasons.group_by("account").agg(pl.col("reason").head(MAX_REASONS).str.join("; "))
    return pl.repeat("", len(table), eager=True).scatter(joined["account"], joined["reason"])


@cache
def _reason() -> pl.Expr:
    value, usual = (format_value(pl.col(name), pl.col("unit")) for name in ("value", "usual"))
    side = pl.when("towards_fake").then(pl.lit("fake")).otherwise(pl.lit("genuine"))
    comparison = pl.format(" (genuine accounts: typically {})", usual).fill_null("")
    return (
        pl.when(~pl.col("is_number"))
        .then(pl.coalesce("quote", pl.format("{}: like {} accounts", "sentence", side)))
        .when(pl.col("quote").is_not_null() & value.is_not_null())
        .then("quote")
        .otherwise(pl.format("{}: {}{}", "sentence", value.fill_null("not known"), comparison))
    )
