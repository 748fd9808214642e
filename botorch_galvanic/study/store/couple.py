"""A study's inputs and outputs in the terms of the couple solver.

Each argument of the solver is the study's input of that name or, without one, the value under
`[couple]`. Other costly inputs, such as the metal or the pH, act through their environment's scans.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from botorch_galvanic.corrosion.solver.geometry import SHAPES
from botorch_galvanic.io import convert
from botorch_galvanic.io.units import is_convertible
from botorch_galvanic.space import Point
from botorch_galvanic.study.store.records import Role
from botorch_galvanic.study.store.sections import JUNCTION_RATE

if TYPE_CHECKING:
    from botorch_galvanic.study.store.settings import Settings

SOLVER_UNITS = {
    "temperature": "°C",
    "chloride": "mol/L",
    "film_thickness": "m",
    "cathode_length": "m",
    "anode_length": "m",
    "gap": "m",
}
CURRENT_UNIT, DISK_CURRENT_UNIT, RATE_UNIT = "A/m", "A", "mm/year"
BRINE = ("temperature", "chloride")
LENGTHS = ("film_thickness", "cathode_length", "anode_length", "gap")


@dataclass(frozen=True)
class SolverTerms:
    """What `settings` mean to the solver."""

    settings: "Settings"

    def has_inputs(self, *names: str) -> bool:
        """Whether the study has these inputs of the solver, as numbers in units that convert."""
        return all(
            (spec := self.settings.inputs.get(name))
            and spec.bounds
            and is_convertible(spec.unit, SOLVER_UNITS[name])
            for name in names
        )

    def knows(self, name: str) -> bool:
        """Whether one of the solver's numbers is an input of the study, or is fixed in it."""
        if name in self.settings.inputs:
            return self.has_inputs(name)
        return getattr(self.settings.couple, name, None) is not None

    @property
    def has_brine(self) -> bool:
        """Whether each environment has one known temperature and chloride."""
        return all(self.knows(name) and name not in self.settings.space.cheap for name in BRINE)

    @property
    def shapes(self) -> Sequence[str]:
        if spec := self.settings.inputs.get("shape"):
            return spec.choices or ["a number"]
        return [getattr(self.settings.couple, "shape", "strip")]

    @property
    def scale(self) -> str:
        """The reference electrode on which the study compares all its curves."""
        return self.settings.cell.reference or "SCE"

    @property
    def current(self) -> str:
        """The output that is the couple's current: the first in a unit like mA/m or mA, or ""."""
        for name, spec in self.settings.outputs.items():
            if any(is_convertible(spec.unit, unit) for unit in (CURRENT_UNIT, DISK_CURRENT_UNIT)):
                return name
        return ""

    @property
    def is_per_length(self) -> bool:
        return is_convertible(self.settings.unit(self.current), CURRENT_UNIT)

    @property
    def rate(self) -> str:
        """The output that is the anode's rate at the junction, or ""."""
        spec = self.settings.outputs.get(JUNCTION_RATE)
        return JUNCTION_RATE if spec and is_convertible(spec.unit, RATE_UNIT) else ""

    @property
    def outputs(self) -> list[str]:
        """The study's outputs that the solver gives, with the current first."""
        return list(filter(None, (self.current, self.rate)))

    @property
    def obstacle(self) -> str | None:
        """What the built-in solver lacks to do this study's runs, if anything."""
        settings = self.settings
        if settings.couple is None:
            return "the section [couple] in study.toml"
        for name, unit in SOLVER_UNITS.items():
            if not self.knows(name):
                return f"{name} as an input in a unit such as {unit}, or as a value under [couple]"
        if not (settings.costly and self.has_brine):
            return "temperature and chloride to be costly or fixed, and an input that is not costly"
        if unknown := [name for name in settings.space.cheap if name not in (*LENGTHS, "shape")]:
            return f"{unknown[0]} to be costly, since only a scan can show its effect"
        if not set(self.shapes) <= SHAPES.keys():
            return f"the choices of shape to be among {', '.join(SHAPES)}"
        if not self.outputs:
            return f"an output in a unit such as mA/m, or the output {JUNCTION_RATE} in {RATE_UNIT}"
        if self.current and "strip" in self.shapes and not self.is_per_length:
            return f"{self.current} in a unit such as mA/m, since a strip has no width"
        return None

    def metal_input(self, role: Role) -> str | None:
        """The choice that is this metal: the input named for the role, or in `[couple]`."""
        names, inputs = (role, getattr(self.settings.couple, role, role)), self.settings.inputs
        return next((name for name in names if name in inputs and inputs[name].choices), None)

    def value(self, point: Mapping[str, Any], name: str) -> Any:
        """A number of the solver for a point, or for columns by the name of their input."""
        if name not in self.settings.inputs:
            return getattr(self.settings.couple, name)
        return convert(point[name], self.settings.unit(name), SOLVER_UNITS[name])

    def as_inputs(self, numbers: Mapping[str, Any]) -> dict[str, Any]:
        """Those of the solver's `numbers` that are inputs of the study, in its units."""
        return {
            name: convert(values, SOLVER_UNITS[name], self.settings.unit(name))
            for name, values in numbers.items()
            if name in self.settings.inputs
        }

    def arguments(self, rows: pd.DataFrame | Sequence[Point]) -> pd.DataFrame:
        """For each row of the study's inputs, all that the solver and the rates need.

        The columns are those of `SOLVER_UNITS` that the study knows, `shape`, and the anode's
        `density` and `equivalent_weight`.
        """
        settings, table = self.settings, self.settings.space.table(rows)
        columns = {name: table[name].to_numpy() for name in table}
        values = {name: self.value(columns, name) for name in SOLVER_UNITS if self.knows(name)}
        values = {name: np.asarray(value, dtype=float)[()] for name, value in values.items()}
        values["shape"] = columns.get("shape", self.shapes[0])
        chosen = self.metal_input("anode")
        for key in ("density", "equivalent_weight"):
            values[key] = np.full(len(table), getattr(settings.couple, key), dtype=float)
            for name, metal in settings.metals.items() if chosen else ():
                values[key][columns[chosen] == name] = getattr(metal, key)
        return pd.DataFrame(values, index=table.index)

    def current_factor(self, arguments: pd.DataFrame) -> np.ndarray:
        """By row of `arguments`, what turns the solver's current into the study's.

        In a unit such as mA/m, a disk's current is per length of its rim, so that shapes compare.
        """
        unit, rims = self.settings.unit(self.current), np.ones(len(arguments))
        if not self.is_per_length:
            return convert(rims, DISK_CURRENT_UNIT, unit)
        for shape, radius in (("cathode-disk", "cathode_length"), ("anode-disk", "anode_length")):
            if (is_disk := (arguments["shape"] == shape).to_numpy()).any():
                rims[is_disk] = 2 * np.pi * arguments[radius].to_numpy()[is_disk]
        return convert(1.0, CURRENT_UNIT, unit) / rims
