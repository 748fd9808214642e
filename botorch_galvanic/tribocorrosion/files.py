"""From a table of tests to a page of maps and a list of tests to run."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from rich.console import Console

from botorch_galvanic.io import Table, convert, load_table, split_header, write_file, write_table
from botorch_galvanic.io.files import PathLike, Source
from botorch_galvanic.tribocorrosion.accounting import mass_balance
from botorch_galvanic.tribocorrosion.checks import MOST_TESTS, BadCell, checked_tests
from botorch_galvanic.tribocorrosion.maps import Maps, draw_maps
from botorch_galvanic.tribocorrosion.page import map_page

# Where each argument of `mass_balance` is looked for, unless its column is named.
USUAL_NAMES = {
    "wear": ("Kw",),
    "corrosion": ("Kc",),
    "total": ("Kwc",),
    "charge": ("charge",),
    "pure_wear": ("Kwo", "Kw0"),
    "pure_corrosion": ("Kco", "Kc0"),
}
COULOMBS = {"C": 1.0, "mC": 1e-3, "uC": 1e-6, "As": 1.0, "mAs": 1e-3, "mAh": 3.6}


@dataclass(frozen=True)
class MapFiles:
    """What `map_file` wrote, the maps behind it, and the columns of numbers that it left out."""

    page: Path
    suggestions_file: Path
    maps: Maps
    unused: Sequence[str] = ()

    @property
    def summary(self) -> str:
        """A few lines for the terminal."""
        counts = self.maps.tests["regime"].value_counts()
        regimes = ", ".join(f"{count} {name}" for name, count in counts.items())
        unused = ", ".join(map(repr, self.unused))
        hint = f"Not used: {unused}. If one is a condition, add --condition.\n" * bool(unused)
        return (
            f"Mapped {counts.sum()} tests: {regimes}.\n{hint}"
            f"Maps: {self.page}\n"
            f"Suggested tests ({len(self.maps.suggestions)}): {self.suggestions_file}"
        )


def map_file(
    path: PathLike,
    *,
    x: str,
    y: str,
    out: PathLike,
    conditions: Sequence[str] = (),
    log: Sequence[str] = (),
    wear: str = "Kw",
    corrosion: str = "Kc",
    total: str | None = None,
    charge: str | None = None,
    pure_wear: str | None = None,
    pure_corrosion: str | None = None,
    equivalent_weight: float | None = None,
    sheet: str | None = None,
    decimal: str | None = None,
    **options: Any,
) -> MapFiles:
    """Map the tests in a table, and write map.html and suggested_tests.csv into the folder `out`.

    `x`, `y` and any further `conditions` name columns. So do `wear` to `pure_corrosion`, as in
    `mass_balance`; by default they are Kw, Kc, Kwc, charge, Kwo and Kco. `sheet` and `decimal`
    go to `read_table`, and the other `options` to `draw_maps`.
    """
    page, suggestions = Path(out, "map.html"), Path(out, "suggested_tests.csv")
    table = load_table(Source.read(path, MOST_TESTS), sheet=sheet, decimal=decimal)
    if suggestions.exists() and suggestions.samefile(path):
        raise table.error("the new suggestions would replace it. Rename it, or use another folder.")
    named = (wear, corrosion, total, charge, pure_wear, pure_corrosion)
    columns = _loss_columns(table, dict(zip(USUAL_NAMES, named, strict=True)))
    axes = [table.require(name) for name in (x, y, *conditions)]
    tests = pd.DataFrame(
        {name: table.numbers(name, split_header(name)[1] or None) for name in axes}
    )
    losses, unit = _losses(table, columns, equivalent_weight)
    try:
        checked_tests(tests, losses["Kw"], losses["Kc"])
    except ValueError as error:
        raise table.error(str(error)) from None
    logs = [table.require(name) for name in log]
    with Console(stderr=True).status(f"Mapping {len(tests):,} tests") as status:
        maps = draw_maps(tests, losses, axes[0], axes[1], log=logs, unit=unit, **options)
        status.update("Validating the maps")
        html = map_page(maps, f"Tribocorrosion maps: {Path(path).name}", _notice(table))
    write_file(page, html)
    write_table(maps.suggestions, suggestions)
    varying = [
        name for name, cells in table.frame.select_dtypes("number").items() if cells.std() > 0
    ]
    unused = [str(name) for name in varying if name not in (*axes, *columns.values())]
    return MapFiles(page, suggestions, maps, unused)


def _loss_columns(table: Table, named: Mapping[str, str | None]) -> dict[str, str]:
    """The column of each part of the mass balance that is needed, or is there."""
    columns = {
        part: table.require(name)
        for part, name in named.items()
        if name and (part, name) not in (("wear", "Kw"), ("corrosion", "Kc"))
    }
    for usual, other in (("wear", "total"), ("corrosion", "charge")):
        if usual not in columns and other not in columns:
            derived = not table.find(*USUAL_NAMES[usual]) and table.find(*USUAL_NAMES[other])
            part = other if derived else usual
            columns[part] = table.require(*USUAL_NAMES[part])
    for part in ("pure_wear", "pure_corrosion"):
        if part not in columns and (column := table.find(*USUAL_NAMES[part])):
            columns[part] = column
    return columns


def _losses(
    table: Table, columns: Mapping[str, str], equivalent_weight: float | None
) -> tuple[pd.DataFrame, str]:
    """The mass balance, in the first unit that a header states, and that unit."""
    masses = {part: column for part, column in columns.items() if part != "charge"}
    unit = next(filter(None, (split_header(column)[1] for column in masses.values())), "")
    values: dict[str, Any] = {
        part: table.numbers(column, unit or None) for part, column in masses.items()
    }
    if "charge" in columns:
        values["charge"] = _coulombs(table, columns["charge"])
        if equivalent_weight is not None:
            try:
                equivalent_weight = convert(equivalent_weight, "g", unit or "no unit")
            except ValueError:
                problem = "to be set against charge, it needs a unit of mass in its name, as (mg)."
                raise table.error(problem, column=next(iter(masses.values()))) from None
    try:
        return mass_balance(**values, equivalent_weight=equivalent_weight), unit
    except BadCell as fault:
        raise table.error(fault.problem, fault.position, columns[str(fault.column)]) from None


def _coulombs(table: Table, column: str) -> np.ndarray:
    unit = split_header(column)[1].replace("µ", "u").replace("μ", "u") or "C"
    if unit not in COULOMBS:
        raise table.error(f"its unit must be one of {', '.join(COULOMBS)}.", column=column)
    return table.numbers(column) * COULOMBS[unit]


def _notice(table: Table) -> str:
    """A table whose cells say "synthetic", as the example's do, passes that on to its page."""
    marked = table.frame.isin(["synthetic"]).any(axis=None)
    return "These tests are synthetic: they come from a model, not a laboratory." if marked else ""
