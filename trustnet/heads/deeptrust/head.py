"""DeepTrust's head: an ensemble of MLPs on reputation and the most important features."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
import torch
from pydantic import Field, PositiveInt, PrivateAttr
from scipy.special import expit

from trustnet.core.errors import InputError
from trustnet.data.batches.ragged import Padded
from trustnet.data.batches.tensors import WindowTensors
from trustnet.data.labels import FAKE, GENUINE
from trustnet.data.windows import Windows
from trustnet.features.table import FeatureTable
from trustnet.features.text.messages import PREFIX
from trustnet.heads.base import Head, Prediction, labelled_rows
from trustnet.heads.deeptrust.ranking import Ranking
from trustnet.heads.deeptrust.reputation import Reputation
from trustnet.heads.kinds import KindModel
from trustnet.heads.reasons import strongest_reasons, typical_values
from trustnet.heads.scaling import Scaler
from trustnet.heads.state import Json
from trustnet.models.deeptrust.network import DeepTrustNet
from trustnet.models.weights import Weights

_ALWAYS_KEPT = ("reputation", "topic_authority")
_STEPS_PER_EPOCH, _BATCH_SIZES, _LEARNING_RATE = 6, (64, 1024), 1e-3


@dataclass(frozen=True)
class DeepTrustState:
    """What a `DeepTrustHead` has fitted, apart from its networks.

    Attributes:
        reputation: The scaling of the reputation features.
        importance: The importance of each feature, greatest first.
        message_weights: The weight of each message feature in the logit of a post being fake.
        kinds: The classifier of kinds of fake.
        typical: The median of each scalar among genuine accounts.
    """

    reputation: Reputation
    importance: dict[str, float]
    message_weights: dict[str, float]
    kinds: KindModel
    typical: dict[str, float]


class DeepTrustHead(Head):
    """An ensemble of MLPs, each on the top features by importance and validated on its own split.

    Attributes:
        features_kept: How many features each network reads. The networks' logits are averaged.
        known_from: The reputation from which an account counts as well known.
    """

    state_type = DeepTrustState
    abilities = frozenset({"rank"})

    # One network for each count, each validated on other accounts. Their logits are averaged.
    features_kept: list[PositiveInt] = Field([10, 16, 32, 64], min_length=1)
    known_from: float = 0.1

    _fitted: DeepTrustState = PrivateAttr()
    _networks: list[DeepTrustNet] = PrivateAttr()

    @property
    def fitted(self) -> DeepTrustState:
        """The fitted state."""
        return self._fitted

    def fit(self, table: FeatureTable, labels: pl.Series) -> None:
        from trustnet.models.deeptrust.module import DeepTrustModule
        from trustnet.training.fitting import fit_weights

        if not table.known_scalars():
            raise InputError("DeepTrust needs profile columns such as followers, or posts with text.")
        reputation = Reputation.fit(table)
        table, labels, is_fake = labelled_rows(table | reputation.transform(table), labels)
        importance = rank_features(table, is_fake, self.seed)
        # A step costs much the same at any small size. Adam's rate grows with the root of the size.
        size = int(np.clip(len(table) // _STEPS_PER_EPOCH, *_BATCH_SIZES))
        module = partial(DeepTrustModule, learning_rate=_LEARNING_RATE * (size / _BATCH_SIZES[0]) ** 0.5)
        self._networks = []
        for seed, count in enumerate(sorted(self.features_kept), self.seed * len(self.features_kept)):
            names = [name for rank, name in enumerate(importance) if rank < count or name in _ALWAYS_KEPT]
            rows, classes = torch.tensor(table.matrix(names), dtype=torch.float32), torch.tensor(is_fake).long()
            tensors = WindowTensors(classes, [GENUINE, FAKE], profile=rows, profile_columns=names)
            # On the CPU, where a network this small is fastest, and where one seed gives one result.
            weights = fit_weights(module(), tensors, "profile", epochs=100, patience=10, batch_size=size, seed=seed)
            self._networks.append(DeepTrustNet.for_inference(weights))
        kinds = KindModel.fit(table.take(is_fake), labels.filter(is_fake))
        typical = typical_values(table.take(~is_fake))
        self._fitted = DeepTrustState(reputation, importance, _message_weights(table, is_fake), kinds, typical)

    def predict(self, table: FeatureTable) -> Prediction:
        table, rows = self._inputs(table)
        weights = np.array([self._fitted.importance[name] for name in self._names])
        evidence = ~np.isnan(rows) @ weights / max(weights.sum(), 1e-12)
        return Prediction(expit(self._logits(rows)), evidence, self._fitted.kinds.predict(table))

    def explain(self, table: FeatureTable, towards_fake: np.ndarray) -> pl.Series:
        """Explain by occlusion: a feature's contribution is the change in the logit when it is masked."""
        table, rows = self._inputs(table)
        logits = self._logits(rows)
        hidden = (self._logits(np.where(column, np.nan, rows)) for column in np.eye(rows.shape[1], dtype=bool))
        contributions = {name: logits - without for name, without in zip(self._names, hidden, strict=True)}
        return strongest_reasons(table, contributions, towards_fake, self._fitted.typical)

    def ranking(self, windows: Windows, table: FeatureTable) -> Ranking:
        return Ranking(self, windows, table)

    def save(self, folder: Path) -> None:
        super().save(folder)
        for number, network in enumerate(self._networks):
            network.weights().save(folder / str(number))

    def load(self, folder: Path, state: Json) -> None:
        super().load(folder, state)
        saved = (Weights.load(folder / str(number), DeepTrustNet.name) for number in range(len(self.features_kept)))
        self._networks = list(map(DeepTrustNet.for_inference, saved))

    @property
    def _names(self) -> list[str]:
        """The widest network's inputs, which include those of the others."""
        return self._networks[-1].settings["columns"]

    def _inputs(self, table: FeatureTable) -> tuple[FeatureTable, np.ndarray]:
        table = table | self._fitted.reputation.transform(table)
        return table, table.matrix(self._names)

    @torch.no_grad()
    def _logits(self, rows: np.ndarray) -> np.ndarray:
        logits = []
        for network in self._networks:
            own = torch.tensor(rows[:, [self._names.index(name) for name in network.settings["columns"]]]).float()
            logits.append(torch.cat([network(Padded(part.nan_to_num(), ~part.isnan())) for part in own.split(8192)]))
        return torch.stack(logits).double().mean(0).numpy()


def rank_features(table: FeatureTable, is_fake: np.ndarray, seed: int = 0) -> dict[str, float]:
    """Return each scalar's importance in `table` for `is_fake`, greatest first, by extra trees from `seed`."""
    from sklearn.ensemble import ExtraTreesClassifier

    if not (names := table.known_scalars()):
        raise InputError("The labelled accounts have nothing to learn from. Add profile columns, or their posts.")
    rows = Scaler.fit(table.matrix(names)).transform(table.matrix(names))
    importance = ExtraTreesClassifier(100, max_depth=12, random_state=seed).fit(rows, is_fake).feature_importances_
    return {names[column]: float(importance[column]) for column in np.argsort(-importance, kind="stable")}


def _message_weights(table: FeatureTable, is_fake: np.ndarray) -> dict[str, float]:
    """Fit a linear model on each account's mean post. Posts have no labels, but it applies to single posts too."""
    from sklearn.linear_model import LogisticRegression

    if not (names := [name for name in table.known_scalars() if name.startswith(PREFIX)]):
        return {}
    rows = table.matrix(names)
    model = LogisticRegression(alpha=10).fit(np.nan_to_num(rows - np.nanmean(rows, 0)), is_fake)
    return dict(zip(names, model.coef_[0].tolist(), strict=True))
