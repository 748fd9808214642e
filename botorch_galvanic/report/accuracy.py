"""Figures of how accurate a surrogate is, and of which inputs it depends on."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from numpy.typing import ArrayLike

from .style import COLOURS, GREY, fitting_axis, plain, styled


def learning_curve(
    history: pd.DataFrame, errors: Mapping[str, str] | None = None, unit: str = ""
) -> go.Figure:
    """Error against the column `runs`. `errors` has the legend entry of each column to draw."""
    errors, runs = errors or {"error": "Error"}, history["runs"]
    lines = [
        go.Scatter(x=runs, y=history[column], name=plain(label), mode="lines+markers")
        for column, label in errors.items()
    ]
    return styled(
        go.Figure(lines),
        # A single round would get ticks at half runs.
        xaxis={"title": "Runs", "tickvals": runs if len(runs) == 1 else None},
        yaxis={
            "title": "Mean absolute error" + (f" ({plain(unit)})" if unit else ""),
            "rangemode": "tozero",
            **fitting_axis(history[list(errors)]),
        },
        showlegend=len(errors) > 1,
    )


def parity_plot(
    observed: ArrayLike,
    predicted: ArrayLike,
    low: ArrayLike | None = None,
    high: ArrayLike | None = None,
    label: str = "",
) -> go.Figure:
    """Predicted against observed values, with the intervals from `low` to `high` if given."""
    observed, predicted = np.asarray(observed, dtype=float), np.asarray(predicted, dtype=float)
    both = np.concatenate([observed, predicted])
    ends = [np.nanmin(both), np.nanmax(both)]
    points = go.Scatter(x=observed, y=predicted, mode="markers", name="Runs")
    points.marker = {"color": COLOURS[0], "size": 6, "opacity": 0.7}
    if low is not None and high is not None:
        points.error_y = {
            "array": np.asarray(high) - predicted,
            "arrayminus": predicted - np.asarray(low),
            "color": COLOURS[4],
            "thickness": 1,
            "width": 0,
        }
    line = {"color": GREY, "dash": "dash", "width": 1}
    diagonal = go.Scatter(x=ends, y=ends, mode="lines", line=line, hoverinfo="skip")
    return styled(
        go.Figure([diagonal, points]),
        xaxis={"title": f"Observed {plain(label)}".strip(), **fitting_axis(both)},
        yaxis={"title": f"Predicted {plain(label)}".strip(), **fitting_axis(both)},
        showlegend=False,
        height=520,
    )


def sensitivity_plot(indices: pd.DataFrame) -> go.Figure:
    """`indices` has the columns `input`, `first_order` and `total`."""
    ordered = indices.sort_values("total")
    bars = [
        go.Bar(x=ordered[column], y=ordered["input"].map(plain), name=name, orientation="h")
        for column, name in (("first_order", "Alone"), ("total", "With its interactions"))
    ]
    return styled(
        go.Figure(bars),
        xaxis={"title": "Share of the variance", "tickformat": ".0%"},
        yaxis={"type": "category", "automargin": True},
        legend={"traceorder": "reversed"},
        height=160 + 50 * len(indices),
    )
