"""Charts as Plotly's JSON, and the colours that they share."""

import html
from typing import Any

import numpy as np

Chart = dict[str, Any]

# Told apart with any kind of colour vision.
COLOURS = {"genuine": "#0072b2", "uncertain": "#8d8d8d", "fake": "#d55e00"}
PALETTE = ["#009e73", "#e69f00", "#cc79a7", "#56b4e9", "#000000"]


def chart(title: str, note: str, traces: list[dict[str, Any]], x: str = "", y: str = "", **layout: Any) -> Chart:
    """Build a chart.

    Args:
        title: Its heading.
        note: Its caption.
        traces: Plotly traces.
        x: The title of the x axis.
        y: The title of the y axis.
        layout: Further Plotly layout options.
    """
    for name, label in {"xaxis": x, "yaxis": y}.items():
        layout[name] = {"title": {"text": label}, "automargin": True} | layout.get(name, {})
    return {"title": title, "note": note, "data": traces, "layout": layout}


def rounded(values: Any, digits: int = 3) -> list[Any]:
    """Return `values` as lists of floats, rounded to `digits` decimals."""
    return np.round(np.asarray(values, float), digits).tolist()


def escape_html(text: object) -> str:
    """Escape `text` for Plotly, which reads HTML tags in its labels."""
    return html.escape(str(text), quote=False)
