"""RBF and Matérn terms, which may bend and shear their inputs."""

import math
from dataclasses import dataclass
from functools import cache, cached_property
from typing import ClassVar, Self

import numpy as np
import torch
from scipy.linalg.blas import dsymm
from torch import Tensor
from torch.distributions import Gamma

from botorch_galvanic.models.covariance.stationary import (
    RBF,
    Stationary,
    kernel_values,
    squared_distance,
)
from botorch_galvanic.models.covariance.term import (
    Derivatives,
    Features,
    Form,
    Term,
    beside,
    derivative_columns,
)
from botorch_galvanic.models.observations import Observations

# A shear is SHEAR_UNIT * sinh(entry): most stay near zero, and the few that matter grow freely.
SHEAR_UNIT = 0.08


@dataclass(frozen=True)
class Radial(Term):
    """share · k(‖(φ(x) - φ(x')) P‖), an RBF or Matérn kernel on the unit cube.

    It has `log_lengths`, one for each input, so a choice has one for all its labels. It may have
    a `log_share` and, for its inputs that are numbers, `bends` (of φ) and `shears` (the entries
    of P off its diagonal). Physical outputs often turn on a product of powers of the inputs. On
    log scales that is an oblique direction, which only shears can follow.

    Attributes:
        nu: The smoothness: 1.5, 2.5 or `RBF`.
        COSTLY_SHEAR: The SD of the shears of inputs that are constant within groups.
        CHOICE: The mean and SD for the length of a choice.
    """

    nu: float = 2.5
    PRIORS: ClassVar = {
        "log_lengths": (0.4, 2.3),
        "shears": (0.0, 1.2),
        "bends": (0.0, 0.75),
        "log_share": (0.0, 8.0),
    }
    COSTLY_SHEAR: ClassVar = 0.4
    CHOICE: ClassVar = (0.0, 1.0)
    FLOOR: ClassVar = 1.0
    EVEN: ClassVar = True

    @property
    def numbers(self) -> int:
        """How many inputs are numbers. They come before the choices."""
        return sum(len(columns) == 1 for columns in self.inputs)

    @cached_property
    def bends(self) -> np.ndarray:
        """One for each column, and never quite zero."""
        bends, given = np.zeros(len(self.columns)), self.parameters.get("bends", ())
        bends[: len(given)] = given
        return np.where(np.abs(bends) < 1e-5, 1e-5, bends)

    @cached_property
    def projection(self) -> np.ndarray:
        """P, with a row and a column for each column."""
        lengths = self.parameters["log_lengths"]
        P = np.eye(len(self.columns))
        if "shears" in self.parameters:
            P[_off_diagonal(self.numbers)] = SHEAR_UNIT * np.sinh(self.parameters["shears"])
        return P * np.exp(-(lengths if len(lengths) == len(P) else lengths[self.owners]))

    def bent(self) -> Self:
        """The same term, free to bend."""
        return self.having(bends=np.zeros(self.numbers))

    def sheared(self) -> Self:
        """The same term, free to shear."""
        return self.having(shears=np.zeros(self.numbers * (self.numbers - 1)))

    def prior(self, name: str) -> np.ndarray:
        prior = super().prior(name)
        if name == "shears":
            ends = np.array(self.columns, int)[np.array(_off_diagonal(self.numbers))]
            prior[np.isin(ends, self.costly).any(0), 1] = self.COSTLY_SHEAR
        if name == "log_lengths":
            prior[self.numbers :] = self.CHOICE
            prior[:, 0] += math.log(max(len(self.inputs), 1)) / 2
        return prior

    def input_of(self, name: str) -> np.ndarray:
        if name == "shears":
            return np.array(self.columns, int)[_off_diagonal(self.numbers)[0]]
        return super().input_of(name)

    def add_to(self, R: np.ndarray, data: Observations) -> Derivatives:
        P, X = self.projection, data.X[:, self.columns]
        bent = "bends" in self.parameters
        inputs, by_bend = bend(X, self.bends) if bent else (X - 0.5, X)
        Z = inputs @ P
        values, slope, steepness = _correlation(Z, self.nu, self.share)
        if self.PART == "specimen":
            values *= data.together
            slope *= data.together
        values.flat[:: len(R) + 1] += data.floor * self.FLOOR * self.share
        R += values

        def derivatives(W: np.ndarray, alpha: np.ndarray) -> dict[str, np.ndarray]:
            # Columns p and q for each entry, such that it moves a squared distance by 2 Δp Δq.
            pairs, m = {"log_lengths": (-Z, Z)}, self.numbers
            if "shears" in self.parameters:
                rows, columns = _off_diagonal(m)
                rate = SHEAR_UNIT * np.cosh(self.parameters["shears"]) * P[columns, columns]
                pairs["shears"] = inputs[:, rows] * rate, Z[:, columns]
            if bent:
                pairs["bends"] = by_bend[:, :m], Z @ P[:m].T
            found = {}
            if "log_share" in self.parameters:
                found["log_share"] = derivative_columns(values[None], W, alpha)
            p, q = (beside(side) for side in zip(*pairs.values(), strict=True))
            moved, start = 2 * steepness * _distance_columns(slope, W, alpha, p, q), 0
            for name, (part, _) in pairs.items():
                found[name] = moved[:, start : (start := start + part.shape[1])]
            return found | {"log_lengths": self.by_input(found["log_lengths"])}

        return derivatives

    def form(self, like: Tensor) -> Form:
        projected, share = self._projected(like), like.new_tensor(self.share)

        def values(A: Tensor, B: Tensor) -> Tensor:
            first = projected(A)
            r2 = squared_distance(first, first if B is A else projected(B))
            return kernel_values(r2, self.nu, share)

        return values

    def features(self, like: Tensor, count: int) -> Features:
        projected, waves = self._projected(like), max(count // 2, 1)
        frequencies = torch.randn(len(self.columns), waves).to(like)
        if self.nu != RBF:
            frequencies /= Gamma(self.nu, self.nu).sample([waves]).sqrt().to(like)

        def values(X: Tensor) -> Tensor:
            phases = projected(X) @ frequencies
            return math.sqrt(self.share / waves) * torch.cat([phases.sin(), phases.cos()], -1)

        return values

    def stationary(self, like: Tensor) -> list[Stationary]:
        if self.parameters.keys() & {"bends", "shears"}:
            return []
        lengths = like.new_tensor(1 / self.projection.diagonal())
        return [Stationary(like.new_tensor(self.share), lengths, self.nu, tuple(self.columns))]

    def _projected(self, like: Tensor) -> Features:
        """φ(x) P, as `bend` has it."""
        a, P = like.new_tensor(self.bends), like.new_tensor(self.projection)
        columns = torch.tensor(self.columns, dtype=torch.long, device=like.device)

        def projected(X: Tensor) -> Tensor:
            X = X.index_select(-1, columns) - 0.5
            if "bends" in self.parameters:
                inside = X.clamp(-0.5, 0.5)
                rise = (a * inside).expm1()
                X = torch.addcmul(rise / a, rise + 1, X - inside)
            return X @ P

        return projected


class Detail(Radial):
    """Finer detail upon a broad shape."""

    PRIORS: ClassVar = Radial.PRIORS | {"log_share": (-4.0, 4.0)}


def bend(X: np.ndarray, a: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each input x in [0, 1] as expm1(a (x - ½)) / a, straight beyond; and the derivative in a."""
    inside = X.clip(0, 1) - 0.5
    beyond, curve = X - 0.5 - inside, np.expm1(a * inside) / a
    slope = 1 + a * curve
    return curve + slope * beyond, (inside * slope - curve) / a + inside * slope * beyond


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
    r2 = beside([Z, half, one]) @ (4 * nu * beside([-Z, one, half])).T
    r = np.sqrt(r2.clip(0, 4e4, out=r2))
    decay = np.subtract(math.log(share), r)
    np.exp(decay, out=decay)
    r += 1
    r *= decay
    if nu == 1.5:
        return r, decay, -3 / 2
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
