"""The Bayesian fit of a cathode's reactions to a scan, and the error that it leaves."""

from dataclasses import asdict, dataclass
from operator import attrgetter

import numpy as np

from botorch_galvanic.corrosion.cathode_model import Reactions
from botorch_galvanic.corrosion.checks import Array

Limits = dict[str, tuple[float, float]]

# The parameters of each term, with their limits. Tafel slopes lie within 20 to 400 mV a decade.
_OXYGEN: Limits = {"activation": (1e-12, 1e8), "activation_rate": (2.5, 33), "plateau": (1e-9, 1e9)}
_HYDROGEN: Limits = {"hydrogen": (1e-40, 1e6), "hydrogen_rate": (2.5, 20)}
# An order in oxygen below one sharpens the knee. A softer one would only mimic a steeper line.
_KNEE: Limits = {"sharpness": (1.2, 30)}
# Only a passive metal dissolves at a level rate, and then slowly.
_PASSIVE: Limits = {"dissolution": (1e-14, 0.05)}
_ACTIVE: Limits = {"dissolution": (1e-14, 1e8), "dissolution_rate": (2.5, 50)}

# Log-normal priors: the median, and the SD of the logarithm. Oxygen on metals takes 65 to 210 mV
# a decade, and dissolution 40 to 500 mV.
_PRIORS = {"activation_rate": (8.5, 0.3), "dissolution_rate": (7.0, 0.65), "sharpness": (2.0, 0.5)}
_VAGUE = (1.0, 30.0)
# -2 log of the prior odds on a term. The usual cathode is passive, and of first order in oxygen.
_RARITY = {"dissolution_rate": 3.0, "sharpness": 3.0}
# An error counts up to this share, so that an unlikely fit cannot outweigh the likely ones.
_FAR_OFF = 0.25
_NUDGE = 0.01  # SDs
_IMPLAUSIBLE = 15  # more surprise than the likeliest fit has: odds of 1 in 1,800


@dataclass(frozen=True)
class Explanation:
    """One set of terms fitted to a scan, with the error of that fit."""

    reactions: Reactions
    nudged: list[Reactions]  # moved a little along each axis of the parameters' covariance
    surprise: float  # -2 log of the evidence, up to a constant


def explain_scan(potential: Array, current: Array, noise: Array) -> list[Explanation]:
    """The sets of reactions that may explain a scan, sorted by potential; the likeliest first.

    A thin film carries the activation line decades past the measured plateau, so a term that the
    scan does not call for would turn noise into a large error. Each must earn its place by the
    Bayesian evidence.
    """
    data, fits = (potential, current, noise), []
    for dissolution in (_PASSIVE, _ACTIVE):
        usual = _OXYGEN | dissolution | _HYDROGEN
        tries = [_refine(start, usual, *data) for start in _starts(potential, current)]
        fits.append(min(tries, key=attrgetter("surprise")))
        start = asdict(fits[-1].reactions)
        for limits in (_OXYGEN | dissolution, _OXYGEN | dissolution | _KNEE, usual | _KNEE):
            fits.append(_refine(start, limits, *data))
    fits.sort(key=attrgetter("surprise"))
    return [fit for fit in fits if fit.surprise < fits[0].surprise + _IMPLAUSIBLE]


def relative_errors(fits: list[Explanation], potential: Array, plateau_factor: Array) -> Array:
    """The standard error of the first fit's current with the plateau scaled, as a share of it.

    It counts each fit's own covariance and its gap from the first, weighted by the evidence.
    """
    best, squares = fits[0].reactions.current(potential, plateau_factor), []
    for fit in fits:
        centre = fit.reactions.current(potential, plateau_factor)
        steps = np.array([other.current(potential, plateau_factor) for other in fit.nudged])
        squares.append((centre - best) ** 2 + np.sum(((steps - centre) / _NUDGE) ** 2, axis=0))
    odds = [np.exp((fits[0].surprise - fit.surprise) / 2) for fit in fits]
    shares = np.minimum(squares / (best**2 + 1e-30), _FAR_OFF**2)
    return np.sqrt(np.average(shares, axis=0, weights=odds))


def _starts(potential: Array, current: Array) -> list[dict[str, float]]:
    """First guesses, which take the plateau from different parts of the cathodic branch."""
    volts, size = potential[current < 0], -current[current < 0]
    starts = []
    for plateau in np.quantile(size, [0.25, 0.5, 0.8]):
        knee = volts[size >= plateau / 2].max()
        activation = plateau * 10 ** (-8 * (potential[-1] - knee))
        hydrogen = max(size[0] - plateau, plateau / 10) * 10 ** (-7 * np.ptp(potential))
        starts.append(
            {
                "origin": potential[-1],
                "activation": activation,
                "activation_rate": 8.0,
                "plateau": plateau,
                "dissolution": max(current[-1] + activation, activation / 10),
                "dissolution_rate": 8.0,
                "hydrogen": hydrogen,
                "hydrogen_rate": 7.0,
            }
        )
    return starts


def _refine(
    start: dict[str, float], free: Limits, potential: Array, current: Array, noise: Array
) -> Explanation:
    """The most probable reactions with only the `free` parameters, and Laplace's approximation."""
    from scipy.optimize import least_squares  # Slow to import, and only fitting needs it.

    medians, widths = np.transpose([_PRIORS.get(name, _VAGUE) for name in free])

    def reactions(logarithms: Array) -> Reactions:
        return Reactions(start["origin"], **dict(zip(free, np.exp(logarithms), strict=True)))

    def residuals(logarithms: Array) -> Array:
        misfit = (reactions(logarithms).current(potential) - current) / noise
        return np.append(misfit, (logarithms - np.log(medians)) / widths)

    low, high = np.log(list(free.values())).T
    result = least_squares(
        residuals,
        np.clip(np.log([start[name] for name in free]), low, high),
        bounds=(low, high),
        loss="soft_l1",
        f_scale=2.0,
        x_scale="jac",
        ftol=1e-6,
        max_nfev=100,
    )
    count = len(potential)
    misfit, strain, slopes = result.fun[:count], result.fun[count:], result.jac[:count] * widths
    # The misfit, on the soft-L1 loss, tells how far `noise` was off.
    variance = np.mean(8 * (np.hypot(1, misfit / 2) - 1)) + 0.01
    _, stiffness, axes = np.linalg.svd(slopes / np.sqrt(variance), full_matrices=False)
    precision = 1 + stiffness**2
    steps = _NUDGE * widths * axes / np.sqrt(precision)[:, None]
    surprise = count * np.log(variance) + strain @ strain + np.log(precision).sum()
    return Explanation(
        reactions(result.x),
        [reactions(result.x + step) for step in steps],
        surprise + sum(_RARITY.get(name, 0) for name in free),
    )
