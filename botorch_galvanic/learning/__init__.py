"""Tables in the user's units: the surrogate, its validation, the pool loop and stop rules."""

from typing import TYPE_CHECKING, Any

from botorch_galvanic.learning.diagnostics.sensitivity import sobol_indices
from botorch_galvanic.learning.diagnostics.validation import Validation, cross_validate
from botorch_galvanic.learning.stopping import StopRule
from botorch_galvanic.learning.surrogate.estimator import Surrogate
from botorch_galvanic.learning.surrogate.fit import ExpectedError

if TYPE_CHECKING:
    from botorch_galvanic.campaign.pools import PoolLearner, PoolResult, learn_pool


def __getattr__(name: str) -> Any:
    """Pools are offered here beside the surrogate, but are a front of the layer above."""
    if name in __all__:
        from botorch_galvanic.campaign import pools

        return getattr(pools, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


__all__ = [
    "ExpectedError",
    "PoolLearner",
    "PoolResult",
    "StopRule",
    "Surrogate",
    "Validation",
    "cross_validate",
    "learn_pool",
    "sobol_indices",
]
