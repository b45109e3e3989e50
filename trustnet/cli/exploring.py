"""Commands that need neither labels nor a trained model."""

from pathlib import Path

from trustnet.core.errors import InputError


def cluster(
    data: Path,
    *,
    out: Path,
    method: str = "embeddings",
    clusters: int | None = None,
    config: Path | None = None,
    model: Path | None = None,
    save: Path | None = None,
    labels: Path | None = None,
    genuine: str | None = None,
    device: str = "auto",
) -> str:
    """Cluster accounts by behaviour.

    Args:
        out: The table to write: .csv, .tsv, .parquet or .jsonl.
        method: embeddings for those of the account network, or mapm for the paper's features.
        clusters: How many clusters to make (default: the method's).
        model: Assign accounts to the clusters of this model folder.
        save: Save the clusters as this model folder.
    """
    from trustnet.cli.display import show_clusters
    from trustnet.core.atomic import require_replaceable
    from trustnet.data.io.writing import check_output, write_table
    from trustnet.detector import Detector
    from trustnet.pipeline.model_folder import MANIFEST

    check_output(out, data, labels)
    if model is not None:
        if clusters is not None or save:
            raise InputError("--model assigns to clusters that exist. Leave out --clusters and --save.")
        detector = Detector.load(model, device, config)
        rows = detector.assign(data)
    else:
        if save is not None:
            require_replaceable(save, MANIFEST)
        detector = Detector(method, config, device)
        rows = detector.cluster(data, clusters, genuine, labels or True)
        if save is not None:
            detector.save(save)
    write_table(rows, out)
    show_clusters(detector.portraits)
    return f"Wrote {out}."


def embed(data: Path, *, out: Path, model: Path | None = None, config: Path | None = None, device: str = "auto") -> str:
    """Write the account network's embedding of each account.

    Args:
        out: The table to write: .parquet or .jsonl.
        model: A model folder, or a weights folder from `trustnet fit` (default: the shipped network).
    """
    from trustnet.data.io.writing import check_output, write_table
    from trustnet.detector import Detector
    from trustnet.models.weights import SETTINGS_FILE, Weights
    from trustnet.pipeline.config import read_config

    check_output(out, data)
    if out.suffix.lower() not in (".parquet", ".jsonl"):
        raise InputError(f"An embedding is a list, which {out.name} cannot hold. Write .parquet or .jsonl.")
    if model is None:
        detector = Detector("embeddings", config, device)
    elif (model / SETTINGS_FILE).is_file():
        inputs = dict.fromkeys(Weights.load(model, "account").settings["feature_groups"])
        given = read_config(config)
        features = inputs | given.get("features", {}) | {"account": {"checkpoint": str(model.resolve())}}
        detector = Detector("embeddings", given | {"features": features}, device)
    else:
        detector = Detector.load(model, device, config)
    rows = detector.embed(data)
    write_table(rows, out)
    return f"Wrote the embeddings of {rows['embedding'].count():,} accounts to {out}."


def groups(data: Path, *, out: Path, max_posts: int = 200, config: Path | None = None) -> str:
    """Find coordinated accounts, with the evidence.

    Args:
        out: The table to write: .csv, .tsv, .parquet or .jsonl.
        max_posts: Read this many latest posts of each account.
    """
    from trustnet.cli.display import show_table
    from trustnet.data.accounts import read_accounts
    from trustnet.data.io.writing import check_output, write_table
    from trustnet.features.coordination.groups import find_groups
    from trustnet.pipeline.config import RunSettings

    check_output(out, data)
    members = find_groups(read_accounts(data, labels=False, layout=RunSettings.of(config).data), max_posts)
    write_table(members, out)
    found = members.drop("user_id").unique(maintain_order=True)
    if found.height:
        show_table("The largest groups", ["group", "accounts", "evidence"], found.head(10).rows())
    return f"Wrote {found.height:,} groups of {members.height:,} accounts in all to {out}."


def features(
    data: Path, *, out: Path, method: str = "trustnet", config: Path | None = None, device: str = "auto"
) -> str:
    """Write a row of named features for each account.

    Args:
        out: The table to write: .parquet, .csv, .tsv or .jsonl.
        method: Compute this method's features. mapm has the topic shares.
    """
    from trustnet.data.io.writing import check_output, write_table
    from trustnet.detector import Detector

    check_output(out, data)
    table = Detector(method, config, device).features(data)
    write_table(table, out)
    return f"Wrote {table.width - 1} features to {out}."
