"""Drift: the signals whose values in an input are distributed otherwise than in training."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl

from trustnet.features.table import FeatureTable

_QUANTILES = np.linspace(0.05, 0.95, 19)
_MIN_DISTANCE = 0.15  # a smaller shift is not worth a warning, however sure it is
_SIGNIFICANCE = 0.01  # for all signals together
_SHARES = np.linspace(0, 1, 101)
_NAMED = 5
_COLUMNS = {"signal": pl.String, "description": pl.String, "distance": pl.Float64, "change": pl.String}


@dataclass(frozen=True)
class SignalDistributions:
    """Cumulative histograms of the scalar features in training, for genuine accounts and for fakes.

    Attributes:
        names: The scalars.
        descriptions: What reasons call each.
        edges: A row of quantiles for each.
        counts: For each class and scalar, how many accounts lack it; how many lack it or are below each edge; how many
            lack it or are at most at each edge; and how many there are.
    """

    names: list[str]
    descriptions: list[str]
    edges: np.ndarray
    counts: np.ndarray

    @classmethod
    def fit(cls, table: FeatureTable, fake_weights: np.ndarray) -> Self | None:
        """Summarise `table`, whose accounts count as fakes by their `fake_weights`. None if it has no scalars."""
        if not (names := [name for name in table.known_scalars() if not table.traits_of(name).grows_with_input]):
            return None
        edges = np.nanquantile(table.matrix(names), _QUANTILES, axis=0, method="lower").T
        empty = cls(names, [table.descriptions.get(name, name) for name in names], edges, np.zeros(0))
        return replace(empty, counts=np.stack([empty.count(table, each) for each in (1 - fake_weights, fake_weights)]))

    def count(self, table: FeatureTable, weights: np.ndarray | float = 1.0) -> np.ndarray:
        """Count the accounts of `table` by their `weights`, as `counts` does. The counts of shards add up.

        A feature that is withheld, or that the whole input lacks, is not counted: the model does not read it.
        """
        counted = (~table.is_withheld(self.names) & np.isin(self.names, list(table.scalars))).T * weights
        rows = []
        for values, edges, weight in zip(table.matrix(self.names).T, self.edges, counted, strict=True):
            missing = weight[np.isnan(values)].sum()
            # NaN sorts after every edge. Both sides, since many signals have most of their mass on one value.
            bins = (
                np.bincount(np.searchsorted(edges, values, side), weight, len(edges) + 1) for side in ("right", "left")
            )
            rows.append(np.hstack([missing, *(missing + each.cumsum()[:-1] for each in bins), weight.sum()]))
        return np.array(rows)

    def drifted(self, counts: np.ndarray) -> pl.DataFrame:
        """Return the signals that have drifted in an input with these `counts`, by their Kolmogorov-Smirnov distance.

        The input is compared with the mixture of the two classes that is nearest to it, so that another share of fakes
        alone is no drift.
        """
        kept = np.flatnonzero((counts[:, -1] > 0) & (self.counts[..., -1] > 0).all(0))
        if not len(kept):
            return pl.DataFrame(schema=_COLUMNS)
        sizes, size = self.counts[:, kept, -1], counts[kept, -1]
        (genuine, fake), observed = self.counts[:, kept] / sizes[..., None], counts[kept] / size[:, None]
        share = min(_SHARES, key=lambda share: np.abs(observed - genuine - share * (fake - genuine)).max(1).sum())
        gaps = observed - genuine - share * (fake - genuine)
        largest = gaps[np.arange(len(kept)), np.abs(gaps).argmax(1)]
        variance = 1 / size + (1 - share) ** 2 / sizes[0] + share**2 / sizes[1]
        chance = np.sqrt(variance * np.log(2 * len(kept) / _SIGNIFICANCE) / 2)  # the test's, with Bonferroni's bound
        change = np.where(
            np.abs(gaps[:, 0]) > np.abs(largest) / 2,
            np.where(gaps[:, 0] > 0, "missing more often", "missing less often"),
            np.where(largest > 0, "lower", "higher"),
        )
        columns = [pl.Series(self.names)[kept], pl.Series(self.descriptions)[kept], np.abs(largest).round(3), change]
        signals = pl.DataFrame(dict(zip(_COLUMNS, columns, strict=True)))
        signals = signals.filter(np.abs(largest) >= np.maximum(chance, _MIN_DISTANCE))
        return signals.sort("distance", "signal", descending=[True, False])


def drift_notice(drift: pl.DataFrame) -> str:
    """Word the rows of `drift` as a warning."""
    named = "; ".join(f"{description} ({change})" for _, description, _, change in drift.head(_NAMED).rows())
    more = f"; and {drift.height - _NAMED} more" * (drift.height > _NAMED)
    return (
        f"This input has drifted from the model's training data in: {named}{more}. "
        "Probabilities and rates from training may not hold. Check them on an audit sample."
    )
