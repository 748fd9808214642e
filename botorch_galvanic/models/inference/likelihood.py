"""The GP's marginal likelihood, with its analytic gradient and curvature."""

import math
from functools import cached_property

import numpy as np
from scipy.linalg.blas import dsyrk, dtrsm
from scipy.linalg.lapack import dposv, dpotrf, dpotri, dtrtri

from botorch_galvanic.models.covariance.term import beside
from botorch_galvanic.models.covariance.total import Hyperparameters
from botorch_galvanic.models.observations import Observations
from botorch_galvanic.progress import progress

# The fit stops when the next step, or the last three, gain less log likelihood than this a point.
TOLERANCE = 6e-3
# A parameter's longest step, unless half of its prior SD is longer.
LONGEST_STEP = 2.0
# The prior SD of the log of the closed-form variance, which is flat over any likely value.
VARIANCE_SD = 8.0


class Evaluation:
    """The negative log posterior `value` of some hyperparameters, and the GP that goes with them.

    The covariance is s R, with R the sum of the terms. The `coefficients` of the basis are
    integrated out, and the scale s, `variance`, has a closed-form optimum.
    It is 1 where the terms' variances are absolute.
    """

    def __init__(self, data: Observations, at: Hyperparameters) -> None:
        self.data, self.at = data, at
        n, k = data.basis.shape
        R = np.zeros((n, n))
        self._derivatives = [term.add_to(R, data) for term in at.terms]
        self.root, failed = dpotrf(R.T, lower=1, overwrite_a=1)
        self.value = math.inf
        if failed or not math.isfinite(self.root[-1, -1]):
            return
        whitened = dtrsm(1.0, self.root, beside([data.basis, data.targets[:, None]]), lower=1)
        basis, y = whitened[:, :k], whitened[:, k]
        gram = dpotrf(basis.T @ basis, lower=1)[0]
        self.inverse_gram = dtrtri(gram, lower=1)[0] if k else gram
        self._span = basis @ self.inverse_gram.T
        along = y @ self._span
        self.coefficients = along @ self.inverse_gram
        self._residual = y - self._span @ along
        self.misfit, self.free = float(self._residual @ self._residual), max(n - k, 1)
        # A constant output has no spread to go by, so its own size stands in, less with each point.
        estimated = self.misfit / self.free if self.misfit > 1e-12 else n**-2.0
        self.variance = 1.0 if at.absolute else estimated
        volume = np.log(self.root.diagonal()).sum() + np.log(gram.diagonal()).sum()
        self._z = (at.vector - at.prior[0]) / at.prior[1]
        fit = self.free * math.log(self.variance) + self.misfit / self.variance
        self.value = float(volume + (fit + self._z @ self._z) / 2)

    @cached_property
    def slopes(self) -> tuple[np.ndarray, np.ndarray]:
        """The gradient and the curvature of `value`.

        With P the inverse of R outside the basis, α = P y and uᵢ = ∂ᵢR α, the gradient is
        ½ Σ (P - ααᵀ / s) ∘ ∂ᵢR. The curvature is the average information, uᵢᵀ P uⱼ / 2s, which
        takes no further factorization and is never indefinite.
        """
        at, s, sd = self.at, self.variance, self.at.prior[1]
        spanned = beside([self._span, self._residual[:, None] / math.sqrt(s)])
        solved = dtrsm(1.0, self.root, spanned, lower=1, trans_a=1)
        alpha = solved[:, -1] * math.sqrt(s)
        W = dsyrk(-1.0, solved, 1.0, dpotri(self.root, lower=1)[0], lower=1, overwrite_c=1)
        parts = []
        for term, derivatives in zip(at.terms, self._derivatives, strict=True):
            found = derivatives(W, alpha)
            parts += [found[name] for name in term.parameters]
        self._derivatives.clear()
        columns = beside(parts)
        whitened = dtrsm(1.0, self.root, columns[:-1], lower=1)
        whitened -= self._span @ (self._span.T @ whitened)
        information = whitened.T @ whitened
        if not at.absolute:
            along = self._residual @ whitened
            information -= along[:, None] * along / (self.free * s)
        return columns[-1] + self._z / sd, information / (2 * s) + np.diag(sd**-2)

    @property
    def curvature(self) -> np.ndarray:
        return self.slopes[1]

    @cached_property
    def evidence(self) -> float:
        """The log marginal likelihood with the hyperparameters integrated out (Laplace).

        Each one that the data pin down costs, so kernels of any size can be compared.
        """
        sd = self.at.prior[1]
        pinned = float(np.linalg.slogdet(self.curvature * sd * sd[:, None])[1])
        return -self.value - pinned / 2 + self.constant

    @cached_property
    def constant(self) -> float:
        """What takes minus `value` to the log density of the outputs in the user's units.

        It counts the cost of the closed-form variance, and the Jacobian of their scale. That is
        taken at a typical slope, as no user gains from the digits of a value next to zero.
        """
        data = self.data
        jacobian = math.log(data.spread) + 2 * math.log(np.sqrt(data.slope).mean())
        pinned = 0 if self.at.absolute else math.log1p(VARIANCE_SD**2 * self.free / 2)
        return float(-(len(data) - 1) * jacobian - (self.free * math.log(2 * math.pi) + pinned) / 2)

    @cached_property
    def _settled(self) -> np.ndarray:
        """For each hyperparameter, the share of its prior variance that the data have removed."""
        return 1 - np.linalg.inv(self.curvature).diagonal() / self.at.prior[1] ** 2

    @property
    def freedom(self) -> float:
        """The effective number of hyperparameters: those that the data set, not the prior."""
        return float(self._settled.sum())

    @property
    def group_freedom(self) -> float:
        """The part of `freedom` that is about the environment, and so rests on the groups alone."""
        inputs = np.concatenate([t.input_of(name) for t in self.at.terms for name in t.parameters])
        return float(self._settled @ np.isin(inputs, self.data.environment)) * self.data.grouped


def maximize(data: Observations, start: Hyperparameters, max_steps: int = 30) -> Evaluation:
    """The best hyperparameters near `start`, by damped Newton steps.

    SciPy's trust region would double the time of a small fit, and take slopes at rejected points.
    """
    best, damping = Evaluation(data, start), 0.0
    reach, least = np.maximum(LONGEST_STEP, start.prior[1] / 2), TOLERANCE * max(len(data), 40)
    brake = np.diag((LONGEST_STEP / reach) ** 2)
    reached = [best.value]
    with progress("Fitting", None) as advance:
        # Equal results say nothing of a shape, and would only stretch every length without end.
        for _ in range(max_steps if data.targets.any() else 0):
            gradient, curvature = best.slopes
            step = -dposv(curvature, gradient)[1]
            # On nearly exact data the curvature promises gains that no step delivers.
            stalled = len(reached) > 3 and reached[-4] - reached[-1] < least
            if stalled or -gradient @ step / 2 < least:
                break
            if damping:
                step = -dposv(curvature + damping * brake, gradient)[1]
            while (np.abs(step) > reach).any():
                damping = max(2 * damping, 0.05)
                step = -dposv(curvature + damping * brake, gradient)[1]
            trial = Evaluation(data, start.moved(best.at.vector + step))
            kept = (trial.value - best.value) / (gradient @ step + step @ curvature @ step / 2)
            damping = max(4 * damping, 0.5) if kept < 0.25 else damping / (4 if kept > 0.6 else 1)
            if kept > 0:
                best = trial
                reached.append(best.value)
            advance(1)
    return best
