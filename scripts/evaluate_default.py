"""Rebuild the tables of the default detector and of the general model, beside the usual recipes.

    python scripts/evaluate_default.py ACCOUNTS PEERS.py [--parts '[folds, unseen]']

PEERS.py defines `load(folder)`, which gives a feature table, joined texts, is_fake and the users; `PEERS`, a dict of
scikit-learn recipes; and `few_labels(is_fake, draw)`, a mask of the labels that are known.
"""

import runpy
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from jsonargparse import auto_cli
from pages import markdown, publish
from sklearn.metrics import average_precision_score, f1_score, roc_auc_score

from trustnet import Detector, read_accounts
from trustnet.data.text import is_chinese
from trustnet.evaluation.contenders import Contender
from trustnet.evaluation.folds import Folds
from trustnet.evaluation.metrics import calibration_error
from trustnet.extraction import canonical_order, columns_of
from trustnet.features.table import FeatureTable
from trustnet.heads.base import Prediction
from trustnet.method import Method

PAGE, CARD = "docs/results.md", "checkpoints/general/README.md"
NEVER_PRETRAINED = "weibo-rumour"  # its label is about what people said
METHOD = Method.named("trustnet")
FIGURES = {
    "AUC": roc_auc_score,
    "macro-F1": lambda is_fake, score: f1_score(is_fake, score > 0.5, average="macro"),
    "average precision": average_precision_score,
}
COMMON_WORDS = {"English": "the|and|you|is|of", "Italian": "che|di|per|non|il", "French": "les|est|pas|et|une"}


@dataclass
class LabelledSet:
    folder: Path
    peers: dict[str, Any]

    @cached_property
    def accounts(self) -> Any:
        return read_accounts(self.folder)

    @cached_property
    def peer_data(self) -> tuple[Any, ...]:
        return self.peers["load"](self.folder)

    @property
    def is_fake(self) -> np.ndarray:
        return (self.accounts.users["label"] != "genuine").to_numpy()

    def table(self, *groups: str) -> FeatureTable:
        return Detector("full").feature_table(self.accounts, groups or METHOD.features)

    def out_of_fold(self, table: FeatureTable, labels: pl.Series | None = None) -> Prediction:
        """As `trustnet evaluate` predicts, in the order of the file."""
        users = self.accounts.users if labels is None else self.accounts.users.with_columns(label=labels)
        order = canonical_order(users)
        found, back = Folds.of(users[order]).predict(Contender.of_method(METHOD, table.take(order))), order.argsort()
        return Prediction(found.fake_probability[back], found.evidence[back], found.kind[back], found.strange[back])

    @cached_property
    def default(self) -> Prediction:
        return self.out_of_fold(self.table())

    def peer_scores(self) -> dict[str, np.ndarray]:
        (table, text, is_fake, users), scores = self.peer_data, {}
        for name, make in self.peers["PEERS"].items():
            if name != "tf-idf" or text.any():
                rows, scores[name] = text if name == "tf-idf" else table, np.zeros(len(is_fake))
                for fold in users.fold.unique():
                    test = (users.fold == fold).to_numpy()
                    scores[name][test] = make().fit(rows[~test], is_fake[~test]).predict_proba(rows[test])[:, 1]
        return scores

    def slices(self) -> dict[str, np.ndarray]:
        """By the commonest language of an account's posts, as a few common words show it, and by their number."""
        users, posts, found = self.accounts.users.select("user_id"), self.accounts.posts, {}
        if "text" in posts:
            text = pl.col("text")
            by_words = (
                pl.when(text.str.contains(rf"(?i)\b({words})\b")).then(pl.lit(name))
                for name, words in COMMON_WORDS.items()
            )
            language = pl.coalesce(pl.when(is_chinese(text)).then(pl.lit("Chinese")), *by_words)
            main = posts.group_by("user_id").agg(language=language.drop_nulls().mode().sort().first())
            spoken = users.join(main, "user_id", "left", maintain_order="left")["language"].fill_null("other")
            found |= {name: (spoken == name).to_numpy() for name in ("Chinese", *COMMON_WORDS, "other")}
        counts = users.join(posts.group_by("user_id").len(), "user_id", "left", maintain_order="left")["len"].fill_null(
            0
        )
        levels = {"under 10 posts": counts < 10, "10 to 39": counts.is_between(10, 39), "40 or more": counts >= 40}
        return found | {name: rows.to_numpy() for name, rows in levels.items()}


def paired(figure: Any, is_fake: np.ndarray, ours: np.ndarray, theirs: np.ndarray) -> str:
    """The difference, with a 95% interval from 500 draws of the same accounts for both."""
    rng, classes = np.random.default_rng(0), [np.flatnonzero(is_fake), np.flatnonzero(~is_fake)]
    draws = (np.concatenate([rng.choice(rows, len(rows)) for rows in classes]) for _ in range(500))
    gains = [figure(is_fake[rows], ours[rows]) - figure(is_fake[rows], theirs[rows]) for rows in draws]
    return "{:+.3f} ({:+.3f} to {:+.3f})".format(
        figure(is_fake, ours) - figure(is_fake, theirs), *np.quantile(gains, [0.025, 0.975])
    )


def false_alarms(own: LabelledSet, verdict: np.ndarray) -> list[str]:
    genuine = {name: rows & ~own.is_fake for name, rows in own.slices().items()}
    names = ["Chinese", *COMMON_WORDS, "other", "under 10 posts", "10 to 39", "40 or more"]
    return [
        f"{(verdict[genuine[n]] == 'fake').sum()} / {genuine[n].sum():,}" if np.any(genuine.get(n)) else ""
        for n in names
    ]


def shares(own: LabelledSet, verdict: np.ndarray) -> list[str]:
    flagged = verdict == "fake"
    return [f"{rows.mean():.1%}" for rows in (flagged[~own.is_fake], flagged[own.is_fake], verdict == "uncertain")]


SLICES = ["set", "Chinese", *COMMON_WORDS, "other or no text", "under 10 posts", "10 to 39", "40 or more"]
SHARES = ["genuine called `fake`", "fakes called `fake`", "`uncertain`"]


def by_folds(sets: dict[str, LabelledSet]) -> None:
    against, verdicts, alarms = [], [], []
    for name, own in sets.items():
        ours, theirs, is_fake = own.default.fake_probability, own.peer_scores(), own.is_fake
        for title, figure in FIGURES.items():
            best = max(theirs, key=lambda peer: figure(is_fake, theirs[peer]))
            gain = paired(figure, is_fake, ours, theirs[best])
            against.append([name, title, figure(is_fake, ours), f"{figure(is_fake, theirs[best]):.3f}, {best}", gain])
        verdict, shuffled = METHOD.verdicts.of(own.default), own.accounts.users["label"].shuffle(0)
        by_chance = roc_auc_score(shuffled != "genuine", own.out_of_fold(own.table(), shuffled).fake_probability)
        verdicts.append([name, calibration_error(is_fake, ours), *shares(own, verdict), by_chance])
        alarms.append([name, *false_alarms(own, verdict)])
    publish(
        PAGE,
        "peers",
        markdown(["set", "figure", "trustnet", "best usual recipe", "difference (95% interval)"], against),
    )
    publish(PAGE, "verdicts", markdown(["set", "calibration error", *SHARES, "AUC on shuffled labels"], verdicts))
    publish(PAGE, "alarms", markdown(SLICES, alarms))


def ablations(sets: dict[str, LabelledSet]) -> None:
    changes = {
        f"without {group}": [each for each in METHOD.features if each != group]
        for group in ("profile", "timing", "content", "ngrams", "coordination")
    }
    changes |= {
        f"with {' and '.join(groups)}": [*METHOD.features, *groups]
        for groups in (["intervals"], ["semantics"], ["intervals", "semantics"])
    }
    columns = []
    for own in sets.values():
        whole, cells = own.table(), []
        base = roc_auc_score(own.is_fake, own.default.fake_probability)
        for groups in changes.values():
            table = own.table(*groups)
            is_same = (table.known_numbers(), list(table.blocks)) == (whole.known_numbers(), list(whole.blocks))
            is_empty = not table.known_numbers() and not table.blocks
            cells.append(
                ""
                if is_same or is_empty
                else f"{roc_auc_score(own.is_fake, own.out_of_fold(table).fake_probability) - base:+.4f}"
            )
        columns.append(cells)
    publish(PAGE, "ablations", markdown(["change in AUC", *sets], zip(changes, *columns, strict=True)))


def unseen(sets: dict[str, LabelledSet]) -> None:
    """Each set is scored, and then fine-tuned on, by a general model that was trained without it."""
    unlabelled, alarms, tuned = [], [], []
    for name, own in sets.items():
        base = Detector("general").fit(
            [sets[other].accounts for other in sets if other not in (name, NEVER_PRETRAINED)]
        )
        scores = base.score(own.accounts)
        verdict = scores["verdict"].to_numpy()
        unlabelled.append([name, roc_auc_score(own.is_fake, scores["fake_probability"]), *shares(own, verdict)])
        alarms.append([name, *false_alarms(own, verdict)])
        table, ours, forest, errors = own.peer_data[0], [], [], []
        for draw in range(5):
            known, users = own.peers["few_labels"](own.is_fake, draw), own.accounts.users
            few = {
                "users": users.with_columns(label=pl.when(pl.Series(known)).then("label")),
                "posts": own.accounts.posts,
            }
            probability = Detector(base.model).finetune(few).score(own.accounts)["fake_probability"].to_numpy()[~known]
            theirs = (
                own.peers["PEERS"]["feature forest"]()
                .fit(table[known], own.is_fake[known])
                .predict_proba(table[~known])
            )
            ours.append(roc_auc_score(own.is_fake[~known], probability))
            forest.append(roc_auc_score(own.is_fake[~known], theirs[:, 1]))
            errors.append(calibration_error(own.is_fake[~known], probability))
        gains = np.subtract(ours, forest)
        gain = f"{gains.mean():+.3f} ± {2.776 * gains.std(ddof=1) / 5**0.5:.3f}"  # Student's t, for five draws
        tuned.append(
            [name, np.mean(ours), np.mean(forest), gain, (1 - np.mean(ours)) / (1 - np.mean(forest)), np.mean(errors)]
        )
    tuned.append(["mean", "", "", "", np.mean([row[4] for row in tuned]), ""])
    publish(CARD, "unlabelled", markdown(["set left out", "AUC", *SHARES], unlabelled))
    publish(CARD, "alarms", markdown(SLICES, alarms))
    header = [
        "set left out",
        "AUC",
        "forest's AUC",
        "difference (95% interval)",
        "ratio of 1 - AUC",
        "calibration error",
    ]
    publish(PAGE, "finetuned", markdown(header, tuned))


def moved(sets: dict[str, LabelledSet]) -> None:
    """A model of one set on each of the others, where it should not dare to say `fake`."""
    rows = []
    for name, own in sets.items():
        detector, cells = Detector().fit(own.accounts), []
        for other in sets.values():
            is_usable = other is not own and set(detector.training.columns) & set(columns_of(other.accounts))
            cells.append(shares(other, detector.score(other.accounts)["verdict"].to_numpy())[0] if is_usable else "")
        rows.append([name, *cells])
    publish(PAGE, "moved", markdown(["trained on", *sets], rows))


def seen(sets: dict[str, LabelledSet]) -> None:
    """The general model on its own platforms: trained on four folds of every set, and scored on the fifth."""
    sets = {name: own for name, own in sets.items() if name != NEVER_PRETRAINED}
    parts: dict[str, list[pl.DataFrame]] = {name: [] for name in sets}
    for fold in "01234":
        tested = pl.col("fold") == fold
        training = [
            {
                "users": (users := own.accounts.users.filter(~tested)),
                "posts": own.accounts.posts.join(users, "user_id", "semi"),
            }
            for own in sets.values()
        ]
        detector = Detector("general").fit(training)
        for name, own in sets.items():
            parts[name].append(detector.score(own.accounts).filter(own.accounts.users["fold"] == fold))
    rows = []
    for name, own in sets.items():
        scores = own.accounts.users.join(pl.concat(parts[name]), "user_id", maintain_order="left")
        rows.append(
            [name, roc_auc_score(own.is_fake, scores["fake_probability"]), *shares(own, scores["verdict"].to_numpy())]
        )
    publish(CARD, "seen", markdown(["set", "AUC", *SHARES], rows))


PARTS = {"folds": by_folds, "ablations": ablations, "unseen": unseen, "seen": seen, "moved": moved}


def main(accounts: Path, peers: Path, parts: list[str] | None = None) -> None:
    recipes = runpy.run_path(str(peers))
    sets = {folder.name: LabelledSet(folder, recipes) for folder in sorted(accounts.iterdir()) if folder.is_dir()}
    for part in parts or PARTS:
        PARTS[part](sets)


if __name__ == "__main__":
    auto_cli(main)
