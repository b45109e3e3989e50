"""Rebuild the tables of docs/results.md from a folder of labelled data sets.

python scripts/rebuild_results.py ACCOUNTS
"""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from jsonargparse import auto_cli

from trustnet import evaluate, read_accounts
from trustnet.display import HEADLINES, ablation_table, curve_table

PAGE = Path(__file__).parent.parent / "docs" / "results.md"
METHODS = ["trustnet", "mapm", "deeptrust", "ucssvm", "egsla"]


def markdown(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(
        "| " + " | ".join(f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in line) + " |"
        for line in lines
    )


def methods_table(name: str, result: dict) -> str:
    rows = [
        [
            method,
            "{:.3f} ({:.3f}-{:.3f})".format(own["auc"], *own["intervals"]["auc"]),
            *(own[key] for key in HEADLINES),
        ]
        for method, own in (result["methods"] | result["baselines"]).items()
    ]
    said = result["verdicts"]
    notes = [
        f"The default method calls {said['genuine']['fake']:,} of {sum(said['genuine'].values()):,} genuine accounts "
        f"`fake`, and {said['fake']['fake']:,} of {sum(said['fake'].values()):,} fakes; "
        f"{said['genuine']['uncertain'] + said['fake']['uncertain']:,} accounts are `uncertain`.",
        *result["skipped"].values(),
    ]
    return f"### {name}\n\n{markdown(['method', 'AUC (95% interval)', *HEADLINES.values()], rows)}\n\n" + "\n".join(
        notes
    )


def main(accounts: Path) -> None:
    methods, ablations, labels, sizes = [], [], [], []
    for folder in sorted(path for path in accounts.iterdir() if path.is_dir()):
        print(folder.name, flush=True)
        data = read_accounts(folder)
        result = evaluate(data, METHODS, baselines=True)
        methods.append(methods_table(folder.name, result))
        if "mapm" in result["methods"]:
            ablation_header, rows = ablation_table(evaluate(data, "mapm", ablations=True)["ablations"])
            ablations += [[folder.name, *row] for row in rows if row[1] != "-"]
        if "egsla" in result["methods"]:
            curves = evaluate(data, "egsla", baselines=True, curves=True)["curves"]
            label_header, rows = curve_table(
                {name: curves[name] for name in ("egsla", "kNN", "SVM", "tree")}, "label_share"
            )
            labels += [[folder.name, *row] for row in rows]
        if "ucssvm" in result["methods"]:
            rows = curve_table(evaluate(data, "ucssvm", curves=True)["curves"], "training_accounts")[1]
            sizes.append([folder.name, *rows[0][1:]])
    tables = {
        "methods": "\n\n".join(methods),
        "ablations": markdown(["set", *ablation_header], ablations),
        "labels": markdown(["set", *label_header], labels),
        "sizes": markdown(["set", "1/8", "1/4", "1/2", "all"], sizes),
    }
    page = PAGE.read_text(encoding="utf-8")
    for name, table in tables.items():
        before, _, after = re.split(rf"<!-- {name} -->|<!-- /{name} -->", page)
        page = f"{before}<!-- {name} -->\n{table}\n<!-- /{name} -->{after}"
    PAGE.write_text(page, encoding="utf-8")


if __name__ == "__main__":
    auto_cli(main)
