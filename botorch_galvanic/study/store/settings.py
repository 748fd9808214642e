"""The contents of study.toml, validated."""

from functools import cached_property, lru_cache
from typing import Any, Self

import tomlkit
from pydantic import Field, ValidationError, model_validator
from tomlkit.exceptions import TOMLKitError

from botorch_galvanic.checks import refuse_large_round
from botorch_galvanic.io import FileError, split_header
from botorch_galvanic.io.tables import name_key
from botorch_galvanic.io.units import is_convertible, with_unit
from botorch_galvanic.space import Point, Space, Value
from botorch_galvanic.study.store import sections
from botorch_galvanic.study.store.couple import SolverTerms
from botorch_galvanic.study.store.sections import JUNCTION_RATE, FrozenSection, InputSection

MAX_INPUTS = 30
MAX_OUTPUTS = 20
MAX_RUNS = 10_000
# The sheets' own columns.
RESERVED_NAMES = ("run", "round", "environment", "status", "note", "source")


class Settings(FrozenSection):
    """What study.toml says. Each attribute is one of its sections, with the same keys.

    Attributes:
        name: The study's title.
        inputs: By name: `unit`, `bounds` or `choices`, `scale`, `step` and `costly`.
        outputs: By name: `unit`, `positive`, `bounds`, `steer`, `target_error`, and the limits
            `at_least` and `at_most`. A single one may also be given as `output`, with its `name`.
        goal: What runs are chosen for: its `kind` (accuracy, threshold or optimum), the `output`
            that it concerns, the `threshold`, `direction` or `target`, and `where` it matters.
        couple: The metals and the fixed sizes of a galvanic couple, and its `trend`. It is None
            in a study of anything else.
        metals: The `density` and `equivalent_weight` of each choice, where the anode is an input.
        service: Where the joint serves: a `weather` file, the `salt_load` and the `salt`, and the
            `values` of other inputs; or None.
        cell: How scans are measured: `kind`, `rpm`, `reference`, `area_cm2`, `diffusion_layer`
            and `resistance_ohm`.
        rounds: The `environments` and `geometries` of a round, the `method`, the `seed`, whether
            to `revisit` environments, and a file of `candidates`.
        costs: Those of a `scan`, a `simulation` and a `measurement`, and their `unit`; or None.
        stop: When the study is finished: `saturation`, `target_error`, `target_relative_error`,
            a `budget` of runs, `max_scans` and `max_cost`.

    Example:
        >>> from botorch_galvanic.study import Settings
        >>> load = {"unit": "N", "bounds": (1, 5)}
        >>> settings = Settings(inputs={"load": load}, outputs={"wear": {}})
        >>> settings.label("load"), settings.output.name
        ('load (N)', 'wear')
    """

    name: str = "Study"
    inputs: dict[str, InputSection] = Field(min_length=1, max_length=MAX_INPUTS)
    outputs: dict[str, sections.OutputSection] = Field(min_length=1, max_length=MAX_OUTPUTS)
    goal: sections.GoalSection = Field(default_factory=sections.GoalSection)
    couple: sections.CoupleSection | None = None
    metals: dict[str, sections.MetalSection] = Field(default_factory=dict)
    service: sections.ServiceSection | None = None
    cell: sections.CellSection = Field(default_factory=sections.CellSection)
    rounds: sections.RoundsSection = Field(default_factory=sections.RoundsSection)
    costs: sections.CostsSection | None = None
    stop: sections.StopSection = Field(default_factory=sections.StopSection)

    @model_validator(mode="before")
    @classmethod
    def _gather_outputs(cls, given: dict[str, Any]) -> dict[str, Any]:
        data, outputs = dict(given), given.get("outputs", {})
        if not isinstance(outputs, dict):
            return data
        if (single := data.pop("output", None)) is not None:
            if not (isinstance(single, dict) and isinstance(single.get("name"), str)):
                raise ValueError('[output] needs a line such as name = "current"')
            outputs = {single["name"]: single} | outputs
            names = map(name_key, map(str, [*outputs, *data.get("inputs", ())]))
            is_current = "couple" in data and is_convertible(str(single.get("unit", "")), "A/m")
            if is_current and name_key(JUNCTION_RATE) not in names:
                outputs[JUNCTION_RATE] = sections.JUNCTION_SECTION
        data["outputs"] = {
            name: spec | {"name": name} if isinstance(spec, dict) else spec
            for name, spec in outputs.items()
        }
        return data

    @model_validator(mode="after")
    def _check(self) -> Self:
        taken = set(RESERVED_NAMES)
        for name in (*self.inputs, *self.outputs):
            if not name_key(name) or name_key(name) in taken or name.endswith((")", "]")):
                raise ValueError(
                    f"{name!r} cannot be a name: each must differ from the others and from "
                    f"{', '.join(RESERVED_NAMES)}, and a unit goes under unit ="
                )
            taken.add(name_key(name))
        for name in self.goal.named:
            if name not in self.outputs:
                place = "goal.output" if name == self.goal.output else f"{name!r} under [goal]"
                raise ValueError(f"{place} must be one of: {', '.join(self.outputs)}")
        if self.stop.max_cost and self.costs is None:
            raise ValueError("stop.max_cost needs the section [costs]")
        if (self.stop.max_scans or self.rounds.revisit) and not self.costly:
            key = "stop.max_scans" if self.stop.max_scans else "rounds.revisit"
            raise ValueError(f"{key} needs environments, and so both costly and other inputs")
        refuse_large_round(self.rounds.environments if self.costly else 1, self.rounds.geometries)
        choices = {choice for spec in self.inputs.values() for choice in spec.choices or ()}
        if unknown := self.metals.keys() - choices:
            raise ValueError(f"metals.{min(unknown)} is not among the choices of any input")
        for name, value in self.service.values.items() if self.service else ():
            if name not in self.inputs:
                raise ValueError(f"service.values.{name} must be one of: {', '.join(self.inputs)}")
            if not self.space[name].accepts(value):
                raise ValueError(f"service.values.{name} cannot be {value!r}")
        return self

    @property
    def files(self) -> dict[tuple[str, str], str]:
        """By section and key, the files that it names, as paths from the study's folder."""
        named = {
            ("rounds", "candidates"): self.rounds.candidates,
            ("goal", "where"): self.goal.where,
            ("service", "weather"): self.service.weather if self.service else None,
        }
        return {key: path for key, path in named.items() if path is not None}

    @cached_property
    def space(self) -> Space:
        """The inputs as the planner and the surrogate take them."""
        return Space([spec.named(name) for name, spec in self.inputs.items()], self.costly)

    @property
    def solver(self) -> SolverTerms:
        """The inputs and outputs as the couple solver takes them."""
        scale = self.cell.reference or "SCE"
        return SolverTerms(self.space, self.inputs, self.outputs, self.couple, self.metals, scale)

    @property
    def output(self) -> sections.OutputSection:
        """The output that the goal names, or else the first."""
        return self.outputs[[*self.goal.named, *self.outputs][0]]

    @property
    def steering(self) -> list[str]:
        """The outputs that runs are chosen for, with `output` first."""
        others = [name for name, spec in self.outputs.items() if spec.steer or spec.target_error]
        return list(dict.fromkeys([self.output.name, *self.goal.named, *others]))

    @property
    def maximize(self) -> dict[str, bool]:
        """For each output whose optimum is sought, whether that is its highest value."""
        ways = self.goal.direction or {}
        ways = ways if isinstance(ways, dict) else {self.output.name: ways}
        return {name: way == "maximize" for name, way in ways.items()}

    @property
    def measurement_cost(self) -> float | None:
        """Unless it is stated, a real couple costs as much as a scan."""
        if self.costs is None:
            return None
        return self.costs.measurement or (self.costs.scan if self.couple else None)

    @property
    def costly(self) -> list[str]:
        """The inputs that make an environment. If all are costly, a run is the only stage."""
        names = [name for name, spec in self.inputs.items() if spec.costly]
        return names if len(names) < len(self.inputs) else []

    def unit(self, name: str) -> str:
        """The unit of the input or output `name`."""
        return self.outputs[name].unit if name in self.outputs else self.inputs[name].unit

    def label(self, name: str) -> str:
        """The header of the input or output `name`, such as "chloride (mol/L)"."""
        return with_unit(name, self.unit(name))

    def resolve(self, typed: str, among: list[str]) -> str:
        """The name `among` those given that a user `typed`, in any case, perhaps with its unit."""
        stem, unit = split_header(typed)
        for name in among:
            if name_key(name) == name_key(typed):
                return name
        for name in among:
            if name_key(name) == name_key(stem):
                if name not in (*self.inputs, *self.outputs) or unit != self.unit(name):
                    raise ValueError(
                        f"{typed!r} must be just {name}. A unit goes after the value, as in "
                        f'"{name}=1 {unit}", or in the header of a column.'
                    )
                return name
        raise ValueError(f"{typed!r} must be one of: {', '.join(among)}.")

    def describe(self, point: Point) -> str:
        """The values of `point` with their names and units, as a phrase."""
        return ", ".join(f"{name} {self.show(name, value)}" for name, value in point.items())

    def show(self, name: str, value: Value) -> str:
        """A `value` of the input or output `name`, with the unit that study.toml gives it."""
        return value if isinstance(value, str) else f"{value:.7g} {self.unit(name)}".strip()


@lru_cache(maxsize=8)
def parse_settings(text: str, file: str) -> Settings:
    try:
        return Settings.model_validate(tomlkit.parse(text).unwrap())
    except TOMLKitError as error:
        hint = "Text needs quotation marks and numbers a decimal point, and nothing may stand twice"
        raise FileError(file, f"{str(error).rstrip('.')}. {hint}.") from None
    except ValidationError as error:
        # A misspelt key also shows as a missing one, and the misspelling is the cause.
        fault = min(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
        problem = fault["msg"].removeprefix("Value error, ").removesuffix(".")
        if fault["type"] == "extra_forbidden":
            problem = "there is no such setting"
        elif not isinstance(fault["input"], dict):
            problem += f" (it is {fault['input']!r})"
        place = ".".join(part for part in fault["loc"] if isinstance(part, str))
        raise FileError(file, f"{place}: {problem}." if place else f"{problem}.") from None
