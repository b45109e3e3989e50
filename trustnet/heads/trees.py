"""Boosted trees over the named numbers."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import lightgbm
import numpy as np

from trustnet.features.base import FeatureTable

_ROUNDS = 300
# Random split points and few columns a tree: labelled sets are small, and these keep the trees from memorising them.
_PARAMETERS = {
    "objective": "binary",
    "learning_rate": 0.04,
    "num_leaves": 12,
    "extra_trees": True,
    "feature_fraction": 0.3,
    "lambda_l2": 1.0,
    "max_bin": 63,
    "min_data_in_bin": 1,
    "deterministic": True,
    "force_col_wise": True,
    "verbose": -1,
}
_ROWS_WORTH_THREADS = 20_000


@dataclass(frozen=True)
class TreeModel:
    names: list[str]
    trees: str  # LightGBM's text format
    median: np.ndarray
    seen_missing: np.ndarray

    @classmethod
    def fit(cls, table: FeatureTable, is_fake: np.ndarray) -> Self | None:
        if not (names := table.known_numbers()):
            return None
        rows = table.matrix(names)
        parameters = _PARAMETERS | {
            "min_data_in_leaf": int(np.clip(len(rows) // 20, 1, 10)),
            "num_threads": 0 if len(rows) >= _ROWS_WORTH_THREADS else 1,
            "feature_pre_filter": False,
        }
        booster = lightgbm.train(parameters, lightgbm.Dataset(rows, is_fake), _ROUNDS)
        return cls(names, booster.model_to_string(), np.nanmedian(rows, 0), np.isnan(rows).sum(0) > 0)

    def logits(self, table: FeatureTable) -> np.ndarray:
        return np.asarray(self._booster.predict(self._rows(table), raw_score=True))

    def contributions(self, table: FeatureTable) -> np.ndarray:
        """Each number's share of the logit (TreeSHAP)."""
        return np.asarray(self._booster.predict(self._rows(table), pred_contrib=True))[:, :-1]

    def evidence(self, table: FeatureTable) -> np.ndarray:
        gain = self._booster.feature_importance("gain")
        return ~np.isnan(table.matrix(self.names)) @ gain / max(gain.sum(), 1e-12)

    def _rows(self, table: FeatureTable) -> np.ndarray:
        # LightGBM reads a gap that it never met in training as zero, and "no followers" is no neutral guess.
        # Nor does a column that the whole input lacks say anything about one account.
        meaningful_gap = self.seen_missing & np.isin(self.names, list(table.numbers))
        rows = table.matrix(self.names)
        return np.where(np.isnan(rows) & ~meaningful_gap, self.median, rows)

    @cached_property
    def _booster(self) -> lightgbm.Booster:
        return lightgbm.Booster(model_str=self.trees)
