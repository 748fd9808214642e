"""A kernel for outputs that follow combinations of their inputs."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from botorch.sampling.pathwise import KernelFeatureMap
from botorch.sampling.pathwise.features.generators import GenKernelFeatures
from gpytorch.kernels import Kernel
from torch import Tensor
from torch.distributions import Gamma

from botorch_galvanic.models.covariance.stationary import RBF, kernel_values, squared_distance
from botorch_galvanic.models.covariance.terms import Radial, Slopes
from botorch_galvanic.models.posterior.priors import BLOCK_ENTRIES


class ObliqueKernel(Kernel):
    """k(x, x') = c + xᵀ S x' + Σᵢ sᵢ kᵢ(‖(φᵢ(x) - φᵢ(x')) Pᵢ‖): RBF and Matérn with full metrics.

    Physical outputs often turn on a product of powers of the inputs, such as a Wagner number.
    On log scales that is an oblique direction, which one length scale an input cannot follow.
    φ bends each input of the unit cube, so that the output may vary faster at one end of it.
    """

    constant: Tensor
    slopes: Tensor
    variances: Tensor
    smoothness: Tensor
    bends: Tensor
    projections: Tensor
    cube: Tensor

    def __init__(
        self, terms: Sequence[Radial], d: int, constant: float = 0.0, slopes: Slopes | None = None
    ) -> None:
        super().__init__()
        terms = sorted(terms, key=lambda term: term.nu)
        bends, projections = np.zeros((len(terms), d)), np.zeros((len(terms), d, d))
        for k, term in enumerate(terms):
            bends[k, term.inputs] = term.bends
            projections[k, term.inputs, : term.d] = term.projection
        buffers = {
            "constant": constant,
            "slopes": np.zeros(d) if slopes is None else slopes.shares,
            "variances": [term.share for term in terms],
            "smoothness": [term.nu for term in terms],
            "bends": np.where(np.abs(bends) < 1e-5, 1e-5, bends),
            "projections": projections,
            "cube": [[0] * d, [1] * d],
        }
        for name, values in buffers.items():
            self.register_buffer(name, torch.tensor(values, dtype=torch.float64))

    @property
    def dtype(self) -> torch.dtype:
        return self.constant.dtype

    @property
    def device(self) -> torch.device:
        return self.constant.device

    def forward(self, x1: Tensor, x2: Tensor, diag: bool = False, **params: Any) -> Tensor:
        """`... x p x d` and `... x q x d` -> `... x p x q`, or its diagonal."""
        if diag:
            return self.forward(x1.unsqueeze(-2), x2.unsqueeze(-2))[..., 0, 0]
        x1, x2 = (x[(None,) * (max(x1.ndim, x2.ndim) - x.ndim)] for x in (x1, x2))
        A = self.projected(x1)
        B = A if x2 is x1 else self.projected(x2)
        # Small blocks of several terms go together, as each call has a fixed cost.
        size = max(1, BLOCK_ENTRIES // max(1, x1[..., 0].numel() * x2.shape[-2]))
        nus, total, start = self.smoothness.tolist(), self.constant, 0
        if self.slopes.any():
            total = total + self.tilted(x1) @ self.tilted(x2).mT
        while start < len(nus):
            part = slice(start, start + min(size, nus[start:].count(nus[start])))
            variances = self.variances[part].view(-1, *[1] * x1.ndim)
            values = kernel_values(squared_distance(A[part], B[part]), nus[start], variances)
            values = values[0] if len(values) == 1 else values.sum(0)
            total, start = values + total if values.requires_grad else values.add_(total), part.stop
        return total

    def tilted(self, X: Tensor) -> Tensor:
        """√S (x - ½) on the unit cube: `... x d`."""
        low, high = self.cube
        return ((X - low) / (high - low) - 0.5) * self.slopes.sqrt()

    def projected(self, X: Tensor) -> Tensor:
        """φᵢ(x) Pᵢ with φ = expm1(a (x - ½)) / a, straight beyond the cube: `terms x ... x d`."""
        (low, high), a = self.cube, self.bends[:, None]
        flat = (X.reshape(-1, X.shape[-1]) - low) / (high - low)
        inside = flat.clamp(0, 1) - 0.5
        rise = (a * inside).expm1()
        bent = torch.addcmul(rise / a, rise + 1, flat - 0.5 - inside)
        return (bent @ self.projections).view(len(a), *X.shape)


class _Waves(torch.nn.Module):
    """Random Fourier features of an `ObliqueKernel`: as many for each term, and the plane's."""

    def __init__(self, kernel: ObliqueKernel, count: int) -> None:
        super().__init__()
        self.kernel, (terms, d) = kernel, kernel.bends.shape
        nu = kernel.smoothness[:, None, None].expand(-1, 1, max(1, (count - 1) // (2 * terms)))
        finite = nu.nan_to_num(posinf=1)
        stretch = Gamma(finite, finite).sample().rsqrt().where(nu != RBF, 1)
        self.register_buffer("frequencies", stretch * torch.randn_like(nu.repeat(1, d, 1)))

    def forward(self, X: Tensor) -> Tensor:
        phases = self.kernel.projected(X.reshape(-1, X.shape[-1])) @ self.get_buffer("frequencies")
        heights = (self.kernel.variances / phases.shape[-1]).sqrt()[:, None, None]
        waves = (heights * torch.cat([phases.sin(), phases.cos()], -1)).transpose(0, 1).flatten(1)
        level = self.kernel.constant.sqrt().expand(len(waves), 1)
        return torch.cat(
            [torch.cat([waves, level], 1).view(*X.shape[:-1], -1), self.kernel.tilted(X)], -1
        )


@GenKernelFeatures.register(ObliqueKernel)
def _features(kernel: ObliqueKernel, *, num_inputs: int, num_outputs: int) -> KernelFeatureMap:
    """What BoTorch's sample paths need of a kernel."""
    waves = _Waves(kernel, num_outputs)
    count = waves(kernel.bends[:1]).shape[-1]
    return KernelFeatureMap(kernel, torch.eye(count).to(kernel.bends), input_transform=waves)
