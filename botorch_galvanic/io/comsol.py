"""Files for COMSOL to load. Its exported tables are read by `read_table`."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from botorch_galvanic.corrosion import PolarizationCurve
from botorch_galvanic.io.files import PathLike, write_file

_SPELLING = {"°": "deg", "µ": "u", "μ": "u", "²": "^2", "³": "^3", "·": "*"}


def write_comsol_sweep(
    frame: pd.DataFrame, path: PathLike, units: Mapping[str, str] | None = None
) -> Path:
    """A parametric sweep of type "Specified combinations": a line for each numeric column."""
    lines = []
    for name, column in frame.select_dtypes("number").items():
        values = ", ".join(map(str, column.tolist()))
        unit = (units or {}).get(str(name), "").translate(str.maketrans(_SPELLING))
        lines.append(f'{name} "{values}"' + (f" [{unit}]" if unit else ""))
    return write_file(path, "\n".join(lines) + "\n")


def write_comsol_curve(curve: PolarizationCurve, path: PathLike, comment: str = "") -> Path:
    """A table for an interpolation function: potential in V, current density in A/m²."""
    lines = [f"% {line}" for line in comment.splitlines()]
    lines.append("% Potential (V)          Current density (A/m^2)")
    points = zip(curve.potential.tolist(), curve.current_density.tolist(), strict=True)
    lines += [f"{potential!r:<24} {current!r}" for potential, current in points]
    return write_file(path, "\n".join(lines) + "\n")


def write_comsol_grid(curves: Mapping[float, PolarizationCurve], path: PathLike) -> Path:
    """A function of potential and one parameter, in COMSOL's grid format, from a curve a value."""
    values = sorted(curves)
    potential = curves[values[0]].potential
    rows = [curves[value](potential) for value in values]
    grid, data = (
        "".join(" ".join(map(repr, np.asarray(line).tolist())) + "\n" for line in block)
        for block in ([potential, np.array(values)], rows)
    )
    return write_file(path, f"%Grid\n{grid}%Data\n{data}")
