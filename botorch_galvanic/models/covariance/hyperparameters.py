"""A covariance as a sum of terms, and its parameters as one vector for the optimizer."""

from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

import numpy as np

from botorch_galvanic.models.covariance.terms import Known, Noise, Plane, Radial, Slopes, Term

KINDS = {kind.__name__: kind for kind in (Radial, Slopes, Plane, Noise, Known)}


@dataclass(frozen=True)
class Hyperparameters:
    """The terms of a covariance on the unit cube.

    If the first has a `log_share`, all variances are shares of the output's. If not, they are
    relative to the first's, which has a closed-form optimum.
    """

    terms: tuple[Term, ...]

    @property
    def absolute(self) -> bool:
        return "log_share" in self.terms[0].parameters

    @property
    def kernel(self) -> list[Radial]:
        """The radial terms of the function itself, without any error."""
        return [t for t in self.terms if isinstance(t, Radial) and t.role != "specimen"]

    @property
    def main(self) -> list[Radial]:
        """Those of them that take all inputs."""
        return [term for term in self.kernel if term.columns is None]

    @property
    def slopes(self) -> Slopes | None:
        """The rest of the function."""
        return self.term("slopes")

    @property
    def noise(self) -> Noise | None:
        return self.term("noise")

    def term(self, role: str) -> Any:
        """The first term of a role, or None."""
        return next((term for term in self.terms if term.role == role), None)

    @property
    def d(self) -> int:
        return self.kernel[0].d

    @property
    def nus(self) -> tuple[float, ...]:
        return tuple(term.nu for term in self.main)

    @cached_property
    def vector(self) -> np.ndarray:
        return np.concatenate([v for term in self.terms for v in term.parameters.values()])

    @cached_property
    def prior(self) -> tuple[np.ndarray, np.ndarray]:
        """The mean and SD of the normal prior on each entry of `vector`."""
        mean, sd = np.concatenate([t.prior(name) for t in self.terms for name in t.parameters]).T
        return mean, sd

    def moved(self, vector: np.ndarray) -> "Hyperparameters":
        """The same terms with the parameters in `vector`."""
        start, terms = 0, []
        for term in self.terms:
            parameters = {
                name: vector[start : (start := start + len(values))]
                for name, values in term.parameters.items()
            }
            terms.append(replace(term, parameters=parameters))
        moved = Hyperparameters(tuple(terms))
        vars(moved).update(vector=vector, prior=self.prior)
        return moved

    def to_data(self) -> list[dict[str, Any]]:
        """Plain values, for JSON."""
        return [
            {field.name: getattr(term, field.name) for field in fields(term)}
            | {"kind": type(term).__name__}
            | {"parameters": {name: v.tolist() for name, v in term.parameters.items()}}
            # JSON has no infinity.
            | ({"nu": str(term.nu)} if isinstance(term, Radial) else {})
            for term in self.terms
        ]

    @classmethod
    def from_data(cls, data: list[dict[str, Any]]) -> "Hyperparameters":
        terms = []
        for entry in map(dict, data):
            entry["parameters"] = {k: np.array(v, float) for k, v in entry["parameters"].items()}
            if "nu" in entry:
                entry["nu"] = float(entry["nu"])
            terms.append(KINDS[entry.pop("kind")](**entry))
        return cls(tuple(terms))
