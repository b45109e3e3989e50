"""EGSLA's head: labels spread over the graph of accounts, and new accounts take their neighbours' scores."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from pydantic import Field, PositiveInt, PrivateAttr
from scipy import sparse
from scipy.special import expit, logit

from trustnet.core.errors import InputError
from trustnet.features.table import FeatureTable
from trustnet.heads.base import Head, Prediction, labelled_rows
from trustnet.heads.calibration import fit_stack, inner_folds
from trustnet.heads.kinds import KindModel
from trustnet.heads.propagation.graph import Graph
from trustnet.heads.reasons import strongest_reasons

_TOLERANCE = 1e-7


def propagate(graph: sparse.csr_array, seeds: np.ndarray, alpha: float) -> np.ndarray:
    """Run label spreading to the fixed point of F = (1 - alpha) B + alpha S F.

    Args:
        graph: The edge weights. S is this matrix, symmetrically normalised.
        seeds: B, with a column for each class.
        alpha: The share of a node's score that comes from its neighbours.
    """
    scale = sparse.diags_array(1 / np.sqrt(np.maximum(graph.sum(1), 1e-12)))
    normalised, scores = scale @ graph @ scale, seeds.astype(float)
    for _ in range(int(np.log(_TOLERANCE) / np.log(alpha)) + 1):
        scores = (1 - alpha) * seeds + alpha * (normalised @ scores)
    return scores


@dataclass(frozen=True)
class PropagationState:
    """What a `PropagationHead` has fitted.

    Attributes:
        graph: The graph of the training accounts.
        fake_share: Each node's propagated score, with both classes weighted equally.
        slope: The slope of the calibration.
        intercept: Its intercept.
        kinds: The classifier of kinds of fake.
    """

    graph: Graph
    fake_share: np.ndarray
    slope: float
    intercept: float
    kinds: KindModel


class PropagationHead(Head):
    """Semi-supervised label propagation on a graph of similar accounts.

    Attributes:
        neighbours: How many edges an account gets from each source.
        alpha: The share of a node's score that comes from its neighbours.
        numbers: The scalar features of the "behaviour" view.
    """

    state_type = PropagationState
    neighbours: PositiveInt = 10
    alpha: float = Field(0.8, gt=0, lt=1)
    numbers: list[str]

    _fitted: PropagationState = PrivateAttr()

    def fit(self, table: FeatureTable, labels: pl.Series) -> None:
        """Build the graph from all accounts, labelled or not, and propagate the labels."""
        graph = Graph.fit(table, [name for name in table.known_scalars() if name in self.numbers])
        if not graph.views:
            raise InputError("EGSLA needs posts with text, created_at or is_repost.")
        rows = np.flatnonzero(labels.is_not_null())
        labelled, labels, is_fake = labelled_rows(table, labels)
        edges = sum(graph.edges(table, self.neighbours + 1).values(), sparse.csr_array((len(table),) * 2))
        edges = edges - sparse.diags_array(edges.diagonal())
        weights = (edges + edges.T) / 2
        # Calibrated on accounts whose own labels were kept from spreading.
        out_of_fold = np.zeros(len(rows))
        for train, test in inner_folds(is_fake, groups=labelled.groups, seed=self.seed):
            out_of_fold[test] = _neighbours_logit(
                edges[rows[test]], self._fake_share(weights, rows[train], is_fake[train])
            )
        (slope,), intercept = fit_stack(out_of_fold[:, None], is_fake)
        self._out_of_fold = expit(slope * out_of_fold + intercept)
        kinds = KindModel.fit(labelled.take(is_fake), labels.filter(is_fake))
        self._fitted = PropagationState(graph, self._fake_share(weights, rows, is_fake), float(slope), intercept, kinds)

    def predict(self, table: FeatureTable) -> Prediction:
        fitted = self._fitted
        edges = fitted.graph.edges(table, self.neighbours)
        evidence = np.mean([edges[view.name].sum(1) > 0 for view in fitted.graph.views], 0)
        return Prediction(expit(self._logits(edges)), evidence, fitted.kinds.predict(table))

    def explain(self, table: FeatureTable, towards_fake: np.ndarray) -> pl.Series:
        edges = self._fitted.graph.edges(table, self.neighbours)
        contributions = {name: part @ (self._fitted.fake_share - 0.5) for name, part in edges.items()}
        sources = FeatureTable(len(table), descriptions={name: name for name in edges})
        return strongest_reasons(sources, contributions, towards_fake, {})

    def _fake_share(self, weights: sparse.csr_array, rows: np.ndarray, is_fake: np.ndarray) -> np.ndarray:
        seeds = np.zeros((weights.shape[0], 2))
        seeds[rows, is_fake.astype(int)] = 1
        scores = propagate(weights, seeds / seeds.sum(0), self.alpha) + 1e-15  # where no label reaches, a half
        return scores[:, 1] / scores.sum(1)

    def _logits(self, edges: dict[str, sparse.csr_array]) -> np.ndarray:
        first, *others = edges.values()
        fitted = self._fitted
        return fitted.slope * _neighbours_logit(sum(others, first), fitted.fake_share) + fitted.intercept


def _neighbours_logit(edges: sparse.csr_array, fake_share: np.ndarray) -> np.ndarray:
    return logit((edges @ fake_share + 0.005) / (edges.sum(1) + 0.01))
