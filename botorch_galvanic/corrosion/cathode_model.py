"""The reactions on a cathode, and their least-squares fit to a scan."""

from dataclasses import asdict, dataclass
from operator import itemgetter

import numpy as np

from botorch_galvanic.corrosion.checks import Array

LN10 = np.log(10)


@dataclass(frozen=True)
class Reactions:
    """Each reaction's current density (A/m²) at `origin` volts, and its decades per volt.

    Oxygen reduction joins its activation current a and its plateau p as (a⁻ˢ + p⁻ˢ)^(−1/s), with
    s the `sharpness`. At 1 that is Koutecký and Levich's law.
    """

    origin: float
    activation: float
    activation_rate: float
    plateau: float
    dissolution: float
    dissolution_rate: float = 0.0
    hydrogen: float = 0.0
    hydrogen_rate: float = 0.0
    sharpness: float = 1.0

    def parts(self, potential: Array, plateau_factor: Array | float = 1.0) -> dict[str, Array]:
        """The size of each reaction's current density, with the plateau scaled."""
        decades = LN10 * (potential - self.origin)
        activation = np.log(self.activation) - self.activation_rate * decades
        plateau = np.log(self.plateau * plateau_factor)
        resistance = np.logaddexp(-self.sharpness * activation, -self.sharpness * plateau)
        return {
            "oxygen": np.exp(-resistance / self.sharpness),
            "hydrogen": self.hydrogen * np.exp(-self.hydrogen_rate * decades),
            "dissolution": self.dissolution * np.exp(self.dissolution_rate * decades),
        }

    def current(self, potential: Array) -> Array:
        """The net current density, anodic positive."""
        parts = self.parts(potential)
        return parts["dissolution"] - parts["oxygen"] - parts["hydrogen"]


Limits = dict[str, tuple[float, float]]

# The parameters of each term, with their limits. Tafel slopes lie within 20 to 400 mV a decade.
_OXYGEN: Limits = {"activation": (1e-12, 1e8), "activation_rate": (2.5, 33), "plateau": (1e-9, 1e9)}
_HYDROGEN: Limits = {"hydrogen": (1e-40, 1e6), "hydrogen_rate": (2.5, 20)}
_KNEE: Limits = {"sharpness": (0.5, 30)}
# Only a passive metal dissolves at a level rate, and then slowly.
_PASSIVE: Limits = {"dissolution": (1e-14, 0.05)}
_ACTIVE: Limits = {"dissolution": (1e-14, 1e8), "dissolution_rate": (2.5, 50)}


def fit_reactions(potential: Array, current: Array, noise: Array) -> Reactions:
    """The simplest reactions that explain a scan, sorted by potential, to within its `noise`.

    A thin film carries the activation line decades past the measured plateau, so a term that the
    scan does not call for would turn noise into a large error. Each must earn its place by the
    Bayesian information criterion, with the penalty tripled.
    """
    data, fits = (potential, current, noise), []
    for dissolution in (_PASSIVE, _ACTIVE):
        usual = _OXYGEN | dissolution | _HYDROGEN
        tries = [_refine(start, usual, *data) for start in _starts(potential, current)]
        fits.append(min(tries, key=itemgetter(0)))
        start = asdict(fits[-1][1])
        for limits in (_OXYGEN | dissolution, _OXYGEN | dissolution | _KNEE, usual | _KNEE):
            fits.append(_refine(start, limits, *data))
    return min(fits, key=itemgetter(0))[1]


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
) -> tuple[float, Reactions]:
    """The information criterion and the reactions, with only the `free` parameters present."""
    from scipy.optimize import least_squares  # Slow to import, and only fitting needs it.

    def reactions(logarithms: Array) -> Reactions:
        return Reactions(start["origin"], **dict(zip(free, np.exp(logarithms), strict=True)))

    low, high = np.log(list(free.values())).T
    result = least_squares(
        lambda logarithms: (reactions(logarithms).current(potential) - current) / noise,
        np.clip(np.log([start[name] for name in free]), low, high),
        bounds=(low, high),
        loss="soft_l1",
        f_scale=2.0,
        x_scale="jac",
        ftol=1e-6,
        max_nfev=100,
    )
    count = len(potential)
    # Level and rising dissolution are about equally common, so the choice between them is cheap.
    penalty = sum(0.5 if name == "dissolution_rate" else 3 for name in free)
    criterion = count * np.log(result.cost / count + 1e-6) + penalty * np.log(count)
    return criterion, reactions(result.x)
