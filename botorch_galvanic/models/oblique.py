"""A kernel for outputs that follow combinations of their inputs."""

from typing import Any

import torch
from gpytorch.kernels import Kernel
from torch import Tensor

from botorch_galvanic.models.hyperparameters import Hyperparameters
from botorch_galvanic.models.kernels import kernel_values, squared_distance


def bent(X: Tensor, bends: Tensor) -> tuple[Tensor, Tensor]:
    """Each input x in [0, 1] as expm1(a (x - ½)) / a, straight beyond; and the derivative in a."""
    a = torch.where(bends.abs() < 1e-5, 1e-5, bends)
    inside = X.clamp(0, 1) - 0.5
    beyond, slope, curve = X - 0.5 - inside, (a * inside).exp(), (a * inside).expm1() / a
    return curve + slope * beyond, (inside * slope - curve) / a + inside * slope * beyond


class ObliqueKernel(Kernel):
    """k(x, x') = Σᵢ sᵢ kᵢ(‖(φ(x) - φ(x')) Pᵢ‖): two RBF or Matérn terms with full metrics Pᵢ.

    Physical outputs often turn on a product of powers of the inputs, such as a Wagner number.
    On log scales that is an oblique direction, which one length scale an input cannot follow.
    φ bends each input, so that the output may vary faster at one end of its range.
    """

    bends: Tensor
    projections: Tensor
    variances: Tensor

    def __init__(self, found: Hyperparameters, variance: float) -> None:
        super().__init__()
        self.nus = found.nus
        self.register_buffer("bends", torch.tensor(found.bends))
        self.register_buffer("projections", torch.tensor(found.projections))
        self.register_buffer("variances", variance * self.bends.new_tensor(found.shares))

    def forward(self, x1: Tensor, x2: Tensor, diag: bool = False, **params: Any) -> Tensor:
        """`... x p x d` and `... x q x d` -> `... x p x q`, or its diagonal."""
        if diag:
            return self.forward(x1.unsqueeze(-2), x2.unsqueeze(-2))[..., 0, 0]
        A, B = bent(x1, self.bends)[0], bent(x2, self.bends)[0]
        first, second = (
            kernel_values(squared_distance(A @ projection, B @ projection), nu, variance)
            for projection, nu, variance in zip(
                self.projections, self.nus, self.variances, strict=True
            )
        )
        return first.add_(second)
