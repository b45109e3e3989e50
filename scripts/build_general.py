"""Train the general model, and rebuild the tables of its card.

    python scripts/build_general.py DATA [--parts '[model, unseen]']

DATA holds `accounts/`, with a data folder for each labelled set, and `unlabelled/weibo-2024`.
"""

import shutil
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

import numpy as np
import peers
import polars as pl
from jsonargparse import auto_cli
from labelled_sets import SHARES, SLICES, LabelledSet, labelled_sets, percent
from pages import markdown, mean_and_interval, publish
from sklearn.metrics import roc_auc_score

from trustnet import Detector
from trustnet.core.shipped import GENERAL_MODEL
from trustnet.evaluation.crawl_changes import changed_crawls
from trustnet.evaluation.metrics import calibration_error
from trustnet.features.table import EMBEDDING, FeatureTable
from trustnet.pipeline.config import RunSettings
from trustnet.pipeline.extraction import TrainingRows, canonical_order
from trustnet.pipeline.learning import fitted_model
from trustnet.pipeline.method import Method
from trustnet.pipeline.model_runner import ModelRunner

CARD = "checkpoints/general/README.md"
NEVER_TRAINED_ON = "weibo-rumour"  # its label is about what people said
CRAWL = "weibo-2024"
RARE = 0.03

Draw = tuple[np.ndarray, np.ndarray]  # which accounts were labelled, and the probabilities of the others


class Build:
    def __init__(self, data: Path) -> None:
        self.sets, self.crawl = labelled_sets(data / "accounts"), LabelledSet(data / "unlabelled" / CRAWL)
        self.trained_on = [name for name in self.sets if name != NEVER_TRAINED_ON]
        # Half of the crawl trains, and the other half shows what the model does with ordinary accounts.
        self.is_unseen = self.crawl.accounts.users["user_id"].rank().to_numpy() % 2 == 0
        self._fit, self.rows = cache(self._fit), cache(self.rows)
        self._model = Detector("general").model

    def others(self, left_out: str | None) -> tuple[str, ...]:
        """The sets of one source in two languages are left out together."""
        source = left_out and left_out.removesuffix("-en").removesuffix("-es")
        return tuple(name for name in self.trained_on if not (source and name.startswith(source)))

    def without(self, left_out: str | None, network: bool = True) -> Detector:
        return self._fit(self.others(left_out), network)

    def rows(self, name: str) -> TrainingRows:
        """A set's features, as `Detector.fit` computes them, but only once for all fits."""
        accounts = self.sets[name].accounts if name in self.sets else self.crawl.subset(~self.is_unseen)
        return ModelRunner(self._model, RunSettings(), "auto").training_rows(accounts, None, True, need_labels=False)

    def table(self, name: str) -> FeatureTable:
        """The same features, in the order of the file."""
        return self.rows(name).table.take(canonical_order(self.sets[name].accounts.users).argsort())

    def _fit(self, names: tuple[str, ...], network: bool) -> Detector:
        sets = list(map(self.rows, (*names, CRAWL)))
        sets = sets if network else [replace(rows, table=rows.table.without([EMBEDDING])) for rows in sets]
        return Detector(fitted_model(self._model, sets, None))

    def from_50_labels(self, name: str, table: FeatureTable, network: bool = True) -> Iterator[Draw]:
        """Fine-tune the model that lacks the set `name` on each of five draws of labels, with the features `table`."""
        own, base = self.sets[name], self.without(name, network).model.head
        table = table if network else table.without([EMBEDDING])
        for draw in range(5):
            known = peers.few_labels(own.is_fake, draw)
            labels = own.accounts.users["label"].set(pl.Series(~known), None)
            kept = known | (np.random.default_rng(draw).permutation(len(known)) < base.max_unlabelled)
            head = base.finetuned(table.take(kept), labels.filter(kept), np.zeros(kept.sum(), bool))
            yield known, head.predict(table.take(~known)).fake_probability

    def default_features(self, name: str) -> FeatureTable:
        """The features that `finetune` computes: the general model's, and those that the default method adds."""
        added = [group for group in Method.named("trustnet").features if group not in self._model.method.features]
        return self.table(name) | Detector().feature_table(self.sets[name].accounts, added)


def model(build: Build) -> None:
    with tempfile.TemporaryDirectory() as folder:
        build.without(None).save(folder)
        shutil.copytree(folder, GENERAL_MODEL, ignore=shutil.ignore_patterns("README.md"), dirs_exist_ok=True)


def unseen(build: Build) -> None:
    figures, alarms = {}, []
    for name, own in build.sets.items():
        detector = build.without(name)
        prediction, thresholds = detector.model.head.predict(build.table(name)), detector.method.verdicts
        rare = thresholds.with_overrides(RARE, None)
        verdict, rare = thresholds.of(prediction), rare.of(rare.at_fake_share(prediction, detector.training.fake_share))
        others = [(build.sets[other].plain_features, build.sets[other].is_fake) for other in build.others(name)]
        ranked = (prediction.fake_probability, peers.pooled_forest(others, own.plain_features))
        figures[name] = [
            *map(partial(roc_auc_score, own.is_fake), ranked),
            *own.shares(verdict),
            *own.shares(rare)[:2],
        ]
        alarms.append([name, *own.false_alarms(verdict)])
    apart = {NEVER_TRAINED_ON: figures.pop(NEVER_TRAINED_ON)}
    rows = []
    for name, (*row, wrong, caught) in (figures | {"**mean**": np.mean(list(figures.values()), 0)} | apart).items():
        precision = RARE * caught / (RARE * caught + (1 - RARE) * wrong) if caught + wrong else None
        rows.append([name, *row[:2], *percent(*row[2:], caught), "" if precision is None else f"{precision:.0%}"])
    header = ["set left out", "AUC", "pooled forest", *SHARES, "at 3%: fakes called `fake`", "at 3%: precision"]
    publish(CARD, "unseen", markdown(header, rows))
    publish(CARD, "alarms", markdown(["set", *SLICES], alarms))


def ordinary(build: Build) -> None:
    accounts = build.crawl.subset(build.is_unseen)
    verdict, verified = build.without(None).score(accounts)["verdict"], accounts.users["verified"]
    unmarked = build.without(None).score({"users": accounts.users.drop("verified"), "posts": accounts.posts})["verdict"]
    groups = {
        "all": verdict,
        "verified": verdict.filter(verified),
        "verified, with that column removed": unmarked.filter(verified),
    }
    rows = [
        [name, len(own), *percent((own == "fake").mean(), (own == "uncertain").mean())] for name, own in groups.items()
    ]
    publish(CARD, "ordinary", markdown(["accounts", "count", "`fake`", "`uncertain`"], rows))


def changes(build: Build) -> None:
    columns = {}
    for name in (CRAWL, "weibo-spam", "twitter-llm", "twitter-cresci15", "twitter-caverlee", "reddit-timing"):
        own, detector = build.sets.get(name, build.crawl), build.without(name)
        accounts, genuine = own.accounts, build.is_unseen if name == CRAWL else ~own.is_fake
        before = detector.score(accounts)["verdict"] == "fake"
        after = {change: detector.score(crawl)["verdict"] == "fake" for change, crawl in changed_crawls(accounts)}
        columns[name] = {change: f"{(now & ~before).filter(genuine).mean():.1%}" for change, now in after.items()}
    rows = [[change, *(own.get(change, "") for own in columns.values())] for change in columns[CRAWL]]
    publish(CARD, "changes", markdown(["change of crawl", *columns], rows))
    spam, rows = build.sets["weibo-spam"], []
    for name, counts in {"150 posts": {"post_count": 150}, "80 posts, level 2": {"post_count": 80, "level": 2}}.items():
        light = {"users": spam.accounts.users.with_columns(**counts), "posts": spam.accounts.posts}
        verdicts = (build.without(left_out).score(light)["verdict"].to_numpy() for left_out in (None, "weibo-spam"))
        rows.append([name, *percent(*(spam.shares(verdict)[0] for verdict in verdicts))])
    publish(CARD, "light", markdown(["profile", "the shipped model", "with weibo-spam left out"], rows))


def finetuned(build: Build) -> None:
    rows = [
        [name, *_beside_forest(own, build.from_50_labels(name, build.default_features(name)))]
        for name, own in build.sets.items()
    ]
    rows.append(["**mean**", "", "", "", np.mean([row[4] for row in rows]), ""])
    profiles = LabelledSet(build.sets["weibo-spam"].folder / "users.csv")
    table = Detector(build.without(None).model.with_default_features()).feature_table(profiles.accounts)
    rows.append(["weibo-spam, profiles alone", *_beside_forest(profiles, build.from_50_labels("weibo-spam", table))])
    header = ["set left out", "AUC", "forest", "difference (95% interval)", "ratio of 1 - AUC", "calibration error"]
    publish(CARD, "finetuned", markdown(header, rows))


def _beside_forest(own: LabelledSet, results: Iterator[Draw]) -> list[object]:
    draws, plain = [], own.plain_features.to_numpy()
    for known, ours in results:
        theirs = peers.forest().fit(plain[known], own.is_fake[known]).predict_proba(plain[~known])[:, 1]
        truth = own.is_fake[~known]
        draws.append([roc_auc_score(truth, ours), roc_auc_score(truth, theirs), calibration_error(truth, ours)])
    (auc, forest, error), gains = np.mean(draws, 0), np.array(draws) @ [1, -1, 0]
    return [auc, forest, mean_and_interval(gains), (1 - auc) / (1 - forest), error]


PARTS = {part.__name__: part for part in (model, ordinary, unseen, changes, finetuned)}


def main(data: Path, parts: list[str] | None = None) -> None:
    build = Build(data)
    for part in parts or PARTS:
        PARTS[part](build)


if __name__ == "__main__":
    auto_cli(main)
