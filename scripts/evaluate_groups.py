"""Grade `trustnet groups` on planted rings and on real accounts, and write the tables of docs/papers-results.md.

python scripts/evaluate_groups.py DATA
"""

import tempfile
from pathlib import Path
from typing import get_args

import numpy as np
import polars as pl
from benchmarks.measuring import command
from jsonargparse import auto_cli
from pages import markdown, publish

from trustnet import find_groups, read_accounts
from trustnet.data.accounts import Accounts
from trustnet.data.synthetic.rings import Kind, posts_in_common

PAGE = "docs/papers-results.md"
RINGS = [("weibo-spam", size) for size in (5, 10, 150)] + [("twitter-caverlee", size) for size in (5, 10, 2000, 5000)]
PARTICIPATION = [(3, 5), (4, 5), (6, 10), (6, 8), (8, 10)]  # each member does so many of so many acts
LABELLED = ["weibo-spam", "weibo-rumour", "twitter-cresci15", "twitter-llm", "twitter-caverlee", "reddit-timing"]
CRAWLS = ["twitter-ira", "weibo-2024"]


def main(data: Path, users: int = 100_000, rings: int = 200, seed: int = 0) -> None:
    """Rebuild each table.

    Args:
        data: The folder that holds accounts/ and unlabelled/.
        users: How many synthetic accounts the run at scale has.
        rings: How many rings are planted among them.
        seed: Decides the members and their acts.
    """
    sets = {name: read_accounts(data / "accounts" / name) for name in LABELLED}
    rng = np.random.default_rng(seed)
    rows = [
        [name, f"{size:,}", *(planted(sets[name], size, kind, rng) for kind in get_args(Kind))] for name, size in RINGS
    ]
    publish(PAGE, "planted-rings", markdown(["among", "ring", *get_args(Kind)], rows))
    rows = [[name, *by_label(accounts)] for name, accounts in sets.items()]
    publish(PAGE, "labelled-groups", markdown(["set", "groups", "genuine accounts in one", "fakes in one"], rows))
    rows = [[name, *in_crawl(read_accounts(data / "unlabelled" / name))] for name in CRAWLS]
    publish(PAGE, "crawl-groups", markdown(["crawl", "groups", "accounts in one", "the largest"], rows))
    header = ["accounts", "rings", "precision of pairs", "recall of pairs", "time and peak memory"]
    publish(PAGE, "synthetic-rings", markdown(header, [at_scale(users, rings, seed)]))


def planted(accounts: Accounts, size: int, kind: Kind, rng: np.random.Generator) -> str:
    """How many trials gave the ring as one group, with the mean precision and recall of the best group."""
    genuine, scores = accounts.users.filter(label="genuine")["user_id"].sort(), []
    for each, among in PARTICIPATION:
        members = genuine.gather(rng.permutation(len(genuine))[:size])
        takes_part = rng.random((size, among)).argsort(1) < each
        extra = posts_in_common(members, takes_part, kind, accounts.posts["created_at"].sort(), rng)
        found = find_groups({"users": accounts.users, "posts": pl.concat([accounts.posts, extra], how="diagonal")})
        hits = found.filter(pl.col("user_id").is_in(members.implode())).group_by("group", "group_size").len()
        _, group_size, right = max(hits.rows(), key=lambda row: (row[2], -row[1]), default=(0, 1, 0))
        scores.append((right / group_size, right / size))
    precision, recall = np.mean(scores, 0)
    return f"{(np.min(scores, 1) >= 0.9).sum()} ({precision:.2f}, {recall:.2f})"


def by_label(accounts: Accounts) -> list[object]:
    found = find_groups(accounts)
    is_member, is_genuine = (
        accounts.users["user_id"].is_in(found["user_id"].implode()),
        accounts.users["label"] == "genuine",
    )
    shares = (f"{(is_member & rows).sum():,} of {rows.sum():,}" for rows in (is_genuine, ~is_genuine))
    return [found["group"].n_unique(), *shares]


def in_crawl(accounts: Accounts) -> list[object]:
    found = find_groups(accounts)
    sizes = found.unique("group", maintain_order=True)["group_size"]
    return [len(sizes), f"{found.height:,} of {accounts.users.height:,}", ", ".join(map(str, sizes.head(5)))]


def at_scale(users: int, rings: int, seed: int) -> list[object]:
    with tempfile.TemporaryDirectory() as scratch:
        data, out = Path(scratch) / "data", Path(scratch) / "groups.parquet"
        command("synth", "--users", users, "--rings", rings, "--seed", seed, "--out", data)
        cost = command("groups", data, "--out", out)
        found, truth = pl.read_parquet(out), pl.read_csv(data / "rings.csv")

    def pairs(rows: pl.DataFrame, *by: str) -> int:
        return rows.group_by(by).len().select((pl.col("len") * (pl.col("len") - 1) // 2).sum()).item()

    right = pairs(found.join(truth, on="user_id"), "group", "ring")
    return [f"{users:,}", rings, right / pairs(found, "group"), right / pairs(truth, "ring"), cost]


if __name__ == "__main__":
    auto_cli(main)
