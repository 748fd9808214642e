"""Tables in the user's units: the surrogate, its validation, the pool loop and stop rules."""

from botorch_galvanic.learning.diagnostics.sensitivity import sobol_indices
from botorch_galvanic.learning.diagnostics.validation import Validation, cross_validate
from botorch_galvanic.learning.loop import PoolResult, learn_pool
from botorch_galvanic.learning.pool import PoolLearner
from botorch_galvanic.learning.stopping import StopRule
from botorch_galvanic.learning.surrogate.estimator import Surrogate
from botorch_galvanic.learning.surrogate.fit import ExpectedError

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
