"""The counterparts of the paper's figures. Each function draws one row, for one pool."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from plotly.subplots import make_subplots

from benchmarks.paper.experiments import ARMS, RANDOM, WHOLE_POOL, Rerun, errors
from botorch_galvanic.corrosion import LARGE_BOX, LOG_INPUTS, SMALL_BOX
from botorch_galvanic.demo.page import ENVIRONMENT, GEOMETRY, LABELS, shown
from botorch_galvanic.report.accuracy import learning_curve, parity_plot
from botorch_galvanic.report.design import design_plot, log_axis
from botorch_galvanic.report.style import COLOURS, GREY, styled

# Tables of predictions: by panel, then by legend entry.
Predictions = Mapping[str, Mapping[str, pd.DataFrame]]
SET_COLOURS = {
    "10-fold": COLOURS[1],
    "Test": COLOURS[0],
    "Extrapolation": COLOURS[5],
    "Before the round": COLOURS[5],
    "After the round": COLOURS[2],
}


def learning_curves(rerun: Rerun) -> dict[str, go.Figure]:
    curves = {name: curve.set_index("runs") for name, curve in rerun.curves.items()}
    whole, panels = curves.pop(WHOLE_POOL).iloc[0], {}
    for column, title in (("validation", "10-fold error"), ("test", "Test error")):
        table = pd.DataFrame({name: curve[column] for name, curve in curves.items()})
        table[WHOLE_POOL] = whole[column]
        names = {name: RANDOM if name.startswith(RANDOM) else name for name in table}
        figure = learning_curve(table.reset_index(), errors=names, unit="mA/m")
        for name, colour in zip(ARMS, COLOURS, strict=False):
            figure.update_traces({"line_color": colour}, {"name": name})
        for name, line in (
            (RANDOM, {"color": GREY}),
            (WHOLE_POOL, {"color": "black", "dash": "dot"}),
        ):
            figure.update_traces({"mode": "lines", "line": line | {"width": 1}}, {"name": name})
        panels[title] = figure
    return panels


def parity_plots(predictions: Predictions) -> dict[str, go.Figure]:
    panels = {}
    for title, sets in predictions.items():
        every = pd.concat(sets.values())
        figure = parity_plot(every["observed"], every["predicted"], label="current (mA/m)")
        figure.data = figure.data[:1]  # The diagonal, and the axes, serve all the sets.
        for name, table in sets.items():
            marker = {"color": SET_COLOURS[name], "size": 3, "opacity": 0.6}
            figure.add_scatter(
                x=table["observed"], y=table["predicted"], name=name, mode="markers", marker=marker
            )
        panels[title] = figure
    # One linear scale for all, as in the paper: its model may predict below zero.
    ends = np.concatenate([figure.data[0].x for figure in panels.values()])
    axis = {"type": "linear", "tickvals": None, "ticktext": None, "range": [min(ends), max(ends)]}
    return {title: figure.update_layout(xaxis=axis, yaxis=axis) for title, figure in panels.items()}


def error_distributions(predictions: Predictions) -> dict[str, go.Figure]:
    every = errors(pd.concat(table for sets in predictions.values() for table in sets.values()))
    low, high, shares = every[every > 0].quantile(0.01), every.max(), np.linspace(0, 1, 201)
    axis = {"title": "Absolute error (mA/m)", "range": np.log10([low, high]), **log_axis(low, high)}
    return {
        title: styled(
            go.Figure(
                [
                    go.Scatter(
                        x=errors(table).quantile(shares),
                        y=shares,
                        name=name,
                        line={"color": SET_COLOURS[name]},
                    )
                    for name, table in sets.items()
                ]
            ),
            xaxis=axis,
            yaxis={"title": "Share of points below", "tickformat": ".0%"},
        )
        for title, sets in predictions.items()
    }


def input_densities(rerun: Rerun) -> dict[str, go.Figure]:
    panels, pool, extrapolation = {}, shown(rerun.pool), shown(rerun.extrapolation)
    for name in GEOMETRY:
        low, high = extrapolation[name].agg(["min", "max"])
        edges = np.geomspace(low, high, 31)
        figure = styled(
            go.Figure(),
            xaxis={"title": LABELS[name], **log_axis(low, high)},
            yaxis={"title": "Density per decade", "rangemode": "tozero"},
        )
        for runs, label, colour in (
            (pool, "Pool", COLOURS[0]),
            (extrapolation, "Extrapolation", SET_COLOURS["Extrapolation"]),
        ):
            density, _ = np.histogram(np.log10(runs[name]), np.log10(edges), density=True)
            line = {"color": colour, "shape": "hv"}
            figure.add_scatter(x=edges, y=[*density, 0], name=label, mode="lines", line=line)
        panels[LABELS[name]] = figure
    return panels


def chosen_points(rerun: Rerun) -> dict[str, go.Figure]:
    sets = {"Extrapolation set": rerun.extrapolation[:400]}
    points = shown(pd.concat(sets | {arm: rerun.rounds[arm].runs for arm in ARMS}, names=["set"]))
    panels, (small, large) = {}, (shown(pd.DataFrame(box)) for box in (SMALL_BOX, LARGE_BOX))
    for title, (x, y) in (("Environments", ENVIRONMENT), ("Geometries", GEOMETRY)):
        figure = design_plot(points.reset_index("set"), x, y, "set", LOG_INPUTS, LABELS)
        for name, box, dash in (("Small box", small, "solid"), ("Large box", large, "dot")):
            figure.add_scatter(
                x=box[x].take([0, 1, 1, 0, 0]),
                y=box[y].take([0, 0, 1, 1, 0]),
                name=name,
                mode="lines",
                line={"color": "black", "width": 1, "dash": dash},
            )
        panels[title] = figure
    return panels


def side_by_side(title: str, panels: Mapping[str, go.Figure]) -> go.Figure:
    """The panels in one row, with one legend."""
    row = make_subplots(cols=len(panels), subplot_titles=list(panels), horizontal_spacing=0.09)
    listed = {None}
    for column, panel in enumerate(panels.values(), 1):
        for trace in panel.data:
            trace.update(legendgroup=trace.name, showlegend=trace.name not in listed)
            row.add_trace(trace, 1, column)
            listed.add(trace.name)
        row.update_xaxes(panel.layout.xaxis, col=column)
        row.update_yaxes(panel.layout.yaxis, col=column)
    return styled(
        row,
        title={"text": f"<b>{title}</b>", "x": 0, "y": 0.97, "font": {"size": 15}},
        legend={"orientation": "h", "y": -0.22, "itemsizing": "constant"},
        margin={"t": 70},
        height=450,
    )
