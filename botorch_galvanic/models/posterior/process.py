"""The posterior of one Gaussian process, in standardized units and double precision."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import torch
from linear_operator.utils.cholesky import psd_safe_cholesky
from torch import Tensor

from botorch_galvanic.models.covariance.stationary import Box
from botorch_galvanic.models.posterior.discrepancy import Discrepancy, RealPrior
from botorch_galvanic.models.posterior.priors import BLOCK_ENTRIES, ClosedFormPrior, Prior, Sites
from botorch_galvanic.models.posterior.sharing import RunPrior, SharedError
from botorch_galvanic.progress import progress

# A posterior variance below this share of the prior variance is round-off.
ROUND_OFF = 1e-15
# The least noise of a planned run, as a share of the prior variance. It keeps a batch with
# repeated points positive definite.
JITTER = 1e-12
# The prior mean takes larger blocks than the kernel does, as each call of a trend has a fixed cost.
MEAN_POINTS = 2**14


@dataclass(frozen=True)
class View:
    """Sites, with their prior covariance to the data whitened: L⁻¹ k(data, sites)."""

    prior: Prior
    sites: Sites
    whitened: Tensor  # ... x q x n

    @cached_property
    def prior_variance(self) -> Tensor:
        single = self.sites.singly()
        return self.prior.covariance(single, single)[..., 0, 0]

    def __getitem__(self, rows: slice | Tensor) -> "View":
        return View(self.prior, self.sites[rows], self.whitened[rows])


@dataclass(frozen=True)
class Process:
    """A GP given its data. The caller's output is `offset + scale * f`.

    With K = L Lᵀ the prior covariance of the data with noise, and w(x) = L⁻¹ k(data, x), the
    posterior mean is m(x) + w(x)ᵀ L⁻¹ (y - m) and the covariance is k(x, x') - w(x)ᵀ w(x').
    """

    prior: Prior
    noise_level: Tensor | Callable[[Sites], Tensor]
    data: tuple[Sites, ...]
    root: Tensor  # L
    residual: Tensor  # L⁻¹ (y - m)
    offset: float = 0.0
    scale: float = 1.0
    d: int | None = None  # the number of inputs, where the model tells
    box: Box | None = None  # inputs that are averaged out
    categorical: tuple[int, ...] = ()
    shared: SharedError | None = None
    discrepancy: Discrepancy | None = None
    widening: float = 1.0  # the part of `scale` that stretches the SD, but not the prior mean

    @classmethod
    def given(
        cls, prior: Prior, data: Sites, centred: Tensor, noise: Tensor, shared: SharedError | None
    ) -> "Process":
        """The prior, given `n` values less their prior mean, each with its own `noise` variance."""
        joint, n = prior if shared is None else RunPrior(prior, shared), len(centred)
        covariance, size = centred.new_empty(n, n), max(1, BLOCK_ENTRIES // n)
        for start in range(0, n, size):
            # Half of the matrix is the mirror of the other.
            block = joint.covariance(data[start : start + size], data[: start + size])
            covariance[: start + size, start : start + size] = block.mT
            covariance[start : start + size, : start + size] = block
        covariance.diagonal().add_(noise)
        root = psd_safe_cholesky(covariance)
        residual = torch.linalg.solve_triangular(root, centred[:, None], upper=False)[:, 0]
        # BoTorch, too, expects of a new run the mean of the known noise.
        return cls(prior, noise.mean(), (data,), root, residual, shared=shared)

    @cached_property
    def alpha(self) -> Tensor:
        """K⁻¹ (y - m), the weight of each datum in the posterior mean."""
        return torch.linalg.solve_triangular(self.root.mT, self.residual[:, None], upper=True)[:, 0]

    def at(self, X: Tensor) -> View:
        """The function at `... x q x d` points, beneath the noise and the specimens' errors."""
        return self._view(self._real(self._sites(X)))

    def measurements(self, X: Tensor) -> View:
        """Measurements of the real thing at `... x q x d` points. Each has a noise of its own."""
        return self._view(replace(self._real(self._sites(X)), measured=True))

    def runs(self, X: Tensor, again: bool | Tensor = False) -> View:
        """Runs at `... x q x d` points: the function, and the error of their specimens.

        Runs in one environment share a specimen. It is the last one measured there, or a fresh
        one in a new environment and where `again` (one flag, or `... x q`) is true.
        """
        sites = self._sites(X)
        return self._view(sites if self.shared is None else self.shared.labelled(sites, again))

    def over(self, bounds: Tensor) -> View:
        """The mean of the process over `2 x d` bounds, as one site."""
        whole = self._widened(bounds, self.box.bounds if self.box else None)
        box = Box(tuple(range(whole.shape[1])), whole)
        return self._view(self._real(self.prior.sites(whole[:1], box)))

    def mean(self, view: View) -> Tensor:
        """`... x q`."""
        return self.prior.mean(view.sites) / self.widening + view.whitened @ self.residual

    def variance(self, view: View) -> Tensor:
        """`... x q`, never below round-off."""
        prior = view.prior_variance
        left = prior - torch.einsum("...n,...n->...", view.whitened, view.whitened)
        return torch.maximum(left, (ROUND_OFF * prior).clamp_min(1e-300))

    def marginals(self, X: Tensor) -> tuple[Tensor, Tensor]:
        """The mean and SD at `... x q x d` points, in the caller's units: each `... x q`."""

        def block(points: Tensor) -> Tensor:
            view = self.at(points)
            return torch.cat([view.whitened @ self.residual, self.variance(view)], 1)

        flat = X.flatten(0, -2)
        shift, variance = self.in_blocks(block, flat[:, None]).T
        mean, sd = self._shifted(flat, shift), abs(self.scale) * variance.sqrt()
        return mean.reshape(X.shape[:-1]), sd.reshape(X.shape[:-1])

    def means(self, X: Tensor) -> Tensor:
        """The mean alone at `m x d` points, in the caller's units, at a cost linear in the data."""

        def block(points: Tensor) -> Tensor:
            sites = self._sites(points[:, 0])
            informed = any(part.measured for part in self.data)
            return self._to_data(self._real(sites) if informed else sites) @ self.alpha

        return self._shifted(X, self.in_blocks(block, X[:, None]))

    def covariance(self, a: View, b: View) -> Tensor:
        """`... x p x q`. `b` has the batch shape of `a`, or none."""
        return a.prior.covariance(a.sites, b.sites) - a.whitened @ b.whitened.mT

    def noise(self, view: View) -> Tensor:
        """The noise variance of a new run, which broadcasts to `... x q`."""
        if view.sites.measured and self.discrepancy is not None:
            return self.discrepancy.noise(view.sites)
        return self.noise_level(view.sites) if callable(self.noise_level) else self.noise_level

    def run_noise(self, view: View) -> Tensor:
        """The same with a floor, for planning: `... x q`."""
        return torch.maximum(self.noise(view), JITTER * view.prior_variance.detach())

    def run_root(self, view: View, *, noisy: bool = True) -> Tensor:
        """The Cholesky factor of the covariance of runs at the sites: `... x q x q`."""
        noise = self.run_noise(view) if noisy else JITTER * view.prior_variance.detach()
        if view.whitened.shape[-2] == 1:
            return (self.variance(view) + noise).sqrt().unsqueeze(-1)
        joint = self.covariance(view, view) + noise.diag_embed()
        sd = joint.diagonal(dim1=-2, dim2=-1).detach().abs().sqrt().clamp_min(1e-150).unsqueeze(-1)
        # On the correlations, so that any jitter is relative.
        return sd * psd_safe_cholesky(joint / sd / sd.mT)

    def explained(self, runs: View, targets: View) -> Tensor:
        """The variance that `... x q` runs remove at each of `m` targets: cᵀ V⁻¹ c, `... x m`."""
        root, shared = self.run_root(runs), self.covariance(runs, targets)
        if root.shape[-1] == 1:
            return (shared / root).square().squeeze(-2)
        return torch.linalg.solve_triangular(root, shared, upper=False).square().sum(-2)

    def after(
        self, X: Tensor | None, again: bool | Tensor = False, *, measured: bool = False
    ) -> "Process":
        """The process once the `q x d` points are run, or `measured`. It needs no results."""
        if X is None or X.numel() == 0:
            return self
        X = X.detach().reshape(-1, X.shape[-1])
        view = self.measurements(X) if measured else self.runs(X, again)
        return self.extended(view, self.run_root(view), self.root.new_zeros(len(X)))

    def extended(self, view: View, corner: Tensor, surprises: Tensor) -> "Process":
        """Given `q` more results: their Cholesky factor, and how far each is above its mean."""
        root = torch.block_diag(self.root, corner)
        root[len(self.root) :, : len(self.root)] = view.whitened
        whitened = torch.linalg.solve_triangular(corner, surprises[:, None], upper=False)[:, 0]
        residual = torch.cat([self.residual, whitened])
        return replace(self, data=(*self.data, view.sites), root=root, residual=residual)

    def first(self, n: int) -> "Process":
        """The process given only its first `n` data, whose factor is a corner of the whole one."""
        root, residual = self.root[:n, :n], self.residual[:n]
        return replace(self, data=(self.data[0][:n],), root=root, residual=residual)

    def beside(self, discrepancy: Discrepancy) -> "Process":
        """The process of the real thing, where this one is of its simulation."""
        prior = (
            self.prior.by_quadrature() if isinstance(self.prior, ClosedFormPrior) else self.prior
        )
        return replace(self, prior=prior, discrepancy=discrepancy)

    def calibrated(self, factor: float) -> "Process":
        """The process with the same mean, and every SD `factor` times as large."""
        return replace(
            self,
            scale=self.scale * factor,
            widening=self.widening * factor,
            residual=self.residual / factor,
        )

    def averaged(self, columns: Sequence[int], bounds: Tensor) -> "Process":
        """The process of the other inputs that is the mean over `columns` within `2 x d` bounds."""
        own = self._own_columns(bounds.shape[1])
        gone = (*(self.box.columns if self.box else ()), *(own[column] for column in columns))
        kept = [column for column in range(len(own)) if column not in columns]
        noise = self.noise_level
        if self.shared is not None and not callable(noise):
            noise = noise + self.shared.variance
        return replace(
            self,
            noise_level=noise,
            shared=None,
            box=Box(gone, self._widened(bounds, self.box.bounds if self.box else None)),
            d=len(kept),
            categorical=tuple(kept.index(c) for c in self.categorical if c in kept),
        )

    def in_blocks(self, function: Callable[[Tensor], Tensor], X: Tensor, width: int = 0) -> Tensor:
        """`function(X)` for `b x q x d` points, in blocks of bounded memory.

        `width` counts the values that the function holds for each point, beside the data's.
        """
        points = max(256, BLOCK_ENTRIES // (len(self.root) + width + 64))
        size = max(1, points // X.shape[1])
        if len(X) <= size:
            return function(X)
        results = None
        with progress("Evaluating the model", len(X)) as advance:
            for start in range(0, len(X), size):
                part = function(X[start : start + size])
                # One tensor from the start: small ones among the freed blocks would pin the heap.
                results = part.new_empty(len(X), *part.shape[1:]) if results is None else results
                results[start : start + size] = part
                advance(len(part))
        assert results is not None
        return results

    def _shifted(self, X: Tensor, shift: Tensor) -> Tensor:
        """The prior mean at `m x d` points plus what the data add, in the caller's units."""
        prior = torch.cat([self.prior.mean(self._sites(part)) for part in X.split(MEAN_POINTS)])
        return self.offset + self.scale * (prior / self.widening + shift)

    def _view(self, sites: Sites) -> View:
        flat = sites.flattened()

        def whiten(rows: Tensor) -> Tensor:
            shared = self._to_data(flat[rows[:, 0]])
            return torch.linalg.solve_triangular(self.root, shared.mT, upper=False).mT

        whitened = self.in_blocks(whiten, torch.arange(len(flat.points))[:, None])
        return View(self._joint, sites, whitened.reshape(*sites.points.shape[:-2], len(self.root)))

    @property
    def _joint(self) -> Prior:
        prior = self.prior if self.shared is None else RunPrior(self.prior, self.shared)
        return prior if self.discrepancy is None else RealPrior(prior, self.discrepancy)

    def _real(self, sites: Sites) -> Sites:
        return sites if self.discrepancy is None else self.discrepancy.marked(sites)

    def _sites(self, X: Tensor) -> Sites:
        if self.d is not None and X.shape[-1] != self.d:
            raise ValueError(f"The model takes {self.d} inputs, but X has shape {tuple(X.shape)}.")
        return self.prior.sites(self._widened(X), self.box)

    def _to_data(self, sites: Sites) -> Tensor:
        """The prior covariance of `q` sites with the data: `q x n`."""
        blocks = [self._joint.covariance(sites, block) for block in self.data]
        if len(blocks) == 1:
            return blocks[0]
        return torch.cat([self.root.new_zeros(len(sites.points), 0), *blocks], -1)

    def _own_columns(self, d: int) -> list[int]:
        gone = self.box.columns if self.box else ()
        return [column for column in range(d + len(gone)) if column not in gone]

    def _widened(self, X: Tensor, filler: Tensor | None = None) -> Tensor:
        """`X` with the averaged inputs put back, at `filler` or their lower bounds."""
        X = X.to(self.root)
        if self.box is None:
            return X
        wide = (self.box.bounds[0] if filler is None else filler).expand(*X.shape[:-1], -1).clone()
        wide[..., self._own_columns(X.shape[-1])] = X
        return wide
