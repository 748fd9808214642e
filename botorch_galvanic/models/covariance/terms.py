"""The terms whose sum is the covariance of the data. Each owns its named parameters."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from typing import Self

import numpy as np
from scipy.linalg.blas import dsymm

from botorch_galvanic.models.covariance.stationary import RBF
from botorch_galvanic.models.observations import Observations

# A shear is SHEAR_UNIT * sinh(entry): most stay near zero, and the few that matter grow freely.
SHEAR_UNIT = 0.08
# The mean and SD of each parameter's normal prior, by the term's role. They matter with few points,
# and with few groups. A variance's prior is on its log, so it never vanishes for want of evidence.
_SHAPE = {"log_lengths": (0.4, 2.3), "shears": (0.0, 1.2), "bends": (0.0, 0.75)}
PRIORS = {
    "broad": _SHAPE | {"log_share": (0.0, 8.0)},
    "detail": _SHAPE | {"log_share": (-4.0, 4.0)},
    "slopes": {"log_shares": (-2.0, 2.0)},
    "environment": _SHAPE | {"log_share": (-3.0, 3.0)},
    "specimen": {"log_lengths": (-0.35, 0.7), "log_share": (-6.0, 7.0)},
    "offset": {"log_share": (-4.0, 2.5)},
    "tilt": {"log_share": (-8.0, 7.0)},
    "noise": {"log_noise": (-12.0, 8.0)},
}
# Few environments cannot show a function that varies quickly between them: that would be a way to
# explain their own errors away. So the length scales of costly inputs are held closer.
# After the mean and SD comes how much longer they get as a trend leaves less to explain.
COSTLY = {"broad": (0.4, 0.9, 0.4), "detail": (0.4, 0.9, 0.4), "environment": (0.5, 0.7, 0.0)}
# On exact data, the floor that the lesser terms add would press their variances down.
LESSER_FLOOR = 1e-3

Derivatives = Callable[[np.ndarray, np.ndarray], dict[str, np.ndarray]]
"""Takes the lower triangle of a symmetric W, and a vector α. For each of a parameter's k entries
it gives a column that holds ∂R α, and below that ½ Σ W ∘ ∂R: `n + 1 x k`."""


@dataclass(frozen=True)
class Term:
    """A part of the covariance R. `scope` is the log of the variance that a trend leaves to it."""

    parameters: dict[str, np.ndarray]
    role: str = field(default="", kw_only=True)
    scope: float = field(default=0.0, kw_only=True)

    def prior(self, name: str) -> np.ndarray:
        """`k x 2`: the mean and SD of the normal prior on each entry of a parameter."""
        mean, sd = PRIORS[self.role][name]
        mean += self.scope * name.startswith("log_share")
        return np.full((len(self.parameters[name]), 2), (mean, sd))

    @property
    def share(self) -> float:
        return math.exp(self.parameters.get("log_share", [0])[0])

    def input_of(self, name: str) -> np.ndarray:
        """The input whose effect each entry of a parameter sets, or -1."""
        return np.full(len(self.parameters[name]), -1)

    @property
    def floor_share(self) -> float:
        """How much of the data's `floor` the term adds to the noise, against its own round-off."""
        return 0.0

    def add_to(self, R: np.ndarray, data: Observations) -> Derivatives:
        """Add this term to the `n x n` matrix `R`."""
        raise NotImplementedError

    def having(self, **parameters: np.ndarray | float) -> Self:
        arrays = {name: np.atleast_1d(value) for name, value in parameters.items()}
        return replace(self, parameters=self.parameters | arrays)


@dataclass(frozen=True)
class Radial(Term):
    """share · k(‖(φ(x) - φ(x')) P‖), an RBF or Matérn 5/2 kernel on the unit cube.

    It has `log_lengths`, and may have `shears` (the entries of P off its diagonal), `bends` (of
    φ) and a `log_share`. In the role of a "specimen", rows of different groups are independent.
    It takes all inputs, or those in `columns`. The `costly` ones are constant within groups.
    """

    nu: float = 2.5
    columns: tuple[int, ...] | None = None
    costly: tuple[int, ...] = ()
    role: str = field(default="broad", kw_only=True)

    @property
    def inputs(self) -> list[int]:
        return list(range(self.d) if self.columns is None else self.columns)

    @property
    def d(self) -> int:
        return len(self.parameters["log_lengths"])

    @property
    def oblique(self) -> bool:
        return "shears" in self.parameters

    @property
    def floor_share(self) -> float:
        return self.share * (1 if self.columns is None else LESSER_FLOOR)

    @property
    def bends(self) -> np.ndarray:
        return self.parameters["bends"] if "bends" in self.parameters else np.zeros(self.d)

    @cached_property
    def projection(self) -> np.ndarray:
        """P, `d x d`."""
        P = np.eye(self.d)
        if self.oblique:
            P[_off_diagonal(self.d)] = SHEAR_UNIT * np.sinh(self.parameters["shears"])
        return P * np.exp(-self.parameters["log_lengths"])

    def prior(self, name: str) -> np.ndarray:
        if self.role == "environment" and not self.costly:
            # Free to explain all, it may need the vast variance of a polynomial.
            return replace(self, role="broad").prior(name)
        prior = super().prior(name)
        if name == "log_lengths":
            if self.costly:
                mean, sd, slowing = COSTLY[self.role]
                prior[np.isin(self.inputs, self.costly)] = mean - slowing * self.scope, sd
            prior[:, 0] += math.log(max(self.d, 1)) / 2
        return prior

    def input_of(self, name: str) -> np.ndarray:
        if name == "log_share":
            return super().input_of(name)
        return np.array(self.inputs, int)[_off_diagonal(self.d)[0] if name == "shears" else ...]

    def add_to(self, R: np.ndarray, data: Observations) -> Derivatives:
        P, X = self.projection, data.X if self.columns is None else data.X[:, self.inputs]
        bent = "bends" in self.parameters
        inputs, by_bend = bend(X, self.bends) if bent else (X - 0.5, X)
        Z = inputs @ P
        values, slope, steepness = _correlation(Z, self.nu, self.share)
        if self.role == "specimen":
            values *= data.together
            slope *= data.together
        values.flat[:: len(R) + 1] += data.floor * self.floor_share
        R += values

        def derivatives(W: np.ndarray, alpha: np.ndarray) -> dict[str, np.ndarray]:
            # Columns p and q for each entry, such that it moves a squared distance by 2 Δp Δq.
            pairs = {"log_lengths": (-Z, Z)}
            if self.oblique:
                rows, columns = _off_diagonal(self.d)
                rate = SHEAR_UNIT * np.cosh(self.parameters["shears"]) * P[columns, columns]
                pairs["shears"] = inputs[:, rows] * rate, Z[:, columns]
            if bent:
                pairs["bends"] = by_bend, Z @ P.T
            found = {}
            if "log_share" in self.parameters:
                found["log_share"] = _scaled(values, W, alpha)
            p, q = (beside(side) for side in zip(*pairs.values(), strict=True))
            moved, start = 2 * steepness * _distance_columns(slope, W, alpha, p, q), 0
            for name, (part, _) in pairs.items():
                found[name] = moved[:, start : (start := start + part.shape[1])]
            return found

        return derivatives


@dataclass(frozen=True)
class Slopes(Term):
    """Σ sᵢ (xᵢ - ½)(x'ᵢ - ½): a slope in each input, whose variances have the `log_shares`.

    A `Radial` term could be this smooth only with a vast variance, which would hide real effects.
    """

    role: str = field(default="slopes", kw_only=True)

    @property
    def shares(self) -> np.ndarray:
        return np.exp(self.parameters["log_shares"])

    @property
    def floor_share(self) -> float:
        return LESSER_FLOOR * self.shares.sum()

    def input_of(self, name: str) -> np.ndarray:
        return np.arange(len(self.shares))

    def add_to(self, R: np.ndarray, data: Observations) -> Derivatives:
        Z = (data.X - 0.5) * np.sqrt(self.shares)
        R += Z @ Z.T
        R.flat[:: len(R) + 1] += data.floor * self.floor_share

        def derivatives(W: np.ndarray, alpha: np.ndarray) -> dict[str, np.ndarray]:
            inner = np.einsum("ik,ik->k", Z, dsymm(0.5, W, Z, lower=1))
            return {"log_shares": np.vstack([Z * (alpha @ Z), inner])}

        return derivatives


@dataclass(frozen=True)
class Plane(Term):
    """A group's own "offset", or its own "tilt": a slope in each of the `columns`."""

    columns: tuple[int, ...] = ()

    @property
    def floor_share(self) -> float:
        return LESSER_FLOOR * self.share

    def add_to(self, R: np.ndarray, data: Observations) -> Derivatives:
        part = self.share * data.together
        if self.role == "tilt":
            centred = data.X[:, list(self.columns)] - 0.5
            part *= centred @ centred.T
        R += part
        R.flat[:: len(R) + 1] += data.floor * self.floor_share
        return lambda W, alpha: {"log_share": _scaled(part, W, alpha)}


@dataclass(frozen=True)
class Noise(Term):
    """exp(`log_noise`), on each row whose own noise is not known."""

    role: str = field(default="noise", kw_only=True)

    @property
    def share(self) -> float:
        return math.exp(self.parameters["log_noise"][0])

    def add_to(self, R: np.ndarray, data: Observations) -> Derivatives:
        noise = self.share * np.isnan(data.noise)
        R.flat[:: len(R) + 1] += noise
        return lambda W, alpha: {
            "log_noise": np.append(noise * alpha, W.diagonal() @ noise / 2)[:, None],
        }


@dataclass(frozen=True)
class Known(Term):
    """The errors that are known. It has no parameters."""

    role: str = field(default="known", kw_only=True)

    def add_to(self, R: np.ndarray, data: Observations) -> Derivatives:
        R += data.known
        return lambda W, alpha: {}


def beside(blocks: Sequence[np.ndarray]) -> np.ndarray:
    """`np.hstack` without its checks, which would take a tenth of a small fit's time."""
    return np.concatenate(blocks, axis=1)


def bend(X: np.ndarray, bends: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each input x in [0, 1] as expm1(a (x - ½)) / a, straight beyond; and the derivative in a."""
    a = np.where(np.abs(bends) < 1e-5, 1e-5, bends)
    inside = X.clip(0, 1) - 0.5
    beyond, curve = X - 0.5 - inside, np.expm1(a * inside) / a
    slope = 1 + a * curve
    return curve + slope * beyond, (inside * slope - curve) / a + inside * slope * beyond


def _scaled(part: np.ndarray, W: np.ndarray, alpha: np.ndarray) -> np.ndarray:
    """The column of a log factor on `part`, whose derivative is `part` itself."""
    inner = np.vdot(W.T, part) - W.diagonal() @ part.diagonal() / 2
    return np.append(part @ alpha, inner)[:, None]


@cache
def _off_diagonal(d: int) -> tuple[np.ndarray, ...]:
    return np.nonzero(1 - np.eye(d))


def _correlation(Z: np.ndarray, nu: float, share: float) -> tuple[np.ndarray, np.ndarray, float]:
    """share · k between all rows of `Z`; and its derivative in r², as a matrix times a number."""
    half = np.einsum("ij,ij->i", Z, Z)[:, None] / 2
    one = np.ones(half.shape)
    # The caps keep products of these values clear of slow subnormal numbers.
    if nu == RBF:
        exponent = beside([Z, math.log(share) - half, one]) @ beside([Z, one, -half]).T
        values = np.exp(exponent.clip(-200, math.log(share), out=exponent), out=exponent)
        return values, values, -1 / 2
    r2 = beside([Z, half, one]) @ (10 * beside([-Z, one, half])).T
    r = np.sqrt(r2.clip(0, 4e4, out=r2))
    decay = np.subtract(math.log(share), r)
    np.exp(decay, out=decay)
    r += 1
    r *= decay
    r2 *= decay
    r2 *= 1 / 3
    r2 += r
    return r2, r, -5 / 6


def _distance_columns(
    slope: np.ndarray, W: np.ndarray, alpha: np.ndarray, p: np.ndarray, q: np.ndarray
) -> np.ndarray:
    """The columns where ∂R = slope ∘ Δp Δq, without an n x n matrix for each parameter."""
    k, one = p.shape[1], np.ones((len(p), 1))
    sums = slope @ (alpha[:, None] * beside([p, q, p * q, one]))
    U = p * (q * sums[:, -1:] - sums[:, k : 2 * k]) - q * sums[:, :k] + sums[:, 2 * k : -1]
    weighted = dsymm(1.0, np.multiply(slope.T, W, order="F"), beside([q, one]), lower=1)
    inner = np.einsum("ik,ik->k", p, weighted[:, -1:] * q - weighted[:, :-1])
    return np.concatenate([U, inner[None]])
