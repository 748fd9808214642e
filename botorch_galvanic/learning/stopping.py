"""When to stop spending."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from botorch_galvanic.checks import checked_choice, checked_count
from botorch_galvanic.design.goals import KINDS

# How sure it must be that the error has levelled off, given the scatter of its estimates.
CONFIDENCE = 0.8
# The trend is judged over at most this many times `patience` steps.
LONGEST = 3

ByOutput = str | Mapping[Any, str]


@dataclass(frozen=True)
class StopRule:
    """Stop at the first of the given conditions.

    The error is the goal's own, for the function beneath the noise: the mean absolute error, the
    misclassified share of the domain, the expected regret, or the hypervolume still missed.

    Attributes:
        budget: The number of runs.
        target_error: The error that is good enough: the first output's, or `{name: error}` for
            several outputs, which must all meet theirs.
        saturation: Stop when the error clearly changes by less than this share in `patience`
            steps; 0.05 is 5%. With several outputs, that must hold for each that misses its target.
        patience: The steps over which saturation is judged.
        max_cost: The money or time spent, where the history has a `cost`.
        scan_budget: The number of environments measured, where the history has `environments`.
        target_relative_error: The same as `target_error` as a share, for all outputs.

    Example:
        >>> import pandas as pd
        >>> from botorch_galvanic.learning import StopRule
        >>> history = pd.DataFrame({"runs": [40], "error": [0.08], "relative_error": [0.021]})
        >>> StopRule(target_error=0.1).reason(history, units="mA/m")
        'The error, 0.08 mA/m (2.1%), meets the target of 0.1 mA/m.'
    """

    budget: int | None = None
    target_error: float | Mapping[Any, float] | None = None
    saturation: float | None = None
    patience: int = 3
    max_cost: float | None = None
    scan_budget: int | None = None
    target_relative_error: float | None = None

    def __post_init__(self) -> None:
        checked_count(self.patience, "patience")
        for name in ("budget", "scan_budget"):
            if (count := getattr(self, name)) is not None:
                checked_count(count, name)
        given = self.target_error
        targets = given.values() if isinstance(given, Mapping) else [given]
        values = [("target_error", target, math.inf) for target in targets]
        values += [("saturation", self.saturation, 1), ("max_cost", self.max_cost, math.inf)]
        for name, value, limit in [
            *values,
            ("target_relative_error", self.target_relative_error, 1),
        ]:
            if value is not None and not 0 < value < limit:
                raise ValueError(f"{name} must lie between 0 and {limit}, not {value}.")

    @property
    def reads_errors(self) -> bool:
        """Whether any of its conditions is about the error."""
        return (self.target_error, self.target_relative_error, self.saturation) != (None,) * 3

    @property
    def steps_read(self) -> int:
        """How many of a history's last rows `reason` looks at."""
        return 1 if self.saturation is None else LONGEST * self.patience + 1

    def reason(
        self, history: pd.DataFrame, goal: ByOutput = "accuracy", units: ByOutput = ""
    ) -> str | None:
        """Why to stop, or None.

        Args:
            history: A row a step, with `runs` and `error`. It may have `relative_error`, `cost`,
                `environments`, and `error_<name>` and `relative_error_<name>` for each output.
            goal: The first output's goal, or each output's by name. It sets the wording.
            units: The first output's unit, or each output's by name.
        """
        if history.empty:
            return None
        last, outputs = history.iloc[-1], self._outputs(history, goal, units)
        wanted = [output for output in outputs if output.target is not None]
        if wanted and all(output.on_target for output in wanted):
            return _each_once(output.verdict(output.shown(output.target)) for output in wanted)
        share = self.target_relative_error
        if share is not None and all(output.relative <= share for output in outputs):
            return _each_once(output.verdict(_percent(share)) for output in outputs)
        if self.budget is not None and last["runs"] >= self.budget:
            return f"The budget of {self.budget} runs is spent."
        if self.scan_budget is not None and last.get("environments", 0) >= self.scan_budget:
            return f"The budget of {self.scan_budget} scans is spent."
        if self.max_cost is not None and last.get("cost", 0) >= self.max_cost:
            return f"The cost, {last['cost']:g}, has reached the limit of {self.max_cost:g}."
        if self.saturation is not None and all(
            output.on_target or self._level(output.errors, self.saturation) for output in outputs
        ):
            return (
                f"The {KINDS[outputs[0].goal].error_name} has saturated: it changes by less than "
                f"{100 * self.saturation:g}% in {self.patience} steps."
            )
        return None

    def allowance(
        self,
        *,
        runs: int = 0,
        scans: int = 0,
        cost: float = 0,
        scan_cost: float = 0,
        simulation_cost: float = 0,
        runs_per_scan: int = 1,
    ) -> tuple[float, float]:
        """How many more runs, and how many more scans, the budgets allow; `math.inf` for no limit.

        The runs are without any further scan. Each scan is counted with the cost of its runs, and
        needs at least one run of the budget.

        Args:
            runs: Those done or promised so far.
            scans: The environments measured or promised so far.
            cost: What all those cost.
            scan_cost: Of measuring one environment.
            simulation_cost: Of one run.
            runs_per_scan: The runs that a new environment gets.
        """

        def fitting(limit: float | None, spent: float, price: float = 1) -> float:
            if limit is None or (price == 0 and spent < limit):
                return math.inf
            return max(0, math.floor((limit - spent) / price + 1e-9)) if price else 0

        counted = fitting(self.budget, runs)
        return min(counted, fitting(self.max_cost, cost, simulation_cost)), min(
            fitting(self.scan_budget, scans),
            fitting(self.max_cost, cost, scan_cost + runs_per_scan * simulation_cost),
            counted if counted == math.inf else math.ceil(counted / runs_per_scan),
        )

    def _outputs(self, history: pd.DataFrame, goal: ByOutput, units: ByOutput) -> list["_Progress"]:
        names = [c.removeprefix("error_") for c in map(str, history) if c.startswith("error_")]
        options = {"goal": goal, "units": units, "target_error": self.target_error}
        goals, labels, targets = (_by_name(*option, names or [""]) for option in options.items())
        return [
            _Progress(
                name,
                checked_choice(goals.get(name, "accuracy"), "goal", list(KINDS)),
                labels.get(name, ""),
                targets.get(name),
                history[column := f"error_{name}" if name else "error"].to_numpy(float),
                history.iloc[-1].get(f"relative_{column}", math.nan),
            )
            for name in names or [""]
        ]

    def _level(self, errors: np.ndarray, share: float) -> bool:
        """Whether the trend of the log error over the last steps is surely within ± `share`.

        Estimates that scatter widen the doubt about the trend, so they need a longer stretch.
        """
        logs = np.log(errors[~np.isnan(errors)].clip(1e-300))[-self.steps_read :]
        for length in range(max(self.patience + 1, 3), len(logs) + 1):
            steps = np.arange(length) - (length - 1) / 2
            window = logs[-length:] - logs[-length:].mean()
            slope = steps @ window / (steps @ steps)
            scatter = np.sum((window - slope * steps) ** 2) / (length - 2)
            doubt = stdtrit(length - 2, CONFIDENCE) * math.sqrt(scatter / (steps @ steps))
            if self.patience * (abs(slope) + doubt) < -math.log1p(-share):
                return True
        return False


@dataclass(frozen=True)
class _Progress:
    """One output's part of a history."""

    name: str
    goal: str
    unit: str
    target: float | None
    errors: np.ndarray
    relative: float

    @property
    def on_target(self) -> bool:
        return self.target is not None and self.errors[-1] <= self.target

    def shown(self, error: Any, relative: float = math.nan) -> str:
        return shown_error(error, relative, self.goal, self.unit)

    def verdict(self, target: str) -> str:
        kind = KINDS[self.goal]
        what = kind.error_name + (f" of {self.name}" if self.name and not kind.joint else "")
        error = self.shown(self.errors[-1], self.relative)
        return f"The {what}, {error}, meets the target of {target}."


def shown_error(error: float, relative: float, goal: str = "accuracy", unit: str = "") -> str:
    """A `goal`'s `error` in its `unit`, with its `relative` size in per cent unless that is NaN."""
    if not KINDS[goal].in_output_units:
        return _percent(error)
    text = f"{error:.3g} {unit}".strip()
    return text if math.isnan(relative) else f"{text} ({_percent(relative)})"


def _by_name(label: str, option: Any, names: list[str]) -> dict[str, Any]:
    """An `option` of the first output, or of each by name. A lone output's name is empty."""
    if not isinstance(option, Mapping):
        return {names[0]: option}
    if names == [""] and len(option) == 1:
        return {"": next(iter(option.values()))}
    if unknown := [name for name in option if str(name) not in names]:
        raise ValueError(f"{label} names {unknown}, but the history has no such output.")
    return {str(name): value for name, value in option.items()}


def _each_once(sentences: Iterable[str]) -> str:
    return " ".join(dict.fromkeys(sentences))


def _percent(share: float) -> str:
    return f"{float(f'{100 * share:.2g}'):g}%"
