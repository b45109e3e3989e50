"""Results as tables on standard output."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from rich import box
from rich.console import Console
from rich.table import Table

if TYPE_CHECKING:
    from trustnet.heads.spectral.summaries import ClusterSummary

HEADLINES = {
    "average_precision": "average precision",
    "accuracy": "accuracy",
    "macro_f1": "macro-F1",
    "specificity": "specificity",
    "mcc": "MCC",
    "calibration_error": "calibration error",
}
_RECALL = "recall_at_1_percent"
_ABLATION_FIGURES = {
    "auc": "AUC",
    "macro_f1": "macro-F1",
    "davies_bouldin": "Davies-Bouldin",
    "calinski_harabasz": "Calinski-Harabasz",
    "silhouette": "silhouette",
}


def show_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    table = Table(*map(_printable, header), title=_printable(title), title_justify="left", box=box.SIMPLE_HEAD)
    for row in rows:
        table.add_row(*(f"{cell:.3f}" if isinstance(cell, float) else _printable(cell) for cell in row))
    # Labels and ids are users' text, never markup.
    console = Console(markup=False, emoji=False, highlight=False)
    console.width = console.width if console.is_terminal else 132
    console.print(table)


def show_evaluation(result: dict[str, Any]) -> None:
    methods, everything = result["methods"], result["methods"] | result["baselines"]
    at_share = f", as if {100 * result['fake_share']:g}% were fake" if result["fake_share"] else ""
    show_table(
        f"{result['accounts']:,} accounts, {result['split']}{at_share}",
        ["method", "AUC", "95% interval", *HEADLINES.values()],
        (
            [
                name,
                figures["auc"],
                "{:.3f}-{:.3f}".format(*figures["intervals"]["auc"]),
                *(figures[key] for key in HEADLINES),
            ]
            for name, figures in everything.items()
        ),
    )
    if "repeats" in result:
        _show_repeats(methods)
    if result["skipped"]:
        show_table("Not run", ["method", "why"], result["skipped"].items())
    _show_classes("Classes and confusion matrix, at probability 0.5", everything)
    show_table(
        "Verdicts",
        ["method", "true class", *(f"said {verdict}" for verdict in result["verdicts"]["fake"])],
        ([name, truth, *said.values()] for name in methods for truth, said in methods[name]["verdicts"].items()),
    )
    _show_error_rates(methods)
    for name, figures in methods.items():
        if "kinds" in figures:
            _show_classes("Kinds and confusion matrix", {name: figures["kinds"]})
        if "ablations" in figures:
            show_table(f"Ablations of {name}", *ablation_table(figures["ablations"]))
    for curve in ("label_share", "training_accounts") if "curves" in result else ():
        show_table(f"Accuracy by {curve.replace('_', ' ')}", *curve_table(result["curves"], curve))


def ablation_table(ablations: dict[str, Any]) -> tuple[list[str], list[list[object]]]:
    rows = [
        [name, *((figures or {}).get(key, "-") for key in _ABLATION_FIGURES)] for name, figures in ablations.items()
    ]
    return ["", *_ABLATION_FIGURES.values()], rows


def curve_table(curves: dict[str, Any], curve: str) -> tuple[list[str], list[list[object]]]:
    rows = [[name, *(figures["accuracy"] for figures in own[curve].values())] for name, own in curves.items()]
    return ["method", *next(iter(curves.values()))[curve]], rows


def show_clusters(summaries: "Sequence[ClusterSummary]") -> None:
    show_table(
        "Clusters",
        ["cluster", "name", "accounts", "what sets it apart (its median against the others')"],
        ([number, summary.name, summary.accounts, summary.traits] for number, summary in enumerate(summaries)),
    )


def _show_repeats(methods: dict[str, Any]) -> None:
    titles, first = (
        {"auc": "AUC", _RECALL: "recall at 1% false alarms", **HEADLINES},
        next(iter(methods.values()))["repeats"],
    )
    show_table(
        f"Means of {len(first['auc']['values'])} repeats, with 95% intervals",
        ["figure", *methods],
        (
            [
                titles[key],
                *(
                    _with_interval(own["repeats"][key]["mean"], *own["repeats"][key]["interval"])
                    for own in methods.values()
                ),
            ]
            for key in first
        ),
    )


def _show_error_rates(methods: dict[str, Any]) -> None:
    rows = []
    for name, figures in methods.items():
        recall, verdicts = figures[_RECALL], figures["fake_verdicts"]
        at_one_percent = "-" if recall is None else _with_interval(recall, *figures["intervals"][_RECALL])
        rates = (_with_interval(**verdicts[key]) for key in ("false_alarms", "recall"))
        rows.append([name, at_one_percent, *rates, "-" if verdicts["precision"] is None else verdicts["precision"]])
    header = ["method", "recall at 1% false alarms", "genuine said fake", "fakes said fake", "precision of fake"]
    show_table("Error rates, with 95% intervals", header, rows)


def _with_interval(value: float, low: float, high: float) -> str:
    return f"{value:.3f} ({low:.3f}-{high:.3f})"


def _show_classes(title: str, methods: dict[str, Any]) -> None:
    classes = next(iter(methods.values()))["classes"]
    show_table(
        title,
        ["method", "true class", "precision", "recall", "F1", *(f"said {name}" for name in classes)],
        (
            [method, name, own["precision"], own["recall"], own["f1"], *counts]
            for method, figures in methods.items()
            for (name, own), counts in zip(figures["classes"].items(), figures["confusion_matrix"], strict=True)
        ),
    )


def _printable(cell: object) -> str:
    return "" if cell is None else "".join(filter(str.isprintable, str(cell)))
