"""What the three acquisition functions share."""

from abc import abstractmethod

import torch
from botorch.acquisition import AcquisitionFunction
from botorch.acquisition.objective import PosteriorTransform
from botorch.models.model import Model
from torch import Tensor

from botorch_galvanic.models.checks import checked_finite
from botorch_galvanic.models.interop.reading import read_processes
from botorch_galvanic.models.posterior.process import Process, View


class VarianceAcquisition(AcquisitionFunction):
    """A score that depends on the posterior covariance alone.

    The model is read once, on construction, and never changed. Pending points count as run, so
    a score is what a batch adds to them. A fully Bayesian model's samples are averaged.
    """

    X_pending: Tensor | None  # type: ignore[assignment]

    def __init__(
        self,
        model: Model,
        X_pending: Tensor | None,
        output_index: int | None,
        posterior_transform: PosteriorTransform | None,
    ) -> None:
        processes = read_processes(model, output_index, posterior_transform)
        super().__init__(model)
        self.processes = processes
        self._state: list[tuple[Process, View | None]] = []
        self._state_pending: Tensor | None = None
        self.set_X_pending(X_pending)

    @abstractmethod
    def targets(self, process: Process) -> View | None:
        """The sites of `process` that the runs should teach about, if any but themselves."""

    @abstractmethod
    def score(self, process: Process, runs: View, targets: View | None) -> Tensor:
        """The `b` values of `b x q` `runs` for the `targets` of one `process`."""

    def forward(self, X: Tensor) -> Tensor:
        """`... x q x d` -> `...`."""
        if X.ndim < 2:
            raise ValueError(f"X must have shape batch x q x d, not {tuple(X.shape)}.")
        batches = checked_finite(X, "X").reshape(-1, *X.shape[-2:])
        scores = [
            self._scores(process, targets, batches) for process, targets in self.conditioned()
        ]
        return torch.stack(scores).mean(0).view(X.shape[:-2] or (1,)).to(batches)

    def _scores(self, process: Process, targets: View | None, X: Tensor) -> Tensor:
        # A run teaches about targets only through its specimen's error; an SD is the function's.
        sites = process.at if targets is None else process.runs
        width = 0 if targets is None else len(targets.whitened)
        return process.in_blocks(lambda x: self.score(process, sites(x), targets), X, width)

    def conditioned(self) -> list[tuple[Process, View | None]]:
        """Each process once the pending points are run, with its targets."""
        # Checked here, since BoTorch's wrappers assign X_pending without calling set_X_pending.
        if not self._state or self._state_pending is not self.X_pending:
            pending = (
                None if self.X_pending is None else checked_finite(self.X_pending, "X_pending")
            )
            updated = [process.after(pending) for process in self.processes]
            self._state = [(process, self.targets(process)) for process in updated]
            self._state_pending = self.X_pending
        return self._state
