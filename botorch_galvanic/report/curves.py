"""Polarization curves as corrosion engineers draw them: potential against log |current|."""

from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import Any, NamedTuple

import numpy as np

from botorch_galvanic.corrosion import MetalFit, PolarizationCurve, Profile
from botorch_galvanic.corrosion.kinetics.tables import BEST, potential_grid

from .style import COLOURS, Sketch, axis, log_axis, plain, sketch

_FEW_POINTS, _MOST_POINTS = 100, 400
_SYMBOLS = ("circle", "x", "square", "diamond")

Named = Mapping[str, PolarizationCurve]
Fitted = tuple[MetalFit, float, float | None]  # with the film and the service layer, in m


class Electrode(NamedTuple):
    """A metal's scans as measured, its fit and the film, and its profiles in the couples."""

    name: str
    scans: Sequence[PolarizationCurve]
    fitted: Fitted
    profiles: Sequence[Profile]


def polarization_plot(
    metals: Sequence[tuple[Named, Mapping[str, Fitted]]], reference: str, title: str
) -> Sketch:
    """Each metal in one colour: its scans as points, and its fitted curves as lines."""
    traces = []
    for (scans, fits), colour in zip(metals, cycle(COLOURS)):
        for (name, scan), symbol in zip(scans.items(), cycle(_SYMBOLS)):
            traces.append(_trace(scan, "markers", colour, name=plain(name)))
            traces[-1]["marker"]["symbol"] = symbol
        for name, fitted in fits.items():
            traces += _lines(fitted, [], colour, plain(name))
    measured = [scan for scans, _ in metals for scan in scans.values()]
    heading = {"text": plain(title), "font": {"size": 15}}
    return _figure(traces, measured, [], f"V vs {reference}", title=heading)


def evans_diagram(anode: Electrode, cathodes: Sequence[Electrode], unit: str) -> Sketch:
    """Each metal's scans and its curve under the film, with a dot where a junction sits on it."""
    traces = []
    junctions: list[tuple[float, float]] = []
    for metal, colour in zip((anode, *cathodes), ["#000000", *colours(len(cathodes))], strict=True):
        name = plain(metal.name)
        hidden = {"name": name, "legendgroup": name, "showlegend": False}
        sizes = [abs(float(profile.current_density[0])) for profile in metal.profiles]
        volts = [float(profile.potential[0]) for profile in metal.profiles]
        junctions += zip(sizes, volts, strict=True)
        for scan in metal.scans:
            opacity = 0.3 if len(scan.potential) > _FEW_POINTS else 1
            traces.append(_trace(scan, "markers", colour, opacity=opacity, **hidden))
        traces += _lines(metal.fitted, volts, colour, name)
        traces.append(
            {
                "x": sizes,
                "y": volts,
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


def _lines(fitted: Fitted, reach: Sequence[float], colour: str, name: str) -> list[dict[str, Any]]:
    """The curve under the film, out to the potentials `reach`. It is dotted beyond the scans."""
    fit, film, layer = fitted
    ends = [end for scan in fit.scans for end in scan.corrected_range]
    volts = potential_grid(*fit.rest_potentials, *ends, *reach)
    current = fit.kinetics(volts).in_service(layer).family(BEST, film).current_density[0]
    shared = {"name": name, "legendgroup": name}
    whole = _trace(PolarizationCurve(volts, current), "lines", colour, showlegend=False, **shared)
    whole["line"] |= {"dash": "dot", "width": 1.5}
    first, last = np.searchsorted(volts, [min(ends), max(ends)])
    scanned = PolarizationCurve(volts[first - 1 : last + 1], current[first - 1 : last + 1])
    return [whole, _trace(scanned, "lines", colour, **shared)]


def _trace(curve: PolarizationCurve, mode: str, colour: str, **more: Any) -> dict[str, Any]:
    every = len(curve.potential) // _MOST_POINTS + 1 if mode == "markers" else 1
    return {
        "x": [float(f"{size:.4g}") for size in np.abs(curve.current_density[::every])],
        "y": curve.potential[::every].round(4).tolist(),
        "mode": mode,
        "marker": {
            "size": 4 if len(curve.potential) > _FEW_POINTS else 6,
            "color": colour,
            "opacity": 0.6,
        },
        "line": {"color": colour, "width": 2},
        **more,
    }


def _figure(
    traces: list[dict[str, Any]],
    scans: Sequence[PolarizationCurve],
    dots: Sequence[tuple[float, float]],
    unit: str,
    **layout: Any,
) -> Sketch:
    """The axes cover the scans and `dots`; a fitted curve may run far beyond them."""
    measured = np.abs(np.concatenate([scan.current_density for scan in scans]))
    # The few points at a zero crossing would stretch the axis over empty decades.
    sizes = [size for size, _ in dots if size]
    low = min([np.quantile(measured[measured > 0], 0.01), *sizes]) / 2
    high = 3 * max([measured.max(), *sizes])
    ends = [end for scan in scans for end in scan.potential[[0, -1]]] + [volts for _, volts in dots]
    return sketch(
        traces,
        xaxis=axis(
            "|Current density| (A/m²)", range=np.log10([low, high]).tolist(), **log_axis(low, high)
        ),
        yaxis=axis(f"Potential ({unit})", range=[min(ends) - 0.05, max(ends) + 0.05]),
        legend={"itemsizing": "constant"},
        **layout,
    )
