"""The scans of each metal in a comparison: read, named, and put on one reference scale."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeAlias

from botorch_galvanic.corrosion import PolarizationCurve, convert_reference, reference_potential
from botorch_galvanic.io import Scan, read_polarization
from botorch_galvanic.saving import PathLike

_FILES = (str, os.PathLike)
OneScan: TypeAlias = PolarizationCurve | PathLike
Scans: TypeAlias = OneScan | Sequence[OneScan]


@dataclass(frozen=True)
class Specimens:
    """The replicate scans of one metal."""

    name: str
    curves: list[PolarizationCurve]
    files: tuple[Path, ...] = ()  # of those that were given as files


def specimens(
    metals: Scans | Sequence[Scans] | Mapping[str, Scans], role: str, *, several: bool
) -> list[Specimens]:
    """A mapping names its metals. A sequence holds `several` metals, or else replicates of one."""
    if isinstance(metals, Mapping):
        named = [(str(name), _listed(scans)) for name, scans in metals.items()]
    else:
        groups = [_listed(scans) for scans in _listed(metals)] if several else [_listed(metals)]
        labels = [f"{role} {at + 1}" if len(groups) > 1 else role for at in range(len(groups))]
        named = list(zip(names_of(groups, labels), groups, strict=True))
    if not named or not all(scans for _, scans in named) or (len(named) > 1 and not several):
        raise ValueError(f"Give one {role}{' or more' * several}, with one scan or more.")
    return [
        Specimens(
            name, [*map(_curve, scans)], tuple(Path(s) for s in scans if isinstance(s, _FILES))
        )
        for name, scans in named
    ]


def reading_notes(metals: Sequence[Specimens]) -> list[str]:
    """Each thing that the reader changed or assumed, once, after the metals that it concerns."""
    concerned: dict[str, dict[str, None]] = {}
    for metal in metals:
        scans = [curve for curve in metal.curves if isinstance(curve, Scan)]
        for note in (note for scan in scans for note in (scan.span, *scan.notes)):
            concerned.setdefault(note, {})[metal.name] = None
    return [f"{', '.join(names)}: {note}" for note, names in concerned.items()]


def names_of(groups: Sequence[Sequence[OneScan]], labels: Sequence[str]) -> list[str]:
    """Each group's file names, with their folders if need be, or else its label."""
    for spelled in (lambda file: Path(file).stem, str):
        names = [
            " + ".join(spelled(scan) for scan in group if isinstance(scan, _FILES)) or label
            for group, label in zip(groups, labels, strict=True)
        ]
        if len(set(names)) == len(names):
            return names
    raise ValueError(f"{max(names, key=names.count)} is given twice.")


def on_one_scale(metals: Sequence[Specimens]) -> tuple[list[Specimens], str | None, list[str]]:
    """The metals on the scale of the first scan that states one; that scale; and any notes."""
    stated = [[getattr(curve, "reference", None) for curve in metal.curves] for metal in metals]
    scale = next((reference for own in stated for reference in own if reference), None)
    differ = len({reference for own in stated for reference in own if reference}) > 1
    converted, notes, silent = [], [], []
    for metal, references in zip(metals, stated, strict=True):
        for reference in filter(None, references) if differ else ():
            with blaming(metal, " Say which it is with `reference=`."):
                reference_potential(reference)
        curves = [
            convert_reference(curve, own, scale) if scale and own and own != scale else curve
            for curve, own in zip(metal.curves, references, strict=True)
        ]
        converted.append(replace(metal, curves=curves))
        for own in dict.fromkeys(own for own in references if own and own != scale):
            shift = 1e3 * (reference_potential(own) - reference_potential(scale or own))
            notes.append(f"{metal.name}: moved by {shift:+.0f} mV, from {own} to {scale}.")
        silent += [metal.name] * (not all(references))
    if scale and silent:
        notes.append(
            f"{', '.join(silent)}: no reference electrode is stated, so it is taken to be {scale} "
            "like the others. If it is not, give its `reference=`."
        )
    return converted, scale, notes


@contextmanager
def blaming(metal: Specimens, advice: str = "") -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise ValueError(f"{metal.name}: {error}{advice}") from None


def _listed(scans: object) -> list:
    return list(scans) if isinstance(scans, Sequence) and not isinstance(scans, str) else [scans]


def _curve(scan: OneScan) -> PolarizationCurve:
    if not isinstance(scan, (PolarizationCurve, *_FILES)):
        raise ValueError(f"A scan is a file or a PolarizationCurve; got {type(scan).__name__}.")
    return scan if isinstance(scan, PolarizationCurve) else read_polarization(scan)
