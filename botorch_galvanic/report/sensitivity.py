"""Sobol indices as bars."""

import pandas as pd
import plotly.graph_objects as go

from .style import plain, styled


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
