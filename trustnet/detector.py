"""The Python API: fit, score, cluster, save and load."""

from collections.abc import Iterable
from dataclasses import replace
from functools import reduce
from operator import or_
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Self, TypeVar

import numpy as np
import polars as pl

from trustnet.checkpoint import Model, Training, load_model, save_model
from trustnet.console import log
from trustnet.data.accounts import Accounts, Data, read_accounts
from trustnet.data.labels import FAKE, GENUINE, require_both_classes
from trustnet.data.windows import Windows, cut_windows
from trustnet.errors import InputError
from trustnet.features.base import FeatureGroup, FeatureTable
from trustnet.heads.base import Head, Prediction
from trustnet.method import Config, Method, Verdicts, validated

if TYPE_CHECKING:
    from trustnet.heads.portraits import Portrait
    from trustnet.heads.spectral import SpectralHead

SomeHead = TypeVar("SomeHead", bound=Head)

UNCERTAIN = "uncertain"
_ALWAYS_WRITTEN = ("interval_error", "consistency", "forgery")


class Detector:
    """A method and, once fitted or loaded, what it has learned.

    `data` is a folder, a users frame, or `{"users": ..., "posts": ...}` with pandas or polars frames.
    Results are polars frames with one row for each account, in the order of `users`.
    """

    def __init__(self, method: str | Method = "trustnet", config: Config | None = None, device: str = "auto") -> None:
        method = Method.named(method, config) if isinstance(method, str) else method
        self._model = Model(method, method.build_features(), method.build_head())
        self.device = device

    @classmethod
    def load(cls, path: str | PathLike[str], device: str = "auto") -> Self:
        model = load_model(Path(path))
        detector = cls(model.method, device=device)
        detector._model = model
        return detector

    @property
    def method(self) -> Method:
        return self._model.method

    @property
    def groups(self) -> dict[str, FeatureGroup]:
        return self._model.groups

    @property
    def portraits(self) -> "list[Portrait]":
        """Each cluster's name, size and traits."""
        self._require_fitted()
        return self._spectral_head().portraits

    def fit(self, data: Data, genuine: str | None = None) -> Self:
        """`genuine` names the label of genuine accounts, where its spelling is not a usual one."""
        accounts = read_accounts(data, genuine)
        require_both_classes(accounts.users["label"])
        table, labels, training = self._training_rows(accounts)
        head = self.method.build_head()
        head.fit(table, labels)
        self._model = replace(self._model, head=head, training=training)
        return self

    def score(self, data: Data) -> pl.DataFrame:
        """`user_id`, `fake_probability`, `verdict`, `kind` and `reasons`."""
        windows, table = self.read_new(data)
        prediction, reasons = self._model.head.predict(table), self._model.head.explain(table)
        verdict = pl.Series(verdicts(prediction, self.method.verdicts))
        thin = pl.Series(prediction.evidence < self.method.verdicts.min_evidence)
        caveat = pl.when(thin).then(pl.lit("too little is known about this account"))
        return windows.users.select(
            "user_id",
            fake_probability=prediction.fake_probability,
            verdict=verdict,
            kind=pl.when(verdict == FAKE).then(prediction.kind),
            reasons=pl.concat_str(caveat, reasons.replace("", None), separator="; ", ignore_nulls=True).replace(
                "", "no signal stands out"
            ),
        )

    def cluster(self, data: Data, clusters: int | None = None, genuine: str | None = None) -> pl.DataFrame:
        """Fit clusters, and return `user_id`, `cluster` and `cluster_name`. Labels, if any, only name them."""
        head = self._spectral_head()
        changes = {} if clusters is None else {"clusters": clusters}
        head = validated(type(head), head.model_dump() | changes, "The call")
        accounts = read_accounts(data, genuine)
        table, labels, training = self._training_rows(accounts)
        assigned = head.fit_assign(table, labels)
        self._model = replace(self._model, head=head, training=training)
        return self._cluster_rows(accounts.users, assigned[canonical_order(accounts).argsort()])

    def assign(self, data: Data) -> pl.DataFrame:
        """Place accounts in the clusters that are already fitted."""
        head = self._spectral_head()
        windows, table = self.read_new(data)
        return self._cluster_rows(windows.users, head.assign(table))

    def features(self, data: Data) -> pl.DataFrame:
        """`user_id` and the method's named numbers, null where missing. It needs no fitting."""
        accounts = read_accounts(data, labels=False)
        numbers = self.feature_table(accounts).numbers
        numbers |= {name: np.full(accounts.users.height, np.nan) for name in _ALWAYS_WRITTEN if name not in numbers}
        columns = (pl.Series(name, values).fill_nan(None) for name, values in numbers.items())
        return accounts.users.select("user_id", *columns)

    def feature_table(self, accounts: Accounts) -> FeatureTable:
        return self._compute(self._windows(accounts), self._model.groups)

    def read_new(self, data: Data) -> tuple[Windows, FeatureTable]:
        """The windows of accounts to be judged, and those of their features that training used."""
        training = self._require_fitted()
        accounts = read_accounts(data, labels=False)
        if lacking := [column for column in training.columns if column not in _columns(accounts)]:
            if lacking == training.columns:
                raise InputError(f"The data has none of the columns that the model needs: {', '.join(lacking)}.")
            log.warning("The model was trained with columns that this data lacks: %s.", ", ".join(lacking))
        windows = self._windows(accounts)
        return windows, self._compute(windows, training.groups)

    def head_of(self, kind: type[SomeHead], methods: str) -> SomeHead:
        if not isinstance(self._model.head, kind):
            raise InputError(f"The method {self.method.name} cannot do this. Use {methods}.")
        return self._model.head

    def save(self, path: str | PathLike[str]) -> None:
        save_model(self._model, self._require_fitted(), Path(path))

    def _windows(self, accounts: Accounts) -> Windows:
        return cut_windows(accounts, self.method.window.max_posts, self.method.window.max_days)

    def _compute(self, windows: Windows, groups: Iterable[str]) -> FeatureTable:
        tables = (self._model.groups[name].compute(windows, self.device) for name in groups)
        return reduce(or_, tables, FeatureTable(len(windows)))

    def _training_rows(self, accounts: Accounts) -> tuple[FeatureTable, pl.Series, Training]:
        windows = self._windows(accounts)
        tables = {name: self._compute(windows, [name]) for name in self._model.groups}
        groups = [name for name, table in tables.items() if table.blocks or table.ties or table.known_numbers()]
        table = reduce(or_, tables.values())
        counts = accounts.users.height, accounts.posts.height, accounts.label_counts()
        order = canonical_order(accounts)
        return table.take(order), accounts.users["label"].gather(order), Training(*counts, _columns(accounts), groups)

    def _require_fitted(self) -> Training:
        if self._model.training is None:
            raise InputError("This detector is not trained. Call fit, or load a saved one.")
        return self._model.training

    def _spectral_head(self) -> "SpectralHead":
        from trustnet.heads.spectral import SpectralHead

        return self.head_of(SpectralHead, "mapm or embeddings")

    def _cluster_rows(self, users: pl.DataFrame, clusters: np.ndarray) -> pl.DataFrame:
        names = pl.Series([portrait.name for portrait in self.portraits])
        return users.select("user_id", cluster=clusters, cluster_name=names.gather(clusters))


def verdicts(prediction: Prediction, limits: Verdicts) -> np.ndarray:
    probability, thin = prediction.fake_probability, prediction.evidence < limits.min_evidence
    cases = [thin, probability >= limits.fake_from, probability < limits.genuine_below]
    return np.select(cases, [UNCERTAIN, FAKE, GENUINE], UNCERTAIN)


def canonical_order(accounts: Accounts) -> np.ndarray:
    """Heads are fitted in this order, so that the order of a file cannot change a model."""
    return accounts.users["user_id"].arg_sort().to_numpy()


def _columns(accounts: Accounts) -> list[str]:
    tables = {"users": accounts.users, "posts": accounts.posts}
    unused = ("user_id", "post_id", "label", "fold")
    return [f"{name}.{column}" for name, table in tables.items() for column in table.columns if column not in unused]
