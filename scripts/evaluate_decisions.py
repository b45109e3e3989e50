"""Rebuild the tables of false alarms, the share of fakes, drift and follows.

    python scripts/evaluate_decisions.py DATA [--parts '[false_alarms, farms, graph]']

DATA holds `accounts/`, with a data folder for each labelled set, and `unlabelled/weibo-graph`.
"""

from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
from jsonargparse import auto_cli
from labelled_sets import LabelledSet, percent
from pages import markdown, publish

import trustnet
from trustnet.data.synthetic.farms import follows_with_farms
from trustnet.pipeline.false_alarms import HeldOutScores
from trustnet.pipeline.intervals import Estimate
from trustnet.pipeline.prevalence import estimate_fake_share

PAGE = "docs/decisions.md"
SETS = ["twitter-caverlee", "weibo-spam", "twitter-gilani"]
RATE, SHARES, DRAWS = 0.01, [0.02, 0.2], 1000


def false_alarms(data: Path) -> None:
    """A model of four folds on the fifth, which is an input of its own."""
    rates, shares = [], []
    for name in SETS:
        own = LabelledSet(data / "accounts" / name)
        fold, is_fake = own.accounts.users["fold"].to_numpy(), own.is_fake
        probability, (reached, flagged), covered, drifted = np.zeros(len(fold)), np.zeros((2, len(fold)), bool), 0, 0
        for tested in (fold == each for each in np.unique(fold)):
            found = trustnet.Detector().fit(own.subset(~tested)).assess(own.subset(tested), false_alarms=RATE)
            probability[tested], flagged[tested] = found.scores["fake_probability"], found.scores["verdict"] == "fake"
            reached[tested] = probability[tested] >= found.threshold.probability
            covered += found.fake_share.low <= is_fake[tested].mean() <= found.fake_share.high
            drifted += found.drift.height > 0
        alarms = [f"{reached[~is_fake].mean():.2%}", Estimate.of_proportion(flagged[~is_fake])]
        rates.append([name, f"{(~is_fake).sum():,}", *alarms, *percent(flagged[is_fake].mean()), f"{drifted} of 5"])
        shares.append([name, f"{covered} of 5", *(coverage(probability, is_fake, share) for share in SHARES)])
    header = ["set", "genuine accounts", "at the threshold or above", "called `fake`", "fakes called `fake`"]
    publish(PAGE, "false alarms", markdown([*header, "folds with a drift warning"], rates))
    header = ["set", "folds covered", *(f"simulated, {share:.0%} fake" for share in SHARES)]
    publish(PAGE, "coverage", markdown(header, shares))


def coverage(probability: np.ndarray, is_fake: np.ndarray, share: float) -> str:
    """Draw 100 labels of each class and an input of 2,000 from these scores: how often the interval holds, how wide."""
    rng, classes, fakes = np.random.default_rng(0), [probability[~is_fake], probability[is_fake]], round(2000 * share)
    found = [
        estimate_fake_share(
            np.append(rng.choice(classes[0], 2000 - fakes), rng.choice(classes[1], fakes)),
            HeldOutScores(*(rng.choice(each, 100) for each in classes)),
        )
        for _ in range(DRAWS)
    ]
    low, high = np.array([(each.low, each.high) for each in found]).T
    return f"{np.mean((low <= share) & (share <= high)):.1%}, {100 * np.median(high - low):.0f} points wide"


def farms(data: Path) -> None:
    """Real profiles with made-up follows. Folds 0 and 1 are tested."""
    own = LabelledSet(data / "accounts" / "twitter-gilani")
    part = pl.when(pl.col("fold").is_in(["0", "1"])).then(pl.lit("test")).otherwise(pl.lit("train"))
    users = own.accounts.users.with_columns(fold=part)
    graphs = {
        "none": own.accounts.follows,
        "without farms": follows_with_farms(users["user_id"], np.zeros(users.height, bool)),
        "with the fakes in farms": follows_with_farms(users["user_id"], own.is_fake),
    }
    rows = []
    for name, follows in graphs.items():
        result = trustnet.evaluate({"users": users, "follows": follows})
        rows.append([name, result["auc"], *percent(result["recall_at_1_percent"])])
    publish("docs/follows.md", "farms", markdown(["follows", "AUC", "recall at 1% false alarms"], rows))


def graph(data: Path) -> None:
    """Print the top accounts of a real graph. Its only labels are the general model's, for a random half."""
    accounts = trustnet.read_accounts(data / "unlabelled" / "weibo-graph")
    general = trustnet.load().score(accounts).sample(fraction=0.5, seed=0)
    labels = general.filter(pl.col("verdict") != "uncertain").select("user_id", label="verdict")
    without = replace(accounts, follows=accounts.follows.clear())
    scores, before = (trustnet.Detector().fit(each, labels=labels).score(each) for each in (accounts, without))
    scores = scores.hstack(accounts.users.select("followers", "following", "post_count", "description"))
    scores = scores.with_columns(without_follows=before["fake_probability"]).join(general, "user_id", "anti")
    gain = pl.col("fake_probability") - pl.col("without_follows")
    print(labels["label"].value_counts(), scores.select(moved_by_a_tenth=(gain.abs() > 0.1).sum(), of=pl.len()))
    for key in (pl.col("fake_probability"), gain):
        print(scores.sort(key, descending=True).head(20).drop("user_id", "kind").write_csv(float_precision=2))


PARTS = {part.__name__: part for part in (false_alarms, farms, graph)}


def main(data: Path, parts: list[str] | None = None) -> None:
    for part in parts or PARTS:
        PARTS[part](data)


if __name__ == "__main__":
    auto_cli(main)
