"""Measured tables, written into their places in the docs."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
from scipy import stats

ROOT = Path(__file__).parent.parent


def markdown(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(
        "| " + " | ".join(f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in line) + " |"
        for line in lines
    )


def mean_and_interval(values: Sequence[float]) -> str:
    """The mean, and half the width of its 95% interval by Student's t."""
    return f"{np.mean(values):+.3f} ± {stats.t.ppf(0.975, len(values) - 1) * stats.sem(values):.3f}"


def publish(page: str, name: str, table: str) -> None:
    """Print the table, and put it between `<!-- name -->` and `<!-- /name -->` on the page."""
    print(table, end="\n\n", flush=True)
    before, _, after = re.split(rf"<!-- {name} -->|<!-- /{name} -->", (ROOT / page).read_text(encoding="utf-8"))
    (ROOT / page).write_text(f"{before}<!-- {name} -->\n{table}\n<!-- /{name} -->{after}", encoding="utf-8")
