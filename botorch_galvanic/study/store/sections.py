"""The sections of study.toml, each validated by itself."""

from collections.abc import Sequence
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from botorch_galvanic.corrosion import Cell, reference_potential
from botorch_galvanic.corrosion.electrolyte.salts import SEA_SALT, salt_named
from botorch_galvanic.corrosion.scans.cell import LAYER_LIMITS
from botorch_galvanic.corrosion.solver.geometry import shape_named
from botorch_galvanic.io.numbers import is_number, parse_number
from botorch_galvanic.io.quantities import require_possible
from botorch_galvanic.io.tables import name_key
from botorch_galvanic.space import ChoiceInput, Input, NumberInput
from botorch_galvanic.space.outputs import checked_ends

SETPOINT_DIGITS = 3

Positive = Annotated[float, Field(gt=0)]
NotNegative = Annotated[float, Field(ge=0)]
AnyCase = BeforeValidator(lambda word: word.lower() if isinstance(word, str) else word)
Direction = Annotated[Literal["minimize", "maximize"], AnyCase]
End = Annotated[float, Field(allow_inf_nan=True)] | None
# The kind of goal that each key of [goal] belongs to, and its line. A kind needs one of its keys.
_GOAL_KEYS = {
    "threshold": ("threshold", "threshold = LIMIT"),
    "direction": ("optimum", 'direction = "minimize" or "maximize"'),
    "target": ("optimum", "target = VALUE"),
}
JUNCTION_RATE = "junction_rate"
JUNCTION_SECTION = {"unit": "mm/year", "positive": True, "steer": False}


def choice_key(label: str) -> str | float:
    """What a spreadsheet leaves of a label. It takes "1.40" and "007" for numbers."""
    plain = label.strip().removeprefix("'")
    marks = [mark for mark in ".," if is_number(plain, mark)]
    return parse_number(plain, marks[0]) if marks else name_key(plain)


def choices_meant(typed: str, choices: Sequence[str]) -> list[str]:
    if typed in choices:
        return [typed]
    return [choice for choice in choices if choice_key(choice) == choice_key(typed)]


def _possible(name: str) -> AfterValidator:
    def checked(value: float) -> float:
        require_possible(name, value)
        return value

    return AfterValidator(checked)


def _ends(ends: tuple[float | None, float | None]) -> tuple[float | None, float | None]:
    return checked_ends(ends, "the bounds")


class FrozenSection(BaseModel):
    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True, str_max_length=200
    )


class InputSection(FrozenSection):
    """`[inputs.NAME]`: a number with `bounds`, or a label with `choices`."""

    unit: str = ""
    bounds: tuple[float, float] | None = None
    choices: tuple[str, ...] | None = None
    scale: Annotated[Literal["linear", "log"], AnyCase] = "linear"
    step: Positive | None = None
    costly: bool = False

    @model_validator(mode="after")
    def _check(self) -> Self:
        if (self.bounds is None) == (self.choices is None):
            raise ValueError("give either bounds = [low, high] or choices = [names]")
        if self.choices is not None:
            if len({(name_key(name), choice_key(name)) for name in self.choices}) < max(
                2, len(self.choices)
            ):
                raise ValueError("choices needs two or more names, all different")
            return self
        low, high = self.limits
        if low >= high:
            raise ValueError(f"the low bound, {low:g}, must be below the high one, {high:g}")
        if self.scale == "log" and low <= 0:
            raise ValueError(f"a log scale needs bounds above 0, not {low:g}")
        if self.step and np.size(self.named("it").levels) < 2:  # type: ignore[arg-type]
            raise ValueError(f"fewer than two multiples of the step {self.step:g} are in bounds")
        return self

    @property
    def limits(self) -> tuple[float, float]:
        """The bounds of a numeric input."""
        assert self.bounds is not None
        return self.bounds

    def named(self, name: str) -> Input:
        if self.choices:
            return ChoiceInput(name, self.choices)
        digits = None if self.step else SETPOINT_DIGITS
        return NumberInput(
            name, *self.limits, self.scale == "log", self.step, digits, unit=self.unit
        )


class OutputSection(FrozenSection):
    """`[outputs.NAME]`. One that does not `steer` is stored and predicted, but not planned for."""

    name: str
    unit: str = ""
    positive: bool = False
    steer: bool = True
    target_error: Positive | None = None
    at_least: float | None = None
    at_most: float | None = None
    bounds: Annotated[tuple[End, End], AfterValidator(_ends)] = (None, None)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.at_least is not None and self.at_most is not None and self.at_least >= self.at_most:
            raise ValueError("at_least must be below at_most")
        return self


class GoalSection(FrozenSection):
    """`[goal]`: what the runs are chosen for. It concerns `output`, or else the first.

    A `direction` or a `target` may also be a table, with an entry for each of several outputs.
    `where` is the path of a table of the conditions that matter.
    """

    kind: Annotated[Literal["accuracy", "threshold", "optimum"], AnyCase] = "accuracy"
    output: str | None = None
    threshold: float | None = None
    direction: Direction | dict[str, Direction] | None = None
    target: float | dict[str, float] | None = None
    where: str | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        given = [pair for key, pair in _GOAL_KEYS.items() if getattr(self, key) not in (None, {})]
        for kind, line in given:
            if kind != self.kind:
                raise ValueError(f'kind = "{kind}" and {line} go together')
        wanted = [line for kind, line in _GOAL_KEYS.values() if kind == self.kind]
        if wanted and len(given) != 1:
            raise ValueError(f'kind = "{self.kind}" and {" or else ".join(wanted)} go together')
        if self.where and (self.direction or self.target is not None):
            raise ValueError("the best run is sought within the bounds, so leave out where")
        return self

    @property
    def named(self) -> list[str]:
        """The outputs that it names, the main one first."""
        several = [value for value in (self.direction, self.target) if isinstance(value, dict)]
        return list(dict.fromkeys(filter(None, [self.output, *(several[0] if several else ())])))


class MetalSection(FrozenSection):
    """`[metals.NAME]`: one choice of anode, in g/cm³ and grams per mole of electrons."""

    density: Annotated[Positive, _possible("density")]
    equivalent_weight: Annotated[Positive, _possible("equivalent weight")]


class CoupleSection(MetalSection):
    """`[couple]`, in SI units but for °C and mol/L. An input of the same name takes precedence."""

    anode: str = "anode"
    cathode: str = "cathode"
    shape: Annotated[str, AnyCase, AfterValidator(lambda name: shape_named(name).name)] = "strip"
    anode_length: Positive = 0.01
    gap: NotNegative = 0.0
    cathode_length: Positive | None = None
    film_thickness: Positive | None = None
    temperature: float | None = None
    chloride: Positive | None = None
    service_layer: float | None = Field(default=None, ge=LAYER_LIMITS[0], le=LAYER_LIMITS[1])
    trend: Annotated[Literal["solver", "none"], AnyCase] = "solver"


class ServiceSection(FrozenSection):
    """`[service]`: where the joint serves.

    Attributes:
        weather: The path of a weather file or of a test cycle, from the study's folder.
        salt_load: In g/m², unless the file has a column of it.
        salt: The name of the salt.
        cycles: How often a test cycle is repeated.
        columns, sheet, decimal: How to read the file.
        values: The joint's own value of any other input, in the study's unit.
    """

    weather: str
    salt_load: Positive | None = None
    salt: Annotated[str, AfterValidator(lambda name: salt_named(name).name)] = SEA_SALT.name
    cycles: int | None = Field(default=None, ge=1)
    columns: dict[str, str] = Field(default_factory=dict)
    sheet: str | None = None
    decimal: str | None = None
    values: dict[str, float | str] = Field(default_factory=dict)


class CellSection(FrozenSection):
    """`[cell]`: how scans are measured, unless `record` is told otherwise."""

    kind: Annotated[Literal["still", "disk"], AnyCase] | None = None
    rpm: Annotated[Positive, _possible("rpm")] | None = None
    reference: str | None = None
    area_cm2: Annotated[Positive, _possible("area")] | None = None
    diffusion_layer: Positive | None = None
    resistance_ohm: NotNegative | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if (self.kind == "disk") != (self.rpm is not None):
            raise ValueError('kind = "disk" and rpm go together')
        Cell(self.rpm, self.diffusion_layer)
        if self.reference is not None:
            reference_potential(self.reference)
        return self


class RoundsSection(FrozenSection):
    """`[rounds]`. `candidates` is the path of a table, from the study's folder."""

    environments: int = Field(default=4, ge=1, le=50)
    geometries: int = Field(default=10, ge=1, le=200)
    method: Annotated[Literal["default", "paper"], AnyCase] = "default"
    seed: int = Field(default=0, ge=0, lt=2**31)
    revisit: bool = False
    candidates: str | None = None


class CostsSection(FrozenSection):
    scan: Positive
    simulation: Positive
    measurement: Positive | None = None
    unit: str = ""


class StopSection(FrozenSection):
    """`[stop]`. `budget` counts runs, and `max_scans` the environments measured."""

    budget: int | None = Field(default=None, ge=1)
    max_scans: int | None = Field(default=None, ge=1)
    max_cost: Positive | None = None
    target_error: Positive | None = None
    target_relative_error: float | None = Field(default=None, gt=0, lt=1)
    saturation: float | None = Field(default=None, gt=0, lt=1)
