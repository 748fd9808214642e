"""Figures of classes over two conditions, and of the clusters behind them."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import cycle

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from plotly.subplots import make_subplots

from .style import COLOURS, GREY, log_axis, plain, styled

_SYMBOLS = ("circle", "diamond", "square", "triangle-up", "triangle-down", "pentagon", "hexagram")
# Up to four classes run from blue to red, as they are ordered and the last is the severe one.
_BLUE, _ORANGE, _, _, _SKY, _RED = COLOURS[:6]
_ORDERED = {3: (_BLUE, _ORANGE, _RED), 4: (_BLUE, _SKY, _ORANGE, _RED)}
# Clusters are no regimes, though they are named after them, so they share none of their colours.
CLUSTER_COLOURS = ("#117733", "#DDCC77", "#AA4499", "#332288", "#44AA99", "#882255", "#999933")
_SIZE = 10
_OUTLINE = {"color": "black", "width": 1}


@dataclass(frozen=True)
class Panel:
    """One slice of a map. `classes` and `probability` are `len(y) x len(x)`.

    `tests` has the columns x, y and label; `suggested` has x and y.
    """

    title: str
    x: np.ndarray
    y: np.ndarray
    classes: np.ndarray
    probability: np.ndarray | None
    tests: pd.DataFrame
    suggested: pd.DataFrame


def class_map(
    panels: Sequence[Panel],
    classes: Sequence[str],
    x: str,
    y: str,
    log: Collection[str] = (),
    colours: Sequence[str] = (),
) -> go.Figure:
    """The panels side by side, a colour and a symbol for each class, pale where it is unsure."""
    titles = [plain(panel.title) for panel in panels]
    figure = make_subplots(
        cols=len(panels), shared_yaxes=True, subplot_titles=titles, horizontal_spacing=0.03
    )
    drawn = {
        str(name) for panel in panels for name in (*np.unique(panel.classes), *panel.tests["label"])
    }
    # Whatever is no class, such as a test that was set aside, is grey.
    others = zip(sorted(drawn - set(classes), reverse=True), cycle(("x", "cross")))
    markers = _markers(classes, colours) | {name: _marker(GREY, symbol) for name, symbol in others}
    for column, panel in enumerate(panels, 1):
        traces = [
            *_areas(panel, markers),
            *_points(panel.tests, markers, "x", "y", "label", _sizes(panel, list(markers))),
        ]
        if len(panel.suggested):
            star = {"symbol": "star", "size": 15, "color": "white", "line": _OUTLINE}
            traces.append(_scatter(panel.suggested["x"], panel.suggested["y"], "next test", star))
        figure.add_traces(traces, rows=1, cols=column)
    # The legend lists every class that is drawn, whether or not a test fell in it.
    keys = {name: marker for name, marker in markers.items() if name in drawn}
    keys |= {trace.name: trace.marker for trace in figure.data if trace.name == "next test"}
    figure.update_traces(showlegend=False)
    figure.add_traces([_scatter([None], [None], name, marker) for name, marker in keys.items()])
    figure.update_xaxes(_axis(x, panels[0].x, x in log))
    figure.update_yaxes(_axis(y, panels[0].y, y in log))
    figure.update_yaxes(title=None, selector=lambda axis: axis.anchor != "x")
    return styled(figure, height=480)


def cluster_plot(
    losses: pd.DataFrame, classes: Sequence[str], ratios: Sequence[float], unit: str = ""
) -> go.Figure:
    """Kc against Kw by the column `cluster`, with a dotted line at each of the `ratios`."""
    # Scatter can carry a loss a little below zero, where it would fall off the axes.
    losses = losses.assign(Kw=losses["Kw"].clip(lower=0), Kc=losses["Kc"].clip(lower=0))
    figure = go.Figure(_points(losses, _markers(classes, CLUSTER_COLOURS), "Kw", "Kc", "cluster"))
    width, height = (1.08 * (losses[name].max() or 1) for name in ("Kw", "Kc"))
    for ratio in ratios:
        end = min(width, height / ratio)
        line = {"color": GREY, "dash": "dot", "width": 1.5}
        figure.add_shape(type="line", x0=0, y0=0, x1=end, y1=end * ratio, line=line, opacity=1)
        label = {"text": f"Kc/Kw = {ratio:g}", "showarrow": False, "yanchor": "bottom"}
        figure.add_annotation(x=end, y=end * ratio, xanchor="auto", **label)
    suffix = f" ({plain(unit)})" if unit else ""
    return styled(
        figure,
        xaxis={"title": f"Wear, Kw{suffix}", "range": [0, width]},
        yaxis={"title": f"Corrosion, Kc{suffix}", "range": [0, height]},
        showlegend=True,
    )


def selection_plot(selection: pd.DataFrame, chosen: int) -> go.Figure:
    """The columns `wcss` and `silhouette` against `K`, with a line at the `chosen` K."""
    figure = make_subplots(cols=2, horizontal_spacing=0.12)
    titles = {"wcss": "Within-cluster sum of squares", "silhouette": "Silhouette"}
    for column, (name, title) in enumerate(titles.items(), 1):
        curve = go.Scatter(x=selection["K"], y=selection[name], mode="lines+markers", name=title)
        figure.add_trace(curve, row=1, col=column).update_yaxes(title=title, col=column)
    figure.add_vline(chosen, line={"color": GREY, "dash": "dot", "width": 1.5}, opacity=1)
    figure.update_xaxes(title="Number of clusters, K", dtick=1)
    return styled(figure, height=340, showlegend=False)


def _markers(classes: Sequence[str], colours: Sequence[str]) -> dict[str, dict[str, object]]:
    colours = colours or _ORDERED.get(len(classes), COLOURS[:-1])
    looks = zip(classes, cycle(colours), cycle(_SYMBOLS))
    return {name: _marker(colour, symbol) for name, colour, symbol in looks}


def _marker(colour: str, symbol: str) -> dict[str, object]:
    return {"color": colour, "symbol": symbol, "size": _SIZE, "line": _OUTLINE}


def _sizes(panel: Panel, order: list[str]) -> pd.Series:
    """A test's symbol is larger for each other class that will be drawn over it at its place."""
    places = [
        np.searchsorted(axis, panel.tests[name]) * 60 // len(axis)
        for name, axis in (("x", panel.x), ("y", panel.y))
    ]
    turns = panel.tests["label"].map(order.index).astype(int)
    return _SIZE + 12 * (turns.groupby(places).rank("dense", ascending=False) - 1)


def _areas(panel: Panel, markers: Mapping[str, Mapping[str, object]]) -> list[go.Heatmap]:
    """A layer for each class, which fades to white as its probability falls to a half."""
    chance = np.ones(panel.classes.shape) if panel.probability is None else panel.probability
    hover = "" if panel.probability is None else ", probability %{z:.2f}"
    return [
        go.Heatmap(
            x=panel.x,
            y=panel.y,
            z=np.where(panel.classes == name, chance, np.nan).astype(np.float32),
            zmin=0.4,
            zmax=1,
            colorscale=["white", markers[name]["color"]],
            opacity=0.75,
            showscale=False,
            hoverongaps=False,
            hovertemplate=f"%{{x:.3g}}, %{{y:.3g}}: {plain(name)}{hover}<extra></extra>",
        )
        for name in np.unique(panel.classes)
    ]


def _points(
    table: pd.DataFrame,
    markers: dict[str, dict[str, object]],
    x: str,
    y: str,
    label: str,
    sizes: pd.Series | int = _SIZE,
) -> list[go.Scatter]:
    groups = dict(list(table.assign(size=sizes).groupby(label)))
    return [
        _scatter(rows[x], rows[y], name, marker | {"size": rows["size"], "opacity": 1})
        for name, marker in markers.items()
        if (rows := groups.get(name)) is not None
    ]


def _scatter(x: object, y: object, name: str, marker: object) -> go.Scatter:
    return go.Scatter(x=x, y=y, mode="markers", name=plain(name), marker=marker, cliponaxis=False)


def _axis(name: str, values: np.ndarray, log: bool) -> dict[str, object]:
    low, high = np.log10(values[[0, -1]]) if log else values[[0, -1]]
    # Plotly hides a test on the very edge when rounding puts it outside.
    margin = 0.015 * (high - low)
    scale = log_axis(values[0], values[-1]) if log else {}
    return {"title": plain(name), "range": [low - margin, high + margin], **scale}
