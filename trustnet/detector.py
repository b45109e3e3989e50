"""The Python API: fit, fine-tune, score, cluster, save and load."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Self

import numpy as np
import polars as pl

from trustnet.core.console import log
from trustnet.core.errors import InputError
from trustnet.core.settings import validated
from trustnet.core.shipped import GENERAL_MODEL
from trustnet.data.accounts import Accounts, Data, Labels, read_accounts
from trustnet.data.labels import require_both_classes
from trustnet.data.layout import Layout
from trustnet.data.leakage import with_kept_columns
from trustnet.data.shards import Shards, open_shards
from trustnet.data.windows import Windows
from trustnet.features.base import FeatureGroup
from trustnet.features.table import FeatureTable
from trustnet.heads.base import Ability, Head
from trustnet.pipeline.config import Config, RunSettings, method_keys
from trustnet.pipeline.extraction import ByGroup, Extraction, Result, TrainingRows, columns_of, join_tables
from trustnet.pipeline.method import Method
from trustnet.pipeline.model_folder import Model, TrainingInfo, load_model, save_model
from trustnet.pipeline.prevalence import assumed_fake_share
from trustnet.pipeline.scores import score_rows
from trustnet.pipeline.verdicts import Verdicts

if TYPE_CHECKING:
    from trustnet.heads.deeptrust.ranking import Ranking
    from trustnet.heads.spectral.summaries import ClusterSummary

_METHODS_THAT_CAN = {"finetune": "the default method", "cluster": "mapm or embeddings", "rank": "deeptrust"}
_ALWAYS_WRITTEN = ("interval_error", "consistency", "forgery")


class Detector:
    """A fake-account detector: a method and, once fitted or loaded, its model.

    `data` is a folder, an export, a frame, or `{"users": ..., "posts": ...}` with pandas or polars frames. Results are
    polars frames with one row for each account, in the order of `users`.

    Args:
        method: The name of a shipped method, a `Method`, or a loaded `Model`.
        config: A YAML file or a mapping that changes the method or the run.
        device: Where encoders run: `auto`, `cpu`, `cuda` or `cuda:N`.
    """

    def __init__(
        self, method: str | Method | Model = "trustnet", config: Config | None = None, device: str = "auto"
    ) -> None:
        self.run, self.device = RunSettings.of(config), device
        if not isinstance(method, Model):
            method = Method.named(method, config) if isinstance(method, str) else method
            method = Model(method, {name: method.build_group(name) for name in method.features}, method.build_head())
        self.model = method
        if device not in ("auto", "cpu"):
            from trustnet.models.hardware import pick_device

            if pick_device(device).type != method.head.device:
                log.info("Encoders run on %s. The head runs on the %s.", device, method.head.device)

    @classmethod
    def load(cls, path: str | PathLike[str] | None = None, device: str = "auto", config: Config | None = None) -> Self:
        """Load a saved model.

        Args:
            path: A model folder. By default the general model that comes with trustnet.
            device: Where encoders run: `auto`, `cpu`, `cuda` or `cuda:N`.
            config: A YAML file or a mapping. Only its `data`, `ray` and `verdicts` apply.
        """
        model, changes = load_model(GENERAL_MODEL if path is None else Path(path)), method_keys(config)
        method = validated(Method, model.method.model_dump() | changes, "The config")
        if fixed := sorted(changes.keys() - {"verdicts"}):
            log.info("The config's %s: not used, since the model has its own.", ", ".join(fixed))
        return cls(replace(model, method=model.method.model_copy(update={"verdicts": method.verdicts})), config, device)

    @property
    def method(self) -> Method:
        """The window, features, head and thresholds that this detector uses."""
        return self.model.method

    @property
    def training(self) -> TrainingInfo:
        """What the model was trained on."""
        return self._require_fitted()

    @property
    def portraits(self) -> "list[ClusterSummary]":
        """The name, size and traits of each fitted cluster."""
        self._require_fitted()
        return self._head("cluster").summaries

    def fit(self, data: "Data | list[Data]", genuine: str | None = None, labels: Labels = True) -> Self:
        """Train on labelled accounts.

        A list of sets from several platforms gives a general model, which also scores platforms that are new to it. A
        set of the list that has no labels is taken as an ordinary crawl, whose accounts are mostly genuine.

        Args:
            data: One data set, or a list of them.
            genuine: The label of genuine accounts, where its spelling is not a usual one.
            labels: A file or frame of `user_id` and `label`, which overrides the data's own labels.
        """
        if len(given := data if isinstance(data, list) else [data]) > 1:
            self._head("finetune")
        sets = [self._training_rows(each, genuine, labels, need_labels=len(given) == 1) for each in given]
        head = self.method.build_head()
        if len(sets) == 1:
            head.fit(sets[0].table, sets[0].labels)
        else:
            head.fit_general([(rows.table, rows.labels) for rows in sets])
        self.model = replace(self.model, head=head, training=TrainingInfo.of(sets))
        return self

    def finetune(
        self,
        data: Data,
        genuine: str | None = None,
        labels: Labels = True,
        encoder_layers: int = 0,
        encoder: str | None = None,
    ) -> Self:
        """Adapt the model to a new platform from a few labels. Unlabelled accounts help too.

        Args:
            data: The input, in any form that `read_accounts` takes.
            genuine: The label of genuine accounts, where its spelling is not a usual one.
            labels: A file or frame of `user_id` and `label`, which overrides the data's own labels.
            encoder_layers: How many top layers of a text encoder to train as well.
            encoder: That text encoder. By default a multilingual one.
        """
        head, before = self._head("finetune"), self.training
        adapted = type(self)(self.model.with_default_features(), device=self.device)
        adapted.run, encoder_seen = self.run, np.zeros(0, np.uint64)
        if encoder_layers:
            from trustnet.pipeline.tuning import with_tuned_encoder

            data, labels = self.read(data, genuine, labels), True
            adapted.model, encoder_seen = with_tuned_encoder(adapted.model, data, encoder_layers, encoder, self.device)
        elif encoder is not None:
            raise InputError("An encoder is used only where its top layers are trained. Set encoder_layers too.")
        rows = adapted._training_rows(data, genuine, labels)
        table = rows.table.with_withheld(["tuned_text"], np.isin(rows.fingerprints, encoder_seen))
        tuned = head.finetuned(table, rows.labels, np.isin(rows.fingerprints, before.seen))
        share = assumed_fake_share(rows.labels, *(each.predict(table).fake_probability for each in (head, tuned)))
        training = replace(TrainingInfo.of([rows], before), fake_share=share)
        self.model = replace(adapted.model, head=tuned, training=training)
        return self

    def score(self, data: Data, fake_share: float | None = None, precision: float | None = None) -> pl.DataFrame:
        """Return each account's `user_id`, `fake_probability`, `verdict`, `kind` and `reasons`.

        Args:
            data: The input, in any form that `read_accounts` takes.
            fake_share: The expected share of fakes. By default that of training.
            precision: The lowest probability that is called `fake`.
        """
        thresholds = self.method.verdicts.with_overrides(fake_share, precision)
        return self.score_with_features(data, thresholds, keep=False)[0]

    def suggest(self, data: Data, count: int = 50, genuine: str | None = None, labels: Labels = True) -> pl.DataFrame:
        """Return the unlabelled accounts that are most worth labelling. Filled in, the table serves as `labels`.

        Args:
            data: The input, in any form that `read_accounts` takes.
            count: How many accounts to suggest.
            genuine: The label of genuine accounts, where its spelling is not a usual one.
            labels: A file or frame of the labels given so far.
        """
        from trustnet.pipeline.suggestions import select_for_labelling

        accounts = self.read(data, genuine, labels)
        scores, table = self.score_with_features(accounts, self.method.verdicts)
        return select_for_labelling(accounts.users, table, scores, count)

    def cluster(
        self, data: Data, clusters: int | None = None, genuine: str | None = None, labels: Labels = True
    ) -> pl.DataFrame:
        """Fit clusters, and return each account's `user_id`, `cluster` and `cluster_name`.

        Args:
            data: The input, in any form that `read_accounts` takes.
            clusters: How many clusters to fit. By default the method's number.
            genuine: The label of genuine accounts, where its spelling is not a usual one.
            labels: A file or frame of labels. They only name the clusters.
        """
        head = self._head("cluster")
        changes = {} if clusters is None else {"clusters": clusters}
        head = validated(type(head), head.model_dump() | changes, "The call")
        rows = self._training_rows(data, genuine, labels, need_labels=False)
        assigned = head.fit_assign(rows.table, rows.labels)
        self.model = replace(self.model, head=head, training=TrainingInfo.of([rows]))
        return self._cluster_rows(rows.ids, assigned[rows.ids.arg_sort().arg_sort()])

    def assign(self, data: Data) -> pl.DataFrame:
        """Assign the accounts of `data` to the clusters that are already fitted."""
        head = self._head("cluster")
        parts = self._map_for_scoring(
            data, lambda windows, tables: (windows.users["user_id"], head.assign(join_tables(windows, tables)))
        )
        return pl.concat(self._cluster_rows(*part) for part in parts)

    def features(self, data: Data) -> pl.DataFrame:
        """Return `user_id` and the scalar features of each account of `data`, with null for missing values.

        They are the method's features, and `interval_error`. The detector need not be fitted.
        """
        with self._shards(data, None, False) as shards:
            names = dict.fromkeys([*self.method.features, *["intervals"] * ("created_at" in shards.whole.posts)])
            return pl.concat(self._extraction(names, scalars_only=True).map(shards, _scalar_rows), how="diagonal")

    def save(self, path: str | PathLike[str]) -> None:
        """Write the fitted model to the folder `path`."""
        save_model(self.model, self.training, Path(path))

    def read(self, data: Data, genuine: str | None = None, labels: Labels = True) -> Accounts:
        """Read the whole input into memory, as the config says.

        Args:
            data: The input, in any form that `read_accounts` takes.
            genuine: The label of genuine accounts, where its spelling is not a usual one.
            labels: A file or frame of labels that override the data's own, or False to read none.
        """
        return read_accounts(data, genuine, labels, layout=self._layout_of_model())

    def feature_table(self, accounts: Accounts, groups: Iterable[str] | None = None) -> FeatureTable:
        """Compute the features of `accounts` for the named feature `groups`, by default those of the method."""
        names = self.method.features if groups is None else groups
        with self._shards(accounts, None, False) as shards:
            return FeatureTable.concat(self._extraction(names).map(shards, join_tables))

    def score_with_features(
        self, data: Data, thresholds: Verdicts, keep: bool = True
    ) -> tuple[pl.DataFrame, FeatureTable]:
        """Return the scores, and the features behind them without the large vector features.

        Args:
            data: The input, in any form that `read_accounts` takes.
            thresholds: The thresholds for verdicts.
            keep: Whether to keep the features. Otherwise the table is empty.
        """
        score = partial(score_rows, self.model.head, thresholds, self.training.fake_share)

        def finish(windows: Windows, tables: ByGroup) -> tuple[pl.DataFrame, FeatureTable]:
            table = join_tables(windows, tables)
            kept = replace(table, vectors={}, quotes={}) if keep else FeatureTable(len(table))
            return score(windows.users, table), kept

        read = None if keep else self.model.head.scalars_read()
        scores, tables = zip(*self._map_for_scoring(data, finish, read), strict=True)
        return pl.concat(scores), FeatureTable.concat(tables)

    def rank(self, data: Data, topic: str | None = None, posts: bool = False) -> list[pl.DataFrame]:
        """Return DeepTrust's ranking of the accounts and, optionally, a second table with the trust of each post.

        Args:
            data: The input, in any form that `read_accounts` takes.
            topic: A keyword or hashtag. Only the accounts and posts that mention it are kept.
            posts: Whether to add the table of posts.
        """
        ranking, rows = self._ranking(data, posts)
        return [ranking.accounts(topic), ranking.posts(rows, topic)] if posts else [ranking.accounts(topic)]

    def _ranking(self, data: Data, per_post: bool) -> "tuple[Ranking, pl.DataFrame]":
        """Return the ranking, and the posts. With `per_post`, they have the columns of the feature groups."""
        head, accounts = self._head("rank"), self.read(data, labels=False)
        windows = self._extraction([]).windows(accounts)
        ranking = head.ranking(windows, FeatureTable.concat(self._map_for_scoring(accounts, join_tables)))
        for name in self.training.groups if per_post else ():
            windows = replace(windows, posts=self.model.group(name).per_post(windows, self.device))
        return ranking, windows.posts

    def _head(self, ability: Ability) -> Head:
        if ability not in self.model.head.abilities:
            raise InputError(f"The method {self.method.name} cannot do this. Use {_METHODS_THAT_CAN[ability]}.")
        return self.model.head

    @contextmanager
    def _shards(self, data: Data, genuine: str | None, labels: Labels) -> Iterator[Shards]:
        sharding_options = {} if self.run.ray is None else self.run.ray.sharding()
        layout = self._layout_of_model() if labels is False else self.run.data
        with open_shards(data, genuine, labels, layout, **sharding_options) as shards:
            yield shards

    def _layout_of_model(self) -> Layout:
        """Return a layout that keeps the model's columns. Dropping one as a leak would change the scores."""
        return with_kept_columns(self.run.data, [] if self.model.training is None else self.model.training.columns)

    def _extraction(self, names: Iterable[str], scalars_only: bool = False) -> Extraction:
        groups: dict[str, FeatureGroup] = {name: self.model.group(name) for name in names}
        groups = {name: group for name, group in groups.items() if group.gives_scalars or not scalars_only}
        stores = self.model.head.reads_stored_rows
        return Extraction(groups, self.method.window, self.device, self.run.ray, stores_sparse_rows=stores)

    def _map_for_scoring(
        self, data: Data, finish: Callable[[Windows, ByGroup], Result], scalars: set[str] | None = None
    ) -> list[Result]:
        training = self.training
        with self._shards(data, None, False) as shards:
            training.check_columns(columns_of(shards.whole))
            extraction = self._extraction(training.groups).limited_to(scalars)
            return replace(extraction, trained_scope=training.scope).map(shards, finish)

    def _training_rows(self, data: Data, genuine: str | None, labels: Labels, need_labels: bool = True) -> TrainingRows:
        with self._shards(data, genuine, labels) as shards:
            if need_labels:
                require_both_classes(shards.whole.users["label"])
            return self._extraction(self.method.features).training_rows(shards, self.model.head.max_unlabelled)

    def _require_fitted(self) -> TrainingInfo:
        if self.model.training is None:
            raise InputError("This detector is not trained. Call fit, or load a saved one.")
        return self.model.training

    def _cluster_rows(self, ids: pl.Series, clusters: np.ndarray) -> pl.DataFrame:
        names = pl.Series([summary.name for summary in self.portraits])
        return pl.DataFrame({"user_id": ids, "cluster": clusters, "cluster_name": names.gather(clusters)})


def rank_accounts(detector: Detector, data: Data, topic: str | None = None) -> pl.DataFrame:
    """Rank accounts by reputation.

    Args:
        detector: A fitted deeptrust detector.
        data: The input, in any form that `read_accounts` takes.
        topic: A keyword or hashtag. Only the accounts that posted on it are ranked.
    """
    return detector.rank(data, topic)[0]


def score_posts(detector: Detector, data: Data, topic: str | None = None) -> pl.DataFrame:
    """Give each post a trust score.

    Args:
        detector: A fitted deeptrust detector.
        data: The input, in any form that `read_accounts` takes.
        topic: A keyword or hashtag. Only the posts that mention it are scored.
    """
    ranking, posts = detector._ranking(data, per_post=True)
    return ranking.posts(posts, topic)


def _scalar_rows(windows: Windows, tables: ByGroup) -> pl.DataFrame:
    table = join_tables(windows, tables)
    names = list(dict.fromkeys([*table.scalars, *_ALWAYS_WRITTEN]))
    return windows.users.select("user_id").hstack(pl.DataFrame(table.matrix(names), names, orient="row").fill_nan(None))
