"""An experiment's objective and outcome constraints, as a campaign's outputs and limits."""

import math
from collections.abc import Mapping
from typing import Any

from ax.adapter.transforms.derelativize import derelativize_bound
from ax.core.experiment import Experiment
from ax.core.types import ComparisonOp

from botorch_galvanic.ax.settings import NodeSettings
from botorch_galvanic.campaign.records import Result
from botorch_galvanic.learning.aims import Limits
from botorch_galvanic.space import Output


class Outcomes:
    """A weighted sum of metrics, as objective or in a constraint, is a result of its own.

    Attributes:
        metrics: Those of which a completed run must report at least one.
        outputs: What the campaign learns.
        further: Those that the settings describe, but do not learn.
        maximize: The direction of each objective, if the goal seeks the best runs.
    """

    def __init__(self, experiment: Experiment, settings: NodeSettings) -> None:
        self._experiment, self._sums = experiment, dict[str, dict[str, float]]()
        if (config := experiment.optimization_config) is None:
            raise ValueError("Name the output with client.configure_optimization(objective=...).")
        objective, names = config.objective, list(settings.metric or ())
        aimed_at = list(settings.target) if isinstance(settings.target, Mapping) else []
        for option, listed in (("metric", names), ("target", aimed_at)):
            if unknown := [name for name in listed if name not in experiment.metrics]:
                raise ValueError(
                    f"{option}={unknown[0]!r} is not among the experiment's metrics, "
                    f"{sorted(experiment.metrics)}. Add it with client.configure_tracking_metrics."
                )
        names = list(dict.fromkeys([*aimed_at, *names]))
        self.metrics, self.maximize = names or objective.metric_names, {}
        follows_objective = settings.seeks and not (names and settings.target is not None)
        if follows_objective and not objective.is_multi_objective:
            name, weight = self._named(objective)
            names, self.maximize = list(dict.fromkeys([name, *names])), {name: weight > 0}
        elif follows_objective and settings.target is None:
            weights = self._weights(objective)
            self.maximize = {name: weights[name] > 0 for name in self.metrics if name in weights}
            if not self.maximize:
                raise ValueError(f"metric={names} has none of the objectives, {list(weights)}.")
        elif not names and len(self.metrics) > 1:
            raise ValueError(
                f"The objective has {len(self.metrics)} metrics, {self.metrics}. Choose it with "
                "metric=, or give a list to learn several."
            )
        fields = settings.outputs or {}
        self.outputs = [Output(name, **fields.get(name, {})) for name in names or self.metrics]
        if unknown := sorted(fields.keys() - experiment.metrics.keys()):
            raise ValueError(f"target_error names {unknown}, but the metrics are {self.metrics}.")
        bounded = settings.output_bounds if isinstance(settings.output_bounds, Mapping) else ()
        described = {k: fields.get(k, {}) for k in (*fields, *bounded) if k in experiment.metrics}
        self.further = [
            Output(k, **v) for k, v in described.items() if k not in (names or self.metrics)
        ]
        # Ax files a constraint on one of several objectives apart, as the edge of the front.
        constraints = config.all_constraints if settings.seeks else config.outcome_constraints
        self._constraints = [(*self._named(each), each) for each in constraints]

    def with_sums(self, results: Mapping[str, Result]) -> Mapping[str, Result]:
        """`results`, and each weighted sum whose terms are all there."""
        extended = dict(results)
        for name, weights in self._sums.items():
            if results.keys() >= weights.keys():
                terms = [(weight, results[metric]) for metric, weight in weights.items()]
                errors = [w * result.sd for w, result in terms if result.sd is not None]
                sd = math.hypot(*errors) if len(errors) == len(terms) else None
                extended[name] = Result(sum(w * result.value for w, result in terms), sd)
        return extended

    def limits(self, baseline: Mapping[str, Result]) -> Limits:
        """A constraint that is relative to the baseline counts once that has its results."""
        lows: dict[str, float] = {}
        highs: dict[str, float] = {}
        for name, weight, constraint in self._constraints:
            bound = constraint.bound
            if constraint.relative:
                if name not in baseline:
                    continue
                bound = float(derelativize_bound(bound, weight * baseline[name].value))
            is_low = (constraint.op is ComparisonOp.GEQ) == (weight > 0)
            ends, tighter = (lows, max) if is_low else (highs, min)
            ends[name] = tighter(bound / weight, ends.get(name, bound / weight))
        return {name: (lows.get(name), highs.get(name)) for name in lows | highs}

    def _named(self, expression: Any) -> tuple[str, float]:
        """The result that an objective or a constraint is about, and its weight there."""
        weights = self._weights(expression)
        if len(weights) == 1:
            return weights.popitem()
        name = " ".join(f"{weight:+g}*{metric}" for metric, weight in weights.items())
        self._sums[name] = weights
        return name, 1.0

    def _weights(self, expression: Any) -> dict[str, float]:
        metrics = self._experiment.signature_to_metric
        return {metrics[signature].name: weight for signature, weight in expression.metric_weights}
