"""Conditions as the study's inputs with weights, and the doubt of the salt in their intervals."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from botorch_galvanic.corrosion.electrolyte.salts import Salt


@dataclass(frozen=True, eq=False)
class Mixture:
    """Cases, each a weighted sum of parts: the hours of a site, or the wet share of a joint.

    Attributes:
        parts: Rows of some or all inputs.
        weight, case, variant: For each part. Variant 0 is the best estimate, and each later pair
            has the two ends of one doubt.
        cases, variants: How many there are.
    """

    parts: pd.DataFrame
    weight: np.ndarray
    case: np.ndarray
    variant: np.ndarray
    cases: int
    variants: int

    @classmethod
    def of_rows(cls, rows: pd.DataFrame, weight: np.ndarray | float = 1.0) -> Self:
        """Each row as a case of its own."""
        count = len(rows)
        return cls(rows, weight * np.ones(count), np.arange(count), np.zeros(count, int), count, 1)

    @classmethod
    def of_salt(cls, salt: Salt, level: float, under: Callable[[Salt], Self]) -> Self:
        """What `under(salt)` gives, and gives again at each end of the salt's doubts."""
        each = [under(salt), *(under(end) for pair in salt.doubts(level) for end in pair)]
        return cls(
            pd.concat([one.parts for one in each], ignore_index=True),
            np.concatenate([one.weight for one in each]),
            np.concatenate([one.case for one in each]),
            np.repeat(np.arange(len(each)), [len(one.parts) for one in each]),
            each[0].cases,
            len(each),
        )

    def summed(self) -> Self:
        """All the parts as one case."""
        return replace(self, case=np.zeros_like(self.case), cases=1)

    def at(self, points: pd.DataFrame) -> Self:
        """Each case at each of the `points`, which give the other inputs and vary fastest."""
        count = len(points)
        part, point = np.divmod(np.arange(len(self.parts) * count), count)
        sides = (self.parts.iloc[part], points.iloc[point])
        return replace(
            self,
            parts=pd.concat([side.reset_index(drop=True) for side in sides], axis=1),
            weight=self.weight[part],
            case=self.case[part] * count + point,
            variant=self.variant[part],
            cases=self.cases * count,
        )

    def total(self, values: np.ndarray) -> np.ndarray:
        """The weighted sums of parts x k `values`, as variants x cases x k."""
        sums = np.zeros((self.variants, self.cases, values.shape[1]))
        np.add.at(sums, (self.variant, self.case), self.weight[:, None] * values)
        return sums

    def share(self, values: np.ndarray, which: np.ndarray) -> np.ndarray:
        """By case, how much of the sum of `values` comes from the parts `which`."""
        some, whole = self.total(np.abs(np.column_stack([values * which, values])))[0].T
        return np.divide(some, whole, out=np.zeros(self.cases), where=whole > 0)


def widened(totals: np.ndarray) -> np.ndarray:
    """From variants x cases x (value, low, high), one interval a case that holds every doubt.

    The doubts are independent factors, so their logarithms add in quadrature. Where a result is
    zero or may change its sign, the interval spans those of all the variants.
    """
    if len(totals) == 1:
        return totals[0]
    value = totals[0, :, 0]
    with np.errstate(all="ignore"):
        ends = np.log(np.vstack([totals[0, :, 1:].T, totals[1:, :, 0]]) / value)
        pairs = ends.reshape(-1, 2, len(value))
        down = np.linalg.norm(pairs.min(axis=1).clip(max=0), axis=0)
        up = np.linalg.norm(pairs.max(axis=1).clip(min=0), axis=0)
        interval = np.sort(value * np.exp([-down, up]), axis=0)
    span = totals[..., 1].min(axis=0), totals[..., 2].max(axis=0)
    return np.vstack([value, np.where(np.isfinite(interval).all(axis=0), interval, span)]).T
