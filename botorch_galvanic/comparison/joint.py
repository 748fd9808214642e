"""The conditions and the geometry that all couples of a comparison share."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, Self

from botorch_galvanic.corrosion import brine
from botorch_galvanic.corrosion.checks import within
from botorch_galvanic.corrosion.metals import Metal, known_metal
from botorch_galvanic.corrosion.scans.cell import LAYER_LIMITS
from botorch_galvanic.corrosion.solver.geometry import Cases, geometries, shape_named
from botorch_galvanic.io.quantities import require_possible, typed_quantity
from botorch_galvanic.io.tables import name_key
from botorch_galvanic.report.quantities import geometry, length

_UNITS = {
    "temperature": "°C",
    "chloride": "mol/L",
    "film_thickness": "m",
    "cathode_length": "m",
    "anode_length": "m",
    "gap": "m",
    "conductivity": "S/m",
    "service_layer": "m",
    "density": "g/cm3",
    "equivalent_weight": "g/mol",
}
# The values that have no default, each with an example.
_NEEDED = {
    "temperature": 25,
    "chloride": 0.6,
    "film_thickness": "100 um",
    "cathode_length": "50 mm",
}


@dataclass(frozen=True)
class Joint:
    """The values of a comparison, in the units of `_UNITS`."""

    temperature: float
    chloride: float
    film_thickness: float
    cathode_length: float
    anode_length: float = 0.01
    gap: float = 0.0
    shape: str = "strip"
    conductivity: float | None = None
    service_layer: float | None = None
    anode_metal: str | None = None
    cathode_metal: str | None = None
    density: float | None = None
    equivalent_weight: float | None = None

    def __post_init__(self) -> None:
        shape_named(self.shape)
        within("temperature", self.temperature, brine.TEMPERATURE_LIMITS, "°C")
        within("chloride", self.chloride, brine.CHLORIDE_LIMITS, "mol/L")
        if self.service_layer is not None:
            within("service_layer", self.service_layer, LAYER_LIMITS, "m")
        for name, unit in _UNITS.items():
            if (value := getattr(self, name)) is not None:
                require_possible(name, value, unit)
        if (self.density is None) != (self.equivalent_weight is None):
            raise ValueError("Set density and equivalent_weight together, or set anode_metal.")

    @classmethod
    def from_values(cls, values: Mapping[str, float | str]) -> Self:
        """From values as a person types them, such as {"film thickness": "100 um"}."""
        names = {name_key(field.name): field.name for field in fields(cls)}
        if unknown := [typed for typed in values if name_key(typed) not in names]:
            raise ValueError(f"{unknown[0]!r} is none of: {', '.join(names.values())}.")
        given = {names[name_key(typed)]: value for typed, value in values.items()}
        if missing := [name for name in _NEEDED if name not in given]:
            wanted = ", ".join(f"{name} ({_UNITS[name]})" for name in missing)
            examples = " ".join(f"`values={{{name!r}: {_NEEDED[name]!r}}}`" for name in missing)
            raise ValueError(
                f"Give the {wanted}. A number may also carry its own unit. For example: {examples}."
            )
        return cls(**{name: _parsed(name, value) for name, value in given.items()})

    @property
    def layout(self) -> dict[str, Any]:
        """The film and the geometry, as `simulate_scans` takes them."""
        names = [*shape_named(self.shape).inputs, "shape", "conductivity"]
        return {name: getattr(self, name) for name in names}

    @property
    def case(self) -> Cases:
        """Likewise, as the solver takes them."""
        layout = self.layout
        if self.conductivity is None:
            layout["conductivity"] = brine.conductivity(self.temperature, self.chloride)
        return geometries(**layout)[1]

    def rates_for(self, role: str, metal: Metal) -> str:
        """What the "anode" or the "cathode" is taken to be, if nothing but `metal` is known."""
        if role == "anode" and self.density is not None:
            return f"a metal of {self.density:g} g/cm³"
        return metal.name

    def faraday(self, role: str, metal: Metal) -> tuple[float, float]:
        """Likewise, its equivalent weight and its density."""
        if role == "anode" and self.equivalent_weight is not None and self.density is not None:
            return self.equivalent_weight, self.density
        return metal.equivalent_weight, metal.density

    def describe(self) -> list[str]:
        liquid = f"Brine of {self.chloride:.3g} mol/L NaCl at {self.temperature:g} °C"
        if self.conductivity is not None:
            liquid += f", with a conductivity of {self.conductivity:g} S/m"
        if self.service_layer is not None:
            liquid += f", flowing so that its diffusion layer is {length(self.service_layer)}"
        return [geometry(shape_named(self.shape), vars(self)), f"{liquid}."]


def _parsed(name: str, value: float | str) -> Any:
    if name in _UNITS:
        return typed_quantity(name, value, _UNITS[name])
    try:
        return str(value).strip().lower() if name == "shape" else known_metal(str(value)).name
    except ValueError as error:
        raise ValueError(f"{name}: {error}") from None
