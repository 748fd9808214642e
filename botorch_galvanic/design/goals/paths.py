"""Joint draws of one output from its posterior, which extend to any further points."""

from functools import lru_cache

import torch
from botorch.utils.sampling import draw_sobol_normal_samples
from linear_operator.utils.cholesky import psd_safe_cholesky
from torch import Tensor

from botorch_galvanic.design.belief import Belief
from botorch_galvanic.models.posterior.process import JITTER, View

# Each value has a part of its own, with this share of its variance, so close points stay apart.
NUGGET = 1e-6


@lru_cache(maxsize=64)
def sobol_normals(count: int, d: int, seed: int) -> Tensor:
    """`count x d`."""
    return draw_sobol_normal_samples(d, count, dtype=torch.float64, seed=seed)


class Paths:
    """`s` latent draws at `m x d` points, which are `s x m` in `values`."""

    def __init__(self, belief: Belief, points: Tensor, count: int, seed: int) -> None:
        self.belief, self.process, self.view = belief, belief.process, belief.at(points)
        self._generator = torch.Generator().manual_seed(seed)
        self._spare = points.new_zeros(count, 0, dtype=torch.float64)
        self._root = self._factor(self.view, self.process.covariance(self.view, self.view))
        self._normals = self._drawn(len(points))
        self.values = self.latent(self.process.mean(self.view) + self._normals @ self._root.T)

    def at(self, X: Tensor) -> tuple[Tensor, Tensor]:
        """The same draws at `q x d` points, `s x q` and differentiable, and the `q` SDs there."""
        view = self.belief.at(X)
        means, loadings = self.given(view)
        root = self._factor(view, self.process.covariance(view, view) - loadings.T @ loadings)
        return self.latent(means + self.spare(len(X)) @ root.T), self.sd(view)

    def given(self, view: View) -> tuple[Tensor, Tensor]:
        """The `s x q` means at further sites, given the draws, and the `m x q` loadings on them."""
        shared = self.process.covariance(view, self.view).T
        loadings = torch.linalg.solve_triangular(self._root, shared, upper=False)
        return self.process.mean(view) + self._normals @ loadings, loadings

    def spare(self, q: int) -> Tensor:
        """`s x q` normal numbers for further points, the same each time."""
        while self._spare.shape[1] < q:
            self._spare = torch.cat([self._spare, self._drawn(16)], 1)
        return self._spare[:, :q]

    def latent(self, standardized: Tensor) -> Tensor:
        return self.process.offset + self.process.scale * standardized

    def sd(self, view: View) -> Tensor:
        return abs(self.process.scale) * self.process.variance(view).sqrt()

    def nugget(self, view: View) -> Tensor:
        return (NUGGET * self.process.variance(view) + JITTER * view.prior_variance).detach()

    def _drawn(self, n: int) -> Tensor:
        half = torch.randn(n, len(self._spare) // 2, generator=self._generator).T.to(self._spare)
        return torch.cat([half, -half])

    def _factor(self, view: View, covariance: Tensor) -> Tensor:
        nugget = self.nugget(view)
        sd = (self.process.variance(view).detach() + nugget).sqrt()[:, None]
        # On the correlations, so that any jitter is relative.
        return sd * psd_safe_cholesky((covariance + nugget.diag()) / sd / sd.T, max_tries=8)


class CandidatePaths:
    """The draws of `paths` at each of `n` candidates, jointly with those taken so far."""

    def __init__(self, paths: Paths, candidates: Tensor) -> None:
        self.paths, self.view, self.taken = paths, paths.belief.at(candidates), 0
        self.means, self.loadings = paths.given(self.view)
        self.nugget, self.sd = paths.nugget(self.view), paths.sd(self.view)
        self.left = paths.process.variance(self.view) - self.loadings.square().sum(0)

    def values(self) -> Tensor:
        """`s x n`."""
        return self.paths.latent(self.means.addr(self._normals, self.left.clamp_min(0).sqrt()))

    def take(self, index: int) -> None:
        shared = self.paths.process.covariance(self.view, self.view[index : index + 1])[:, 0]
        sd = (self.left[index].clamp_min(0) + self.nugget[index]).sqrt()
        update = (shared - self.loadings[:, index] @ self.loadings) / sd
        self.means.addr_(self._normals, update)
        self.left = self.left - update.square()
        self.loadings = torch.cat([self.loadings, update[None]])
        self.taken += 1

    @property
    def _normals(self) -> Tensor:
        return self.paths.spare(self.taken + 1)[:, -1]
