"""Charts with a labelled row for each thing: bars, intervals and a table of counts."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from foldwise.messages import format_number
from foldwise.report import theme
from foldwise.report.charts.layout import HEIGHT, SILENT, Mark, base_layout, marked
from foldwise.report.document import Chart, Text
from foldwise.report.render.wording import rounded_alike
from foldwise.report.theme import Label

ROW_HEIGHT = 40
MOST_ROWS = 30


def bars(labels: Sequence[Text], values: ArrayLike, x_title: Text) -> Chart:
    """One bar a row, first on top, each with its value."""
    trace = _row_trace(values, None)
    trace |= {"type": "bar", "orientation": "h", "width": 0.36, "hoverinfo": "skip", "cliponaxis": False}
    trace |= {
        "text": rounded_alike(np.asarray(values)[:MOST_ROWS].tolist(), math.inf),
        "textposition": "outside",
    }
    trace |= {"constraintext": "none", "textfont": {"size": 11}}
    layout = _row_layout(labels, x_title) | {"margin": {"r": 44}}
    return {"data": [trace], "layout": layout, "rows": len(trace["x"])}


def intervals(
    labels: Sequence[Text],
    values: ArrayLike,
    low: ArrayLike,
    high: ArrayLike,
    x_title: Text,
    *,
    colours: Sequence[str] | None = None,
    marks: Sequence[Mark] = (),
) -> Chart:
    """One dot a row, first on top, each on the line of its interval."""
    dots = _row_trace(values, colours)
    dots |= {"mode": "markers", "hoverinfo": "x"}
    dots["marker"] |= {"size": 11, "line": {"color": "#fff", "width": 1.5}}
    ends = np.column_stack([low, high]).astype(float)[:MOST_ROWS]
    spans = [
        {"x": pair, "y": [row, row], "mode": "lines", "line": {"color": colour, "width": 3}, **SILENT}
        for row, (pair, colour) in enumerate(zip(ends, dots["marker"]["color"], strict=True))
    ]
    layout = _row_layout(labels, x_title)
    layout["yaxis"] |= {"showgrid": True}
    layout["xaxis"] |= {"showgrid": False, "showline": True, "ticks": "outside", "tickcolor": theme.GREY}
    # Plotly leaves room around markers, and none at the ends of lines.
    edges = [*ends.ravel(), *(mark.x for mark in marks)]
    room = {"x": edges, "y": [0] * len(edges), "mode": "markers", "opacity": 0, **SILENT}
    return marked({"data": [*spans, dots, room], "layout": layout, "rows": len(spans)}, marks)


def heatmap(
    counts: ArrayLike, rows: Sequence[Text], columns: Sequence[Text], x_title: Text, y_title: Text
) -> Chart:
    """A table of counts, shaded by each cell's share of its row."""
    cells = np.asarray(counts)[:MOST_ROWS, :MOST_ROWS]
    totals = np.asarray(counts).sum(axis=1, keepdims=True)[:MOST_ROWS]
    trace = {
        "type": "heatmap",
        "z": cells / np.where(totals > 0, totals, 1),
        "zmin": 0,
        "zmax": 1,
        "text": [[format_number(count) for count in row] for row in cells.tolist()],
        "texttemplate": "%{text}",
        "hovertemplate": "%{y} → %{x}: %{text} (%{z:.0%})<extra></extra>",
        "colorscale": [[0, "#f3f6fb"], [1, theme.PALE_BLUE]],
        "textfont": {"color": theme.INK},
        "showscale": False,
        "xgap": 2,
        "ygap": 2,
    }
    if max(cells.shape) <= 6:
        trace["textfont"] = {"color": theme.INK, "size": 14}
    layout = base_layout(x_title, y_title)
    layout["height"] = max(HEIGHT, 24 * len(cells) + 120)
    for axis, names in (("xaxis", columns[:MOST_ROWS]), ("yaxis", rows[:MOST_ROWS])):
        labels = [Label(name, 20 * (2 if len(names) <= 6 else 1), line=20) for name in names]
        ticks = {"tickvals": list(range(len(names))), "ticktext": labels}
        layout[axis] |= ticks | {"showgrid": False, "ticklabeloverflow": "allow"}
    layout["xaxis"]["autotickangles"] = [0, 90]
    layout["yaxis"]["autorange"] = "reversed"
    return {"data": [trace], "layout": layout}


def _row_trace(values: ArrayLike, colours: Sequence[str] | None) -> dict[str, Any]:
    x = np.asarray(values, float)[:MOST_ROWS]
    shown = [theme.BLUE] * len(x) if colours is None else list(colours[:MOST_ROWS])
    return {"x": x, "y": np.arange(len(x)), "marker": {"color": shown}}


def _row_layout(labels: Sequence[Text], x_title: Text) -> dict[str, Any]:
    """Each label sits above its row, which suits a phone. On a wide page, charts.js moves it to the side."""
    labels = labels[:MOST_ROWS]
    layout = base_layout(x_title, "")
    layout["height"] = ROW_HEIGHT * len(labels) + 80
    layout["yaxis"] = {"range": [len(labels) - 0.5, -0.9], "showticklabels": False, "showgrid": False}
    layout["yaxis"] |= {"dtick": 1, "fixedrange": True}
    place = {"xref": "paper", "x": 0, "xanchor": "left", "yanchor": "bottom", "yshift": 7, "borderpad": 0}
    layout["annotations"] = [
        {"text": Label(label, 50), "y": row, "showarrow": False, "font": {"color": theme.INK}, **place}
        for row, label in enumerate(labels)
    ]
    return layout
