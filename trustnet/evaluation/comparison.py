"""Cross-validate methods side by side, beside baselines that show how easy the data is."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from trustnet.core.errors import InputError
from trustnet.data.accounts import Accounts, Data, Labels, read_accounts
from trustnet.data.labels import FAKE, GENUINE
from trustnet.detector import Detector
from trustnet.evaluation.ablations import ablated_tables, cluster_metrics
from trustnet.evaluation.estimators import PAPER_BASELINES, SHALLOW_TREE, Estimator
from trustnet.evaluation.folds import Folds
from trustnet.evaluation.metrics import THRESHOLD, binary_metrics, class_metrics
from trustnet.features.table import FeatureTable
from trustnet.pipeline.config import Config, RunSettings, method_keys
from trustnet.pipeline.extraction import canonical_order
from trustnet.pipeline.method import Method
from trustnet.pipeline.verdicts import UNCERTAIN

LABEL_SHARES = (0.08, 0.1, 0.15, 0.2, 0.3)
ACCOUNT_SHARES = (0.125, 0.25, 0.5, 1.0)
_PLAIN_FEATURES = {"features": dict.fromkeys(["profile", "timing", "content"])}


def evaluate(
    data: Data,
    method: str | Sequence[str] = "trustnet",
    config: Config | None = None,
    *,
    folds: int | None = None,
    baselines: bool = False,
    curves: bool = False,
    ablations: bool = False,
    genuine: str | None = None,
    labels: Labels = True,
    device: str = "auto",
) -> dict[str, Any]:
    """Cross-validate methods, and return the metrics of their pooled out-of-fold predictions.

    The first method's metrics are also at the top level of the result.

    Args:
        data: The input, in any form that `read_accounts` takes.
        method: The name of a method, or several, as a list or joined by commas.
        config: A YAML file or a mapping that changes the method or the run.
        folds: How many stratified folds to use. By default the data's `fold` column, or else five.
        baselines: Whether to add the classifiers that the papers compare with.
        curves: Whether to add learning curves, by the share of labels and of accounts.
        ablations: Whether to evaluate again without each deep module.
        genuine: The label of genuine accounts, where its spelling is not a usual one.
        labels: A file or frame of labels, which overrides the data's own.
        device: Where encoders run: `auto`, `cpu`, `cuda` or `cuda:N`.
    """
    names = [name.strip() for name in method.split(",")] if isinstance(method, str) else list(method)
    if len(names) > 1 and method_keys(config):
        raise InputError("A config changes one method. Evaluate that method alone.")
    methods = [Method.named(name, config) for name in names]
    accounts = read_accounts(data, genuine, labels, layout=RunSettings.of(config).data)
    splits = Folds.of(accounts.users[canonical_order(accounts.users)], folds)
    estimators, evaluated, skipped = {}, {}, {}
    for each in methods:
        estimator = Estimator.of_method(each, _table(each, accounts, config, device))
        try:
            evaluated[each.name] = _evaluate_method(each, estimator, splits, ablations)
            estimators[each.name] = estimator
        except InputError as error:  # the data lacks what this method needs
            skipped[each.name] = str(error)
    if not evaluated:
        raise InputError(" ".join(dict.fromkeys(skipped.values())))

    plain = _table(Method.named("trustnet", _PLAIN_FEATURES), accounts, config, device)
    classifiers = SHALLOW_TREE | (PAPER_BASELINES if baselines else {})
    others = {name: Estimator.of_classifier(make, plain) for name, make in classifiers.items()}
    if baselines and "ucssvm" in estimators:
        summed = Method.named("ucssvm", {"head": {"svm": {"separator": "sum"}}})
        others["linear sum"] = Estimator.of_method(summed, estimators["ucssvm"].table)
    is_fake = splits.truth != GENUINE
    first = next(iter(evaluated))
    result = {"method": first, "accounts": len(is_fake), "folds": len(splits), **evaluated[first]}
    result |= {"methods": evaluated, "skipped": skipped}
    result["baselines"] = {"majority class": binary_metrics(is_fake, np.full(len(is_fake), is_fake.mean()))} | {
        name: _cross_validate(estimator, splits) for name, estimator in others.items()
    }
    if curves:
        result["curves"] = {name: _curves(estimator, splits) for name, estimator in (estimators | others).items()}
    return result


def _table(method: Method, accounts: Accounts, config: Config | None, device: str) -> FeatureTable:
    """Compute a method's features once. They read no labels and fit nothing, so all folds share them."""
    return Detector(method, config, device).feature_table(accounts).take(canonical_order(accounts.users))


def _cross_validate(estimator: Estimator, splits: Folds, **shares: float) -> dict[str, Any]:
    return binary_metrics(splits.truth != GENUINE, splits.predict(estimator, **shares).fake_probability)


def _evaluate_method(method: Method, estimator: Estimator, splits: Folds, ablations: bool) -> dict[str, Any]:
    prediction, truth = splits.predict(estimator), splits.truth
    verdict, is_fake = method.verdicts.of(prediction), truth != GENUINE
    metrics = binary_metrics(is_fake, prediction.fake_probability)
    metrics["verdicts"] = {
        name: {said: int((verdict[rows] == said).sum()) for said in (GENUINE, UNCERTAIN, FAKE)}
        for name, rows in ((GENUINE, ~is_fake), (FAKE, is_fake))
    }
    if set(truth) - {GENUINE, FAKE}:
        kinds = prediction.kind.fill_null(FAKE).to_numpy().astype(str)
        metrics["kinds"] = class_metrics(truth, np.where(prediction.fake_probability > THRESHOLD, kinds, GENUINE))
    if ablations:
        whole = binary_metrics(is_fake, prediction.fake_probability)
        whole |= cluster_metrics(method.build_head(), estimator.table)
        tables = ablated_tables(estimator.table)
        metrics["ablations"] = {"whole": whole} | {
            name: _evaluate_ablation(method, table, splits) for name, table in tables.items()
        }
    return metrics


def _evaluate_ablation(method: Method, table: FeatureTable | None, splits: Folds) -> dict[str, Any] | None:
    if table is None:
        return None
    try:
        return _cross_validate(Estimator.of_method(method, table), splits) | cluster_metrics(method.build_head(), table)
    except InputError:  # nothing is left to learn from
        return None


def _curves(estimator: Estimator, splits: Folds) -> dict[str, Any]:
    return {
        "label_share": {
            f"{share:.0%}": _cross_validate(estimator, splits, label_share=share) for share in LABEL_SHARES
        },
        "training_accounts": {
            str(round(share * len(splits.fold) * (1 - 1 / len(splits)))): _cross_validate(
                estimator, splits, account_share=share
            )
            for share in ACCOUNT_SHARES
        },
    }
