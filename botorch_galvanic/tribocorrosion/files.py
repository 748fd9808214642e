"""From a table of tests to a page of maps and a list of tests to run."""

import hashlib
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from rich.console import Console

from botorch_galvanic.io import Table, convert, load_table, write_file, write_table
from botorch_galvanic.io.files import Source
from botorch_galvanic.io.quantities import require_possible, spans
from botorch_galvanic.io.units import is_convertible
from botorch_galvanic.report.basis import basis_section
from botorch_galvanic.saving import PathLike
from botorch_galvanic.tribocorrosion.accounting import mass_balance
from botorch_galvanic.tribocorrosion.checks import MOST_TESTS, BadCell, checked_tests
from botorch_galvanic.tribocorrosion.maps import Maps, draw_maps
from botorch_galvanic.tribocorrosion.page import map_page

# Where each argument of `mass_balance` is looked for, unless its column is named.
USUAL_NAMES = {
    "wear": ("Kw", "Vw"),
    "corrosion": ("Kc", "Vc"),
    "total": ("Kwc", "Vwc", "total", "total loss"),
    "charge": ("charge",),
    "pure_wear": ("Kwo", "Kw0", "Vwo", "Vw0"),
    "pure_corrosion": ("Kco", "Kc0", "Vco", "Vc0"),
}
COULOMBS = {"C": 1.0, "mC": 1e-3, "uC": 1e-6, "As": 1.0, "mAs": 1e-3, "mAh": 3.6}


@dataclass(frozen=True)
class MapFiles:
    """What `map_file` did.

    Attributes:
        page, suggestions_file: The files that it wrote.
        maps: The models and figures behind them. `maps.tests` is indexed by the file's rows.
        unused: The columns of varying numbers that it left out.
        notes: Sentences on the range of what it read, and on the rows that it left out.

    Example:
        >>> from botorch_galvanic.io import write_file
        >>> from botorch_galvanic.tribocorrosion import map_file
        >>> file = write_file("tests.csv", "F,pH,Kw,Kc\\n1,3,1,2\\n1,9,1,0.3\\n9,3,8,3")
        >>> map_file(file, x="F", y="pH", out="maps", kernel="linear", suggest=0).page.name
        'map.html'
    """

    page: Path
    suggestions_file: Path
    maps: Maps
    unused: Sequence[str] = ()
    notes: Sequence[str] = ()

    @property
    def summary(self) -> str:
        """A few lines for the terminal."""
        slips = self.maps.slips
        counts = self.maps.tests["regime"].drop(slips.index).value_counts()
        regimes = ", ".join(f"{count} {name}" for name, count in counts.items())
        lines = [f"Mapped {counts.sum()} tests: {regimes}.", *self.notes]
        lines += [
            f"Row {row} is set aside: Kw = {wear:g} or Kc = {corrosion:g} is far out of line with "
            f"the other tests. Correct it, or add `confirm={row}`."
            for row, wear, corrosion in slips[["Kw", "Kc"]].itertuples()
        ]
        if self.unused:
            unused = ", ".join(map(repr, self.unused))
            lines.append(f"Not used: {unused}. If one is a condition, add it with `conditions=`.")
        suggested = f"Suggested tests ({len(self.maps.suggestions)}): {self.suggestions_file}"
        return "\n".join([*lines, f"Maps: {self.page}", suggested])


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
    density: float | None = None,
    confirm: Sequence[int] = (),
    sheet: str | None = None,
    decimal: str | None = None,
    **options: Any,
) -> MapFiles:
    """Map the tests in a table, and write map.html and suggested_tests.csv into the folder `out`.

    Suggestions that have been edited stay, and the new ones go to suggested_tests_2.csv.

    Args:
        path: Any table that `read_table` reads, with a row for each test.
        x, y: The columns of the conditions on the two axes.
        out: The folder to write to.
        conditions: The columns of further conditions, which are drawn as slices.
        log: The conditions to draw and model on a log scale.
        wear, corrosion, total, charge, pure_wear, pure_corrosion: The columns of the losses, as in
            `mass_balance`. By default they are Kw, Kc, Kwc, charge, Kwo and Kco.
        equivalent_weight: In g/mol, to turn a charge into a loss.
        density: In g/cm³, to set a volume against a charge or a mass.
        confirm: The rows of the file whose tests are known to be no slips.
        sheet, decimal: As in `read_table`.
        **options: As in `draw_maps`.

    Example:
        >>> from botorch_galvanic.io import write_file
        >>> from botorch_galvanic.tribocorrosion import map_file
        >>> file = write_file("tests.csv", "F,pH,Kw,Kc\\n1,3,1,2\\n1,9,1,0.3\\n9,3,8,3")
        >>> result = map_file(file, x="F", y="pH", out="maps", kernel="linear", suggest=0)
        >>> result.summary.splitlines()[0]
        'Mapped 3 tests: 2 wear-corrosion, 1 corrosion-wear.'
    """
    for name, value in (("density", density), ("equivalent weight", equivalent_weight)):
        require_possible(name, np.nan if value is None else value)
    source, page = Source.read(path, MOST_TESTS), Path(out, "map.html")
    named = (wear, corrosion, total, charge, pure_wear, pure_corrosion)
    table = load_table(source, sheet=sheet, decimal=decimal)
    table = table.told(filter(None, (*named, x, y, *conditions)))
    columns = _loss_columns(table, dict(zip(USUAL_NAMES, named, strict=True)))
    axes = [table.require(name) for name in (x, y, *conditions)]
    tests = pd.DataFrame(
        {name: table.numbers(name) for name in axes}, index=pd.Index(table.rows, name="row")
    )
    losses, unit = _losses(table, columns, equivalent_weight, density)
    try:
        checked_tests(tests, losses["Kw"], losses["Kc"])
    except ValueError as error:
        raise table.error(str(error)) from None
    if unknown := set(confirm) - set(table.rows):
        raise table.error(f"`confirm=` takes the rows of tests, and row {min(unknown)} holds none.")
    options["confirmed"] = np.isin(table.rows, confirm)
    logs = [table.require(name) for name in log]
    # A notebook would keep a dead widget, or every turn of the spinner.
    terminal = Console(stderr=True, force_jupyter=False, force_terminal=sys.stderr.isatty())
    with terminal.status(f"Mapping {len(tests):,} tests") as status:
        maps = draw_maps(tests, losses, axes[0], axes[1], log=logs, unit=unit, **options)
        status.update("Validating the maps")
        suggestions = write_table(maps.suggestions, _free_place(page, Path(path)))
        read = {name: (tests[name], "") for name in axes}
        notes = [spans(read | {name: (losses[name], unit) for name in ("Kw", "Kc")}), *table.notes]
        constants = {
            "density": (density, "g/cm³"),
            "equivalent weight": (equivalent_weight, "g/mol"),
        }
        basis = basis_section(
            "map_file",
            files=[(source.name, source.content)],
            conversions=notes[:1],
            constants={name: f"{v:g} {u}" for name, (v, u) in constants.items() if v is not None}
            | {suggestions.name: _fingerprint(suggestions)},
            checked=["Each test is predicted from the others, under Validation."],
            unchecked=["The maps between and beyond the tests."],
        )
        title = f"Tribocorrosion maps: {Path(path).name}"
        write_file(page, map_page(maps, title, _notice(table), basis))
    varying = [
        name for name, cells in table.frame.select_dtypes("number").items() if cells.std() > 0
    ]
    unused = [str(name) for name in varying if name not in (*axes, *columns.values())]
    return MapFiles(page, suggestions, maps, unused, notes)


def _free_place(page: Path, tests: Path) -> Path:
    """Where suggestions can go: only those that the last `page` knows as its own are replaced."""
    known = page.read_text("utf-8", errors="replace") if page.is_file() else ""
    names = ("suggested_tests" + f"_{number}" * (number > 1) + ".csv" for number in count(1))
    return next(
        file
        for file in map(page.with_name, names)
        if not file.exists() or (_fingerprint(file) in known and not file.samefile(tests))
    )


def _fingerprint(file: Path) -> str:
    return f"as written, SHA-256 begins {hashlib.sha256(file.read_bytes()).hexdigest()[:16]}"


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
    table: Table, columns: Mapping[str, str], equivalent_weight: float | None, density: float | None
) -> tuple[pd.DataFrame, str]:
    """The mass balance, in the first unit that a column states, and that unit."""
    units = {part: table.unit(column) for part, column in columns.items() if part != "charge"}
    unit = next(filter(None, units.values()), "")
    for part in units:
        # A loss without a unit is in that of the others, if its header could not say otherwise.
        column = columns[part]
        name = table.header(column).name if column == table.find(*USUAL_NAMES[part]) else "loss"
        units[part] = table.stated_unit(column, name, unit) or units[part]

    def factor(own: str, column: str) -> float:
        """From the unit `own` to that of the balance, between mass and volume too."""
        for start, end, power in (("g", "cm3", -1), ("cm3", "g", 1)):
            if is_convertible(own, start) and is_convertible(unit, end):
                if density is None:
                    problem = f"to set it against {unit}, give the metal's `density=` in g/cm³."
                    raise table.error(problem, column=column)
                scale = density**power
                return convert(convert(scale, own, start), end, unit)
        if not is_convertible(own, unit):
            problem = f"it gives a loss in {own}, which cannot be set against {unit or 'no unit'}."
            raise table.error(f"{problem} Give each loss a unit of mass or volume.", column=column)
        return convert(1.0, own, unit)

    values: dict[str, Any] = {
        part: table.numbers(columns[part]) * (factor(own, columns[part]) if own else 1)
        for part, own in units.items()
    }
    if "charge" in columns:
        values["charge"] = _coulombs(table, columns["charge"])
        if equivalent_weight is not None:
            equivalent_weight *= factor("g", columns["charge"])
    try:
        return mass_balance(**values, equivalent_weight=equivalent_weight), unit
    except BadCell as fault:
        raise table.error(fault.problem, fault.position, columns[str(fault.column)]) from None


def _coulombs(table: Table, column: str) -> np.ndarray:
    unit = (table.unit(column) or "C").replace("µ", "u").replace("μ", "u")
    if unit not in COULOMBS:
        raise table.error(f"its unit must be one of {', '.join(COULOMBS)}.", column=column)
    return table.numbers(column) * COULOMBS[unit]


def _notice(table: Table) -> str:
    """The rows left out, and whether the cells say "synthetic", as the example's do."""
    marked = table.frame.isin(["synthetic"]).any(axis=None)
    synthetic = ["These tests are synthetic: they come from a model, not a laboratory."]
    return " ".join(synthetic * bool(marked) + table.notes)
