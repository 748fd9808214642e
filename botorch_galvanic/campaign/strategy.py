"""How the user wants a campaign to be planned."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from botorch_galvanic.checks import checked_choice, checked_count, refuse_large_round
from botorch_galvanic.design import CRITERIA
from botorch_galvanic.design.goals import GOAL_OPTIONS, GOALS, Goal, checked_options
from botorch_galvanic.learning.aims import Thresholds
from botorch_galvanic.learning.surrogate.trends import Trend
from botorch_galvanic.models.methods import method_named
from botorch_galvanic.space.outputs import checked_ends

MAX_CANDIDATES = 200_000
_LEAST = {"n_environments": 1, "n_geometries": 1, "seed": 0, "max_pending": 0}


@dataclass(frozen=True, kw_only=True)
class Strategy:
    """The options of `ax.staggered_strategy`, checked and as plain values that JSON can hold.

    Without costly inputs, a round is one batch of `n_geometries` runs. `candidates` and `where` are
    kept as a list of values for each column.
    """

    n_environments: int = 4
    n_geometries: int = 10
    seed: int = 0
    acquisition: str = "eig"
    refine: bool = True
    method: str = "default"
    max_pending: int | None = 0
    goal: str = "accuracy"
    threshold: Thresholds | None = None
    target: float | Mapping[Any, float] | None = None
    where: Any = None
    output_bounds: Any = None
    revisit: bool = False
    candidates: Any = None
    trend: Trend | Mapping[str, Trend] | None = None

    def __post_init__(self) -> None:
        checked_choice(self.acquisition, "acquisition", list(CRITERIA))
        method_named(self.method)
        plain = checked_options(self.goal, {name: getattr(self, name) for name in GOAL_OPTIONS})
        trends = self.trend.values() if isinstance(self.trend, Mapping) else [self.trend]
        if self.trend is not None and not all(map(callable, trends)):
            raise ValueError(
                f"trend must be a function of a table, or one for each output, not {self.trend!r}."
            )
        plain |= {
            "output_bounds": _bounds(self.output_bounds),
            "candidates": _columns(self.candidates),
        }
        for name in ("refine", "revisit"):
            plain[name] = bool(checked_choice(getattr(self, name), name, (True, False)))  # type: ignore[arg-type]
        for name, least in _LEAST.items():
            if name != "max_pending" or self.max_pending is not None:
                plain[name] = checked_count(getattr(self, name), name, least)
        for name, value in plain.items():
            object.__setattr__(self, name, value)
        refuse_large_round(self.n_environments, self.n_geometries)

    @property
    def kind(self) -> type[Goal]:
        return GOALS[self.goal]

    @property
    def seeks(self) -> bool:
        """Whether the goal looks for the best runs, and so follows the objectives."""
        return self.kind.seeks

    @property
    def goal_options(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.kind.options}

    @property
    def round_size(self) -> int:
        return self.n_environments * self.n_geometries


def _bounds(ends: Any) -> Any:
    if isinstance(ends, Mapping):
        return {name: _bounds(pair) for name, pair in ends.items()}
    return None if ends is None else list(checked_ends(ends, "`output_bounds`"))


def _columns(candidates: Any) -> dict[str, list] | None:
    if candidates is None:
        return None
    table = pd.DataFrame(candidates)
    if not 0 < len(table) <= MAX_CANDIDATES:
        raise ValueError(f"candidates must have 1 to {MAX_CANDIDATES:,} rows, not {len(table):,}.")
    return {str(name): column.tolist() for name, column in table.items()}
