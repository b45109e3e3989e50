"""Boosted trees over the named numbers."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import lightgbm
import numpy as np

from trustnet.features.base import FeatureTable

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
# Labelled sets are small, so both ensembles are kept from memorising them: one by random split points, and one by
# few rows and columns at a time. They err differently, and their logits are averaged.
_ENSEMBLES: list[tuple[int, dict[str, Any]]] = [
    (300, {"learning_rate": 0.04, "num_leaves": 12, "extra_trees": True, "feature_fraction": 0.3}),
    (
        200,
        {
            "learning_rate": 0.025,
            "num_leaves": 24,
            "feature_fraction_bynode": 0.1,
            "bagging_fraction": 0.6,
            "bagging_freq": 1,
        },
    ),
]
_ROWS_WORTH_THREADS = 20_000


@dataclass(frozen=True)
class TreeModel:
    names: list[str]
    ensembles: list[str]  # LightGBM's text format
    median: np.ndarray
    seen_missing: np.ndarray

    @classmethod
    def fit(cls, table: FeatureTable, is_fake: np.ndarray) -> Self | None:
        if not (names := table.known_numbers()):
            return None
        rows = table.matrix(names)
        parameters = _SHARED | {
            "min_data_in_leaf": int(np.clip(len(rows) // 20, 1, 8)),
            "num_threads": 0 if len(rows) >= _ROWS_WORTH_THREADS else 1,
        }
        ensembles = [
            lightgbm.train(parameters | own, lightgbm.Dataset(rows, is_fake), rounds).model_to_string()
            for rounds, own in _ENSEMBLES
        ]
        return cls(names, ensembles, np.nanmedian(rows, 0), np.isnan(rows).sum(0) > 0)

    def logits(self, table: FeatureTable) -> np.ndarray:
        return self._mean_prediction(table, raw_score=True)

    def contributions(self, table: FeatureTable) -> np.ndarray:
        """Each number's share of the logit (TreeSHAP)."""
        return self._mean_prediction(table, pred_contrib=True)[:, :-1]

    def evidence(self, table: FeatureTable) -> np.ndarray:
        gain = np.sum([booster.feature_importance("gain") for booster in self._boosters], 0)
        return ~np.isnan(table.matrix(self.names)) @ gain / max(gain.sum(), 1e-12)

    def _rows(self, table: FeatureTable) -> np.ndarray:
        # LightGBM reads a gap that it never met in training as zero, and "no followers" is no neutral guess.
        # Nor does a column that the whole input lacks say anything about one account.
        meaningful_gap = self.seen_missing & np.isin(self.names, list(table.numbers))
        rows = table.matrix(self.names)
        return np.where(np.isnan(rows) & ~meaningful_gap, self.median, rows)

    def _mean_prediction(self, table: FeatureTable, **what: Any) -> np.ndarray:
        rows = self._rows(table)
        return np.mean([np.asarray(booster.predict(rows, **what)) for booster in self._boosters], 0)

    @cached_property
    def _boosters(self) -> list[lightgbm.Booster]:
        return [lightgbm.Booster(model_str=ensemble) for ensemble in self.ensembles]
