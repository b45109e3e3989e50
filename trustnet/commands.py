"""The commands. Their signatures and docstrings are the flags and the help; their imports wait until they run."""

import json
from pathlib import Path

from trustnet.errors import InputError


def train(
    data: Path,
    *,
    out: Path,
    method: str = "trustnet",
    config: Path | None = None,
    genuine: str | None = None,
    device: str = "auto",
) -> str:
    """Train a detector on labelled accounts.

    Args:
        out: The model folder to write.
        method: trustnet, mapm, deeptrust, ucssvm or egsla.
        config: A YAML file whose top-level keys replace those of the method.
        genuine: The label of genuine accounts, where its spelling is not a usual one.
        device: auto, cpu, cuda or cuda:N.
    """
    from trustnet.atomic import require_replaceable
    from trustnet.checkpoint import MANIFEST
    from trustnet.data.accounts import read_accounts
    from trustnet.detector import Detector

    require_replaceable(out, MANIFEST)
    accounts = read_accounts(data, genuine)
    Detector(method, config, device).fit(accounts).save(out)
    return f"Wrote the model to {out}."


def score(data: Path, *, model: Path, out: Path, device: str = "auto") -> str:
    """Give each account a probability of being fake, a verdict and the reasons.

    Args:
        model: A folder that `train` wrote.
        out: The table to write: .csv, .tsv, .parquet or .jsonl.
        device: auto, cpu, cuda or cuda:N.
    """
    from trustnet.data.writing import check_output, write_table
    from trustnet.detector import Detector

    check_output(out, data)
    scores = Detector.load(model, device).score(data)
    write_table(scores, out)
    counts = scores["verdict"].value_counts().sort("verdict").rows()
    return f"Wrote {out}: {', '.join(f'{count:,} {verdict}' for verdict, count in counts)}."


def cluster(
    data: Path,
    *,
    out: Path,
    method: str = "mapm",
    clusters: int | None = None,
    config: Path | None = None,
    model: Path | None = None,
    save: Path | None = None,
    genuine: str | None = None,
    device: str = "auto",
) -> str:
    """Group accounts by behaviour. It needs no labels.

    Args:
        out: The table to write: .csv, .tsv, .parquet or .jsonl.
        method: mapm for the paper's numbers, or embeddings for the learned ones.
        clusters: How many clusters to make, in place of the method's three.
        config: A YAML file whose top-level keys replace those of the method.
        model: Assign the accounts to the clusters of this model folder, without refitting.
        save: Keep the clusters as this model folder.
        genuine: The label of genuine accounts, where its spelling is not a usual one.
        device: auto, cpu, cuda or cuda:N.
    """
    from trustnet.atomic import require_replaceable
    from trustnet.checkpoint import MANIFEST
    from trustnet.data.writing import check_output, write_table
    from trustnet.detector import Detector
    from trustnet.display import show_portraits

    check_output(out, data)
    if model is not None:
        if clusters is not None or config or save:
            raise InputError("--model assigns to clusters that exist. Leave out --clusters, --config and --save.")
        detector = Detector.load(model, device)
        rows = detector.assign(data)
    else:
        if save is not None:
            require_replaceable(save, MANIFEST)
        detector = Detector(method, config, device)
        rows = detector.cluster(data, clusters, genuine)
        if save is not None:
            detector.save(save)
    write_table(rows, out)
    show_portraits(detector.portraits)
    return f"Wrote {out}."


def evaluate(
    data: Path,
    *,
    out: Path | None = None,
    method: str = "trustnet",
    config: Path | None = None,
    folds: int | None = None,
    baselines: bool = False,
    curves: bool = False,
    ablations: bool = False,
    genuine: str | None = None,
    device: str = "auto",
) -> str | None:
    """Cross-validate a method on labelled accounts.

    Args:
        out: A .json file for the figures.
        method: One method, or several to compare, joined by commas.
        config: A YAML file whose top-level keys replace those of the method.
        folds: How many stratified folds to make. By default the fold column, or else five.
        baselines: Add the papers' baselines: tree, naive Bayes, logistic regression, forest, kNN and SVM.
        curves: Also grade with fewer labels, and with fewer accounts.
        ablations: Also run the method without each of its deep modules.
        genuine: The label of genuine accounts, where its spelling is not a usual one.
        device: auto, cpu, cuda or cuda:N.
    """
    from trustnet.atomic import new_file
    from trustnet.data.writing import check_output
    from trustnet.display import show_evaluation
    from trustnet.evaluation.comparison import evaluate as cross_validate

    if out is not None:
        check_output(out, data, [".json"])
    result = cross_validate(
        data,
        method,
        config,
        folds=folds,
        baselines=baselines,
        curves=curves,
        ablations=ablations,
        genuine=genuine,
        device=device,
    )
    show_evaluation(result)
    if out is None:
        return None
    with new_file(out) as draft:
        draft.write_text(json.dumps(result, indent=2) + "\n")
    return f"Wrote {out}."


def features(
    data: Path, *, out: Path, method: str = "trustnet", config: Path | None = None, device: str = "auto"
) -> str:
    """Write one row of named numbers for each account.

    Args:
        out: The table to write: .parquet, .csv, .tsv or .jsonl.
        method: Whose features to compute. mapm has the topic shares.
        config: A YAML file whose top-level keys replace those of the method.
        device: auto, cpu, cuda or cuda:N.
    """
    from trustnet.data.writing import check_output, write_table
    from trustnet.detector import Detector

    check_output(out, data)
    table = Detector(method, config, device).features(data)
    write_table(table, out)
    return f"Wrote {table.width - 1} features to {out}."


def groups(data: Path, *, out: Path, max_posts: int = 200) -> str:
    """Find accounts that act together, with the evidence. It needs no labels.

    Args:
        out: The table to write: .csv, .tsv, .parquet or .jsonl.
        max_posts: How many of each account's latest posts are read.
    """
    from trustnet.data.writing import check_output, write_table
    from trustnet.display import show_table
    from trustnet.features.coordination.groups import find_groups

    check_output(out, data)
    members = find_groups(data, max_posts)
    write_table(members, out)
    found = members.drop("user_id").unique(maintain_order=True)
    if found.height:
        show_table("The largest groups", ["group", "accounts", "evidence"], found.head(10).rows())
    return f"Wrote {found.height:,} groups of {members.height:,} accounts in all to {out}."


def rank(
    data: Path, *, model: Path, out: Path, topic: str | None = None, posts: Path | None = None, device: str = "auto"
) -> str:
    """Rank accounts by DeepTrust's reputation, and score their posts.

    Args:
        model: A folder that `train --method deeptrust` wrote.
        out: The table of accounts to write: .csv, .tsv, .parquet or .jsonl.
        topic: A keyword or hashtag. Only the accounts that posted on it are ranked.
        posts: A further table to write, with a trust score for each post.
        device: auto, cpu, cuda or cuda:N.
    """
    from trustnet.data.accounts import read_accounts
    from trustnet.data.writing import check_output, write_table
    from trustnet.detector import Detector
    from trustnet.ranking import rank_accounts, score_posts

    if posts is not None and posts.resolve() == out.resolve():
        raise InputError("--out and --posts name one file. Choose two.")
    makers = {out: rank_accounts} | ({posts: score_posts} if posts else {})
    for path in makers:
        check_output(path, data)
    detector, accounts = Detector.load(model, device), read_accounts(data, labels=False)
    for path, table in {path: make(detector, accounts, topic) for path, make in makers.items()}.items():
        write_table(table, path)
    return f"Wrote {' and '.join(map(str, makers))}."


def synth(*, out: Path, users: int = 1000, posts: int = 30, pictures: int = 60, rings: int = 0, seed: int = 0) -> str:
    """Make a synthetic data set of normal, repost and lottery accounts.

    Args:
        out: The data folder to write.
        users: How many accounts.
        posts: The mean number of posts an account.
        pictures: How many distinct pictures the posts share.
        rings: How many coordinated groups to plant among the fakes.
        seed: The same seed gives the same data.
    """
    from trustnet.data.synthetic import synthesize

    synthesize(out, users, posts, pictures, rings, seed)
    return f"Wrote {users:,} synthetic accounts to {out}."
