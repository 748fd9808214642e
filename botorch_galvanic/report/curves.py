"""Polarization curves as corrosion engineers draw them: potential against log |current|."""

from collections.abc import Mapping
from itertools import cycle

import numpy as np
import plotly.graph_objects as go

from botorch_galvanic.corrosion import PolarizationCurve

from .design import log_axis
from .style import COLOURS, plain, styled

_MOST_POINTS = 600


def polarization_plot(
    scans: Mapping[str, PolarizationCurve],
    fits: Mapping[str, PolarizationCurve],
    reference: str,
    title: str = "",
) -> go.Figure:
    """Measured `scans` as points and `fits` as lines, by their names in the legend."""
    figure, colours, sizes = go.Figure(), cycle(COLOURS), []
    for curves, mode in ((scans, "markers"), (fits, "lines")):
        for name, curve in curves.items():
            every = len(curve.potential) // _MOST_POINTS + 1
            size, colour = np.abs(curve.current_density[::every]), next(colours)
            sizes.append(size[size > 0])
            figure.add_scatter(
                x=size.astype("float32"),
                y=curve.potential[::every].astype("float32"),
                name=plain(name),
                mode=mode,
                marker={"size": 4, "color": colour, "opacity": 0.6},
                line={"color": colour, "width": 1.5},
            )
    # The few points at a zero crossing would stretch the axis over empty decades.
    low, high = np.quantile(np.concatenate(sizes), [0.005, 1]) * [0.5, 2]
    return styled(
        figure,
        title={"text": plain(title), "font": {"size": 15}},
        xaxis={
            "title": "|Current density| (A/m²)",
            "range": np.log10([low, high]),
            **log_axis(low, high),
        },
        yaxis={"title": f"Potential (V vs {plain(reference)})"},
        legend={"itemsizing": "constant"},
    )
