"""Rebuild the tables of docs/papers-results.md from a folder of labelled data sets.

python scripts/evaluate_papers.py ACCOUNTS
"""

from pathlib import Path

from jsonargparse import auto_cli
from pages import markdown, publish

from trustnet import evaluate, read_accounts
from trustnet.cli.display import HEADLINES, ablation_table, curve_table

METHODS = ["mapm", "deeptrust", "ucssvm", "ucssvm_paper", "egsla"]


def methods_table(name: str, result: dict) -> str:
    rows = [
        [
            method,
            "{:.3f} ({:.3f}-{:.3f})".format(own["auc"], *own["intervals"]["auc"]),
            *(own[key] for key in HEADLINES),
        ]
        for method, own in (result["methods"] | result["baselines"]).items()
    ]
    table = markdown(["method", "AUC (95% interval)", *HEADLINES.values()], rows)
    return "\n\n".join([f"### {name}", table, *result["skipped"].values()])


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
    for name, table in tables.items():
        publish("docs/papers-results.md", name, table)


if __name__ == "__main__":
    auto_cli(main)
