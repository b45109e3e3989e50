"""Cross-validate methods side by side, beside baselines that show how easy the data is."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from trustnet.core.errors import InputError
from trustnet.data.labels import GENUINE
from trustnet.evaluation.ablations import ablated_tables, cluster_metrics
from trustnet.evaluation.estimators import PAPER_BASELINES, SHALLOW_TREE, Estimator
from trustnet.evaluation.folds import Folds
from trustnet.evaluation.metrics import binary_metrics, majority_metrics, over_repeats, prediction_metrics
from trustnet.evaluation.predictions import prediction_rows
from trustnet.features.table import FeatureTable
from trustnet.pipeline.method import Method

LABEL_SHARES = (0.08, 0.1, 0.15, 0.2, 0.3)
ACCOUNT_SHARES = (0.125, 0.25, 0.5, 1.0)
_PLAIN_FEATURES = {"features": dict.fromkeys(["profile", "timing", "content"])}


@dataclass(frozen=True)
class CrossValidation:
    """The cross-validation of methods on one input.

    Attributes:
        users: Its accounts.
        features: Computes a method's features for them. Those read no labels and fit nothing, so all folds share them.
        repeats: The folds of each repeat, by its seed. Only the methods are repeated.
        baselines: Whether to add the classifiers that the papers compare with.
        curves: Whether to add learning curves, by the share of labels and of accounts.
        ablations: Whether to evaluate again without each deep module.
    """

    users: pl.DataFrame
    features: Callable[[Method], FeatureTable]
    repeats: dict[int, Folds]
    baselines: bool
    curves: bool
    ablations: bool

    def run(self, methods: Sequence[Method]) -> tuple[dict[str, Any], pl.DataFrame]:
        """Return the metrics of `methods`, and their out-of-fold predictions."""
        (seed, folds), thresholds = self._first, methods[0].verdicts
        estimators, evaluated, skipped, rows = {}, {}, {}, []
        for method in methods:
            table = self.features(method)
            try:
                evaluated[method.name], own_rows = self._evaluate(method, table)
            except InputError as error:  # the data lacks what this method needs
                skipped[method.name] = str(error)
                continue
            estimators[method.name] = Estimator.of_method(method, table, seed)
            rows += own_rows
        if not evaluated:
            raise InputError(" ".join(dict.fromkeys(skipped.values())))

        plain = self.features(Method.named("trustnet", _PLAIN_FEATURES))
        classifiers = SHALLOW_TREE | (PAPER_BASELINES if self.baselines else {})
        others = {name: Estimator.of_classifier(make, plain, thresholds) for name, make in classifiers.items()}
        if self.baselines and "ucssvm" in estimators:
            summed = Method.named(
                "ucssvm", {"head": {"svm": {"separator": "sum"}}, "verdicts": thresholds.model_dump()}
            )
            others["linear sum"] = Estimator.of_method(summed, estimators["ucssvm"].table, seed)
        result = {"accounts": len(folds.truth), "folds": len(folds), "split": folds.description, "seed": seed}
        result |= {"fake_share": thresholds.fake_share, "methods": evaluated, "skipped": skipped}
        result["baselines"] = {"majority class": majority_metrics(folds.truth != GENUINE, thresholds.fake_share)} | {
            name: self._metrics(estimator) for name, estimator in others.items()
        }
        if self.curves:
            result["curves"] = {name: self._curves(estimator) for name, estimator in (estimators | others).items()}
        return result, pl.concat(rows)

    @property
    def _first(self) -> tuple[int, Folds]:
        return next(iter(self.repeats.items()))

    def _evaluate(self, method: Method, table: FeatureTable) -> tuple[dict[str, Any], list[pl.DataFrame]]:
        repeats, rows = [], []
        for seed, folds in self.repeats.items():
            prediction = folds.predict(Estimator.of_method(method, table, seed))
            repeats.append(prediction_metrics(folds.truth, prediction, method.verdicts))
            tested = prediction_rows(self.users.filter(folds.is_tested), prediction, method.verdicts)
            rows.append(tested.with_columns(fold=folds.names, seed=seed, method=pl.lit(method.name)))
        metrics = repeats[0] | ({"repeats": over_repeats(repeats)} if len(repeats) > 1 else {})
        if self.ablations:
            whole = {
                name: own for name, own in repeats[0].items() if name not in ("verdicts", "fake_verdicts", "kinds")
            }
            metrics["ablations"] = {"whole": whole | self._cluster_metrics(method, table)} | {
                name: self._ablation(method, ablated) for name, ablated in ablated_tables(table).items()
            }
        return metrics, rows

    def _metrics(self, estimator: Estimator, **shares: float) -> dict[str, Any]:
        folds = self._first[1]
        probability = folds.predict(estimator, **shares).fake_probability
        return binary_metrics(folds.truth != GENUINE, probability, estimator.thresholds.fake_share)

    def _cluster_metrics(self, method: Method, table: FeatureTable) -> dict[str, Any]:
        return cluster_metrics(method.build_head().unfitted(self._first[0]), table)

    def _ablation(self, method: Method, table: FeatureTable | None) -> dict[str, Any] | None:
        if table is None:
            return None
        try:
            return self._metrics(Estimator.of_method(method, table, self._first[0])) | self._cluster_metrics(
                method, table
            )
        except InputError:  # nothing is left to learn from
            return None

    def _curves(self, estimator: Estimator) -> dict[str, Any]:
        accounts = np.mean([mask.sum() for mask in self._first[1].training.values()])
        return {
            "label_share": {f"{share:.0%}": self._metrics(estimator, label_share=share) for share in LABEL_SHARES},
            "training_accounts": {
                str(round(share * accounts)): self._metrics(estimator, account_share=share) for share in ACCOUNT_SHARES
            },
        }
