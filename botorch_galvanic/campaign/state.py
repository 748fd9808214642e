"""A campaign at one moment: its problem, its records, and the models fitted to them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from botorch_galvanic.campaign.fits import LEAST_RUNS, Fits
from botorch_galvanic.campaign.records import Records, Run
from botorch_galvanic.campaign.strategy import Strategy
from botorch_galvanic.checks import by_output
from botorch_galvanic.design import Aim
from botorch_galvanic.learning import Surrogate
from botorch_galvanic.learning.aims import Limits, aim_of
from botorch_galvanic.models.methods import method_named
from botorch_galvanic.space import ChoiceInput, Output, Space


@dataclass(frozen=True)
class Campaign:
    """What Ax's trials or a study's folder come to. The same campaign gives the same batch.

    Attributes:
        space: The inputs.
        outputs: What is learned. A goal is about the first, unless it names others.
        records: The environments and runs so far.
        strategy: How to plan.
        maximize: The direction of each output whose optimum may be sought.
        limits: The lowest and highest acceptable value of any result, learned or not.
        further: Outputs that are predicted when asked for, but not planned for.
        fits: The surrogates so far, which a later state of the campaign may take over.
    """

    space: Space
    outputs: Sequence[Output]
    records: Records
    strategy: Strategy
    maximize: Mapping[str, bool] = field(default_factory=dict)
    limits: Limits = field(default_factory=dict)
    further: Sequence[Output] = ()
    fits: Fits = field(default_factory=Fits)
    _fitted: dict[tuple, Surrogate] = field(default_factory=dict, init=False, repr=False)

    def __post_init__(self) -> None:
        if not method_named(self.strategy.method).log_scales:
            object.__setattr__(self, "space", self.space.with_logs([]))

    @property
    def names(self) -> list[str]:
        """Those of the outputs."""
        return [output.name for output in self.outputs]

    @property
    def goal_outputs(self) -> list[str]:
        """The outputs that the goal is about. The others are learned for accuracy."""
        if self.strategy.goal == "threshold":
            return list(by_output(self.strategy.threshold, "threshold", self.names))
        return list(self.maximize) if self.strategy.goal == "optimum" else self.names[:1]

    def surrogate(self, name: str | None = None, *, planning: bool = False) -> Surrogate:
        """The model of any result that the runs report; by default, of the first output.

        The one for `planning` may take the environments as exact, so its intervals are not to show.
        """
        name = self.names[0] if name is None else name
        if (name, planning) not in self._fitted:
            known = {output.name: output for output in (*self.outputs, *self.further)}
            trend = by_output(self.strategy.trend, "trend", [*known, *self.limits]).get(name)
            threshold = by_output(self.strategy.threshold, "threshold", self.names).get(name)
            output, runs = known.get(name, Output(name)), self.records.with_result(name)
            levels = threshold, self.limits.get(name)
            self._fitted[name, planning] = self.fits.surrogate(
                output, runs, self.space, self.strategy, trend, levels, planning=planning
            )
        return self._fitted[name, planning]

    def surrogates(
        self, least: int = LEAST_RUNS, last_round: float = 1e9, *, planning: bool = False
    ) -> dict[str, Surrogate]:
        """Those of the outputs and limited results that had `least` runs after `last_round`."""
        found = {}
        for name in self._modelled:
            runs = self.records.with_result(name)
            rows = [row for row, run in enumerate(runs) if run.round <= last_round]
            if len(rows) >= least:
                whole = self.surrogate(name, planning=planning)
                found[name] = whole if len(rows) == len(runs) else whole.given(rows)
        return found

    def suspects(self) -> dict[str, list[Run]]:
        """By output, the runs whose results are set aside as slips."""
        found = {}
        for name, surrogate in self.surrogates().items():
            if len(surrogate.suspects_):
                runs = self.records.with_result(name)
                found[name] = [runs[row] for row in surrogate.suspects_]
        return found

    def aim(self, surrogates: Mapping[str, Surrogate]) -> Aim | None:
        """The goal in the planner's terms, or None while its outputs have no model."""
        outputs = [name for name in self.names if name in surrogates]
        needed = self.goal_outputs if self.strategy.goal != "accuracy" else []
        if not outputs or not surrogates.keys() >= set(needed):
            return None
        return aim_of(
            surrogates,
            self.strategy.goal,
            threshold=self.strategy.threshold,
            maximize=self.maximize,
            limits={name: ends for name, ends in self.limits.items() if name in surrogates},
            targets={o.name: o.target for o in self.outputs if o.target and o.name in outputs},
            outputs=outputs,
            compared=[k for k in self.space.costly if isinstance(self.space[k], ChoiceInput)],
        )

    @property
    def _modelled(self) -> list[str]:
        return list(dict.fromkeys([*self.names, *self.limits]))
