"""Small ReLU networks, trained together as one batched model."""

import math
from collections.abc import Sequence
from itertools import pairwise

import torch
from botorch.models.ensemble import EnsembleModel
from torch import Tensor

from botorch_galvanic.checks import checked_count
from botorch_galvanic.models.checks import checked_bounds, checked_training_data
from botorch_galvanic.models.compat import SingleOutput
from botorch_galvanic.models.threads import threads_for

PAPER_LAYERS = (64, 64, 32)
BATCH_SIZE = 64
LEARNING_RATE = 1e-2
WEIGHT_DECAY = 1e-2


class NeuralEnsemble(SingleOutput, EnsembleModel):
    """Networks that differ in their starting weights. They are trained on construction.

    The posterior's samples are the members' predictions. Their spread usually understates the
    error; `FusedModel` takes a factor that corrects it.

    Args:
        train_X: `n x d` inputs.
        train_Y: `n x 1` outputs.
        bounds: `2 x d`; the range of `train_X` if left out.
        layers: The units in each hidden layer.
        members: The number of networks.
        steps: The Adam steps, each on 64 points.
        seed: Fixes the starting weights and the order of the data.

    Example:
        >>> import torch
        >>> from botorch_galvanic.models import NeuralEnsemble
        >>> X = torch.linspace(0, 1, 20, dtype=torch.float64)[:, None]
        >>> ensemble = NeuralEnsemble(X, 2 * X, layers=[16], steps=200)
        >>> round(ensemble.posterior(X.new_tensor([[0.5]])).mean.item(), 1)
        1.0
    """

    centre: Tensor
    reach: Tensor
    offset: Tensor
    scale: Tensor

    def __init__(
        self,
        train_X: Tensor,
        train_Y: Tensor,
        bounds: Tensor | None = None,
        *,
        layers: Sequence[int] = PAPER_LAYERS,
        members: int = 5,
        steps: int = 600,
        seed: int = 0,
    ) -> None:
        super().__init__()
        X, Y = checked_training_data(train_X, train_Y)
        low, high = X.aminmax(dim=0) if bounds is None else checked_bounds(bounds, X.shape[1]).to(X)
        self.register_buffer("centre", (low + high) / 2)
        self.register_buffer("reach", torch.where(high > low, (high - low) / 2, 1.0))
        self.register_buffer("offset", Y.mean())
        self.register_buffer("scale", Y.std(correction=0))
        self.layers = tuple(checked_count(units, "Each layer") for units in layers)
        self.members = checked_count(members, "members", least=2)

        generator = torch.Generator().manual_seed(seed)
        self.weights, self.biases = torch.nn.ParameterList(), torch.nn.ParameterList()
        for fan_in, fan_out in pairwise((X.shape[1], *self.layers, 1)):
            limit = math.sqrt(6 / (fan_in + fan_out))
            for parameters, rows in ((self.weights, fan_in), (self.biases, 1)):
                draw = torch.rand(members, rows, fan_out, generator=generator, dtype=torch.float32)
                parameters.append(((2 * draw - 1) * limit).to(X.device))
        if checked_count(steps, "steps", least=0):
            targets = (Y - self.offset) / self.scale.clamp_min(torch.finfo(Y.dtype).tiny)
            with threads_for(BATCH_SIZE):
                self._train(
                    ((X - self.centre) / self.reach).float(), targets.float(), steps, generator
                )
        self.to(X).requires_grad_(False).eval()

    @classmethod
    def cross_validated(
        cls,
        train_X: Tensor,
        train_Y: Tensor,
        bounds: Tensor | None = None,
        *,
        architectures: Sequence[Sequence[int]] = ((32, 32), PAPER_LAYERS, (128, 128, 64)),
        folds: int = 5,
        seed: int = 0,
    ) -> "NeuralEnsemble":
        """The ensemble of the architecture with the least cross-validated squared error.

        Args:
            train_X: `n x d` inputs.
            train_Y: `n x 1` outputs.
            bounds: `2 x d`; the range of `train_X` if left out.
            architectures: The `layers` to try.
            folds: The number of folds.
            seed: Fixes the folds and the training.
        """
        X, Y = checked_training_data(train_X, train_Y)
        if not 2 <= folds <= len(X):
            raise ValueError(f"folds must be from 2 to the {len(X)} points, not {folds}.")
        fold = torch.randperm(len(X), generator=torch.Generator().manual_seed(seed)) % folds

        def error(layers: Sequence[int]) -> float:
            total = 0.0
            for held in (fold == k for k in range(folds)):
                model = cls(X[~held], Y[~held], bounds, layers=layers, seed=seed)
                total += float((model(X[held]).mean(0) - Y[held]).square().sum())
            return total

        return cls(X, Y, bounds, layers=min(architectures, key=error), seed=seed)

    @property
    def batch_shape(self) -> torch.Size:
        return torch.Size()

    def forward(self, X: Tensor) -> Tensor:
        """Each member's prediction: `... x members x q x 1`.

        Args:
            X: `... x q x d` points.
        """
        inputs = ((X - self.centre) / self.reach).reshape(1, -1, X.shape[-1])
        values = self._activations(inputs.expand(self.members, -1, -1))[-1]
        return (self.offset + self.scale * values).view(-1, *X.shape[:-1], 1).movedim(0, -3)

    def _activations(self, inputs: Tensor) -> list[Tensor]:
        values = [inputs]
        for depth, (weight, bias) in enumerate(zip(self.weights, self.biases, strict=True)):
            linear = torch.baddbmm(bias, values[-1], weight)
            values.append(linear.relu_() if depth < len(self.layers) else linear)
        return values

    @torch.enable_grad()
    def _train(
        self, inputs: Tensor, targets: Tensor, steps: int, generator: torch.Generator
    ) -> None:
        optimizer = torch.optim.AdamW(
            self.parameters(), betas=(0.9, 0.99), weight_decay=WEIGHT_DECAY, fused=True
        )
        shape = (steps, self.members, BATCH_SIZE)
        batches = torch.randint(len(inputs), shape, generator=generator).to(inputs.device)
        for step, rows in enumerate(batches):
            progress = (step + 0.5) / steps
            optimizer.param_groups[0]["lr"] = LEARNING_RATE * min(20 * progress, 1 - progress)
            optimizer.zero_grad()
            torch.nn.functional.mse_loss(
                self._activations(inputs[rows])[-1], targets[rows]
            ).backward()
            optimizer.step()
