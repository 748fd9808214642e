"""A GP prior at points and at means over boxes: in closed form, or by Sobol quadrature."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

import torch
from torch import Tensor
from torch.quasirandom import SobolEngine

from botorch_galvanic.models.covariance.stationary import Box, Stationary

# Kernel values are computed in blocks of this size, which stay in the processor's cache.
BLOCK_ENTRIES = 2**18


def sobol_points(bounds: Tensor, n: int, seed: int = 0, whole: Sequence[int] = ()) -> Tensor:
    """`n x d` scrambled Sobol points. The inputs `whole` take whole numbers, equally often."""
    unit = SobolEngine(bounds.shape[1], scramble=True, seed=seed).draw(n, dtype=torch.float64)
    low, high = bounds
    points = low + (high - low) * unit.to(bounds)
    for c in whole:
        count = high[c].floor() - low[c].ceil() + 1
        points[:, c] = low[c].ceil() + (unit[:, c].to(bounds) * count).floor()
    return points


@dataclass(frozen=True)
class Sites:
    """Where a GP is asked about, in its kernel's own coordinates.

    Each of the `q` sites is the mean of `s` of the `... x q x s x d` points, and over `box`.
    Sites with `... x q` labels of `specimens` are runs, which hold the error of their specimen.
    Sites with `... x q x s x k` `amplitudes` are of the real thing, and may be `measured`.
    """

    points: Tensor
    box: Box | None = None
    specimens: Tensor | None = None
    amplitudes: Tensor | None = None
    measured: bool = False

    def __getitem__(self, rows: slice | Tensor) -> "Sites":
        return self._each(lambda values, _: values[rows])

    def singly(self) -> "Sites":
        """Each site as a batch of its own."""
        return self._each(Tensor.unsqueeze)

    def flattened(self) -> "Sites":
        """All sites in one batch."""
        return self._each(lambda values, axis: values.flatten(0, axis))

    def _each(self, change: Callable[[Tensor, int], Tensor]) -> "Sites":
        """`change` takes each tensor, and the axis on which its sites lie."""
        specimens = None if self.specimens is None else change(self.specimens, -1)
        amplitudes = None if self.amplitudes is None else change(self.amplitudes, -3)
        return Sites(change(self.points, -3), self.box, specimens, amplitudes, self.measured)


class Prior(Protocol):
    """The moments of a GP before its data."""

    def sites(self, X: Tensor, box: Box | None) -> Sites:
        """`... x q x d` inputs of the caller, each averaged over `box`."""

    def mean(self, sites: Sites) -> Tensor:
        """`... x q`."""

    def covariance(self, a: Sites, b: Sites) -> Tensor:
        """`... x p x q`. `b` has the batch shape of `a`, or none."""


@dataclass(frozen=True)
class ClosedFormPrior:
    """A constant mean and a sum of RBF and Matérn kernels, behind an affine input transform.

    A `kernel` is the same sum between points, where that is quicker than term by term.
    """

    transform: Callable[[Tensor], Tensor]
    constant: Tensor
    terms: Sequence[Stationary]
    kernel: Callable[[Tensor, Tensor], Tensor] | None = None

    def sites(self, X: Tensor, box: Box | None) -> Sites:
        mapped = Box(box.columns, self.transform(box.bounds)) if box else None
        return Sites(self.transform(X).unsqueeze(-2), mapped)

    def mean(self, sites: Sites) -> Tensor:
        return self.constant.expand(sites.points.shape[:-2])

    def covariance(self, a: Sites, b: Sites) -> Tensor:
        A, B = a.points.squeeze(-2), b.points.squeeze(-2)
        if self.kernel and not (a.box or b.box):
            return self.kernel(A, A if b is a else B)
        first, *others = (term.covariance(A, a.box, B, b.box) for term in self.terms)
        return sum(others, first)

    def by_quadrature(self) -> "QuadraturePrior":
        """The same prior, for use beside a term that has no closed form."""
        return QuadraturePrior(self.transform, self._constant, self._kernel)

    def _constant(self, X: Tensor) -> Tensor:
        return self.constant.expand(X.shape[:-1])

    def _kernel(self, A: Tensor, B: Tensor) -> Tensor:
        return self.covariance(Sites(A.unsqueeze(-2)), Sites(B.unsqueeze(-2)))


@dataclass(frozen=True)
class QuadraturePrior:
    """Any mean and kernel. A mean over a box is the mean over a fixed Sobol set, in every term."""

    transform: Callable[[Tensor], Tensor]
    mean_function: Callable[[Tensor], Tensor]
    kernel: Callable[[Tensor, Tensor], Tensor]
    categorical: tuple[int, ...] = ()
    whole_nodes: int = 4096
    # Fewer for a mean over some inputs, as each of its variances takes their square.
    partial_nodes: int = 256

    def sites(self, X: Tensor, box: Box | None) -> Sites:
        points = X.unsqueeze(-2)
        if box:
            averaged = torch.zeros(X.shape[-1], dtype=torch.bool, device=X.device)
            averaged[list(box.columns)] = True
            n = self.whole_nodes if averaged.all() else self.partial_nodes
            columns = sorted(box.columns)
            whole = [columns.index(c) for c in self.categorical if c in columns]
            nodes = X.new_zeros(n, X.shape[-1])
            nodes[:, columns] = sobol_points(box.bounds[:, columns], n, whole=whole)
            points = torch.where(averaged, nodes, points)
        return Sites(self.transform(points))

    def mean(self, sites: Sites) -> Tensor:
        values = self.mean_function(sites.points.flatten(0, -2))
        return values.view(sites.points.shape[:-1]).mean(-1)

    def covariance(self, a: Sites, b: Sites) -> Tensor:
        return mean_covariance(self.kernel, a, b)


def mean_covariance(kernel: Callable[[Tensor, Tensor], Tensor], a: Sites, b: Sites) -> Tensor:
    """The mean of `kernel` over the points of each pair of sites: `... x p x q`."""
    (*batch, p, s, d), (q, t) = a.points.shape, b.points.shape[-3:-1]
    if b.points.ndim == 3:
        B = b.points.flatten(0, 1)
        rows = a.points.reshape(-1, d).split(max(32, BLOCK_ENTRIES // (q * t)))
        blocks = [_mean(kernel(A, B).unflatten(-1, (q, t)), -1) for A in rows]
    else:
        size = max(1, BLOCK_ENTRIES // (p * s * q * t))
        pairs = zip(
            a.points.reshape(-1, p * s, d).split(size),
            b.points.reshape(-1, q * t, d).split(size),
            strict=True,
        )
        values = (kernel(A, A if b is a else B) for A, B in pairs)
        blocks = [_mean(block.unflatten(-1, (q, t)), -1) for block in values]
    whole = torch.cat(blocks) if len(blocks) > 1 else blocks[0]
    return _mean(whole.reshape(*batch, p, s, q), -2)


def _mean(values: Tensor, dim: int) -> Tensor:
    """Without a copy in the usual case, where a site is one point."""
    return values.squeeze(dim) if values.shape[dim] == 1 else values.mean(dim)
