"""A study's inputs and outputs in the terms of the couple solver.

Each argument of the solver is the study's input of that name or, without one, the value under
`[couple]`. Other costly inputs, such as the metal or the pH, act through their environment's scans.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from botorch_galvanic.corrosion import corrosion_rate
from botorch_galvanic.corrosion.metals import Metal, metal_named
from botorch_galvanic.corrosion.solver.geometry import SHAPES
from botorch_galvanic.io import convert
from botorch_galvanic.io.units import is_convertible
from botorch_galvanic.space import Point, Space
from botorch_galvanic.study.store.records import Role
from botorch_galvanic.study.store.sections import (
    JUNCTION_RATE,
    CoupleSection,
    InputSection,
    MetalSection,
    OutputSection,
)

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
FILM = ("chloride", "film_thickness")
LENGTHS = ("film_thickness", "cathode_length", "anode_length", "gap")


@dataclass(frozen=True)
class SolverTerms:
    """What the sections of study.toml mean to the solver.

    `scale` is the reference electrode on which the study compares all its curves.
    """

    space: Space
    inputs: Mapping[str, InputSection]
    results: Mapping[str, OutputSection]
    couple: CoupleSection | None
    metals: Mapping[str, MetalSection]
    scale: str

    def _unit(self, name: str) -> str:
        return (self.results.get(name) or self.inputs[name]).unit

    def has_inputs(self, *names: str) -> bool:
        """Whether the study has these inputs of the solver, as numbers in units that convert."""
        return all(
            (spec := self.inputs.get(name))
            and spec.bounds
            and is_convertible(spec.unit, SOLVER_UNITS[name])
            for name in names
        )

    def knows(self, name: str) -> bool:
        """Whether one of the solver's numbers is an input of the study, or is fixed in it."""
        if name in self.inputs:
            return self.has_inputs(name)
        return getattr(self.couple, name, None) is not None

    @property
    def has_brine(self) -> bool:
        """Whether each environment has one known temperature and chloride."""
        return all(self.knows(name) and name not in self.space.cheap for name in BRINE)

    @property
    def shapes(self) -> Sequence[str]:
        if spec := self.inputs.get("shape"):
            return spec.choices or ["a number"]
        return [getattr(self.couple, "shape", "strip")]

    @property
    def service_layer(self) -> float | None:
        """The diffusion layer in service in m, or None for still brine."""
        return self.couple.service_layer if self.couple else None

    @property
    def current(self) -> str:
        """The output that is the couple's current: the first in a unit like mA/m or mA, or ""."""
        for name, spec in self.results.items():
            if any(is_convertible(spec.unit, unit) for unit in (CURRENT_UNIT, DISK_CURRENT_UNIT)):
                return name
        return ""

    @property
    def is_per_length(self) -> bool:
        return is_convertible(self._unit(self.current), CURRENT_UNIT)

    @property
    def rate(self) -> str:
        """The output that is the anode's rate at the junction, or ""."""
        spec = self.results.get(JUNCTION_RATE)
        return JUNCTION_RATE if spec and is_convertible(spec.unit, RATE_UNIT) else ""

    @property
    def outputs(self) -> list[str]:
        """The study's outputs that the solver gives, with the current first."""
        return list(filter(None, (self.current, self.rate)))

    @property
    def obstacle(self) -> str | None:
        """What the built-in solver lacks to do this study's runs, if anything."""
        if self.couple is None:
            return "the section [couple] in study.toml"
        for name, unit in SOLVER_UNITS.items():
            if not self.knows(name):
                return f"{name} as an input in a unit such as {unit}, or as a value under [couple]"
        if not (self.space.costly and self.has_brine):
            return "temperature and chloride to be costly or fixed, and an input that is not costly"
        if unknown := [name for name in self.space.cheap if name not in (*LENGTHS, "shape")]:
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
        names, inputs = (role, getattr(self.couple, role, role)), self.inputs
        return next((name for name in names if name in inputs and inputs[name].choices), None)

    def metal(self, role: Role, point: Point) -> Metal | None:
        """The metal of that role at a point, if its name says which it is."""
        chosen = self.metal_input(role)
        return metal_named(str(point.get(chosen, "") if chosen else getattr(self.couple, role, "")))

    def value(self, point: Mapping[str, Any], name: str) -> Any:
        """A number of the solver for a point, or for columns by the name of their input."""
        if name not in self.inputs:
            return getattr(self.couple, name)
        return convert(point[name], self._unit(name), SOLVER_UNITS[name])

    def ends(self, name: str) -> list[float]:
        """The least and the most of one of the solver's numbers that the study `knows`."""
        if name not in self.inputs:
            return [getattr(self.couple, name)] * 2
        return [float(self.value({name: end}, name)) for end in self.inputs[name].limits]

    def as_inputs(self, numbers: Mapping[str, Any]) -> dict[str, Any]:
        """Those of the solver's `numbers` that are inputs of the study, in its units."""
        return {
            name: convert(values, SOLVER_UNITS[name], self._unit(name))
            for name, values in numbers.items()
            if name in self.inputs
        }

    def arguments(self, rows: pd.DataFrame | Sequence[Point]) -> pd.DataFrame:
        """For each row of the study's inputs, all that the solver and the rates need.

        The columns are those of `SOLVER_UNITS` that the study knows, `shape`, and the anode's
        `density` and `equivalent_weight`.
        """
        table = self.space.table(rows)
        columns = {name: table[name].to_numpy() for name in table}
        values = {name: self.value(columns, name) for name in SOLVER_UNITS if self.knows(name)}
        values = {name: np.asarray(value, dtype=float)[()] for name, value in values.items()}
        values["shape"] = columns.get("shape", self.shapes[0])
        chosen = self.metal_input("anode")
        for key in ("density", "equivalent_weight"):
            values[key] = np.full(len(table), getattr(self.couple, key), dtype=float)
            for name, metal in self.metals.items() if chosen else ():
                values[key][columns[chosen] == name] = getattr(metal, key)
        return pd.DataFrame(values, index=table.index)

    def current_factor(self, arguments: pd.DataFrame) -> np.ndarray:
        """By row of `arguments`, what turns the solver's current into the study's.

        In a unit such as mA/m, a disk's current is per length of its rim, so that shapes compare.
        """
        unit, rims = self._unit(self.current), np.ones(len(arguments))
        if not self.is_per_length:
            return convert(rims, DISK_CURRENT_UNIT, unit)
        for shape, radius in (("cathode-disk", "cathode_length"), ("anode-disk", "anode_length")):
            if (is_disk := (arguments["shape"] == shape).to_numpy()).any():
                rims[is_disk] = 2 * np.pi * arguments[radius].to_numpy()[is_disk]
        return convert(1.0, CURRENT_UNIT, unit) / rims

    @property
    def knows_anode_area(self) -> bool:
        """Whether the study's current can be turned into a mean rate over the anode."""
        shapes = set(self.shapes)
        needed = ["anode_length"] + ["cathode_length", "gap"] * ("cathode-disk" in shapes)
        is_known = self.couple and self.current and all(map(self.knows, needed))
        is_known = is_known and shapes <= SHAPES.keys()
        return bool(is_known) and (self.is_per_length or "strip" not in shapes)

    @staticmethod
    def anode_area(arguments: pd.DataFrame) -> np.ndarray:
        """By row of `arguments`, in m², or for a strip in m² per m of joint."""
        # Only a ring's area depends on what lies inside it.
        lengths = arguments.reindex(columns=["anode_length", "cathode_length", "gap"], fill_value=0)
        area = np.zeros(len(arguments))
        for name, shape in SHAPES.items():
            rows = (arguments["shape"] == name).to_numpy()
            area[rows] = shape.anode_area(*lengths[rows].to_numpy(dtype=float).T)
        return area

    def rate_per_current(self, inputs: pd.DataFrame) -> np.ndarray:
        """By row, the anode's mean rate in mm/year for one unit of the study's current."""
        arguments = self.arguments(inputs)
        density = 1 / (self.current_factor(arguments) * self.anode_area(arguments))
        return corrosion_rate(density, arguments["equivalent_weight"], arguments["density"])

    @property
    def basis(self) -> dict[str, Any]:
        """All that the solver's results depend on, besides a run's inputs and its scans."""
        if self.couple is None:
            return {}
        fixed = self.couple.model_dump(exclude={"anode", "cathode", "trend", *self.inputs})
        chosen = self.metal_input("anode")
        anodes = self.inputs[chosen].choices or () if chosen else ()
        return {f"couple.{key}": value for key, value in fixed.items()} | {
            f"metals.{name}.{key}": getattr(self.metals.get(name, self.couple), key)
            for name in anodes
            for key in MetalSection.model_fields
        }
