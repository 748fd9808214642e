"""Polarization curves as corrosion engineers draw them: potential against log |current|."""

from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import Any, NamedTuple

import numpy as np

from botorch_galvanic.corrosion import PolarizationCurve, Profile

from .style import COLOURS, Sketch, axis, log_axis, plain, sketch

_FEW_POINTS, _MOST_POINTS = 100, 400
_SYMBOLS = ("circle", "x", "square", "diamond")

Named = Mapping[str, PolarizationCurve]


class Electrode(NamedTuple):
    """A metal's scans as measured, its curve under the film, and its profiles in the couples."""

    name: str
    scans: Sequence[PolarizationCurve]
    curve: PolarizationCurve
    profiles: Sequence[Profile]


def polarization_plot(metals: Sequence[tuple[Named, Named]], reference: str, title: str) -> Sketch:
    """Each metal in one colour: its scans as points, and its fitted curves as lines."""
    traces = []
    for (scans, fits), colour in zip(metals, cycle(COLOURS)):
        for (name, scan), symbol in zip(scans.items(), cycle(_SYMBOLS)):
            traces.append(_trace(scan, "markers", colour, name=plain(name)))
            traces[-1]["marker"]["symbol"] = symbol
        traces += [_trace(fit, "lines", colour, name=plain(name)) for name, fit in fits.items()]
    measured = [scan for scans, _ in metals for scan in scans.values()]
    heading = {"text": plain(title), "font": {"size": 15}}
    return _figure(traces, measured, [], f"V vs {reference}", title=heading)


def evans_diagram(anode: Electrode, cathodes: Sequence[Electrode], unit: str) -> Sketch:
    """Each metal's scans and its curve under the film, with a dot where a junction sits on it."""
    traces, junctions = [], []
    for metal, colour in zip((anode, *cathodes), ["#000000", *colours(len(cathodes))], strict=True):
        name = plain(metal.name)
        hidden = {"name": name, "legendgroup": name, "showlegend": False}
        sizes = [abs(float(profile.current_density[0])) for profile in metal.profiles]
        junctions += sizes
        for scan in metal.scans:
            opacity = 0.3 if len(scan.potential) > _FEW_POINTS else 1
            traces.append(_trace(scan, "markers", colour, opacity=opacity, **hidden))
        traces.append(_trace(metal.curve, "lines", colour, name=name, legendgroup=name))
        traces.append(
            {
                "x": sizes,
                "y": [float(profile.potential[0]) for profile in metal.profiles],
                "mode": "markers",
                "marker": {"size": 11, "color": colour, "line": {"color": "white", "width": 1.5}},
                **hidden,
            }
        )
    scans = [scan for metal in (anode, *cathodes) for scan in metal.scans]
    return _figure(traces, scans, junctions, unit, height=540)


def colours(count: int) -> list[str]:
    """The colours of that many cathodes, alike in every figure. Black is the anode's."""
    return [COLOURS[number % 6] for number in range(count)]


def _trace(curve: PolarizationCurve, mode: str, colour: str, **more: Any) -> dict[str, Any]:
    every = len(curve.potential) // _MOST_POINTS + 1
    return {
        "x": [float(f"{size:.4g}") for size in np.abs(curve.current_density[::every])],
        "y": curve.potential[::every].round(4).tolist(),
        "mode": mode,
        "marker": {"size": 4, "color": colour, "opacity": 0.6},
        "line": {"color": colour, "width": 2},
        **more,
    }


def _figure(
    traces: list[dict[str, Any]],
    scans: Sequence[PolarizationCurve],
    sizes: list[float],
    unit: str,
    **layout: Any,
) -> Sketch:
    """The axes cover the scans and `sizes`; a fitted curve may run far beyond them."""
    measured = np.abs(np.concatenate([scan.current_density for scan in scans]))
    # The few points at a zero crossing would stretch the axis over empty decades.
    low = np.quantile(measured[measured > 0], 0.01) / 2
    high = 3 * max([measured.max(), *sizes])
    ends = [end for scan in scans for end in scan.potential[[0, -1]]]
    return sketch(
        traces,
        xaxis=axis(
            "|Current density| (A/m²)", range=np.log10([low, high]).tolist(), **log_axis(low, high)
        ),
        yaxis=axis(f"Potential ({unit})", range=[min(ends) - 0.05, max(ends) + 0.05]),
        legend={"itemsizing": "constant"},
        **layout,
    )
