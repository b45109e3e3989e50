"""Cross-validation of a method, beside two baselines that show how easy the data is."""

from typing import Any

import numpy as np
import polars as pl
from sklearn.model_selection import StratifiedKFold
from sklearn.tree import DecisionTreeClassifier

from trustnet.console import progress
from trustnet.data.accounts import Data, read_accounts
from trustnet.data.labels import FAKE, GENUINE, require_both_classes
from trustnet.detector import UNCERTAIN, Detector, canonical_order, verdicts
from trustnet.errors import InputError
from trustnet.evaluation.metrics import THRESHOLD, binary_figures, class_figures
from trustnet.features.base import FeatureTable
from trustnet.heads.base import Prediction
from trustnet.method import Config, Method

NEVER_TESTED = -1


def evaluate(
    data: Data,
    method: str = "trustnet",
    config: Config | None = None,
    folds: int = 5,
    genuine: str | None = None,
    device: str = "auto",
    ablations: bool = False,
) -> dict[str, Any]:
    """Figures of the pooled out-of-fold predictions. A `fold` column takes the place of `folds`."""
    detector = Detector(method, config, device)
    accounts = read_accounts(data, genuine)
    order = canonical_order(accounts)
    users = accounts.users[order]
    fold = assign_folds(users, folds)
    table = detector.feature_table(accounts).take(order)

    tested = fold != NEVER_TESTED
    labels = users["label"].filter(tested).to_numpy().astype(str)
    is_fake = labels != GENUINE
    prediction = out_of_fold(detector.method, table, users["label"], fold)
    verdict = verdicts(prediction, detector.method.verdicts)
    figures = binary_figures(is_fake, prediction.fake_probability)
    figures["verdicts"] = {
        name: {said: int((verdict[rows] == said).sum()) for said in (GENUINE, UNCERTAIN, FAKE)}
        for name, rows in ((GENUINE, ~is_fake), (FAKE, is_fake))
    }
    if set(labels) - {GENUINE, FAKE}:
        kinds = prediction.kind.fill_null(FAKE).to_numpy().astype(str)
        figures["kinds"] = class_figures(labels, np.where(prediction.fake_probability > THRESHOLD, kinds, GENUINE))
    baselines = {"majority class": binary_figures(is_fake, np.full(len(is_fake), is_fake.mean()))}
    if table.known_numbers():
        baselines["depth-2 tree"] = binary_figures(is_fake, _shallow_tree(table, users["label"], fold))
    if ablations:
        from trustnet.evaluation.ablations import ablated_tables, cluster_figures

        def graded(rows: FeatureTable) -> dict[str, Any]:
            probability = out_of_fold(detector.method, rows, users["label"], fold).fake_probability
            return binary_figures(is_fake, probability) | cluster_figures(detector.method.build_head(), rows)

        tables = {"whole": table} | ablated_tables(table)
        figures["ablations"] = {name: None if rows is None else graded(rows) for name, rows in tables.items()}
    return {
        "method": detector.method.name,
        "accounts": len(labels),
        "folds": int(fold.max()) + 1,
        **figures,
        "baselines": baselines,
    }


def assign_folds(users: pl.DataFrame, folds: int) -> np.ndarray:
    """The fold in which each account is tested. One without a label, or with an empty `fold`, only trains."""
    labels = users["label"]
    require_both_classes(labels)
    labelled = labels.is_not_null().to_numpy()
    fold = np.full(len(labels), NEVER_TESTED)
    if "fold" in users.columns and users["fold"].count():
        fold[labelled] = (users["fold"].filter(labelled).rank("dense").cast(pl.Int64) - 1).fill_null(NEVER_TESTED)
        if fold.max() < 1:
            raise InputError("The fold column needs at least two values. Remove it to get stratified folds.")
        require_both_classes(labels.filter(fold != NEVER_TESTED))
        return fold
    if folds < 2:
        raise InputError("Cross-validation needs at least two folds.")
    require_both_classes(labels, folds)
    rows = np.flatnonzero(labelled)
    splits = StratifiedKFold(folds, shuffle=True, random_state=0).split(rows, labels.drop_nulls() != GENUINE)
    for number, (_, test) in enumerate(splits):
        fold[rows[test]] = number
    return fold


def out_of_fold(method: Method, table: FeatureTable, labels: pl.Series, fold: np.ndarray) -> Prediction:
    """For each tested account, the prediction of a head that saw neither its row nor its label."""
    parts = []
    with progress("Cross-validating", int(fold.max()) + 1) as advance:
        for number in range(fold.max() + 1):
            head = method.build_head()
            head.fit(table.take(fold != number), labels.filter(fold != number))
            parts.append(head.predict(table.take(fold == number)))
            advance(1)
    back = fold[fold != NEVER_TESTED].argsort(kind="stable").argsort()
    return Prediction(
        np.concatenate([part.fake_probability for part in parts])[back],
        np.concatenate([part.evidence for part in parts])[back],
        pl.concat([part.kind for part in parts]).gather(back),
    )


def _shallow_tree(table: FeatureTable, labels: pl.Series, fold: np.ndarray) -> np.ndarray:
    rows, is_fake = table.matrix(table.known_numbers()), (labels != GENUINE).fill_null(False).to_numpy()
    probability = np.zeros(len(table))
    for number in range(fold.max() + 1):
        train = (fold != number) & labels.is_not_null().to_numpy()
        tree = DecisionTreeClassifier(max_depth=2, class_weight="balanced", random_state=0).fit(
            rows[train], is_fake[train]
        )
        probability[fold == number] = tree.predict_proba(rows[fold == number])[:, 1]
    return probability[fold != NEVER_TESTED]
