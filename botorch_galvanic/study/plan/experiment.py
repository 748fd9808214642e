"""A study's campaign as an Ax client, which then plans the same batches."""

import keyword
import math
from collections.abc import Mapping
from dataclasses import asdict, replace
from typing import Any

import pandas as pd
import sympy
from ax.api.client import Client
from ax.api.configs import ChoiceParameterConfig, RangeParameterConfig

from botorch_galvanic.ax.runner import SimulatorMetric
from botorch_galvanic.ax.settings import NodeSettings
from botorch_galvanic.ax.strategy import strategy_with
from botorch_galvanic.ax.tables import attach_records
from botorch_galvanic.campaign.records import Records
from botorch_galvanic.campaign.state import Campaign
from botorch_galvanic.space import ChoiceInput, Input, NumberInput, Point

# Ax refuses a range narrower than this, such as a film of 1 to 10 µm given in metres.
_NARROWEST = 2e-5
# The parameter that tells measurements from runs. No input may have its name.
_SOURCE, _REAL = "source", "measurement"


def as_client(campaign: Campaign, name: str) -> Client:
    space, strategy = campaign.space, campaign.strategy
    numbers = [entry for entry in space.inputs if isinstance(entry, NumberInput)]
    factors = {entry.name: by for entry in numbers if (by := _magnification(entry)) != 1}
    outputs = [*campaign.outputs, *campaign.further]
    metrics = {output.name: _metric(output.name, rank) for rank, output in enumerate(outputs)}

    client, fidelity = Client(), {_SOURCE: _REAL} if campaign.records.measurements else None
    parameters = [_parameter(entry, factors) for entry in space.inputs]
    if fidelity:
        parameters.append(ChoiceParameterConfig(_SOURCE, ["simulation", _REAL], "str", False))
    client.configure_experiment(parameters, name=name)
    sought = dict(campaign.maximize) or {campaign.names[0]: True}
    constraints = [
        f"{metrics[limited]} {sign} {bound!r}"
        for limited, ends in campaign.limits.items()
        for sign, bound in zip((">=", "<="), ends, strict=True)
        if bound is not None and limited not in sought
    ]
    objective = ", ".join("-" * (not up) + metrics[key] for key, up in sought.items())
    client.configure_optimization(objective, constraints)
    # Of a class that `run_trials` can fetch, so that a simulator need not give every output.
    others = [metrics[output.name] for output in outputs if output.name not in sought]
    client.configure_tracking_metrics(others)
    client.configure_metrics([SimulatorMetric(metric) for metric in others])
    trends: Any = strategy.trend
    tables = {key: getattr(strategy, key) for key in ("candidates", "where")}
    own: dict[str, Any] = {
        "trend": {metrics[key]: replace(trend, factors=factors) for key, trend in trends.items()},
        **{k: v and _magnified(dict(pd.DataFrame(v).items()), factors) for k, v in tables.items()},
        **({"fidelity": fidelity} if fidelity else {}),
        "environment": space.costly,
        "metric": [metrics[learned] for learned in campaign.names],
        "outputs": {metrics[fields.pop("name")]: fields for fields in map(asdict, outputs)},
        "setpoints": {
            e.name: {"digits": e.digits, "step": e.step and e.step * factors.get(e.name, 1)}
            for e in numbers
        },
        # Ax takes no constraint on its objective.
        "limits": {metrics[k]: v for k, v in campaign.limits.items() if k in sought} or None,
    }
    if isinstance(strategy.target, Mapping):
        own["target"] = {metrics[key]: value for key, value in strategy.target.items()}
    client.set_generation_strategy(strategy_with(NodeSettings(**vars(strategy) | own)))

    environments = [
        replace(
            e, point=_magnified(e.point, factors), proposed=_magnified(e.proposed or {}, factors)
        )
        for e in campaign.records.environments
    ]
    runs = [
        replace(
            run,
            point=_magnified(run.point, factors),
            results={metrics[key]: result for key, result in run.results.items() if key in metrics},
        )
        for run in campaign.records.runs
    ]
    attach_records(client, Records(environments, runs))
    return client


def _magnification(entry: NumberInput) -> float:
    """The power of 1,000 by which the client's values of an input exceed the study's."""
    width = entry.high - entry.low
    return 1.0 if width >= _NARROWEST else 1e3 ** math.ceil(-math.log10(width) / 3)


def _magnified(point: Point, factors: Mapping[str, float]) -> Point:
    return point | {name: point[name] * by for name, by in factors.items() if name in point}


def _parameter(entry: Input, factors: Mapping[str, float]) -> Any:
    if isinstance(entry, ChoiceInput):
        return ChoiceParameterConfig(entry.name, list(entry.values), "str", is_ordered=False)
    by = factors.get(entry.name, 1)
    scaling: Any = "log" if entry.log else "linear"
    return RangeParameterConfig(
        entry.name, (by * entry.low, by * entry.high), "float", scaling=scaling
    )


def _metric(name: str, rank: int) -> str:
    """Ax parses an objective as a formula, in which "I" or "mass loss" would not be a name."""
    is_plain = name.isidentifier() and not keyword.iskeyword(name) and not hasattr(sympy, name)
    return name if is_plain else "study_output" + f"_{rank + 1}" * (rank > 0)
