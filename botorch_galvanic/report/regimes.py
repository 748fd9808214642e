"""Figures of classes over two conditions, and of the clusters behind them."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from .style import COLOURS, GREY, axis, log_axis, plain, sketch

_SYMBOLS = ("circle", "diamond", "square", "triangle-up", "triangle-down", "pentagon", "hexagram")
# Up to four classes run from blue to red, as they are ordered and the last is the severe one.
_BLUE, _ORANGE, _, _, _SKY, _RED = COLOURS[:6]
_ORDERED = {3: (_BLUE, _ORANGE, _RED), 4: (_BLUE, _SKY, _ORANGE, _RED)}
# Clusters are no regimes, though they are named after them, so they share none of their colours.
CLUSTER_COLOURS = ("#117733", "#DDCC77", "#AA4499", "#332288", "#44AA99", "#882255", "#999933")
_SIZE = 10
_OUTLINE = {"color": "black", "width": 1}
_STAR = {"symbol": "star", "size": 15, "color": "white", "line": _OUTLINE}
_DOTTED = {"type": "line", "line": {"color": GREY, "dash": "dot", "width": 1.5}, "opacity": 1}
_TITLE = {"xref": "paper", "xanchor": "center", "yref": "paper", "y": 1, "yanchor": "bottom"}
_TITLE |= {"showarrow": False, "font": {"size": 16}}

Trace = dict[str, Any]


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
    drawn = {
        str(name) for panel in panels for name in (*np.unique(panel.classes), *panel.tests["label"])
    }
    # Whatever is no class, such as a test that was set aside, is grey.
    others = zip(sorted(drawn - set(classes), reverse=True), cycle(("x", "cross")))
    markers = _markers(classes, colours) | {name: _marker(GREY, symbol) for name, symbol in others}
    keys = {name: marker for name, marker in markers.items() if name in drawn}
    traces, titles, axes = [], [], {}
    for number, panel in enumerate(panels, 1):
        own = [
            *_areas(panel, markers),
            *_points(panel.tests, markers, "x", "y", "label", _sizes(panel, list(markers))),
        ]
        if len(panel.suggested):
            keys["next test"] = _STAR
            own.append(_scatter(panel.suggested["x"], panel.suggested["y"], "next test", _STAR))
        traces += [trace | {"xaxis": f"x{number}", "showlegend": False} for trace in own]
        domain = _domain(number, len(panels), gap=0.03)
        axes[f"xaxis{number}"] = _axis(x, panel.x, x in log) | {"domain": domain, "anchor": "y"}
        if panel.title:
            titles.append(_TITLE | {"text": plain(panel.title), "x": np.mean(domain)})
    # The legend lists every class that is drawn, whether or not a test fell in it.
    traces += [_scatter([None], [None], name, marker) for name, marker in keys.items()]
    yaxis = _axis(y, panels[0].y, y in log)
    return go.Figure(sketch(traces, **axes, yaxis=yaxis, annotations=titles, height=480))


def cluster_plot(
    losses: pd.DataFrame, classes: Sequence[str], ratios: Sequence[float], unit: str = ""
) -> go.Figure:
    """Kc against Kw by the column `cluster`, with a dotted line at each of the `ratios`."""
    # Scatter can carry a loss a little below zero, where it would fall off the axes.
    losses = losses.assign(Kw=losses["Kw"].clip(lower=0), Kc=losses["Kc"].clip(lower=0))
    points = _points(losses, _markers(classes, CLUSTER_COLOURS), "Kw", "Kc", "cluster")
    width, height = (1.08 * (losses[name].max() or 1) for name in ("Kw", "Kc"))
    lines, labels = [], []
    for ratio in ratios:
        end = min(width, height / ratio)
        lines.append(_DOTTED | {"x0": 0, "y0": 0, "x1": end, "y1": end * ratio})
        label = {"text": f"Kc/Kw = {ratio:g}", "showarrow": False, "yanchor": "bottom"}
        labels.append(label | {"x": end, "y": end * ratio, "xanchor": "auto"})
    suffix = f" ({unit})" if unit else ""
    axes = {
        "xaxis": axis(f"Wear, Kw{suffix}", range=[0, width]),
        "yaxis": axis(f"Corrosion, Kc{suffix}", range=[0, height]),
    }
    return go.Figure(sketch(points, **axes, shapes=lines, annotations=labels, showlegend=True))


def selection_plot(selection: pd.DataFrame, chosen: int) -> go.Figure:
    """The columns `wcss` and `silhouette` against `K`, with a line at the `chosen` K."""
    titles = {"wcss": "Spread within clusters", "silhouette": "Silhouette"}
    curves, lines, axes = [], [], {}
    for number, (name, title) in enumerate(titles.items(), 1):
        x, y, domain = f"x{number}", f"y{number}", _domain(number, 2, gap=0.12)
        curve = {"x": selection["K"], "y": selection[name], "mode": "lines+markers", "name": title}
        curves.append(curve | {"xaxis": x, "yaxis": y})
        place = {"x0": chosen, "x1": chosen, "xref": x, "y0": 0, "y1": 1, "yref": "paper"}
        lines.append(_DOTTED | place)
        axes[f"xaxis{number}"] = axis("Number of clusters, K", dtick=1, domain=domain, anchor=y)
        axes[f"yaxis{number}"] = axis(title, anchor=x)
    return go.Figure(sketch(curves, **axes, shapes=lines, height=340, showlegend=False))


def _domain(number: int, count: int, gap: float) -> list[float]:
    """The ends of one of `count` panels, as shares of the figure's width."""
    step = (1 + gap) / count
    return [(number - 1) * step, min(number * step - gap, 1)]


def _markers(classes: Sequence[str], colours: Sequence[str]) -> dict[str, dict[str, object]]:
    colours = colours or _ORDERED.get(len(classes), COLOURS[:-1])
    looks = zip(classes, cycle(colours), cycle(_SYMBOLS))
    return {name: _marker(colour, symbol) for name, colour, symbol in looks}


def _marker(colour: str, symbol: str) -> dict[str, object]:
    return {"color": colour, "symbol": symbol, "size": _SIZE, "line": _OUTLINE}


def _sizes(panel: Panel, order: list[str]) -> pd.Series:
    """A test's symbol is larger for each other class that will be drawn over it at its place."""
    places = [
        np.searchsorted(pixels, panel.tests[name]) * 60 // len(pixels)
        for name, pixels in (("x", panel.x), ("y", panel.y))
    ]
    turns = panel.tests["label"].map(order.index).astype(int)
    return _SIZE + 12 * (turns.groupby(places).rank("dense", ascending=False) - 1)


def _areas(panel: Panel, markers: Mapping[str, Mapping[str, object]]) -> list[Trace]:
    """A layer for each class, which fades to white as its probability falls to a half."""
    chance = np.ones(panel.classes.shape) if panel.probability is None else panel.probability
    hover = "" if panel.probability is None else ", probability %{z:.2f}"
    return [
        {
            "type": "heatmap",
            "x": panel.x,
            "y": panel.y,
            "z": np.where(panel.classes == name, chance, np.nan).astype(np.float32),
            "zmin": 0.4,
            "zmax": 1,
            "colorscale": ["white", markers[name]["color"]],
            "opacity": 0.75,
            "showscale": False,
            "hoverongaps": False,
            "hovertemplate": f"%{{x:.3g}}, %{{y:.3g}}: {plain(name)}{hover}<extra></extra>",
        }
        for name in np.unique(panel.classes)
    ]


def _points(
    table: pd.DataFrame,
    markers: dict[str, dict[str, object]],
    x: str,
    y: str,
    label: str,
    sizes: pd.Series | int = _SIZE,
) -> list[Trace]:
    groups = dict(list(table.assign(size=sizes).groupby(label)))
    return [
        _scatter(rows[x], rows[y], name, marker | {"size": rows["size"], "opacity": 1})
        for name, marker in markers.items()
        if (rows := groups.get(name)) is not None
    ]


def _scatter(x: object, y: object, name: str, marker: object) -> Trace:
    look = {"mode": "markers", "name": plain(name), "marker": marker, "cliponaxis": False}
    return {"type": "scatter", "x": x, "y": y, **look}


def _axis(name: str, values: np.ndarray, log: bool) -> dict[str, object]:
    low, high = np.log10(values[[0, -1]]) if log else values[[0, -1]]
    # Plotly hides a test on the very edge when rounding puts it outside.
    margin = 0.015 * (high - low)
    scale = log_axis(values[0], values[-1]) if log else {}
    return axis(name, range=[low - margin, high + margin], **scale)
