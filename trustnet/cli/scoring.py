"""Commands that score accounts with a trained model."""

from pathlib import Path

from trustnet.core.errors import InputError
from trustnet.core.memory import limit_polars_retention


def score(
    data: Path,
    *,
    out: Path,
    model: Path | None = None,
    fake_share: float | None = None,
    precision: float | None = None,
    false_alarms: float | None = None,
    audit: Path | None = None,
    config: Path | None = None,
    genuine: str | None = None,
    device: str = "auto",
) -> str:
    """Give each account a fake probability, a verdict and reasons.

    Args:
        out: The table to write: .csv, .tsv, .parquet or .jsonl.
    """
    from trustnet.data.io.writing import check_output, write_table
    from trustnet.detector import Detector

    for source in filter(None, [data, audit]):
        check_output(out, source)
    scores = Detector.load(model, device, config).score(data, fake_share, precision, false_alarms, audit, genuine)
    write_table(scores, out)
    counts = scores["verdict"].value_counts().sort("verdict").rows()
    return f"Wrote {out}: {', '.join(f'{count:,} {verdict}' for verdict, count in counts)}."


def report(
    data: Path,
    *,
    out: Path,
    model: Path | None = None,
    labels: Path | None = None,
    accounts: str | None = None,
    details: int = 200,
    language: str = "en",
    time_zone: str | None = None,
    fake_share: float | None = None,
    precision: float | None = None,
    false_alarms: float | None = None,
    audit: Path | None = None,
    config: Path | None = None,
    genuine: str | None = None,
    device: str = "auto",
) -> str:
    """Write an HTML page for reviewing and labelling accounts.

    Args:
        out: The .html file to write.
        accounts: Show all the evidence for these accounts: ID,ID or a file of ids.
        details: Show topics and pictures for this many likeliest fakes.
        language: The language of the page and its reasons: en or zh.
        time_zone: Show times in this zone, such as Asia/Shanghai (default: the data's).
    """
    limit_polars_retention()
    from trustnet.data.io.writing import check_output
    from trustnet.detector import Detector
    from trustnet.report.page import write_report

    check_output(out, data, suffixes=[".html"])
    write_report(
        Detector.load(model, device, config),
        data,
        out,
        details,
        fake_share,
        precision,
        false_alarms,
        audit,
        accounts=accounts or (),
        language=language,
        time_zone=time_zone,
        genuine=genuine,
        labels=labels or True,
    )
    return f"Wrote {out}."


def sample(
    data: Path, *, out: Path, model: Path | None = None, count: int = 400, seed: int = 0, config: Path | None = None
) -> str:
    """Draw a random sample of accounts to label for an audit.

    Args:
        out: The table to write, with an empty label column. It must not exist yet.
        model: Leave out this model's training accounts (default: the general model).
        count: How many accounts to draw.
        seed: The seed of the draw.
    """
    from trustnet.data.io.writing import check_output, write_table
    from trustnet.detector import Detector

    check_output(out, data)
    if out.exists():
        raise InputError(f"{out} exists, and may hold labels. Choose another --out.")
    write_table(drawn := Detector.load(model, config=config).sample(data, count, seed), out)
    return f"Wrote {drawn.height:,} accounts to {out}. Fill in its label column, and give it to `score --audit`."


def rank(
    data: Path,
    *,
    model: Path,
    out: Path,
    topic: str | None = None,
    posts: Path | None = None,
    config: Path | None = None,
    device: str = "auto",
) -> str:
    """Rank accounts by DeepTrust's reputation, and score posts.

    Args:
        model: A folder that `train --method deeptrust` wrote.
        out: The table of accounts to write: .csv, .tsv, .parquet or .jsonl.
        topic: Rank only the accounts that posted this keyword or hashtag.
        posts: Also write a trust score for each post to this table.
    """
    from trustnet.data.io.writing import check_output, write_table
    from trustnet.detector import Detector

    if posts is not None and posts.resolve() == out.resolve():
        raise InputError("--out and --posts name one file. Choose two.")
    paths = [out] if posts is None else [out, posts]
    for path in paths:
        check_output(path, data)
    for path, table in zip(paths, Detector.load(model, device, config).rank(data, topic, bool(posts)), strict=True):
        write_table(table, path)
    return f"Wrote {' and '.join(map(str, paths))}."
