"""Chooses the scales of inputs and output by their leave-one-out loss."""

from collections.abc import Hashable
from dataclasses import replace

import numpy as np

from botorch_galvanic.learning.surrogate.calibration import beats, losses
from botorch_galvanic.learning.surrogate.data import ScaledData
from botorch_galvanic.learning.surrogate.fit import Fit
from botorch_galvanic.learning.surrogate.scales import OutputScale, evener_in_logs
from botorch_galvanic.learning.surrogate.slips import doubtful
from botorch_galvanic.models.covariance.hyperparameters import Hyperparameters
from botorch_galvanic.models.covariance.stationary import RBF
from botorch_galvanic.models.inference.estimate import summarized
from botorch_galvanic.models.inference.likelihood import maximize
from botorch_galvanic.models.inference.search import LARGEST_RACE, adapted, plain_starts
from botorch_galvanic.models.threads import threads_for
from botorch_galvanic.space import NumberInput

# A positive input is a candidate for logs when its largest value is this many times its least.
WIDE_SPAN = 3.0
# The standard errors by which an input's other scale must win, so that chance does not choose it.
MARGIN = 2.0
SUBSET = 90
POLISHING_STEPS = 2


def choose_scales(data: ScaledData, *, inputs: bool, output: bool) -> ScaledData:
    """`data` on its best scales. `inputs` and `output` say which are open to choice.

    The output starts linear, and each input on the scale on which its values are spread more
    evenly. A scale changes if a quick GP then predicts held-out rows better.
    """
    wide = _wide_inputs(data) if inputs else {}
    if not (wide or output) or np.ptp(data.y) == 0:
        return data
    sample = data.rows(data.observations().sample_order()[: max(SUBSET, 15 * data.X.shape[1])])
    scales = [data.output]
    if output and sample.y.any():
        others = data.output.signed_logarithmic(data.y), data.output.logarithmic(data.y)
        scales += [scale for scale in others if scale is not None]
        if _errors_grow(data) and any(scale.holds(data.y).all() for scale in scales[1:]):
            del scales[0]
    if not wide and len(scales) == 1:
        return replace(data, output=scales[0])
    declared = {entry.name for entry in data.space.inputs if entry.log}

    def scaled(source: ScaledData, names: set[Hashable], scale: OutputScale) -> ScaledData:
        return replace(source, space=data.space.with_logs(declared | names), output=scale)

    names = {name for name, values in wide.items() if evener_in_logs(values[:, None])[0]}
    with threads_for(len(sample.y)):
        best, fit = _held_out_losses(scaled(sample, names, chosen := scales[0]))
        for scale in scales[1:]:
            other, other_fit = _held_out_losses(scaled(sample, names, scale))
            if beats(other, best, 1 if scale.knee else 0):
                chosen, best, fit = scale, other, other_fit
        if scales[-1].log and names != wide.keys():
            # A power law shows only with all its logs at once, which no single change would find.
            other, other_fit = _held_out_losses(scaled(sample, set(wide), scales[-1]))
            if beats(other, best, 1):
                names, chosen, best, fit = set(wide), scales[-1], other, other_fit
        for name in wide:
            other, other_fit = _held_out_losses(scaled(sample, names ^ {name}, chosen), fit)
            if beats(other, best, MARGIN):
                names, best, fit = names ^ {name}, other, other_fit
    return scaled(data, names, chosen)


def linear_wins(fit: Fit, linear: OutputScale) -> bool:
    """Whether a plain RBF kernel on the `linear` scale beats the finished `fit` on its own scale.

    Scales are chosen with a rough kernel on few rows, where a polynomial looks better in logs.
    """
    if fit.data.output.linear or _errors_grow(fit.data):
        return False
    order = fit.data.observations()[fit.kept].sample_order()
    own = fit.given(np.sort(np.flatnonzero(fit.kept)[order[:LARGEST_RACE]]))
    data = replace(own.data, output=linear)
    plain = data.observations()
    with threads_for(len(plain)):
        start = maximize(plain[plain.sample_order()[: 2 * SUBSET]], plain_starts(plain, RBF)[1])
        best = maximize(plain, start.at, POLISHING_STEPS)
        rival = Fit(data, summarized(best, [(1.0, best)]))
        return beats(row_losses(rival), row_losses(own), MARGIN)


def row_losses(fit: Fit) -> np.ndarray:
    """The loss of each row when the others predict it."""
    data = fit.data
    return losses(data.y, data.latent, fit.held_out(np.arange(len(data.y))), data.output)


def _errors_grow(data: ScaledData) -> bool:
    """Whether the stated shared errors are more alike as shares of the outputs than in their units.

    The model gives a group one such error, so a linear scale would spread it over the small rows.
    """
    if data.shared_sd is None or not (rows := (data.shared_sd > 0) & (data.y != 0)).any():
        return False
    logs = np.log(data.shared_sd[rows])
    return bool(np.std(logs - np.log(np.abs(data.y[rows]))) < np.std(logs))


def _wide_inputs(data: ScaledData) -> dict[Hashable, np.ndarray]:
    """The values of each input for which a log scale is possible, and could differ."""
    columns = {
        entry: data.X[:, data.space.positions([entry.name])[0]]
        for entry in data.space.inputs
        if isinstance(entry, NumberInput) and not entry.log
    }
    return {
        entry.name: x
        for entry, x in columns.items()
        if 0 < WIDE_SPAN * min(entry.low, x.min()) <= x.max() and len(np.unique(x)) > 2
    }


def _held_out_losses(
    data: ScaledData, start: Hyperparameters | None = None
) -> tuple[np.ndarray, Hyperparameters]:
    """The loss of each row, and the hyperparameters of the plain GP that gave it."""
    fit = _plain_fit(data, start, [])
    # A slip would spoil the fit on one scale more than on the other.
    if aside := doubtful(fit):
        fit = _plain_fit(data, start, aside)
    return row_losses(fit), fit.estimate.best


def _plain_fit(data: ScaledData, start: Hyperparameters | None, aside: list[int]) -> Fit:
    kept = data.output.holds(data.y)
    kept[aside] = False
    observations = data.observations()[kept]
    at = plain_starts(observations, 2.5)[0] if start is None else adapted(start, observations)
    best = maximize(observations, at)
    return Fit(data, summarized(best, [(1.0, best)]), suspects=np.array(aside, dtype=int))
