"""Features that say how fake an account's neighbours in the graph of follows look."""

from dataclasses import replace

import numpy as np
import polars as pl
from scipy.special import expit

from trustnet.features.behaviour.follows import TRAITS
from trustnet.features.graph import RELATIONS, FollowGraph
from trustnet.features.table import FOLLOWS, FeatureTable
from trustnet.heads.base import labelled_rows
from trustnet.heads.calibration import inner_folds
from trustnet.heads.fused.trees import SHALLOW, TreeModel

_DESCRIPTIONS = {f"score_of_{relation}": f"mean fake score among {whom}" for relation, whom in RELATIONS.items()}


def with_neighbour_scores(table: FeatureTable, trees: TreeModel) -> FeatureTable:
    """Replace the graph of `table` with the mean scores that `trees` give to each account's neighbours."""
    return _with_means(table, _means(table.graphs[FOLLOWS], trees))


def cross_fit_neighbour_scores(
    table: FeatureTable, labels: pl.Series, folds: int, seed: int
) -> tuple[FeatureTable, TreeModel]:
    """Fit trees that score an account by its profile and follows, and return the table with their scores, and them.

    A labelled account's neighbours are scored by trees that did not see its label, as those of a new account will be.

    Args:
        table: The training accounts.
        labels: Each account's label, or null.
        folds: How many inner folds to use.
        seed: Seed of the folds and the trees.
    """
    graph, rows = table.graphs[FOLLOWS], np.flatnonzero(labels.is_not_null())
    labelled, _, is_fake = labelled_rows(replace(table, vectors={}), labels)
    own = _all_accounts(graph).take(graph.nodes[rows])

    def fit(train: np.ndarray) -> TreeModel:
        return TreeModel.fit(own.take(train), is_fake[train], sorted(own.scalars), [SHALLOW], seed=seed)

    means = _means(graph, trees := fit(np.arange(len(rows))))
    for train, test in inner_folds(is_fake, folds, labelled.groups, seed):
        means[:, rows[test]] = _means(graph.at(graph.nodes[rows[test]]), fit(train))
    return _with_means(table, means), trees


def _all_accounts(graph: FollowGraph) -> FeatureTable:
    return FeatureTable(len(graph.scalars["in_degree"]), graph.scalars)


def _means(graph: FollowGraph, trees: TreeModel) -> np.ndarray:
    return np.stack([*graph.neighbour_means(expit(trees.logits(_all_accounts(graph)))).values()])


def _with_means(table: FeatureTable, means: np.ndarray) -> FeatureTable:
    scalars = dict(zip(_DESCRIPTIONS, means, strict=True))
    traits = dict.fromkeys(scalars, replace(TRAITS, unit="share"))
    return replace(table, graphs={}) | FeatureTable(len(table), scalars, descriptions=_DESCRIPTIONS, traits=traits)
