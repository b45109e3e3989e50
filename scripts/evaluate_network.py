"""Rebuild the tables on the account network's card: the network alone, and what it adds to the other models.

    python scripts/evaluate_network.py DATA [--parts '[alone, clusters]']

DATA is as for `build_general.py`.
"""

from functools import cache
from pathlib import Path

import evaluate_default as default
import numpy as np
from build_general import NEVER_TRAINED_ON, Build
from jsonargparse import auto_cli
from labelled_sets import LabelledSet
from pages import markdown, mean_and_interval, publish
from sklearn.metrics import f1_score, roc_auc_score

from trustnet import Detector
from trustnet.features.table import TIMELINE, FeatureTable
from trustnet.pipeline.method import Method

CARD = "checkpoints/account/README.md"
NETWORK = Method.named("network")
INTERVAL = "difference (95% interval)"


def with_posts(build: Build) -> dict[str, LabelledSet]:
    return {name: own for name, own in build.sets.items() if own.accounts.posts.height}


@cache
def network_features(folder: Path) -> FeatureTable:
    return Detector(NETWORK).feature_table(LabelledSet(folder).accounts)


def compared(own: LabelledSet, ours: np.ndarray, theirs: np.ndarray) -> list[object]:
    aucs = [roc_auc_score(own.is_fake, scores) for scores in (ours, theirs)]
    return [*aucs, default.paired(roc_auc_score, own.is_fake, ours, theirs)]


def alone(build: Build) -> None:
    rows = []
    for name, own in with_posts(build).items():
        best = max(default.peer_scores(own).values(), key=lambda scores: roc_auc_score(own.is_fake, scores))
        ours = default.out_of_fold(own, network_features(own.folder), NETWORK)
        rows.append([name, *compared(own, ours.fake_probability, best)])
    publish(CARD, "alone", markdown(["set", "network", "best usual recipe", INTERVAL], rows))


def in_default(build: Build) -> None:
    rows = []
    for name, own in with_posts(build).items():
        table = default.features(own)
        scores = (default.out_of_fold(own, each) for each in (network_features(own.folder) | table, table))
        rows.append([name, *compared(own, *(each.fake_probability for each in scores))])
    publish(CARD, "default", markdown(["set", "with the network", "default", INTERVAL], rows))


def in_general(build: Build) -> None:
    rows, few = {}, {}
    for name, own in with_posts(build).items():
        heads = (build.without(name, network).model.head for network in (True, False))
        rows[name] = compared(own, *(head.predict(build.table(name)).fake_probability for head in heads))
        draws = (build.from_50_labels(name, build.default_features(name), network) for network in (True, False))
        aucs = np.array([[roc_auc_score(own.is_fake[~known], scores) for known, scores in each] for each in draws])
        few[name] = [*aucs.mean(1), mean_and_interval(aucs[0] - aucs[1])]
    for title, table in {"no labels": rows, "50 labels": few}.items():
        errors = 1 - np.mean([row[:2] for name, row in table.items() if name != NEVER_TRAINED_ON], 0)
        apart, mean = [NEVER_TRAINED_ON, *table.pop(NEVER_TRAINED_ON)], f"{errors[0] / errors[1] - 1:+.0%} of it"
        lines = [*([name, *row] for name, row in table.items()), ["**mean 1 - AUC**", *errors, mean], apart]
        publish(CARD, title, markdown(["set left out", "with the network", "without", INTERVAL], lines))


def clusters(build: Build) -> None:
    """Each cluster is named after its majority."""
    rows = []
    for name, own in with_posts(build).items():
        found, cells = Detector("embeddings"), []
        table = network_features(own.folder).without([TIMELINE])
        for count in (found.model.head.clusters, 3):
            head = found.model.head.model_copy(update={"clusters": count})
            assigned = head.fit_assign(table, own.accounts.users["label"])
            named_fake = np.bincount(assigned, own.is_fake) > np.bincount(assigned) / 2
            cells.append(f1_score(own.is_fake, named_fake[assigned], average="macro"))
        rows.append([name, *cells])
    publish(CARD, "clusters", markdown(["macro-F1", "default number of clusters", "3 clusters"], rows))


PARTS = {part.__name__: part for part in (alone, in_default, in_general, clusters)}


def main(data: Path, parts: list[str] | None = None) -> None:
    build = Build(data)
    for part in parts or PARTS:
        PARTS[part](build)


if __name__ == "__main__":
    auto_cli(main)
