"""The top of the account network: a perceptron over the named features and the mean state of an account's posts."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import expit

from trustnet.features.table import TIMELINE, FeatureTable

_BINS, _HIDDEN, _ROWS_AT_ONCE = 8, 64, 8192
_SCALAR_SCALE, _TIMELINE_SCALE = 1.5, 0.4


@dataclass(frozen=True)
class Encoding:
    """The inputs of the perceptron. Scalars get a piecewise linear encoding (Gorishniy et al. 2022).

    Attributes:
        names: The scalars.
        edges: Their quantiles, as scalars x (bins + 1).
        mean: The training mean of each bin, and last that of being missing.
        timeline_mean: The training mean of the timeline.
        timeline_scale: The factor that standardises it.
    """

    names: list[str]
    edges: np.ndarray
    mean: np.ndarray
    timeline_mean: np.ndarray
    timeline_scale: np.ndarray

    @classmethod
    def fit(cls, table: FeatureTable) -> Self:
        """Fit on the accounts of `table`."""
        names, timeline = table.known_scalars(), table.vectors.get(TIMELINE)
        rows = table.matrix(names)
        edges = np.nanquantile(rows, np.linspace(0, 1, _BINS + 1), 0).T if names else np.zeros((0, _BINS + 1))
        states = timeline.values[timeline.present] if timeline and timeline.present.any() else np.zeros((1, 0))
        scale = _TIMELINE_SCALE / np.where(states.std(0) > 1e-3, states.std(0), np.inf)
        sample = rows[:: len(rows) // _ROWS_AT_ONCE + 1]
        return cls(names, edges, np.ma.masked_invalid(_binned(sample, edges)).mean(0).filled(0), states.mean(0), scale)

    def scalars(self, rows: np.ndarray) -> np.ndarray:
        """Encode `rows` of the scalars. A missing value that training never met is taken as an average one."""
        encoded = np.nan_to_num(_binned(rows, self.edges) - self.mean)
        encoded[..., -1] *= self.mean[:, -1] > 0
        return _SCALAR_SCALE * encoded.astype(np.float32)

    def timeline(self, table: FeatureTable) -> np.ndarray:
        """Return the standardised timeline of each account of `table`, or zeros where it has none."""
        if (vector := table.vectors.get(TIMELINE)) is None or not len(self.timeline_mean):
            return np.zeros((len(table), len(self.timeline_mean)), np.float32)
        return ((vector.values - self.timeline_mean) * self.timeline_scale * vector.present[:, None]).astype(np.float32)


@dataclass(frozen=True)
class Perceptron:
    """One hidden layer of SiLU units. A group lasso lets it drop whole features, as trees do.

    Attributes:
        encoding: Its inputs.
        of_scalars: The first layer's weights for the scalars, as scalars x (bins + 1) x hidden.
        of_timeline: Those for the timeline.
        bias: The first layer's bias.
        output: The second layer's weights.
        intercept: Its bias.
    """

    encoding: Encoding
    of_scalars: np.ndarray
    of_timeline: np.ndarray
    bias: np.ndarray
    output: np.ndarray
    intercept: float

    @classmethod
    def fit(cls, table: FeatureTable, is_fake: np.ndarray, penalty: float, steps: int, seed: int) -> Self | None:
        """Train it, or return None if `table` has neither scalars nor timelines.

        Args:
            table: The features of the accounts.
            is_fake: Whether each account is fake.
            penalty: The strength of the group lasso.
            steps: The training steps.
            seed: Seed of the initialisation, the batches and the dropout.
        """
        from trustnet.models.account.classifier import fit_classifier

        encoding = Encoding.fit(table)
        rows, timeline = table.matrix(encoding.names), encoding.timeline(table)
        if not rows.size + timeline.size:
            return None
        of_scalars, of_timeline, bias, output, intercept = fit_classifier(
            lambda batch: (encoding.scalars(rows[batch]), timeline[batch]), is_fake, _HIDDEN, penalty, steps, seed
        )
        return cls(encoding, of_scalars, of_timeline, bias, output, intercept.item())

    def logits(self, table: FeatureTable) -> np.ndarray:
        """Return the score of each account of `table`."""
        hidden = self._hidden(table) + self.bias
        return (hidden * expit(hidden)) @ self.output + self.intercept

    def contributions(self, table: FeatureTable) -> dict[str, np.ndarray]:
        """Return each input's contribution for `table`, by integrated gradients from the average account."""
        slopes, rows = self._slopes(table), table.matrix(self.encoding.names)
        of_scalars = [
            np.einsum(
                "afb,afb->af", self.encoding.scalars(rows[part]), np.tensordot(slopes[part], self.of_scalars.T, 1).mT
            )
            for part in _parts(len(table))
        ]
        of_timeline = (self.encoding.timeline(table) * (slopes @ self.of_timeline.T)).sum(1)
        return dict(zip(self.encoding.names, np.vstack(of_scalars).T, strict=True)) | {TIMELINE: of_timeline}

    def timeline_gradients(self, table: FeatureTable) -> np.ndarray:
        """Return how each account's score changes with its timeline, as accounts x the width of a timeline."""
        return self._slopes(table) @ self.of_timeline.T * self.encoding.timeline_scale

    def evidence(self, table: FeatureTable) -> np.ndarray:
        """Return the share of the first layer's weight that lies on inputs which each account of `table` has."""
        sizes = np.append(np.linalg.norm(self.of_scalars, axis=(1, 2)), np.linalg.norm(self.of_timeline))
        has_timeline = self.encoding.timeline(table).any(1)
        return np.column_stack([~np.isnan(table.matrix(self.encoding.names)), has_timeline]) @ sizes / sizes.sum()

    def _hidden(self, table: FeatureTable) -> np.ndarray:
        rows = table.matrix(self.encoding.names)
        parts = [np.tensordot(self.encoding.scalars(rows[part]), self.of_scalars, 2) for part in _parts(len(table))]
        return (np.vstack(parts) + self.encoding.timeline(table) @ self.of_timeline).astype(np.float64)

    def _slopes(self, table: FeatureTable) -> np.ndarray:
        """The mean slope of the score in each hidden unit, on the way from the average account to each account."""
        shift = self._hidden(table)
        shift = np.where(np.abs(shift) < 1e-6, 1e-6, shift)
        start, end = self.bias.astype(np.float64), self.bias + shift
        return (end * expit(end) - start * expit(start)) / shift * self.output


def _binned(rows: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """How far each value is through each bin, and last whether it is missing."""
    shares = ((rows[..., None] - edges[:, :-1]) / np.diff(edges).clip(1e-9)).clip(0, 1)
    return np.concatenate([shares, np.isnan(rows)[..., None]], 2)


def _parts(count: int) -> list[slice]:
    return [slice(start, start + _ROWS_AT_ONCE) for start in range(0, max(count, 1), _ROWS_AT_ONCE)]
