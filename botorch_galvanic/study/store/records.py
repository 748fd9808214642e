"""What the ledger holds: a campaign's records, with their origins, in the study's units."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from botorch_galvanic.campaign.records import Environment, Result, Run, State
from botorch_galvanic.space import Point
from botorch_galvanic.study.wording import numbers

Role = Literal["anode", "cathode"]
ROLES: tuple[Role, Role] = ("anode", "cathode")
SOLVER = "built-in solver"


@dataclass(frozen=True, kw_only=True)
class EnvironmentEntry(Environment):
    proposed: Point | None = None
    note: str = ""


@dataclass(frozen=True, kw_only=True)
class RunEntry(Run):
    """A run, and where its results came from.

    Attributes:
        intervals: By output, the 95% interval that the scans leave to a result of the solver.
        solved: The outputs that the built-in solver has given; the others were typed. One that
            has no result has gone stale, and the solver owes it.
        superseded: Whether an earlier version solved it by a rule that no longer holds.
        scans: The scans that were in use when its outcome was recorded.
        retracted: Its earlier values by output (none for a failure), kept so that an old sheet
            cannot restore them.
        revision: How often its scans or its environment were corrected after it was proposed.
    """

    note: str = ""
    source: str = ""
    file: int | None = None
    intervals: dict[str, list[float]] = field(default_factory=dict)
    solved: list[str] = field(default_factory=list)
    superseded: bool = False
    scans: list[int] = field(default_factory=list)
    retracted: list[dict[str, float]] = field(default_factory=list)
    revision: int = 0

    @property
    def values(self) -> dict[str, float]:
        return {name: result.value for name, result in self.results.items()}

    @property
    def typed(self) -> dict[str, Result]:
        """The results that are not the built-in solver's."""
        return {name: result for name, result in self.results.items() if name not in self.solved}

    @property
    def is_solved(self) -> bool:
        """Whether the solver has given a result that still stands, or has failed on it."""
        if self.status == "failed":
            return self.source == SOLVER
        return any(name in self.results for name in self.solved)

    @property
    def awaits_solver(self) -> bool:
        return self.status == "done" and any(name not in self.results for name in self.solved)


@dataclass(frozen=True, kw_only=True)
class MeasurementEntry(RunEntry):
    """A measurement of the real thing, which needs no environment. It has numbers of its own.

    Attributes:
        stated: By header, what its point and its current were worked out from, such as a humidity
            or a mass loss.
        equivalent_weight: That by which a mass loss was turned into its current.
    """

    real: bool = True
    stated: dict[str, float | str] = field(default_factory=dict)
    equivalent_weight: float | None = None


@dataclass(frozen=True, kw_only=True)
class ScanEntry:
    """One polarization scan.

    Attributes:
        environment: None for an anode's scan that many environments share.
        diffusion_layer: In m, if it is known.
        resistance_ohm: The uncompensated resistance, if the user gave it.
        resistance: That or the file's own, times the area, in Ω·m². It is still in the potentials.
        reading: The further options of `read_polarization` that it was read with.
        serves: The choices that an environment must have to share it, such as the alloy.
        brine: A shared scan's `temperature` in °C and `chloride` in mol/L, as far as stated.
        followed: Which of its conditions were taken from `[cell]` in study.toml. It is None for
            a scan from format 1, which did not keep that.
    """

    id: int
    environment: int | None
    metal: Role
    source: str
    file: int
    reference: str
    area_cm2: float | None
    rpm: float | None
    diffusion_layer: float | None = None
    resistance_ohm: float | None = None
    resistance: float | None = None
    reading: dict[str, Any] = field(default_factory=dict)
    serves: Point = field(default_factory=dict)
    brine: dict[str, float] = field(default_factory=dict)
    followed: list[str] | None = None
    status: State = "done"
    note: str = ""


KINDS: dict[type, str] = {
    EnvironmentEntry: "environment",
    RunEntry: "run",
    MeasurementEntry: "measurement",
    ScanEntry: "scan",
}


def by_environment(runs: Iterable[RunEntry]) -> dict[int | None, list[RunEntry]]:
    groups = defaultdict(list)
    for run in runs:
        groups[run.environment].append(run)
    return groups


def listed(entries: Sequence[Environment | Run]) -> str:
    """Such as "runs 1-10, 14"."""
    return numbers(KINDS[type(entries[0])], [entry.id for entry in entries])
