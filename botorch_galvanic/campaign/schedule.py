"""What is due, from the statuses of the records alone. It needs no torch."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from botorch_galvanic.campaign.records import Records, having
from botorch_galvanic.space import Point

ENVIRONMENT, GEOMETRY, ONE_STAGE = "Environment", "Geometry", "ActiveLearning"
MEASUREMENT = "Measurement"


@dataclass(frozen=True)
class Proposal:
    """A point to measure or run, with the id of its environment if it has one."""

    point: Point
    round: int
    environment: int | None = None


@dataclass(frozen=True)
class Batch:
    """The proposals of one stage."""

    stage: str
    proposals: Sequence[Proposal]


class ResultsNeeded(ValueError):
    """Nothing can be planned or fitted until more results arrive."""


class SpaceExhausted(ValueError):
    """No point is left to propose."""


class BudgetSpent(ValueError):
    """The budget has no room for what is due."""


class NoGeometryLeft(ValueError):
    """The measured environments `ids` are owed runs, and none is possible."""

    def __init__(self, ids: list[int]) -> None:
        super().__init__(
            f"The environments {ids} have no new geometry that can be run. "
            "Correct their measured values, or withdraw them."
        )
        self.ids = ids


def due_stage(records: Records, *, staggered: bool) -> str:
    """Measured environments get their runs before a new round starts."""
    if not staggered:
        return ONE_STAGE
    return GEOMETRY if records.awaiting_runs else ENVIRONMENT


def holding_up(records: Records, max_pending: int | None = 0) -> list[int]:
    """The ids that the next round waits for. What the campaign did not ask for is in round 0."""
    asked = replace(records, runs=records.simulations).all
    pending = [record.id for record in having("pending", asked) if record.round]
    return sorted(pending) if max_pending is not None and len(pending) > max_pending else []
