"""Boosted trees on the scalar features."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from trustnet.features.table import FeatureTable
from trustnet.heads.fused.tree_arrays import TreeArrays

Ensemble = tuple[int, dict[str, Any]]  # rounds, and LightGBM's parameters

# Labelled sets are small, so each ensemble is kept from memorising them: by random split points, or by few rows and
# columns at a time.
RANDOM_SPLITS: Ensemble = (300, {"learning_rate": 0.04, "num_leaves": 12, "extra_trees": True, "feature_fraction": 0.3})
_BAGGED = {"learning_rate": 0.025, "bagging_fraction": 0.6, "bagging_freq": 1}
FEW_COLUMNS: Ensemble = (200, _BAGGED | {"num_leaves": 24, "feature_fraction_bynode": 0.1})
SHALLOW: Ensemble = (150, _BAGGED | {"num_leaves": 6, "feature_fraction_bynode": 0.3})

_SHARED = {
    "objective": "binary",
    "max_depth": 6,
    "lambda_l2": 1.0,
    "max_bin": 63,
    "min_data_in_bin": 1,
    "feature_pre_filter": False,
    "deterministic": True,
    "force_col_wise": True,
    "verbose": -1,
}
_SEEDS = {"data_random_seed": 1, "feature_fraction_seed": 2, "bagging_seed": 3, "extra_seed": 6}  # LightGBM's defaults
_ROWS_WORTH_THREADS = 100_000
_MISSING_EVIDENCE = 0.45  # a missing value that training also met is informative, but never enough for a verdict


@dataclass(frozen=True)
class Masking:
    """The values that a general model treats as missing, since they describe the crawl and not the account.

    Attributes:
        min_posts: The fewest posts from which the features of posts are used.
        zeros: The scalars for which zero may mean that they were not collected.
    """

    min_posts: int
    zeros: list[str]

    def matrix(self, table: FeatureTable, names: list[str]) -> np.ndarray:
        """Return the scalars `names` of `table`, with NaN for the masked values."""
        rows, of_posts = table.matrix(names), [table.traits_of(name).source != "profile" for name in names]
        too_few = (table.matrix(["window_posts"]) < self.min_posts) & of_posts
        return np.where(too_few | ((rows == 0) & np.isin(names, self.zeros)), np.nan, rows)


@dataclass(frozen=True)
class TreeModel:
    """An average of LightGBM ensembles.

    Attributes:
        names: The scalars that it reads.
        ensembles: The ensembles, in LightGBM's text format.
        median: Each scalar's training median, for imputation.
        seen_missing: Whether each scalar had missing values in training.
        masking: Set for trees trained with feature dropout, to which a missing value says nothing.
    """

    names: list[str]
    ensembles: list[str]
    median: np.ndarray
    seen_missing: np.ndarray
    masking: Masking | None

    @classmethod
    def fit(
        cls,
        table: FeatureTable,
        is_fake: np.ndarray,
        names: list[str],
        ensembles: list[Ensemble],
        *,
        monotone: bool = False,
        weights: np.ndarray | None = None,
        masking: Masking | None = None,
        seed: int = 0,
    ) -> Self:
        """Train the ensembles.

        Args:
            table: The features of the accounts.
            is_fake: Whether each account is fake.
            names: The scalars to use.
            ensembles: The rounds and the LightGBM parameters of each ensemble.
            monotone: Whether to constrain each scalar to its `monotone_direction`.
            weights: The sample weight of each account.
            masking: The values to treat as missing.
            seed: Seed of the rows, columns and split points that are drawn.
        """
        import lightgbm

        rows = masking.matrix(table, names) if masking else table.matrix(names)
        parameters = _SHARED | {
            "min_data_in_leaf": int(np.clip(len(rows) // 20, 1, 8)),
            "num_threads": 0 if len(rows) >= _ROWS_WORTH_THREADS else 1,
            "monotone_constraints": [table.traits_of(name).monotone_direction * monotone for name in names],
            **{name: default + seed for name, default in _SEEDS.items()},
        }
        trained = [
            lightgbm.train(parameters | own, lightgbm.Dataset(rows, is_fake, weight=weights), rounds).model_to_string()
            for rounds, own in ensembles
        ]
        medians = np.array([np.ma.filled(np.ma.median(np.ma.masked_invalid(column)), 0) for column in rows.T], float)
        return cls(names, trained, medians, np.isnan(rows).any(0), masking)

    def logits(self, table: FeatureTable) -> np.ndarray:
        """Return the mean logit of the ensembles for each account of `table`."""
        return self._trees.walk(self._rows(table))[0] / len(self.ensembles)

    def contributions(self, table: FeatureTable) -> dict[str, np.ndarray]:
        """Return each scalar's contribution for `table` by Saabas's method.

        Each split on an account's path changes its logit, and the change is credited to the split's feature.
        """
        total = self._trees.walk(self._rows(table))[1]
        total[np.isnan(self._masked(table)) & ~self._informative_missing(table)] = 0
        return dict(zip(self.names, total.T / len(self.ensembles), strict=True))

    def evidence(self, table: FeatureTable) -> np.ndarray:
        """Return the share of the trees' gain that comes from scalars which each account of `table` has."""
        credit = np.where(np.isnan(self._masked(table)), _MISSING_EVIDENCE * self._informative_missing(table), 1)
        return credit @ self._gain_shares

    def _informative_missing(self, table: FeatureTable) -> np.ndarray:
        """Flag where a missing value is informative: not if the whole input lacks the scalar, or it is withheld."""
        is_given = np.isin(self.names, list(table.scalars)) & ~table.is_withheld(self.names)
        return self.seen_missing & is_given & (self.masking is None)

    def _masked(self, table: FeatureTable) -> np.ndarray:
        return self.masking.matrix(table, self.names) if self.masking else table.matrix(self.names)

    def _rows(self, table: FeatureTable) -> np.ndarray:
        # LightGBM reads a NaN that it never met in training as zero, and "no followers" is no neutral guess.
        rows = self._masked(table)
        return rows if self.masking else np.where(np.isnan(rows) & ~self._informative_missing(table), self.median, rows)

    @cached_property
    def _trees(self) -> TreeArrays:
        return TreeArrays.parse(self.ensembles)

    @cached_property
    def _gain_shares(self) -> np.ndarray:
        gain = np.bincount(self._trees.features, self._trees.gains, len(self.names))
        return gain / max(gain.sum(), 1e-12)
