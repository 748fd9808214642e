"""Figures over two inputs: where the runs lie, and maps of any quantity."""

import math
from collections.abc import Collection, Mapping
from itertools import cycle

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from .style import COLOUR_SCALE, COLOURS, GREY, fitting_axis, log_axis, plain, styled

_SYMBOLS = ("circle", "diamond", "square", "triangle-up", "cross")


def design_plot(
    points: pd.DataFrame,
    x: str,
    y: str,
    group: str | None = None,
    log: Collection[str] = (),
    labels: Mapping[str, str] | None = None,
    grey_first: bool = True,
) -> go.Figure:
    """A scatter of `points`, a trace for each value of the column `group`.

    With `grey_first`, the first of several groups is the starting data, drawn small and grey.
    `log` lists the columns on a log axis, and `labels` maps columns to axis titles.
    """
    groups = list(points.groupby(group, sort=not grey_first)) if group else [("Runs", points)]
    looks = zip(cycle(COLOURS), cycle(_SYMBOLS))
    figure = go.Figure()
    for position, (name, rows) in enumerate(groups):
        marker: dict[str, object] = {"color": GREY, "size": 5}
        if position > 0 or len(groups) == 1 or not grey_first:
            colour, symbol = next(looks)
            marker = {"color": colour, "symbol": symbol, "size": 9, "opacity": 0.85}
        columns = {"x": _values(rows[x]), "y": _values(rows[y])}
        figure.add_scatter(**columns, mode="markers", name=plain(name), marker=marker)
    return styled(figure, **_axes(points, x, y, log, labels), showlegend=len(groups) > 1)


def front_plot(
    runs: pd.DataFrame, front: pd.DataFrame, x: str, y: str, labels: Mapping[str, str]
) -> go.Figure:
    """All `runs` in grey beneath those of the `front`, which are joined if it has two columns."""
    figure, front = go.Figure(), front.sort_values(x)
    marker = {"color": GREY, "size": 5}
    figure.add_scatter(x=runs[x], y=runs[y], mode="markers", name="All runs", marker=marker)
    mode, marker = "lines+markers" if front.shape[1] == 2 else "markers", {"size": 10}
    look = {"mode": mode, "marker": marker, "line": {"color": COLOURS[0], "width": 1}}
    figure.add_scatter(x=front[x], y=front[y], name="Pareto front", **look)
    return styled(figure, **_axes(runs, x, y, (), labels))


def heat_map(
    grid: pd.DataFrame,
    x: str,
    y: str,
    value: str,
    log: Collection[str] = (),
    labels: Mapping[str, str] | None = None,
    points: pd.DataFrame | None = None,
    limits: tuple[float, float] | None = None,
) -> go.Figure:
    """Contours of the column `value` of `grid`, which has a row for each pair of `x` and `y`.

    `points` are marked on top. `log` and `labels` are as for `design_plot`. `limits` fixes the
    ends of the colour scale. With `value` in `log`, values that span decades get a log scale.
    """
    table = grid.pivot_table(index=y, columns=x, values=value, dropna=False)
    title = {"text": plain((labels or {}).get(value, value)), "side": "right"}
    figure = go.Figure(
        go.Contour(
            x=_values(table.columns.to_series()),
            y=_values(table.index.to_series()),
            z=table.to_numpy(),
            colorscale=COLOUR_SCALE,
            colorbar={"title": title, "exponentformat": "e"},
            contours={"coloring": "heatmap", "showlines": False},
            name="",
        )
    )
    if value in log and "type" in (scale := fitting_axis(table)):
        figure.update_traces(
            z=np.log10(table.to_numpy()),
            customdata=table.to_numpy(),
            hovertemplate="%{x}, %{y}: %{customdata:.3g}",
            colorbar={"tickvals": np.log10(scale["tickvals"]), "ticktext": scale["ticktext"]},
        )
    if limits is not None:
        figure.update_traces(zmin=limits[0], zmax=limits[1])
    if points is not None:
        figure.add_scatter(
            x=_values(points[x]),
            y=_values(points[y]),
            mode="markers",
            name="",
            marker={"color": "white", "size": 10, "line": {"color": "black", "width": 1.5}},
            cliponaxis=False,
        )
    axes = _axes(grid, x, y, log, labels)
    # Markers would otherwise pad the axes past the edge of the map.
    for axis, ticks in zip(axes.values(), (table.columns, table.index), strict=True):
        if pd.api.types.is_numeric_dtype(ticks) and (ticks[0] > 0 or "type" not in axis):
            axis["range"] = [math.log10(end) if "type" in axis else end for end in ticks[[0, -1]]]
    return styled(figure, **axes, showlegend=False)


def band_plot(
    grid: pd.DataFrame,
    x: str,
    group: str | None,
    label: str,
    log: Collection[str] = (),
    labels: Mapping[str, str] | None = None,
) -> go.Figure:
    """The column `predicted` against `x`, in a band from `low` to `high`, for each of `group`."""
    # Groups are sorted, so that a metal has the same colour in each figure of a page.
    groups = list(grid.groupby(group)) if group else [("", grid)]
    figure = go.Figure()
    for (name, rows), colour in zip(groups, cycle(COLOURS)):
        shared = {"name": plain(name), "legendgroup": plain(name), "mode": "lines"}
        figure.add_scatter(
            x=[*rows[x], *rows[x].iloc[::-1]],
            y=[*rows["low"], *rows["high"].iloc[::-1]],
            fill="toself",
            fillcolor=colour,
            opacity=0.15,
            line={"width": 0},
            showlegend=False,
            hoverinfo="skip",
            **shared,
        )
        figure.add_scatter(x=rows[x], y=rows["predicted"], line={"color": colour}, **shared)
    axes = _axes(grid, x, "predicted", log, {**(labels or {}), "predicted": label})
    axes["yaxis"] |= fitting_axis(grid[["low", "high"]])
    return styled(figure, **axes, showlegend=len(groups) > 1)


def _values(column: pd.Series) -> pd.Series:
    return column if pd.api.types.is_numeric_dtype(column) else column.map(plain)


def _axes(
    frame: pd.DataFrame, x: str, y: str, log: Collection[str], labels: Mapping[str, str] | None
) -> dict[str, dict[str, object]]:
    axes = {}
    for axis, column in (("xaxis", x), ("yaxis", y)):
        positive = frame[column][frame[column] > 0] if column in log else []
        scale = log_axis(min(positive), max(positive)) if len(positive) else {}
        axes[axis] = {"title": plain((labels or {}).get(column, column)), **scale}
    return axes
