"""Files for COMSOL to load. Its exported tables are read by `read_table`."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import pandas as pd

from botorch_galvanic.corrosion import PolarizationCurve
from botorch_galvanic.saving import PathLike, write_file

_SPELLING = str.maketrans({"°": "deg", "µ": "u", "μ": "u", "²": "^2", "³": "^3", "·": "*"})
_NAME = re.compile(r"[A-Za-z]\w*", re.ASCII)
_RESERVED = re.compile(
    r"[hijrstxyzRXYZ]|n[xyz]|pi|eps|inf|Inf|nan|NaN|dom|freq|lambda|phase|\w+_const"
)


def comsol_names(names: Iterable[str]) -> dict[str, str]:
    """For each of `names`, a different one that COMSOL accepts for a parameter.

    Example:
        >>> from botorch_galvanic.io import comsol_names
        >>> comsol_names(["gap width", "t"])
        {'gap width': 'gap_width', 't': 't_'}
    """
    spelled: dict[str, str] = {}
    # Names that need no change choose first, so that they get none.
    for name in sorted(names := list(names), key=lambda name: not _NAME.fullmatch(name)):
        plain = unicodedata.normalize("NFKD", name.translate(_SPELLING)).encode("ascii", "ignore")
        new = re.sub(r"\W+", "_", plain.decode()).strip("_")
        new = name if _NAME.fullmatch(name) else new if _NAME.fullmatch(new) else f"p_{new}"
        while _RESERVED.fullmatch(new) or new in spelled.values():
            new += "_"
        spelled[name] = new
    return {name: spelled[name] for name in names}


def write_comsol_sweep(
    frame: pd.DataFrame,
    path: PathLike,
    units: Mapping[str, str] | None = None,
    choices: Mapping[str, Sequence[object]] | None = None,
) -> Path:
    """A parametric sweep of type "Specified combinations", under the names of `comsol_names`.

    Args:
        frame, path: The runs, with a column for each parameter, and the file to write.
        units: The unit of each column that has one.
        choices: The choices of each column of text. COMSOL sweeps only numbers, so they go in as
            1, 2, 3 and so on, in this order.

    Example:
        >>> import pandas as pd
        >>> from botorch_galvanic.io import write_comsol_sweep
        >>> runs = pd.DataFrame({"alloy": ["zinc", "steel"]})
        >>> write_comsol_sweep(runs, "sweep.txt", choices={"alloy": ["steel", "zinc"]}).read_text()
        'alloy "2, 1"\\n'
    """
    lines, names = [], comsol_names(map(str, frame.columns))
    for name, column in frame.rename(columns=str).items():
        if choices and name in choices:
            column = column.map({choice: n for n, choice in enumerate(choices[name], 1)})
        if column.dtype.kind not in "iuf" or column.isna().any():
            raise ValueError(
                f"Each value of {name!r} must be a number, or be among its `choices=`."
            )
        values = ", ".join(map(str, column.tolist()))
        unit = (units or {}).get(name, "").translate(_SPELLING)
        lines.append(f'{names[name]} "{values}"' + (f" [{unit}]" if unit else ""))
    return write_file(path, "\n".join(lines) + "\n")


def write_comsol_curve(curve: PolarizationCurve, path: PathLike, comment: str = "") -> Path:
    """Write `curve` to `path`, under a `comment`, as an interpolation function in V and A/m².

    Example:
        >>> from botorch_galvanic.corrosion import PolarizationCurve
        >>> from botorch_galvanic.io import write_comsol_curve
        >>> file = write_comsol_curve(PolarizationCurve([-0.8, -0.7], [-1, 2]), "anode.txt")
    """
    rows = zip(curve.potential.tolist(), curve.current_density.tolist(), strict=True)
    return _write_columns(path, comment, ("Potential (V)", "Current density (A/m^2)"), rows)


def write_comsol_films(
    curves: Mapping[float, PolarizationCurve], path: PathLike, comment: str = ""
) -> Path:
    """Write `curves`, by film in m, to `path` under a `comment`, as a function of two arguments.

    Example:
        >>> from botorch_galvanic.corrosion import PolarizationCurve
        >>> from botorch_galvanic.io import write_comsol_films
        >>> file = write_comsol_films({1e-4: PolarizationCurve([-0.8, 0], [-2, 0])}, "films.txt")
    """
    rows = (
        (float(potential), film, float(current))
        for film, curve in sorted(curves.items())
        for potential, current in zip(curve.potential, curve.current_density, strict=True)
    )
    names = ("Potential (V)", "Film thickness (m)", "Current density (A/m^2)")
    return _write_columns(path, comment, names, rows)


def _write_columns(
    path: PathLike, comment: str, names: Sequence[str], rows: Iterable[Sequence[float]]
) -> Path:
    """COMSOL's spreadsheet format: comment lines, then columns between spaces."""
    lines = [f"% {line}" for line in comment.translate(_SPELLING).splitlines()]
    table = ((f"% {names[0]}", *names[1:]), *rows)
    lines += [" ".join(f"{cell!s:<24}" for cell in row).rstrip() for row in table]
    return write_file(path, "\n".join(lines) + "\n")
