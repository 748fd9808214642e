"""The first version of study.toml."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from importlib.resources import files
from typing import Any

import tomlkit

from botorch_galvanic.corrosion import LARGE_BOX, LOG_INPUTS, REFERENCE_ELECTRODES
from botorch_galvanic.corrosion.metals import METALS, metal_named
from botorch_galvanic.corrosion.solver.geometry import SHAPES, shape_named
from botorch_galvanic.io.tables import name_key
from botorch_galvanic.io.units import is_convertible
from botorch_galvanic.study.store.couple import BRINE, CURRENT_UNIT, SOLVER_UNITS
from botorch_galvanic.study.store.sections import JUNCTION_RATE, JUNCTION_SECTION

Sections = dict[str, dict[str, Any]]
_STEPS = {"temperature": 0.5, "chloride": 0.01}
_FASTENER_RADII = (0.002, 0.02)  # m


@dataclass
class Draft:
    """What a new study.toml is to say. `left_out` has a reason for each unused column of data."""

    inputs: Sections
    outputs: Sections
    is_galvanic: bool = False
    shape: str = "strip"
    anode: str = "aluminium alloy"
    cathode: str = "stainless steel"
    left_out: dict[str, str] = field(default_factory=dict)
    service: dict[str, Any] = field(default_factory=dict)

    @property
    def anodes(self) -> Sequence[str]:
        """Those that are compared."""
        return self.inputs.get("anode", {}).get("choices", ()) if self.is_galvanic else ()

    def mark_costly(self, names: Sequence[str]) -> None:
        """Make just `names` costly or, if there are none, the brine and a couple's metals."""
        known = set(map(name_key, self.inputs))
        if unknown := [name for name in names if name_key(name) not in known]:
            raise ValueError(f"`costly={unknown[0]!r}` must be one of: {', '.join(self.inputs)}.")
        labels = [name for name, spec in self.inputs.items() if "choices" in spec]
        usual = [*BRINE, *(name for name in labels if self.is_galvanic and name != "shape")]
        for name, spec in self.inputs.items():
            spec["costly"] = name_key(name) in map(name_key, names or usual)

    def text(self, name: str) -> str:
        from jinja2 import Environment  # Only `init` needs it.

        environment = Environment(trim_blocks=True, keep_trailing_newline=True)
        environment.filters["toml"] = _toml
        environment.filters["key"] = lambda key: tomlkit.key(key).as_string()
        template = files(__package__).joinpath("study.toml.jinja").read_text("utf-8")
        units = [output["unit"] for output in self.outputs.values()]
        choices = {key: spec.get("choices", ()) for key, spec in self.inputs.items()}
        return environment.from_string(template).render(
            vars(self),
            name=name,
            galvanic=self.is_galvanic,
            couple=self.is_galvanic or any(is_convertible(unit, CURRENT_UNIT) for unit in units),
            anodes=self.anodes,
            taken_for=lambda anode: metal_named(anode) or METALS["aluminium"],
            # So that the first round can try each fastener.
            environments=min(max(4, len(choices.get("cathode", ()))), 50),
            shapes=SHAPES,
            references=[known for known in REFERENCE_ELECTRODES if known != "SCE"],
        )


def _toml(value: Any) -> str:
    if not isinstance(value, dict):
        return tomlkit.item(value).as_string()
    table = tomlkit.inline_table()
    table.update(value)
    return table.as_string()


def galvanic_draft(
    current: str, anodes: Sequence[str], cathodes: Sequence[str], shape: str
) -> Draft:
    """A study of a couple. Several metals in one role become a choice."""
    inputs: Sections = {
        name: {
            "unit": SOLVER_UNITS[name],
            "bounds": list(bounds),
            "scale": "log" if name in LOG_INPUTS else "linear",
            **({"step": _STEPS[name]} if name in _STEPS else {}),
        }
        for name, bounds in LARGE_BOX.items()
    }
    if shape == "cathode-disk":
        inputs["cathode_length"]["bounds"] = list(_FASTENER_RADII)
    # Among several metals, one may well protect the anode, and its current is then negative.
    is_positive = max(len(anodes), len(cathodes)) < 2
    outputs: Sections = {
        current: {"unit": f"m{shape_named(shape).unit}", "positive": is_positive},
        JUNCTION_RATE: JUNCTION_SECTION,
    }
    draft = Draft(inputs, outputs, is_galvanic=True, shape=shape)
    for role, metals in (("anode", anodes), ("cathode", cathodes)):
        if metals:
            setattr(draft, role, metals[0])
        if len(metals) > 1:
            inputs[role] = {"choices": list(metals)}
    return draft
