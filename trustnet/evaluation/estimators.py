"""The estimators that are cross-validated: our methods, and the papers' baseline classifiers."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
import polars as pl
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from trustnet.features.table import FeatureTable
from trustnet.heads.base import Head, Prediction, labelled_rows
from trustnet.heads.scaling import Scaler
from trustnet.pipeline.method import Method
from trustnet.pipeline.prevalence import label_share
from trustnet.pipeline.verdicts import Verdicts

Classifier = Callable[[int], Any]  # from the size of the smaller class, which few labels can make tiny

SHALLOW_TREE: dict[str, Classifier] = {
    "depth-2 tree": lambda _: DecisionTreeClassifier(max_depth=2, class_weight="balanced", random_state=0)
}
PAPER_BASELINES: dict[str, Classifier] = {
    "tree": lambda _: DecisionTreeClassifier(min_samples_leaf=5, random_state=0),
    "naive Bayes": lambda _: GaussianNB(var_smoothing=1e-3),
    "logistic regression": lambda _: LogisticRegression(max_iter=1000),
    "forest": lambda _: RandomForestClassifier(200, n_jobs=-1, random_state=0),
    "kNN": lambda smaller: KNeighborsClassifier(min(10, 2 * smaller)),
    "SVM": lambda smaller: CalibratedClassifierCV(SVC(), cv=min(3, smaller), ensemble=False),
}


@dataclass(frozen=True)
class Estimator:
    """A model to cross-validate, with its features.

    Attributes:
        table: The features of the accounts.
        fit_predict: A function from training features, their labels and test features to a prediction.
        thresholds: Its verdict settings, with the share of fakes that its probabilities are corrected to.
    """

    table: FeatureTable
    fit_predict: Callable[[FeatureTable, pl.Series, FeatureTable], Prediction]
    thresholds: Verdicts = field(default_factory=Verdicts)

    @classmethod
    def of_method(cls, method: Method, table: FeatureTable, seed: int | None = None) -> "Estimator":
        """Wrap the head of `method`, on the features `table`, with its own seed or `seed`."""
        return cls(table, partial(_with_head, method.build_head().unfitted(seed)), method.verdicts)

    @classmethod
    def of_classifier(cls, classifier: Classifier, table: FeatureTable, thresholds: Verdicts) -> "Estimator":
        """Wrap a scikit-learn `classifier`, on the standardised scalars of `table`, with `thresholds`."""
        return cls(table.without(table.vectors), partial(_with_classifier, classifier), thresholds)

    def predict(self, train: np.ndarray, labels: pl.Series, test: np.ndarray) -> Prediction:
        """Fit on the rows `train` with their `labels`, and predict the rows `test`."""
        prediction = self.fit_predict(self.table.take(train), labels, self.table.take(test))
        return self.thresholds.at_fake_share(prediction, label_share(labels))


def _with_head(settings: Head, train: FeatureTable, labels: pl.Series, test: FeatureTable) -> Prediction:
    head = settings.unfitted()
    head.fit(train, labels)
    return head.predict(test)


def _with_classifier(classifier: Classifier, train: FeatureTable, labels: pl.Series, test: FeatureTable) -> Prediction:
    train, _, is_fake = labelled_rows(train, labels)
    probability = np.full(len(test), is_fake.mean())
    if names := train.known_scalars():
        scaler = Scaler.fit(train.matrix(names))
        model = classifier(int(np.bincount(is_fake).min())).fit(scaler.transform(train.matrix(names)), is_fake)
        probability = model.predict_proba(scaler.transform(test.matrix(names)))[:, 1]
    return Prediction(probability, np.ones(len(test)), pl.repeat(None, len(test), dtype=pl.String, eager=True))
