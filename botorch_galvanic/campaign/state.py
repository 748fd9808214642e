"""A campaign at one moment: its problem, its records, and the models fitted to them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import torch

from botorch_galvanic.campaign.domain import region_of
from botorch_galvanic.campaign.fits import LEAST_RUNS, Fits
from botorch_galvanic.campaign.records import Records, Run, having
from botorch_galvanic.campaign.strategy import Strategy
from botorch_galvanic.checks import by_output
from botorch_galvanic.design import Accuracy, Aim, Conditions, Region
from botorch_galvanic.design.goals import Goal
from botorch_galvanic.design.goals.base import Request
from botorch_galvanic.design.goals.search import Search
from botorch_galvanic.learning import Surrogate
from botorch_galvanic.learning.aims import Limits, aim_of
from botorch_galvanic.models.methods import method_named
from botorch_galvanic.space import ChoiceInput, Output, Point, Space


@dataclass(frozen=True)
class Campaign:
    """What Ax's trials, a study's folder or a pool come to. The same one gives the same batch.

    Attributes:
        space: The inputs.
        outputs: What is learned. A goal is about the first, unless it names others.
        records: The environments and runs so far.
        strategy: How to plan.
        maximize: The direction of each output whose optimum may be sought. Several give a front.
        limits: The lowest and highest acceptable value of any result, learned or not.
        further: Outputs that are predicted when asked for, but not planned for.
        fits: The surrogates so far, which a later state of the campaign may take over.
        pool: The rows that stand for the domain, where a pool is too large for `candidates`.
    """

    space: Space
    outputs: Sequence[Output]
    records: Records
    strategy: Strategy
    maximize: Mapping[str, bool] = field(default_factory=dict)
    limits: Limits = field(default_factory=dict)
    further: Sequence[Output] = ()
    fits: Fits = field(default_factory=Fits)
    pool: Region | None = None
    _fitted: dict[str, Surrogate] = field(default_factory=dict, init=False, repr=False)

    def __post_init__(self) -> None:
        if not method_named(self.strategy.method).log_scales:
            object.__setattr__(self, "space", self.space.with_logs([]))
        if self.strategy.where:
            # So that a wrong table is refused before any run is spent.
            Conditions.of(self.space, self.strategy.where)

    @property
    def names(self) -> list[str]:
        """Those of the outputs."""
        return [output.name for output in self.outputs]

    @property
    def objectives(self) -> list[str]:
        """The outputs whose best runs are sought. With several, that is their front or target."""
        return list(self._wishes[1]) if self.strategy.seeks else []

    @property
    def goals(self) -> dict[str, str]:
        """The kind of each output's goal. Those that the goal is not about get "accuracy"."""
        kind, wishes = self._wishes
        return {name: (kind if name in wishes else Accuracy).name for name in self.names}

    def region(self, fixed: Point | None = None) -> tuple[Space, Region]:
        """The space whose levels give the values to propose, and its region for the planner."""
        if self.pool is not None:
            return self.space, self.pool
        return region_of(self.space, self.strategy.candidates, fixed or {})

    def surrogate(self, name: str | None = None) -> Surrogate:
        """The model of any result that the runs report; by default, of the first output."""
        name = self.names[0] if name is None else name
        if name not in self._fitted:
            self._fitted[name] = self._fit(name)
        return self._fitted[name]

    def surrogates(self, least: int = LEAST_RUNS, last_round: float = 1e9) -> dict[str, Surrogate]:
        """Those of the outputs and limited results that had `least` runs after `last_round`."""
        found = {}
        for name in dict.fromkeys([*self.names, *self.limits]):
            runs = self.records.with_result(name)
            rows = [row for row, run in enumerate(runs) if run.round <= last_round]
            if sum(not runs[row].real for row in rows) >= least:
                whole = self.surrogate(name)
                found[name] = whole if len(rows) == len(runs) else whole.given(rows)
        return found

    def suspects(self) -> dict[str, list[Run]]:
        """By output, the runs whose results are set aside as slips."""
        return self._runs_in("suspects_")

    def doubtful(self) -> dict[str, list[Run]]:
        """By output, the runs whose results may be slips, but stay in."""
        return self._runs_in("doubtful_")

    def aim(self, surrogates: Mapping[str, Surrogate], *, measuring: bool = False) -> Aim | None:
        """The goal in the planner's terms, or None while its outputs have no model.

        With `measuring`, it counts the doubt about the real thing even before a measurement.
        """
        outputs = [name for name in self.names if name in surrogates]
        if not outputs or not surrogates.keys() >= self._wishes[1].keys():
            return None
        return aim_of(
            surrogates,
            self.strategy.goal,
            maximize=self.maximize,
            limits={name: ends for name, ends in self.limits.items() if name in surrogates},
            targets={o.name: o.target for o in self.outputs if o.target and o.name in outputs},
            outputs=outputs,
            compared=[k for k in self.space.costly if isinstance(self.space[k], ChoiceInput)],
            space=self.space,
            measuring=measuring,
            **self.strategy.goal_options,
        )

    def best_runs(self, fixed: Point | None = None, *, predicted: bool = True) -> list[Run]:
        """The best run, the one nearest to the target, or those of the front, in its order.

        They meet the limits and have the `fixed` values. There are none before there is a model,
        or if the goal seeks no runs. Unless `predicted`, the reported results decide: those of the
        measurements, if there are any.
        """
        if not (names := self.objectives) or (aim := self.aim(self.surrogates())) is None:
            return []
        goal, runs, results = aim.goals[names[0]], having("done", self.records.runs), None
        assert isinstance(goal, Search)
        runs = [run for run in runs if not run.results.keys().isdisjoint(names)]
        if not predicted:
            runs = [run for run in runs if run.results.keys() >= {*names, *self.limits}]
            runs = [run for run in runs if run.real] or runs
            runs = [run for run in runs if self._meets_limits(run)]
            values = [[run.results[name].value for name in names] for run in runs]
            results = torch.tensor(values, dtype=torch.float64)
        points = torch.from_numpy(self.space.encode([run.point for run in runs]))
        return [runs[row] for row in goal.best(self.region(fixed)[1], points, results)]

    @property
    def _wishes(self) -> tuple[type[Goal], dict[str, Any]]:
        strategy = self.strategy
        request = Request(self.names, strategy.goal_options, self.maximize, self.limits)
        return strategy.kind.about(request)

    def _fit(self, name: str) -> Surrogate:
        known = {output.name: output for output in (*self.outputs, *self.further)}
        trend, bounds = (
            by_output(getattr(self.strategy, option), option, [*known, *self.limits]).get(name)
            for option in ("trend", "output_bounds")
        )
        output, runs = known.get(name, Output(name)), self.records.with_result(name)
        output = output if bounds is None else replace(output, bounds=bounds)
        # A direction is no level.
        wish = self._wishes[1].get(name)
        levels = None if isinstance(wish, bool) else wish, self.limits.get(name)
        return self.fits.surrogate(output, runs, self.space, self.strategy, trend, levels)

    def _meets_limits(self, run: Run) -> bool:
        ends = ((run.results[name].value, *pair) for name, pair in self.limits.items())
        return all(
            (low is None or low <= y) and (high is None or y <= high) for y, low, high in ends
        )

    def _runs_in(self, attribute: str) -> dict[str, list[Run]]:
        found = {}
        for name, surrogate in self.surrogates().items():
            if len(rows := getattr(surrogate, attribute)):
                runs = self.records.with_result(name)
                found[name] = [runs[row] for row in rows]
        return found
