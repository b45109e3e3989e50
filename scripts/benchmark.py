"""Time each stage and command beside its baseline, and write the table into docs/speed.md.

    pip install '.[benchmark]'
    python scripts/benchmark.py ACCOUNTS PICTURES [--parts '[text, pictures]'] [--device cuda]

ACCOUNTS is a labelled folder of Chinese posts, with twitter-cresci15 beside it. PICTURES is a folder of JPEG files.
"""

from collections.abc import Callable, Iterator
from pathlib import Path

from benchmarks import clustering, commands, converting, text, training
from benchmarks.measuring import Row
from benchmarks.pictures import both_modules
from jsonargparse import auto_cli
from pages import markdown, publish

from trustnet.models.hardware import pick_device

ON_A_GPU = ["text", "pictures", "training", "busy", "again"]


def main(accounts: Path, pictures: Path, parts: list[str] | None = None, device: str = "auto") -> None:
    target = pick_device(device)
    known: dict[str, Callable[[], Iterator[Row]]] = {
        "commands": lambda: commands.small(accounts, device),
        "papers": lambda: commands.papers(accounts),
        "latency": lambda: commands.latency(accounts),
        "scoring": lambda: commands.scoring(accounts),
        "stages": lambda: commands.stages(accounts),
        "text": lambda: text.bert(accounts, device),
        "pictures": lambda: both_modules(pictures, device),
        "clustering": clustering.spectral,
        "large": lambda: commands.large(accounts),
        "labels": lambda: commands.labels(accounts),
        "exports": lambda: commands.exports(accounts),
        "convert": lambda: converting.large_files(accounts),
        "report": commands.report,
        "training": lambda: training.steps(device),
        "busy": lambda: training.busy(accounts),
        "again": lambda: commands.again(accounts, device, target.type == "cuda"),
    }
    for part in parts or (ON_A_GPU if target.type == "cuda" else [name for name in known if name != "busy"]):
        rows = list(known[part]())
        used = [column for column in range(len(Row._fields)) if any(row[column] for row in rows)]
        header = ["work", "trustnet", "baseline", "ratio", "note"]
        table = markdown([header[column] for column in used], ([row[column] for column in used] for row in rows))
        publish("docs/speed.md", f"{target.type} {part}", table)


if __name__ == "__main__":
    auto_cli(main)
