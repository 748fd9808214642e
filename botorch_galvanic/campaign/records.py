"""What a campaign has asked for and learned so far. Its progress is read from these alone."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, TypeVar

from botorch_galvanic.space import Point

State = Literal["pending", "done", "failed", "withdrawn"]


@dataclass(frozen=True)
class Result:
    """The value of one output in one run.

    Attributes:
        value: In the output's unit, as the two errors are.
        sd: The standard error of this run alone, if it is known.
        shared_sd: The standard error that it shares with the other runs of its environment, such
            as that of their scans, if it is known.
        confirmed: Whether the user vouches for it, so that it is never taken for a slip.
    """

    value: float
    sd: float | None = None
    shared_sd: float | None = None
    confirmed: bool = False


@dataclass(frozen=True, kw_only=True)
class Environment:
    """One setting of the costly inputs: as proposed while pending, then as really used.

    `proposed` keeps the values that were asked for, if any were.
    """

    id: int
    round: int
    point: Point
    status: State = "pending"
    proposed: Point | None = None


@dataclass(frozen=True, kw_only=True)
class Run:
    """One point and its results, in the environment of that id if it has one.

    Round 0 holds the runs that the campaign started from. A run may lack some of the outputs. A
    `real` one is a measurement of the real thing, which the others simulate.
    """

    id: int
    round: int
    point: Point
    status: State = "pending"
    environment: int | None = None
    results: Mapping[str, Result] = field(default_factory=dict)
    real: bool = False


Record = TypeVar("Record", bound=Environment | Run)


def having(status: State, records: Sequence[Record]) -> list[Record]:
    return [record for record in records if record.status == status]


@dataclass(frozen=True)
class Records:
    """The environments and the runs of a campaign, oldest first, without withdrawn ones."""

    environments: Sequence[Environment] = ()
    runs: Sequence[Run] = ()

    @property
    def all(self) -> list[Environment | Run]:
        return [*self.environments, *self.runs]

    @property
    def last_round(self) -> int:
        return max((record.round for record in self.all), default=0)

    @property
    def scans(self) -> int:
        """How many environments are measured."""
        return len(having("done", self.environments))

    @property
    def simulations(self) -> list[Run]:
        return [run for run in self.runs if not run.real]

    @property
    def measurements(self) -> list[Run]:
        return [run for run in self.runs if run.real]

    @property
    def awaiting_runs(self) -> list[Environment]:
        """The measured environments that have no runs yet."""
        served = {run.environment for run in self.simulations}
        return [entry for entry in having("done", self.environments) if entry.id not in served]

    def with_result(self, output: str) -> list[Run]:
        """The runs that have a value of `output`."""
        return [
            run
            for run in having("done", self.runs)
            if output in run.results and math.isfinite(run.results[output].value)
        ]

    def until(self, last_round: int) -> "Records":
        """The records of the rounds up to `last_round`."""
        return Records(
            [entry for entry in self.environments if entry.round <= last_round],
            [run for run in self.runs if run.round <= last_round],
        )

    def cost(self, scan_cost: float, simulation_cost: float, measurement_cost: float = 0) -> float:
        """The cost of all that has an outcome, failures included. Round 0 was paid for before."""
        scans, runs, measurements = (
            sum(record.round > 0 and record.status != "pending" for record in records)
            for records in (self.environments, self.simulations, self.measurements)
        )
        return scan_cost * scans + simulation_cost * runs + measurement_cost * measurements
