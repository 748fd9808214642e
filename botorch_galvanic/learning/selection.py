"""Chooses the scales of inputs and output by marginal likelihood."""

import math
from dataclasses import dataclass, replace

import numpy as np
import torch

from botorch_galvanic.learning.holdout import held_out_gp
from botorch_galvanic.learning.scales import InputScales, OutputScale, evener_in_logs
from botorch_galvanic.models import FittedGP, fit_gp
from botorch_galvanic.models.reading import read_processes

# A positive input is a candidate for logs when its largest value is this many times its least.
WIDE_SPAN = 5.0
# The log marginal likelihood that a log scale must gain, so that chance does not choose it. An
# input needs more where its values are spread evenly on the linear scale.
MARGIN = 2.0
UNLIKELY_MARGIN = 7.0
# A gain that outweighs a somewhat worse leave-one-out error, which is noisy.
DECISIVE = 10.0
SUBSET = 128


@dataclass(frozen=True)
class ScaledData:
    """Training data in the user's units, and the scales on which the model sees them."""

    X: np.ndarray
    y: np.ndarray
    y_sd: np.ndarray | None
    inputs: InputScales
    output: OutputScale

    def tensors(self) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor, torch.Tensor | None]:
        """The first four arguments of `fit_gp`."""
        latent = torch.tensor(self.output.forward(self.y))[:, None]
        variance = None
        if self.y_sd is not None:
            variance = torch.tensor(self.y_sd / self.output.slope(self.y))[:, None].square()
        return self.inputs.forward(self.X), latent, self.inputs.bounds, variance

    def rows(self, index: np.ndarray) -> "ScaledData":
        y_sd = None if self.y_sd is None else self.y_sd[index]
        return replace(self, X=self.X[index], y=self.y[index], y_sd=y_sd)

    def has_scales_of(self, other: "ScaledData") -> bool:
        return self.output == other.output and np.array_equal(self.inputs.log, other.inputs.log)

    def evidence(self, gp: FittedGP) -> float:
        """The log marginal likelihood of y itself, so with the Jacobian of its scale."""
        return gp.log_evidence - float(np.log(self.output.slope(self.y)).sum())


def choose_scales(data: ScaledData, *, inputs: bool, output: bool) -> ScaledData:
    """`data` on its best scales. `inputs` and `output` say which are open to choice."""
    X, y = data.X, data.y
    low, high = np.minimum(X.min(0), data.inputs.domain[0]), X.max(0)
    wide = inputs & (low > 0) & (high >= WIDE_SPAN * low) & np.array([len(set(x)) > 2 for x in X.T])
    one_sign = output and (np.all(y > 0) or np.all(y < 0)) and np.ptp(y) > 1e-12 * abs(y[0])
    if not (wide.any() or one_sign):
        return data

    # Repeats would count twice in the Jacobian, but once in the likelihood.
    rows = np.unique(np.column_stack([X, y]), axis=0, return_index=True)[1]
    subset = data.rows(np.random.default_rng(0).permutation(rows)[: max(SUBSET, 15 * X.shape[1])])
    is_open = np.append(wide, one_sign)
    margins = np.where(np.append(evener_in_logs(X), True), MARGIN, UNLIKELY_MARGIN)
    given = np.append(data.inputs.log, data.output.log)

    def scaled(source: ScaledData, logs: np.ndarray) -> ScaledData:
        output_scale = OutputScale(True, float(np.sign(y[0]))) if logs[-1] else OutputScale()
        return replace(source, inputs=replace(data.inputs, log=logs[:-1]), output=output_scale)

    fits: dict[bytes, tuple[float, FittedGP]] = {}

    def score(logs: np.ndarray, near: np.ndarray | None = None) -> float:
        """The best score of these scales so far, after a fit that starts from those `near`."""
        key, trial = logs.tobytes(), scaled(subset, logs)
        # The other output scale is another function, which may need another kernel.
        warm = near is not None and near[-1] == logs[-1]
        if warm or key not in fits:
            start = fits[near.tobytes()][1].hyperparameters if warm and near is not None else None
            gp = fit_gp(*trial.tensors(), start=start)
            value = trial.evidence(gp) - margins @ (logs & is_open)
            if key not in fits or value > fits[key][0]:
                fits[key] = value, gp
        return fits[key][0]

    best = max((given, given | is_open), key=score)
    for _ in range(2):
        before = best
        for column in np.flatnonzero(is_open)[::-1]:
            flipped = best ^ (np.arange(len(best)) == column)
            # A flip may only have found a better optimum, so the old scales get to try that too.
            if score(flipped, best) > score(best) and score(flipped) > score(best, flipped):
                best = flipped
        if best is before:
            break
    if one_sign and best[-1]:
        linear = np.append(best[:-1], False)
        score(linear, best)
        on_logs, direct = (
            _held_out_rmse(scaled(subset, logs), fits[logs.tobytes()][1]) for logs in (best, linear)
        )
        decisive = score(best) > score(linear) + DECISIVE
        if on_logs > (0.6 if _fades(y) else 1.15 if decisive else 1.05) * direct:
            return choose_scales(data, inputs=inputs, output=False)
    return scaled(data, best)


def _fades(y: np.ndarray) -> bool:
    """Whether the logs of the outputs have a long tail towards zero.

    They then win on likelihood through the small values, while the large ones are predicted worse.
    """
    least, middle, most = np.quantile(np.log(np.abs(y)), [0, 0.5, 1])
    return bool(most - least > math.log(1e3) and middle - least > 1.5 * (most - middle))


def _held_out_rmse(data: ScaledData, gp: FittedGP) -> float:
    """The leave-one-out error in the user's units, relative to the largest output."""
    residual = held_out_gp(read_processes(gp)[0], np.arange(len(data.y))).residual.numpy()
    errors = data.output.inverse(data.output.forward(data.y) - residual) - data.y
    return math.hypot(*errors) / float(np.abs(data.y).max())
