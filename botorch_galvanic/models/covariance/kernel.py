"""A sum of terms in torch: as a function, and as a GPyTorch kernel with sample paths."""

import json
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import torch
from botorch.sampling.pathwise import KernelFeatureMap
from botorch.sampling.pathwise.features.generators import GenKernelFeatures
from gpytorch.kernels import Kernel
from torch import Tensor

from botorch_galvanic.models.covariance.stationary import Stationary
from botorch_galvanic.models.covariance.term import Form, Term
from botorch_galvanic.models.covariance.total import Hyperparameters


class Summed:
    """The sum of the terms' forms, on any device."""

    def __init__(self, terms: Sequence[Term]) -> None:
        self.terms = tuple(terms)
        self._forms: dict[tuple, list[Form]] = {}

    def __call__(self, A: Tensor, B: Tensor) -> Tensor:
        """`... x p x d` and `... x q x d` points of the unit cube -> `... x p x q`."""
        if (key := (A.dtype, A.device)) not in self._forms:
            self._forms[key] = [term.form(A) for term in self.terms]
        shape = (*np.broadcast_shapes(A.shape[:-2], B.shape[:-2]), A.shape[-2], B.shape[-2])
        forms, total = self._forms[key], A.new_zeros(())
        if B is A and A.shape[-2] == 1:
            forms = [form for form, term in zip(forms, self.terms, strict=True) if not term.EVEN]
            total += sum(term.share for term in self.terms if term.EVEN)
        for form in forms:
            # The first sum is a tensor of its own, to which the others can be added in place.
            total = total.add_(form(A, B)) if total.shape == shape else total + form(A, B)
        return total.expand(shape)

    def stationary(self, like: Tensor) -> list[Stationary]:
        """The same sum with its means over boxes in closed form, or nothing if a term has none."""
        parts = [term.stationary(like) for term in self.terms]
        return [kernel for part in parts for kernel in part] if all(parts) else []

    def __reduce__(self) -> tuple:
        return Summed, (self.terms,)


class SumKernel(Kernel):
    """The sum of `terms`, whose unit cube is the `2 x d` bounds `cube`.

    The terms are kept as JSON in a buffer, so that a state dict holds them, whichever they are.
    """

    cube: Tensor
    text: Tensor

    def __init__(self, terms: Sequence[Term], cube: Tensor) -> None:
        super().__init__()
        text = json.dumps(Hyperparameters(tuple(terms)).to_data()).encode()
        self.register_buffer("text", torch.tensor(list(text), dtype=torch.uint8))
        self.register_buffer("cube", cube)

    @cached_property
    def summed(self) -> Summed:
        return Summed(Hyperparameters.from_data(json.loads(bytes(self.text.tolist()))).terms)

    @property
    def dtype(self) -> torch.dtype:
        return self.cube.dtype

    @property
    def device(self) -> torch.device:
        return self.cube.device

    def forward(self, x1: Tensor, x2: Tensor, diag: bool = False, **params: Any) -> Tensor:
        """`... x p x d` and `... x q x d` -> `... x p x q`, or its diagonal."""
        if diag:
            return self.forward(x1.unsqueeze(-2), x2.unsqueeze(-2))[..., 0, 0]
        return self.summed(self.unit(x1), self.unit(x2))

    def unit(self, X: Tensor) -> Tensor:
        return (X - self.cube[0]) / (self.cube[1] - self.cube[0])


class _Features(torch.nn.Module):
    """Random features of a `SumKernel`, about as many for each term."""

    def __init__(self, kernel: SumKernel, count: int) -> None:
        super().__init__()
        self.kernel, terms = kernel, kernel.summed.terms
        self.parts = [term.features(kernel.cube, count // len(terms)) for term in terms]

    def forward(self, X: Tensor) -> Tensor:
        return torch.cat([part(self.kernel.unit(X)) for part in self.parts], -1)


@GenKernelFeatures.register(SumKernel)
def _features(kernel: SumKernel, *, num_inputs: int, num_outputs: int) -> KernelFeatureMap:
    """What BoTorch's sample paths need of a kernel."""
    features = _Features(kernel, num_outputs)
    count = features(kernel.cube).shape[-1]
    return KernelFeatureMap(kernel, torch.eye(count).to(kernel.cube), input_transform=features)
