"""Descriptions of clusters: their names, and the features that set them apart."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from trustnet.data.labels import FAKE, GENUINE
from trustnet.features.table import FeatureTable
from trustnet.features.units import Unit, format_value
from trustnet.heads.reasons import MAX_REASONS
from trustnet.heads.scaling import Scaler

_MIN_EFFECT_SIZE = 0.25  # standard deviations from the other accounts
_MAJORITY = 0.6


@dataclass(frozen=True)
class ClusterSummary:
    """The description of one cluster.

    Attributes:
        name: Its majority label, or else its two main traits.
        accounts: Its size.
        traits: The features that set it apart, in words.
        labelled: How many of its accounts have a label.
        fakes: How many of those are fake.
        kind: The commonest kind among its fakes.
    """

    name: str
    accounts: int
    traits: str
    labelled: int
    fakes: int
    kind: str | None


def summarise_clusters(table: FeatureTable, labels: pl.Series, clusters: np.ndarray) -> list[ClusterSummary]:
    """Describe each cluster, and name it after its majority label, or else after its behaviour.

    Args:
        table: The features of the accounts.
        labels: Each account's label, or null.
        clusters: The cluster of each account.
    """
    names = table.known_scalars()
    values = table.matrix(names)
    # Missing values sit at the mean, so a feature that few accounts have cannot stand out by chance.
    scaled = Scaler.fit(values).transform(values)
    summaries: list[ClusterSummary] = []
    for cluster in range(clusters.max() + 1):
        inside = clusters == cluster
        traits = _traits(values, scaled, inside, [table.descriptions[name] for name in names], table.units(names))
        known = labels.filter(inside).drop_nulls()
        fakes = known.filter(known != GENUINE)
        kind = fakes.mode().sort()[0] if len(fakes) else None
        name = ", ".join(list(traits)[:2]) or "typical accounts"
        of_kind = (fakes == kind).sum() if kind else 0
        for label, count in ((FAKE, len(fakes)), (kind, of_kind), (GENUINE, len(known) - len(fakes))):
            if label and count and count >= _MAJORITY * len(known):
                name = label
        if name in (summary.name for summary in summaries):
            name = f"{name} ({cluster})"
        described = "; ".join(f"{trait} ({medians_text})" for trait, medians_text in traits.items())
        summaries.append(
            ClusterSummary(name, int(inside.sum()), described, len(known), len(fakes), None if kind == FAKE else kind)
        )
    return summaries


def _traits(
    values: np.ndarray, scaled: np.ndarray, inside: np.ndarray, descriptions: list[str], units: list[Unit]
) -> dict[str, str]:
    """The largest differences from the other accounts, each with the two medians."""
    if inside.all():
        return {}
    difference = scaled[inside].mean(0) - scaled[~inside].mean(0)
    traits = {}
    for column in np.argsort(-np.abs(difference), kind="stable")[:MAX_REASONS]:
        if abs(difference[column]) >= _MIN_EFFECT_SIZE:
            medians = (pl.lit(pl.Series(values[rows, column]).fill_nan(None)).median() for rows in (inside, ~inside))
            ours, theirs = (format_value(median, pl.lit(units[column])).fill_null("not known") for median in medians)
            level = "high" if difference[column] > 0 else "low"
            traits[f"{level} {descriptions[column]}"] = pl.select(pl.format("{} against {}", ours, theirs)).item()
    return traits
