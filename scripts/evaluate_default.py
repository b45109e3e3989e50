"""Rebuild the tables of the default detector, beside the usual recipes.

    python scripts/evaluate_default.py DATA [--parts '[folds, changes]']

DATA holds `accounts/`, with a data folder for each labelled set.
"""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import peers
from jsonargparse import auto_cli
from labelled_sets import SHARES, SLICES, LabelledSet, labelled_sets, percent
from pages import markdown, publish
from sklearn.metrics import average_precision_score, f1_score, roc_auc_score
from sklearn.model_selection import PredefinedSplit, cross_val_predict

from trustnet import Detector
from trustnet.evaluation.crawl_changes import changed_crawls
from trustnet.evaluation.estimators import Estimator
from trustnet.evaluation.folds import Folds
from trustnet.evaluation.metrics import calibration_error
from trustnet.features.table import FeatureTable
from trustnet.heads.base import Prediction
from trustnet.pipeline.extraction import canonical_order, columns_of
from trustnet.pipeline.method import Method

PAGE = "docs/results.md"
METHOD = Method.named("trustnet")
FIGURES = {
    "AUC": roc_auc_score,
    "macro-F1": lambda is_fake, score: f1_score(is_fake, score > 0.5, average="macro"),
    "average precision": average_precision_score,
}
# The other sets have no posts, or take many times as long.
SMALL_SETS = ["reddit-timing", "twitter-cresci15", "twitter-llm", "weibo-rumour", "weibo-spam"]
ABLATED_SETS = ["twitter-llm", "weibo-rumour", "weibo-spam"]
HARD_SETS = [f"twitter-{name}" for name in ("caverlee", "gilani", "pan19-en", "pan19-es", "recrawl")]
HARD_SETS += ["weibo-rumour", "weibo-spam"]

Sets = dict[str, LabelledSet]


def features(own: LabelledSet, *groups: str) -> FeatureTable:
    return Detector().feature_table(own.accounts, groups or METHOD.features)


def out_of_fold(own: LabelledSet, table: FeatureTable, method: Method = METHOD) -> Prediction:
    """As `trustnet evaluate` predicts, in the order of the file."""
    order = canonical_order(users := own.accounts.users)
    return Folds.of(users[order]).predict(Estimator.of_method(method, table.take(order))).take(order.argsort())


def peer_scores(own: LabelledSet) -> dict[str, np.ndarray]:
    inputs = [(peers.ON_FEATURES, own.plain_features.to_numpy())]
    inputs += [(peers.ON_TEXT, peers.joined_texts(own.accounts))] if "text" in own.accounts.posts else []
    folds = PredefinedSplit(own.accounts.users["fold"].cast(int))
    return {
        name: cross_val_predict(make(), rows, own.is_fake, cv=folds, method="predict_proba")[:, 1]
        for recipes, rows in inputs
        for name, make in recipes.items()
    }


def paired(figure: Callable[..., float], is_fake: np.ndarray, ours: np.ndarray, theirs: np.ndarray) -> str:
    """The difference, with a 95% interval from 300 draws of the same accounts for both."""
    rng, classes = np.random.default_rng(0), [np.flatnonzero(is_fake), np.flatnonzero(~is_fake)]
    draws = (np.concatenate([rng.choice(rows, len(rows)) for rows in classes]) for _ in range(300))
    gains = [figure(is_fake[rows], ours[rows]) - figure(is_fake[rows], theirs[rows]) for rows in draws]
    return "{:+.3f} ({:+.3f} to {:+.3f})".format(
        figure(is_fake, ours) - figure(is_fake, theirs), *np.quantile(gains, [0.025, 0.975])
    )


def folds(sets: Sets) -> None:
    against, verdicts, alarms = [], [], []
    for name, own in sets.items():
        prediction, theirs, is_fake = out_of_fold(own, features(own)), peer_scores(own), own.is_fake
        ours, verdict = prediction.fake_probability, METHOD.verdicts.of(prediction)
        for title, figure in FIGURES.items():
            best = max(theirs, key=lambda peer: figure(is_fake, theirs[peer]))
            gain = paired(figure, is_fake, ours, theirs[best])
            against.append([name, title, figure(is_fake, ours), f"{figure(is_fake, theirs[best]):.3f}, {best}", gain])
        verdicts.append([name, calibration_error(is_fake, ours), *percent(*own.shares(verdict))])
        alarms.append([name, *own.false_alarms(verdict)])
    publish(
        PAGE,
        "peers",
        markdown(["set", "figure", "trustnet", "best usual recipe", "difference (95% interval)"], against),
    )
    publish(PAGE, "verdicts", markdown(["set", "calibration error", *SHARES], verdicts))
    publish(PAGE, "alarms", markdown(["set", *SLICES], alarms))


def mistakes(sets: Sets) -> None:
    """How much of the default's error comes from accounts that the two best recipes get wrong too."""
    rows = []
    for name in HARD_SETS:
        own, is_fake = sets[name], sets[name].is_fake
        ours = out_of_fold(own, features(own)).fake_probability
        recipes = sorted(peer_scores(own).values(), key=partial(roc_auc_score, is_fake))[-2:]
        # An account is wrong where it outranks a fifth of the other class.
        wrong = np.all([_outranked(is_fake, scores) > 0.2 for scores in (ours, *recipes)], 0)
        error, left = (1 - roc_auc_score(is_fake[kept], ours[kept]) for kept in (slice(None), ~wrong))
        ratio = error / (1 - roc_auc_score(is_fake, recipes[-1]))
        rows.append([name, ratio, *percent(wrong[is_fake].mean(), wrong[~is_fake].mean(), 1 - left / error)])
    rows.append(["**mean**", np.mean([row[1] for row in rows]), "", "", ""])
    header = ["set", "1 - AUC, over the best recipe's", "fakes that all miss", "genuine accounts that all miss"]
    publish(PAGE, "mistakes", markdown([*header, "their share of our error"], rows))


def _outranked(is_fake: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """The share of the other class with which each account is in the wrong order."""
    fakes, genuine = np.sort(scores[is_fake]), np.sort(scores[~is_fake])
    above = 1 - np.searchsorted(genuine, scores, "right") / len(genuine)
    return np.where(is_fake, above, np.searchsorted(fakes, scores) / len(fakes))


def changes(sets: Sets) -> None:
    """A model of three folds on the other two, as other crawls would give them."""
    columns = {}
    for name in SMALL_SETS:
        own = sets[name]
        tested = own.accounts.users["fold"].is_in(["3", "4"]).to_numpy()
        detector, crawls = Detector().fit(own.subset(~tested)), dict(changed_crawls(own.accounts))
        before = detector.score(own.accounts)["verdict"] == "fake"
        columns[name] = {}
        for change, crawl in ({"none": own.accounts} | crawls).items():
            now = detector.score(crawl)["verdict"] == "fake"
            shares = (now & ~before).filter(tested & ~own.is_fake).mean(), now.filter(tested & own.is_fake).mean()
            columns[name][change] = "{:.1%} / {:.0%}".format(*shares)
    rows = [[change, *(own.get(change, "") for own in columns.values())] for change in columns["weibo-spam"]]
    publish(PAGE, "changes", markdown(["change of crawl", *columns], rows))


def ablations(sets: Sets) -> None:
    choices = {
        f"without {group}": [each for each in METHOD.features if each != group]
        for group in ("profile", "timing", "content", "style", "ngrams", "coordination")
    }
    columns = []
    for own in map(sets.get, ABLATED_SETS):
        whole, cells = features(own), []
        base = roc_auc_score(own.is_fake, out_of_fold(own, whole).fake_probability)
        for groups in choices.values():
            table = features(own, *groups)
            signals = [*table.known_scalars(), *table.vectors]
            is_new = signals and signals != [*whole.known_scalars(), *whole.vectors]
            cells.append(
                f"{roc_auc_score(own.is_fake, out_of_fold(own, table).fake_probability) - base:+.4f}" if is_new else ""
            )
        columns.append(cells)
    publish(PAGE, "ablations", markdown(["change in AUC", *ABLATED_SETS], zip(choices, *columns, strict=True)))


def moved(sets: Sets) -> None:
    """A model of one set on each of the others, where it should not dare to say `fake`."""
    rows = []
    for name in SMALL_SETS:
        detector, cells = Detector().fit(sets[name].accounts), []
        for other in map(sets.get, SMALL_SETS):
            is_usable = other is not sets[name] and set(detector.training.columns) & set(columns_of(other.accounts))
            cells += (
                percent(other.shares(detector.score(other.accounts)["verdict"].to_numpy())[0]) if is_usable else [""]
            )
        rows.append([name, *cells])
    publish(PAGE, "moved", markdown(["trained on", *SMALL_SETS], rows))


PARTS = {part.__name__: part for part in (folds, mistakes, changes, moved, ablations)}


def main(data: Path, parts: list[str] | None = None) -> None:
    sets = labelled_sets(data / "accounts")
    for part in parts or PARTS:
        PARTS[part](sets)


if __name__ == "__main__":
    auto_cli(main)
