"""What runs are for. Each goal gives weights over the domain, a score for batches, and an error."""

from collections.abc import Mapping
from typing import Any

from botorch_galvanic.checks import checked_choice
from botorch_galvanic.design.goals.accuracy import Accuracy
from botorch_galvanic.design.goals.base import Goal
from botorch_galvanic.design.goals.front import Front
from botorch_galvanic.design.goals.optimum import Optimum
from botorch_galvanic.design.goals.target import Target, Targets
from botorch_galvanic.design.goals.threshold import Threshold

GOALS: dict[str, type[Goal]] = {goal.name: goal for goal in (Accuracy, Threshold, Optimum)}

GOAL_OPTIONS = tuple(dict.fromkeys(name for goal in GOALS.values() for name in goal.options))
KINDS: dict[str, type[Goal]] = GOALS | {goal.name: goal for goal in (Front, Target, Targets)}
"""All that the goals come to with their options."""


def checked_options(goal: str, given: Mapping[str, Any]) -> dict[str, Any]:
    """The options of `goal` as plain values. Those of other goals must be None in `given`."""
    own = GOALS[checked_choice(goal, "goal", list(GOALS))].options
    for name, value in given.items():
        if value is not None and name not in own:
            checked_choice(name, "An option of a goal", GOAL_OPTIONS)
            takers = " or ".join(f"`goal={k!r}`" for k in GOALS if name in GOALS[k].options)
            raise ValueError(f"{takers} and `{name}=` go together, but the goal is {goal!r}.")
    return {name: check(given.get(name)) for name, check in own.items()}


__all__ = ["GOALS", "Accuracy", "Front", "Goal", "Optimum", "Target", "Threshold"]
