"""Files for COMSOL to load. Its exported tables are read by `read_table`."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import pandas as pd

from botorch_galvanic.corrosion import PolarizationCurve
from botorch_galvanic.io.files import PathLike
from botorch_galvanic.saving import write_file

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
    rows = zip(curve.potential.tolist(), curve.current_density.tolist(), strict=True)
    return _write_columns(path, comment, ("Potential (V)", "Current density (A/m^2)"), rows)


def write_comsol_films(
    curves: Mapping[float, PolarizationCurve], path: PathLike, comment: str = ""
) -> Path:
    """A function of two arguments, potential and film thickness in m, from one curve a film."""
    rows = (
        (potential, film, current)
        for film, curve in sorted(curves.items())
        for potential, current in zip(
            curve.potential.tolist(), curve.current_density.tolist(), strict=True
        )
    )
    names = ("Potential (V)", "Film thickness (m)", "Current density (A/m^2)")
    return _write_columns(path, comment, names, rows)


def _write_columns(
    path: PathLike, comment: str, names: Sequence[str], rows: Iterable[Sequence[float]]
) -> Path:
    """COMSOL's spreadsheet format: comment lines, then columns between spaces."""
    lines = [f"% {line}" for line in comment.translate(str.maketrans(_SPELLING)).splitlines()]
    table = ((f"% {names[0]}", *names[1:]), *rows)
    lines += [" ".join(f"{cell!s:<24}" for cell in row).rstrip() for row in table]
    return write_file(path, "\n".join(lines) + "\n")
