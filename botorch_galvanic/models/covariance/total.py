"""A covariance as a sum of terms, and its parameters as one vector for the optimizer."""

from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

import numpy as np

from botorch_galvanic.models.covariance.term import KINDS, Part, Term


@dataclass(frozen=True)
class Hyperparameters:
    """The terms of a covariance on the unit cube.

    If the first has a `log_share`, all variances are shares of the output's. If not, they are
    relative to the first's, which has a closed-form optimum.
    """

    terms: tuple[Term, ...]
    log_odds: float = 0.0  # its prior among the candidates

    @property
    def absolute(self) -> bool:
        return "log_share" in self.terms[0].parameters

    def of(self, part: Part) -> list[Term]:
        return [term for term in self.terms if part == term.PART]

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
        moved = Hyperparameters(tuple(terms), self.log_odds)
        vars(moved).update(vector=vector, prior=self.prior)
        return moved

    def to_data(self) -> list[dict[str, Any]]:
        """Plain values, for JSON, which has no infinity."""
        return [
            {f.name: "inf" if (v := getattr(term, f.name)) == np.inf else v for f in fields(term)}
            | {"kind": type(term).__name__}
            | {"parameters": {name: v.tolist() for name, v in term.parameters.items()}}
            for term in self.terms
        ]

    @classmethod
    def from_data(cls, data: list[dict[str, Any]]) -> "Hyperparameters":
        terms = []
        for saved in data:
            entry: dict[str, Any] = {k: np.inf if v == "inf" else v for k, v in saved.items()}
            entry["parameters"] = {k: np.array(v, float) for k, v in entry["parameters"].items()}
            entry["inputs"] = tuple(map(tuple, entry["inputs"]))
            terms.append(KINDS[entry.pop("kind")](**entry))
        return cls(tuple(terms))
