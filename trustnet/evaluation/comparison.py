"""Cross-validate methods side by side, beside baselines that show how easy the data is."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from trustnet.core.errors import InputError
from trustnet.data.accounts import Accounts, Data, Labels, read_accounts
from trustnet.data.labels import FAKE, GENUINE
from trustnet.detector import Detector
from trustnet.evaluation.estimators import PAPER_BASELINES, SHALLOW_TREE, Estimator
from trustnet.evaluation.folds import Folds
from trustnet.evaluation.metrics import THRESHOLD, binary_figures, class_figures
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
    """Figures of the pooled out-of-fold predictions. Those of the first method are also at the top level."""
    names = [name.strip() for name in method.split(",")] if isinstance(method, str) else list(method)
    if len(names) > 1 and method_keys(config):
        raise InputError("A config changes one method. Evaluate that method alone.")
    methods = [Method.named(name, config) for name in names]
    accounts = read_accounts(data, genuine, labels, layout=RunSettings.of(config).data)
    splits = Folds.of(accounts.users[canonical_order(accounts.users)], folds)
    estimators, graded, skipped = {}, {}, {}
    for each in methods:
        estimator = Estimator.of_method(each, _table(each, accounts, config, device))
        try:
            graded[each.name] = _grade_method(each, estimator, splits, ablations)
            estimators[each.name] = estimator
        except InputError as error:  # the data lacks what this method needs
            skipped[each.name] = str(error)
    if not graded:
        raise InputError(" ".join(dict.fromkeys(skipped.values())))

    plain = _table(Method.named("trustnet", _PLAIN_FEATURES), accounts, config, device)
    classifiers = SHALLOW_TREE | (PAPER_BASELINES if baselines else {})
    others = {name: Estimator.of_classifier(make, plain) for name, make in classifiers.items()}
    if baselines and "ucssvm" in estimators:
        summed = Method.named("ucssvm", {"head": {"svm": {"separator": "sum"}}})
        others["linear sum"] = Estimator.of_method(summed, estimators["ucssvm"].table)
    is_fake = splits.truth != GENUINE
    first = next(iter(graded))
    result = {"method": first, "accounts": len(is_fake), "folds": len(splits), **graded[first]}
    result |= {"methods": graded, "skipped": skipped}
    result["baselines"] = {"majority class": binary_figures(is_fake, np.full(len(is_fake), is_fake.mean()))} | {
        name: _grade(estimator, splits) for name, estimator in others.items()
    }
    if curves:
        result["curves"] = {name: _curves(estimator, splits) for name, estimator in (estimators | others).items()}
    return result


def _table(method: Method, accounts: Accounts, config: Config | None, device: str) -> FeatureTable:
    """Features read no labels and fit nothing, so all folds share them."""
    return Detector(method, config, device).feature_table(accounts).take(canonical_order(accounts.users))


def _grade(estimator: Estimator, splits: Folds, **shares: float) -> dict[str, Any]:
    return binary_figures(splits.truth != GENUINE, splits.predict(estimator, **shares).fake_probability)


def _grade_method(method: Method, estimator: Estimator, splits: Folds, ablations: bool) -> dict[str, Any]:
    prediction, truth = splits.predict(estimator), splits.truth
    verdict, is_fake = method.verdicts.of(prediction), truth != GENUINE
    figures = binary_figures(is_fake, prediction.fake_probability)
    figures["verdicts"] = {
        name: {said: int((verdict[rows] == said).sum()) for said in (GENUINE, UNCERTAIN, FAKE)}
        for name, rows in ((GENUINE, ~is_fake), (FAKE, is_fake))
    }
    if set(truth) - {GENUINE, FAKE}:
        kinds = prediction.kind.fill_null(FAKE).to_numpy().astype(str)
        figures["kinds"] = class_figures(truth, np.where(prediction.fake_probability > THRESHOLD, kinds, GENUINE))
    if ablations:
        from trustnet.evaluation.ablations import ablated_tables, cluster_figures

        whole = binary_figures(is_fake, prediction.fake_probability) | cluster_figures(
            method.build_head(), estimator.table
        )
        tables = ablated_tables(estimator.table)
        figures["ablations"] = {"whole": whole} | {
            name: _grade_ablation(method, table, splits) for name, table in tables.items()
        }
    return figures


def _grade_ablation(method: Method, table: FeatureTable | None, splits: Folds) -> dict[str, Any] | None:
    from trustnet.evaluation.ablations import cluster_figures

    if table is None:
        return None
    try:
        return _grade(Estimator.of_method(method, table), splits) | cluster_figures(method.build_head(), table)
    except InputError:  # nothing is left to learn from
        return None


def _curves(estimator: Estimator, splits: Folds) -> dict[str, Any]:
    return {
        "label_share": {f"{share:.0%}": _grade(estimator, splits, label_share=share) for share in LABEL_SHARES},
        "training_accounts": {
            str(round(share * len(splits.fold) * (1 - 1 / len(splits)))): _grade(estimator, splits, account_share=share)
            for share in ACCOUNT_SHARES
        },
    }
