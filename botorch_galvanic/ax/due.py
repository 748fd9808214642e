"""The campaign's policy: what to plan next."""

from ax.exceptions.core import DataRequiredError, SearchSpaceExhausted

from .books import PENDING, Parameters, having
from .planning import Planning
from .schedule import Batch, Proposal, awaiting_geometries, check_round_is_over, open_batch
from .state import State


def plan_next_batch(state: State, fixed: Parameters) -> Batch:
    """The rest of the open batch, else the geometries that are owed, else a new round."""
    planning = Planning(state, fixed)
    batch = open_batch(state.books, state.settings)
    if batch is None or not (batch := planning.resumed(batch)).proposals:
        batch = _owed_geometries(state, planning) or _new_round(state, planning)
    _check_fixed_environment(state, batch, fixed)
    return batch


def _owed_geometries(state: State, planning: Planning) -> Batch | None:
    if not (waiting := awaiting_geometries(state.books)):
        return None
    sites = [Proposal(entry.parameters, entry.round, entry.trial) for entry in waiting]
    batch = planning.geometries(sites, [state.settings.n_geometries] * len(sites))
    if not batch.proposals:
        raise ValueError(
            f"The environments of trials {[entry.trial for entry in waiting]} have no new geometry "
            "that meets the constraints. Correct their measured values with client.attach_data, "
            "or give them up with botorch_galvanic.ax.discard_trial."
        )
    return batch


def _new_round(state: State, planning: Planning) -> Batch:
    books, settings = state.books, state.settings
    check_round_is_over(books, settings)
    if not settings.environment:
        batch = planning.one_stage(settings.n_geometries, books.last_round + 1)
    else:
        batch = planning.environments(settings.n_environments, books.last_round + 1)
        if not batch.proposals:
            # Every allowed environment has been tried, so only geometries are left to learn.
            batch = planning.revisit(settings.round_size, None)
    if batch.proposals:
        return batch
    if having(PENDING, books.environments):
        raise DataRequiredError("The only points left are in environments that are pending.")
    raise SearchSpaceExhausted("Every allowed point has been run, is pending or has failed.")


def _check_fixed_environment(state: State, batch: Batch, fixed: Parameters) -> None:
    """A measured value overrides the fixed one that was proposed, but no other."""
    parents = {proposal.parent for proposal in batch.proposals}
    for entry in state.books.environments:
        for name in fixed.keys() & entry.parameters.keys() if entry.trial in parents else ():
            if fixed[name] not in (entry.parameters[name], entry.proposed.get(name)):
                raise ValueError(
                    f"fixed_parameters: {name}={fixed[name]!r}, but the geometries of trial "
                    f"{entry.trial} are due, at {name}={entry.parameters[name]!r}."
                )
