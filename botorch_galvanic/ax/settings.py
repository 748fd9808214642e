"""What the user asked of a strategy, as Ax stores it."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from botorch_galvanic.campaign.strategy import Strategy
from botorch_galvanic.learning.surrogate.trends import trend_from_data, trend_to_data


@dataclass(frozen=True, kw_only=True)
class NodeSettings(Strategy):
    """A strategy, and what Ax's experiment does not say about the problem.

    Attributes:
        environment: The costly parameters. With none, there is one stage.
        metric: The metrics to learn, if not the objective.
        outputs: Further fields of `space.Output`, by metric.
        setpoints: Further fields of `space.NumberInput`, by parameter.
        limits: The lowest and highest acceptable value, by metric, beside the outcome constraints.
        fidelity: A choice parameter, and its label for a measurement of the real thing.
    """

    environment: Sequence[str] = ()
    metric: str | Sequence[str] | None = None
    outputs: Mapping[str, Mapping[str, Any]] | None = None
    setpoints: Mapping[str, Mapping[str, Any]] | None = None
    limits: Mapping[str, Sequence[float | None]] | None = None
    fidelity: Mapping[str, Any] | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        for option, kind in (("environment", "parameter"), ("metric", "metric")):
            names = getattr(self, option)
            names = [] if names is None else [names] if isinstance(names, str) else list(names)
            for name, count in Counter(names).items():
                if count > 1 or not isinstance(name, str):
                    raise ValueError(f"{option} must list distinct {kind} names, got {name!r}.")
            # Ax's storage refuses NumPy's strings.
            object.__setattr__(self, option, tuple(map(str, names)))
        object.__setattr__(self, "fidelity", _checked_fidelity(self.fidelity))
        if both := [name for name in self.fidelity or () if name in self.environment]:
            raise ValueError(f"{both[0]} is the fidelity, so leave it out of environment.")

    def to_data(self) -> dict[str, Any]:
        """Plain values. A trend leaves its name or its data, and never its code."""
        data = dict(vars(self))
        if isinstance(trend := data.pop("trend"), Mapping):
            data["trends"] = {name: trend_to_data(each) for name, each in trend.items()}
        elif trend is not None:
            data["trend"] = trend_to_data(trend)
        return data

    @classmethod
    def from_data(cls, data: Mapping[str, Any]) -> Self:
        fields = dict(data)
        if "trends" in fields:
            saved = fields.pop("trends")
            fields["trend"] = {name: _loaded(each) for name, each in saved.items()}
        elif "trend" in fields:
            fields["trend"] = _loaded(fields["trend"])
        return cls(**fields)


def _checked_fidelity(option: Any) -> dict[str, Any] | None:
    """The user's option as plain values, which Ax can store."""
    if option is None:
        return None
    if not isinstance(option, Mapping) or len(option) != 1:
        raise ValueError(
            "fidelity must give one choice parameter and its label for the real thing, "
            f'as {{"source": "lab"}}, not {option!r}.'
        )
    return {str(name): np.asarray(label).tolist() for name, label in option.items()}


def _loaded(saved: Mapping[str, Any]) -> Any:
    return trend_from_data(saved) or MissingTrend(saved["name"])


@dataclass(frozen=True)
class MissingTrend:
    """Stands for a user's function after a load, so that no plan is made without it in silence."""

    name: str

    def __post_init__(self) -> None:
        # So that it is saved again under that name.
        object.__setattr__(self, "__qualname__", self.name)

    def __call__(self, table: Any) -> Any:
        raise ValueError(
            f"This campaign was saved with the trend {self.name!r}, and a file holds no code. "
            "Pass the function to botorch_galvanic.ax.load_client(path, trend=...), "
            "or set the strategy again."
        )
