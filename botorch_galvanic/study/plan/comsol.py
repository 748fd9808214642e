"""The files that go with a run sheet, for COMSOL to load: sweeps and curves."""

from collections.abc import Callable, Sequence
from functools import cache, partial
from pathlib import Path

import pandas as pd

from botorch_galvanic.corrosion import MetalFit, brine
from botorch_galvanic.io import comsol, write_file
from botorch_galvanic.study.store.book import Book
from botorch_galvanic.study.store.records import ROLES, Role, RunEntry
from botorch_galvanic.study.store.settings import Settings

NamedWriters = dict[str, Callable[[Path], object]]


def comsol_writers(book: Book, environment: int | None, runs: Sequence[RunEntry]) -> NamedWriters:
    """By the stem of its name, each file for the runs of one environment."""
    settings = book.settings
    units = {name: spec.unit for name, spec in settings.inputs.items()}
    sweep = pd.DataFrame([{"run": run.id, **run.point} for run in runs])
    choices = {name: spec.choices for name, spec in settings.inputs.items() if spec.choices}
    write_sweep = partial(comsol.write_comsol_sweep, sweep, units=units, choices=choices)
    writers: NamedWriters = {"sweep": write_sweep}
    if key := _parameter_key(settings):
        writers["parameters"] = lambda path: write_file(path, key)
    if environment is None:
        return writers
    point = book.ledger.environments[environment].point
    about, films = f"Environment {environment}: {settings.describe(point)}", set()
    if settings.solver.has_brine:
        conductivity = brine.conductivity(*book.brine(environment))
        about += f"; conductivity {conductivity:.4g} S/m"
        if settings.solver.knows("film_thickness"):
            films = {settings.solver.value(run.point, "film_thickness") for run in runs}
    for role in ROLES:
        if book.ledger.scans_in_use(environment, role):
            title = f"{about}\nThe {role} against {settings.solver.scale}"
            writers |= _curve_writers(book, environment, role, films, title)
    return writers


def _parameter_key(settings: Settings) -> str:
    """What the sweep's parameters stand for, where their names or numbers do not say."""
    lines, spelled = [], comsol.comsol_names(["run", *settings.inputs])
    for name, spec in settings.inputs.items():
        labels = ", ".join(f"{n} = {choice}" for n, choice in enumerate(spec.choices or (), 1))
        if labels or spelled[name] != name:
            lines.append(f"{spelled[name]}: {labels or settings.label(name)}\n")
    return "".join(lines)


def _curve_writers(
    book: Book, environment: int, role: Role, films: set[float], title: str
) -> NamedWriters:
    try:
        fit = book.fit(environment, book.ledger.scans_in_use(environment, role), accept=True)
    except ValueError as error:
        book.say(f"Environment {environment} has its {role} only as measured, for COMSOL. {error}")
        fit = None
    if fit is None:
        names = [role, *(f"{role}-{n}" for n in range(2, 100))]
        return {
            name: partial(comsol.write_comsol_curve, curve, comment=f"{title}, as measured")
            for name, curve in zip(names, book.curves(environment, role), strict=False)
        }
    layer = book.settings.solver.service_layer
    title += ", replicates combined and corrected for ohmic drop"
    in_cell = f"{title}; its oxygen plateau is the cell's, not a thin film's"
    writers: NamedWriters = {
        role: lambda path: comsol.write_comsol_curve(fit.curve(), path, in_cell)
    }
    return writers | (_film_writers(fit, films, layer, title) if films else {})


def _film_writers(
    fit: MetalFit, films: set[float], layer: float | None, title: str
) -> NamedWriters:
    """The curves are worked out only if their file is missing."""
    interval = cache(partial(fit.curve_interval, service_layer=layer))
    kinds: dict[str, tuple[str, Callable]] = {
        "": ("under each film", partial(fit.curve, service_layer=layer)),
        "-low": ("the low end of the 95% interval", lambda film: interval(film)[0]),
        "-high": ("the high end of the 95% interval", lambda film: interval(film)[1]),
    }

    def write(what: str, curve: Callable, path: Path) -> None:
        comsol.write_comsol_films({film: curve(film) for film in films}, path, f"{title}; {what}")

    return {f"{fit.role}-by-film{end}": partial(write, *kind) for end, kind in kinds.items()}
