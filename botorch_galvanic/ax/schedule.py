"""Which batch is due, worked out from the statuses of the trials alone."""

from dataclasses import dataclass
from typing import Any

from ax.exceptions.core import DataRequiredError

from .books import (
    COMPLETED,
    ENVIRONMENT,
    GEOMETRY,
    ONE_STAGE,
    PENDING,
    Books,
    Entry,
    Parameters,
    having,
)
from .settings import Settings


@dataclass(frozen=True)
class Proposal:
    """A point to hand out, with the trial index of its environment if it has one."""

    parameters: Parameters
    round: int
    parent: int | None = None


@dataclass(frozen=True)
class Batch:
    """The proposals of one stage that are still to be handed out. `stored`: a trial has them."""

    stage: str
    proposals: list[Proposal]
    stored: bool = False

    def note(self, position: int, settings: Settings) -> dict[str, Any]:
        """What to write on a proposal's trial. The first carries the rest, for a later resume."""
        proposal = self.proposals[position]
        note = {
            "split": sorted(settings.environment),
            "stage": self.stage,
            "round": proposal.round,
            "parent": proposal.parent,
            "left": len(self.proposals) - position - 1,
        }
        if position == 0 and not self.stored:
            note["plan"] = [dict(vars(later)) for later in self.proposals[1:]]
        return note


def open_batch(books: Books, settings: Settings) -> Batch | None:
    """What is left of the latest batch, less the geometries of environments given up since."""
    split = sorted(settings.environment)
    notes = [entry.note for entry in books.entries if entry.note.get("split") == split]
    if not notes or not notes[-1]["left"]:
        return None
    plan: list[dict] = next((note["plan"] for note in reversed(notes) if "plan" in note), [])
    left = [Proposal(**fields) for fields in plan[-notes[-1]["left"] :]]
    parents = {None, *(entry.trial for entry in having(COMPLETED, books.environments))}
    proposals = [proposal for proposal in left if proposal.parent in parents]
    return Batch(notes[-1]["stage"], proposals, stored=proposals == left) if proposals else None


def awaiting_geometries(books: Books) -> list[Entry]:
    served = {run.parent for run in books.runs}
    return [entry for entry in having(COMPLETED, books.environments) if entry.trial not in served]


def due_stage(books: Books, settings: Settings) -> str:
    if not settings.environment:
        return ONE_STAGE
    if (batch := open_batch(books, settings)) is not None:
        return batch.stage
    return GEOMETRY if awaiting_geometries(books) else ENVIRONMENT


def check_round_is_over(books: Books, settings: Settings) -> None:
    """Trials from elsewhere, such as an earlier optimization, never hold a round up."""
    pending = [entry.trial for entry in having(PENDING, books.entries) if entry.note.get("round")]
    if settings.max_pending is not None and len(pending) > settings.max_pending:
        listed = ", ".join(map(str, pending[:20])) + (", ..." if len(pending) > 20 else "")
        raise DataRequiredError(
            f"The next round waits for the results of trials {listed}. Complete them or mark "
            f"them failed. A strategy with max_pending={len(pending)} would go on without them."
        )
