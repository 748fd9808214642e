"""Chooses the scales of inputs and output by marginal likelihood."""

from dataclasses import dataclass, replace

import numpy as np
import torch

from botorch_galvanic.learning.scales import InputScales, OutputScale
from botorch_galvanic.models import FittedGP, fit_gp

# A positive input is a candidate for logs when its largest value is this many times its least.
WIDE_SPAN = 5.0
# The log marginal likelihood that a log scale must gain, so that chance does not choose it.
MARGIN = 2.0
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
    given = np.append(data.inputs.log, data.output.log)

    def scaled(source: ScaledData, logs: np.ndarray) -> ScaledData:
        output_scale = OutputScale(True, float(np.sign(y[0]))) if logs[-1] else OutputScale()
        return replace(source, inputs=replace(data.inputs, log=logs[:-1]), output=output_scale)

    fits: dict[bytes, tuple[float, FittedGP]] = {}

    def score(logs: np.ndarray, near: np.ndarray | None = None) -> float:
        if logs.tobytes() not in fits:
            trial = scaled(subset, logs)
            start = None if near is None else fits[near.tobytes()][1].hyperparameters
            gp = fit_gp(*trial.tensors(), start=start)
            fits[logs.tobytes()] = trial.evidence(gp) - MARGIN * (logs & is_open).sum(), gp
        return fits[logs.tobytes()][0]

    best = max((given, given | is_open), key=score)
    for _ in range(2):
        for column in np.flatnonzero(is_open)[::-1]:
            flipped = best ^ (np.arange(len(best)) == column)
            if score(flipped, best) > score(best):
                best = flipped
    return scaled(data, best)
