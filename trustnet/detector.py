"""The Python API: fit, fine-tune, score, cluster, save and load."""

from collections.abc import Callable, Iterable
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
from trustnet.data.splits import groups_of
from trustnet.data.windows import Windows
from trustnet.features.table import FeatureTable
from trustnet.heads.base import Ability, Head, Prediction
from trustnet.pipeline.config import Config, RunSettings, method_keys
from trustnet.pipeline.extraction import ByGroup, join_tables
from trustnet.pipeline.false_alarms import ThresholdOptions
from trustnet.pipeline.learning import finetuned_model, fitted_model
from trustnet.pipeline.method import Method
from trustnet.pipeline.model_folder import Model, TrainingInfo, load_model, save_model
from trustnet.pipeline.model_runner import ModelRunner
from trustnet.pipeline.scoring import Assessment
from trustnet.pipeline.suggestions import random_sample, select_for_labelling
from trustnet.pipeline.verdicts import Verdicts

if TYPE_CHECKING:
    from trustnet.heads.deeptrust.ranking import Ranking
    from trustnet.heads.spectral.summaries import ClusterSummary

_METHODS_THAT_CAN = {"finetune": "the default method", "cluster": "embeddings or mapm", "rank": "deeptrust"}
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
            path: A model folder, or `hf://owner/name` on the Hugging Face Hub. By default the shipped general model.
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
        return self.model.require_fitted()

    @property
    def portraits(self) -> "list[ClusterSummary]":
        """The name, size and traits of each fitted cluster."""
        self.model.require_fitted()
        return self._head("cluster").summaries

    def fit(
        self, data: "Data | list[Data]", genuine: str | None = None, labels: Labels = True, seed: int | None = None
    ) -> Self:
        """Train on labelled accounts.

        A list of sets from several platforms gives a general model, which also scores platforms that are new to it. A
        set of the list that has no labels is taken as an ordinary crawl, whose accounts are mostly genuine.

        Args:
            data: One data set, or a list of them.
            genuine: The label of genuine accounts, where its spelling is not a usual one.
            labels: A file or frame of `user_id` and `label`, which overrides the data's own labels.
            seed: The seed of training. By default the head's, which is 0.
        """
        self.model.head.unfitted(seed)  # refuses a bad seed before the work
        if len(given := data if isinstance(data, list) else [data]) > 1:
            self._head("finetune")
        sets = [self._runner.training_rows(each, genuine, labels, need_labels=len(given) == 1) for each in given]
        self.model = fitted_model(self.model, sets, seed)
        return self

    def finetune(
        self,
        data: Data,
        genuine: str | None = None,
        labels: Labels = True,
        encoder_layers: int = 0,
        encoder: str | None = None,
        seed: int | None = None,
    ) -> Self:
        """Adapt the model to a new platform from a few labels. Unlabelled accounts help too.

        Args:
            data: The input, in any form that `read_accounts` takes.
            genuine: The label of genuine accounts, where its spelling is not a usual one.
            labels: A file or frame of `user_id` and `label`, which overrides the data's own labels.
            encoder_layers: How many top layers of a text encoder to train as well.
            encoder: That text encoder. By default a multilingual one.
            seed: The seed of training. By default the model's.
        """
        seed, before = self._head("finetune").unfitted(seed).seed, self.training
        model, encoder_seen = self.model.with_default_features(), np.zeros(0, np.uint64)
        if encoder_layers:
            from trustnet.pipeline.tuning import with_tuned_encoder

            data, labels = self.read(data, genuine, labels), True
            model, encoder_seen = with_tuned_encoder(model, data, encoder_layers, encoder, self.device, seed)
        elif encoder is not None:
            raise InputError("An encoder is used only where its top layers are trained. Set encoder_layers too.")
        rows = replace(self._runner, model=model).training_rows(data, genuine, labels)
        table = rows.table.with_withheld(["tuned_text"], np.isin(rows.fingerprints, encoder_seen))
        self.model = finetuned_model(model, before, replace(rows, table=table), seed)
        return self

    def score(
        self,
        data: Data,
        fake_share: float | None = None,
        precision: float | None = None,
        false_alarms: float | None = None,
        audit: "Data | None" = None,
        genuine: str | None = None,
    ) -> pl.DataFrame:
        """Return each account's `user_id`, `fake_probability`, `verdict`, `kind`, `reasons` and any `screen_name`.

        Args:
            data: The input, in any form that `read_accounts` takes.
            fake_share: The expected share of fakes. By default that of training.
            precision: The lowest probability that is called `fake`.
            false_alarms: The share of genuine accounts that may be called `fake`.
            audit: A file or frame of labels for a random sample of `data`, or a labelled data folder.
            genuine: The label of genuine accounts in `audit`, where its spelling is not a usual one.
        """
        return self.assess(data, fake_share, precision, false_alarms, audit, genuine).scores

    def assess(
        self,
        data: Data,
        fake_share: float | None = None,
        precision: float | None = None,
        false_alarms: float | None = None,
        audit: "Data | None" = None,
        genuine: str | None = None,
    ) -> Assessment:
        """As `score`, but return the threshold, the estimated share of fakes and the drift beside the scores."""
        options = ThresholdOptions(fake_share, precision, false_alarms)
        with self._runner.scorer(data) as scorer:
            return scorer.assess(options, self._runner.audit(scorer, audit, genuine))

    def thresholds(
        self,
        data: Data,
        fake_share: float | None = None,
        precision: float | None = None,
        false_alarms: float | None = None,
        audit: "Data | None" = None,
        genuine: str | None = None,
    ) -> Verdicts:
        """Return the thresholds that `score` uses with the same arguments, for `score_with_features`."""
        options = ThresholdOptions(fake_share, precision, false_alarms)
        if false_alarms is None:
            return self.method.verdicts.with_overrides(fake_share, precision)
        with self._runner.scorer(data) as scorer:
            return scorer.thresholds(options, self._runner.audit(scorer, audit, genuine))[0]

    def predict(self, accounts: Accounts, wanted: np.ndarray) -> Prediction:
        """Return the head's prediction, without verdicts or reasons, for those of `accounts` in the mask `wanted`."""
        with self._runner.scorer(accounts) as scorer:
            return scorer.predict(wanted)

    def suggest(self, data: Data, count: int = 50, genuine: str | None = None, labels: Labels = True) -> pl.DataFrame:
        """Return the unlabelled accounts that are most worth labelling. Filled in, the table serves as `labels`.

        Args:
            data: The input, in any form that `read_accounts` takes.
            count: How many accounts to suggest.
            genuine: The label of genuine accounts, where its spelling is not a usual one.
            labels: A file or frame of the labels given so far.
        """
        accounts = self.read(data, genuine, labels)
        scores, table = self.score_with_features(accounts, self.method.verdicts)
        return select_for_labelling(accounts.users, table, scores, count)

    def sample(self, data: Data, count: int = 400, seed: int = 0) -> pl.DataFrame:
        """Draw a random sample of the accounts that the model was not trained on. Labelled, it serves as `audit`.

        Args:
            data: The input, in any form that `read_accounts` takes.
            count: How many accounts to draw.
            seed: Seed of the draw.
        """
        with self._runner.shards(data) as shards:
            users = shards.whole.users
        return random_sample(users.filter(~self.training.has_seen(users)), count, seed)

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
        with self._runner.shards(data, genuine, labels, for_training=True) as shards:
            rows = self._runner.extraction(self.method.features).training_rows(shards, head.max_unlabelled)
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

    def embed(self, data: Data) -> pl.DataFrame:
        """Return `user_id` and the account network's `embedding` of each account of `data`.

        It is null for an account of which nothing is known. The detector need not be fitted.
        """
        vectors = {name: vector for name in self.method.features if (vector := self.model.group(name).embedding)}
        if not vectors:
            raise InputError(f"The method {self.method.name} has no account network. Use embeddings or network.")
        name, vector = next(iter(vectors.items()))
        with self._runner.shards(data) as shards:
            return pl.concat(self._runner.extraction([name]).map(shards, partial(_embedding_rows, name, vector)))

    def features(self, data: Data) -> pl.DataFrame:
        """Return `user_id` and the scalar features of each account of `data`, with null for missing values.

        They are the method's features, and `interval_error`. The detector need not be fitted.
        """
        with self._runner.shards(data) as shards:
            names = dict.fromkeys([*self.method.features, *["intervals"] * ("created_at" in shards.whole.posts)])
            return pl.concat(
                self._runner.extraction(names, scalars_only=True).map(shards, _scalar_rows), how="diagonal"
            )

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
        return read_accounts(data, genuine, labels, layout=self._runner.layout)

    def feature_table(self, accounts: Accounts, groups: Iterable[str] | None = None) -> FeatureTable:
        """Compute the features of `accounts` for the named feature `groups`, by default those of the method."""
        names = self.method.features if groups is None else groups
        with self._runner.shards(accounts) as shards:
            table = FeatureTable.concat(self._runner.extraction(names).map(shards, join_tables))
        return table.with_groups(groups_of(accounts.users))

    def score_with_features(
        self, data: Data, thresholds: Verdicts, keep: bool = True
    ) -> tuple[pl.DataFrame, FeatureTable]:
        """Return the scores, and the features behind them without the large vector features.

        Args:
            data: The input, in any form that `read_accounts` takes.
            thresholds: The thresholds for verdicts.
            keep: Whether to keep the features. Otherwise the table has only edge keys.
        """
        with self._runner.scorer(data) as scorer:
            scored = scorer.score(thresholds, keep)
        return scored.rows, scored.features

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
        windows = self._runner.extraction([]).windows(accounts)
        ranking = head.ranking(windows, FeatureTable.concat(self._map_for_scoring(accounts, join_tables)))
        for name in self.training.groups if per_post else ():
            windows = replace(windows, posts=self.model.group(name).per_post(windows, self.device))
        return ranking, windows.posts

    def _head(self, ability: Ability) -> Head:
        if ability not in self.model.head.abilities:
            raise InputError(f"The method {self.method.name} cannot do this. Use {_METHODS_THAT_CAN[ability]}.")
        return self.model.head

    @property
    def _runner(self) -> ModelRunner:
        return ModelRunner(self.model, self.run, self.device)

    def _map_for_scoring[Result](self, data: Data, finish: Callable[[Windows, ByGroup], Result]) -> list[Result]:
        with self._runner.scorer(data) as scorer:
            return scorer.extraction.map(scorer.shards, finish)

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


def _embedding_rows(group: str, name: str, windows: Windows, tables: ByGroup) -> pl.DataFrame:
    vector = tables[group].vectors[name]
    embeddings = pl.when(pl.Series(vector.present)).then(pl.Series(vector.values).arr.to_list())
    return windows.users.select("user_id", embedding=embeddings)


def _scalar_rows(windows: Windows, tables: ByGroup) -> pl.DataFrame:
    table = join_tables(windows, tables)
    names = list(dict.fromkeys([*table.scalars, *_ALWAYS_WRITTEN]))
    return windows.users.select("user_id").hstack(pl.DataFrame(table.matrix(names), names, orient="row").fill_nan(None))
