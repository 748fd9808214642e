"""RBF and Matérn kernels at points, and their means over boxes in closed form."""

import math
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

RBF = math.inf
"""The smoothness ν at which a Matérn kernel becomes the RBF kernel."""

# torch's exp2 and rsqrt can take a third of the time of its exp and sqrt.
LOG2_E = math.log2(math.e)


def squared_distance(A: Tensor, B: Tensor) -> Tensor:
    """`... x p x d` and `... x q x d` -> `... x p x q`, in one matrix product."""
    A = torch.cat([-2 * A, A.square().sum(-1, keepdim=True), torch.ones_like(A[..., :1])], -1)
    B = torch.cat([B, torch.ones_like(B[..., :1]), B.square().sum(-1, keepdim=True)], -1)
    return A @ B.mT


def correlation(r2: Tensor, nu: float, *, slope: bool = False) -> tuple[Tensor, Any]:
    """The kernel at squared distances `r2`, which it overwrites, and its derivative in `r2`."""
    if nu == RBF:
        # The cap keeps products of these values clear of slow subnormal numbers.
        value = r2.clamp_(0, 400).mul_(-LOG2_E / 2).exp2_()
        return value, value * -0.5 if slope else None
    r = r2.clamp_(1e-30, 1e4).mul_(2 * nu)
    r.mul_(r.rsqrt())
    decay = r.mul(-LOG2_E).exp2_()
    if nu == 0.5:
        return decay, (decay / r).mul_(-0.5).masked_fill_(r < 1e-7, 0) if slope else None
    if nu == 1.5:
        return r.add_(1).mul_(decay), decay.mul_(-1.5) if slope else None
    derivative = torch.addcmul(decay, r, decay).mul_(-5 / 6) if slope else None
    # In place, as fresh memory would cost more than the arithmetic.
    return decay.addcmul_(decay, r.addcmul_(r, r, value=1 / 3)), derivative


def _slope(r2: Tensor, nu: float) -> Tensor:
    """The same derivative, in steps that autograd can follow."""
    if nu == RBF:
        return (-r2 / 2).exp() / -2
    r = (2 * nu * r2.clamp_min(1e-30)).sqrt()
    factors: dict[float, Any] = {0.5: (0.5 / r).where(r > 1e-7, 0), 1.5: 1.5, 2.5: 5 / 6 * (1 + r)}
    return -(-r).exp() * factors[nu]


class _Correlation(torch.autograd.Function):
    """`correlation` for autograd, which then keeps two tensors in place of six."""

    @staticmethod
    def forward(ctx: Any, r2: Tensor, nu: float) -> Tensor:
        value, slope = correlation(r2.clone(), nu, slope=True)
        ctx.save_for_backward(r2, slope)
        ctx.nu = nu
        return value

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None]:
        r2, slope = ctx.saved_tensors
        # Gradients are on here only when a second derivative is to follow.
        return gradient * (_slope(r2, ctx.nu) if torch.is_grad_enabled() else slope), None


def kernel_values(r2: Tensor, nu: float, variance: Tensor) -> Tensor:
    """The scaled kernel at squared distances `r2`, which it may overwrite; differentiable."""
    if r2.requires_grad:
        return _Correlation.apply(r2, nu) * variance
    return correlation(r2, nu)[0].mul_(variance)


def single_mean(x: Tensor, low: Tensor, high: Tensor, lengthscale: Tensor) -> Tensor:
    """The mean of exp(-(x - t)² / 2l²) over t in [a, b], with w = b - a:

    (l / w) √(π/2) [erf((b - x) / √2 l) + erf((x - a) / √2 l)]
    """
    scale = math.sqrt(0.5) / lengthscale
    tails = torch.erf((high - x) * scale) + torch.erf((x - low) * scale)
    return tails * (math.sqrt(math.pi / 2) * lengthscale / (high - low))


def double_mean(low: Tensor, high: Tensor, lengthscale: Tensor) -> Tensor:
    """The mean of the same kernel over both of its arguments:

    (l / w) √(2π) erf(w / √2 l) + 2 (l / w)² expm1(-w² / 2l²)
    """
    z = (high - low) * math.sqrt(0.5) / lengthscale
    return math.sqrt(math.pi) * torch.erf(z) / z + torch.expm1(-z.square()) / z.square()


def rbf_mixture(nu: float, like: Tensor) -> tuple[Tensor, Tensor]:
    """Length-scale factors and weights of the RBF kernels that sum to a Matérn-ν kernel.

    The factor is √(u / ν) with u ~ Gamma(ν, 1). A trapezoid rule in log u converges
    geometrically. This range and step reach round-off, which the variance of a mean needs,
    as it is a tiny difference of large terms.
    """
    if nu == RBF:
        return like.new_ones(1), like.new_ones(1)
    log_u = torch.arange(-35 / nu, 4.01, 0.25, dtype=like.dtype, device=like.device)
    return (log_u.exp() / nu).sqrt(), torch.softmax(nu * log_u - log_u.exp(), 0)


@dataclass(frozen=True)
class Box:
    """The inputs to average over, and `2 x d` bounds of which only those columns count."""

    columns: tuple[int, ...]
    bounds: Tensor


@dataclass(frozen=True)
class Stationary:
    """An RBF or Matérn kernel on the inputs `columns`, with one length scale for each."""

    variance: Tensor
    lengthscale: Tensor
    nu: float
    columns: tuple[int, ...]

    def covariance(self, A: Tensor, box_a: Box | None, B: Tensor, box_b: Box | None) -> Tensor:
        """`... x p x d` and `... x q x d`, each averaged over its box -> `... x p x q`."""
        over_a, over_b = (set(box.columns if box else ()) for box in (box_a, box_b))
        kept = [c for c in self.columns if c not in over_a | over_b]
        scale = self._lengthscales(kept)
        r2 = squared_distance(A[..., kept] / scale, B[..., kept] / scale) if kept else None
        if r2 is not None and len(kept) == len(self.columns):
            return kernel_values(r2, self.nu, self.variance)

        factors, weights = rbf_mixture(self.nu, A)
        left = self._means(A, box_b, over_b - over_a, factors) * weights * self.variance
        right = self._means(B, box_a, over_a - over_b, factors)
        if box_a and (both := [c for c in self.columns if c in over_a & over_b]):
            stretched = factors[:, None] * self._lengthscales(both)
            low, high = box_a.bounds[:, both]
            left = left * double_mean(low, high, stretched).prod(-1)
        if r2 is None:
            return left @ right.mT
        # One node at a time, so that memory stays that of the result.
        r2, total = r2.clamp_min(0), A.new_zeros(())
        for node, rate in enumerate((-LOG2_E / 2 / factors.square()).tolist()):
            decay = (r2 * rate).clamp_min_(-300).exp2_()
            total = torch.addcmul(total, decay * left[..., node, None], right[..., None, :, node])
        return total

    def _lengthscales(self, columns: list[int]) -> Tensor:
        return self.lengthscale[[self.columns.index(column) for column in columns]]

    def _means(self, X: Tensor, box: Box | None, over: set[int], factors: Tensor) -> Tensor:
        """The product of the single means over the inputs `over`: `... x q x nodes`."""
        product = X.new_ones(()).expand(*X.shape[:-1], len(factors))
        for column, lengthscale in zip(self.columns, self.lengthscale, strict=True):
            if box and column in over:
                low, high = box.bounds[:, column]
                product = product * single_mean(X[..., [column]], low, high, factors * lengthscale)
        return product
