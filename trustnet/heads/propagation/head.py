"""EGSLA's head: labels spread over the graph of accounts, and new accounts take their neighbours' scores."""

from dataclasses import dataclass
from pathlib import Path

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
from trustnet.heads.state import Json, load_state, save_state

_TOLERANCE = 1e-7


def propagate(graph: sparse.csr_array, seeds: np.ndarray, alpha: float) -> np.ndarray:
    """The fixed point of F = (1 - alpha) B + alpha S F, where S is the graph with its degrees divided out."""
    scale = sparse.diags_array(1 / np.sqrt(np.maximum(graph.sum(1), 1e-12)))
    normalised, scores = scale @ graph @ scale, seeds.astype(float)
    for _ in range(int(np.log(_TOLERANCE) / np.log(alpha)) + 1):
        scores = (1 - alpha) * seeds + alpha * (normalised @ scores)
    return scores


@dataclass(frozen=True)
class PropagationState:
    graph: Graph
    fake_share: np.ndarray  # of each account in the graph, with both classes weighing the same
    slope: float
    intercept: float
    kinds: KindModel


class PropagationHead(Head):
    neighbours: PositiveInt = 10
    alpha: float = Field(0.8, gt=0, lt=1)
    numbers: list[str]  # what "behaviour" is

    _fitted: PropagationState = PrivateAttr()

    def fit(self, table: FeatureTable, labels: pl.Series) -> None:
        """Accounts without a label are part of the graph too."""
        graph = Graph.fit(table, [name for name in table.known_scalars() if name in self.numbers])
        if not graph.views:
            raise InputError("EGSLA needs posts with text, created_at or is_repost.")
        rows = np.flatnonzero(labels.is_not_null())
        labelled, labels, is_fake = labelled_rows(table, labels)
        edges = sum(graph.edges(table, self.neighbours + 1).values(), sparse.csr_array((len(table),) * 2))
        edges = edges - sparse.diags_array(edges.diagonal())
        weights = (edges + edges.T) / 2
        # Calibrated on accounts whose own labels were kept from spreading.
        unseen = np.zeros(len(rows))
        for train, test in inner_folds(is_fake):
            unseen[test] = _neighbours_logit(edges[rows[test]], self._fake_share(weights, rows[train], is_fake[train]))
        (slope,), intercept = fit_stack(unseen[:, None], is_fake)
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
        return strongest_reasons(
            FeatureTable(len(table), descriptions={name: name for name in edges}), contributions, towards_fake, {}
        )

    def save(self, folder: Path) -> None:
        save_state(self._fitted, folder)

    def load(self, folder: Path, state: Json) -> None:
        self._fitted = load_state(PropagationState, folder, state)

    def _fake_share(self, weights: sparse.csr_array, rows: np.ndarray, is_fake: np.ndarray) -> np.ndarray:
        seeds = np.zeros((weights.shape[0], 2))
        seeds[rows, is_fake.astype(int)] = 1
        scores = propagate(weights, seeds / seeds.sum(0), self.alpha) + 1e-15  # where no label reaches, a half
        return scores[:, 1] / scores.sum(1)

    def _logits(self, edges: dict[str, sparse.csr_array]) -> np.ndarray:
        first, *others = edges.values()
        return (
            self._fitted.slope * _neighbours_logit(sum(others, first), self._fitted.fake_share) + self._fitted.intercept
        )


def _neighbours_logit(edges: sparse.csr_array, fake_share: np.ndarray) -> np.ndarray:
    return logit((edges @ fake_share + 0.005) / (edges.sum(1) + 0.01))
