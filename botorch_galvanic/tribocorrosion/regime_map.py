"""`RegimeMap`: a GP on log(Kc / Kw), which gives each regime's probability everywhere."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import Self

import numpy as np
import pandas as pd
import torch
from numpy.typing import ArrayLike
from scipy.special import ndtr
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted
from torch import Tensor

from botorch_galvanic.checks import checked_count
from botorch_galvanic.design import Aim, Belief, Evidence, Region, StaggeredPlanner, Threshold
from botorch_galvanic.learning import Surrogate
from botorch_galvanic.learning.tables import Bounds, Table, row_mask
from botorch_galvanic.space import NumberInput, Space
from botorch_galvanic.tribocorrosion.accounting import REGIME_LIMITS, REGIMES, regime
from botorch_galvanic.tribocorrosion.checks import checked_tests, condition_table
from botorch_galvanic.tribocorrosion.ratio import fit_log_ratio

BOUNDARIES = np.log10(REGIME_LIMITS)
MOST_SUGGESTIONS = 100
LEAST_GAP = 0.02  # Between suggestions, as a share of the map.


class RegimeMap(BaseEstimator):
    """Maps the regime over any number of conditions, and chooses the next tests.

    Args:
        bounds: Where to suggest tests, as `{column: (low, high)}` or `2 x d`; else their range.
        log_conditions: The conditions on a log scale. With "auto" the data decide.
        seed: Fixes the suggestions.

    Attributes:
        classes_: The four regimes, from wear to corrosion.
        ratio_: The model of log10(Kc / Kw).
        scatter_: The relative standard deviation of one loss, as estimated, and at least 5%.
        tests_: The conditions of the tests that it rests on: those that lost any mass.
        suspects_: The positions, among all the tests given, of those set aside as slips.

    Example:
        >>> from botorch_galvanic.tribocorrosion import RegimeMap, example_tests
        >>> tests = example_tests(12)
        >>> conditions = tests[["load (N)", "potential (V)"]]
        >>> model = RegimeMap().fit(conditions, tests["Kw (mg)"], tests["Kc (mg)"])
        >>> model.predict([[15, -0.55]]).tolist()
        ['wear']
    """

    classes_ = np.array(REGIMES)

    def __init__(
        self,
        *,
        bounds: Bounds | None = None,
        log_conditions: str | Sequence[Hashable] = "auto",
        seed: int = 0,
    ) -> None:
        self.bounds = bounds
        self.log_conditions = log_conditions
        self.seed = seed

    def fit(
        self, conditions: Table, wear: ArrayLike, corrosion: ArrayLike, *, confirmed: Table = ()
    ) -> Self:
        """Fit to the tests. One that is far out of line with the others is set aside as a slip.

        Args:
            conditions: `n x d`.
            wear: The `n` losses by wear.
            corrosion: The `n` losses by corrosion, in the same unit.
            confirmed: The tests that are known to be right: positions, or a flag for each.
        """
        table, wear, corrosion = checked_tests(conditions, wear, corrosion)
        lost, sure = wear + corrosion > 0, row_mask(confirmed, len(table), "confirmed")
        self.tests_, self.regimes_ = table[lost], regime(wear[lost], corrosion[lost])
        template = Surrogate(
            bounds=self.bounds,
            log_inputs=self.log_conditions,
            log_output=False,
            seed=self.seed,
        )
        self.ratio_ = fit_log_ratio(template, self.tests_, wear[lost], corrosion[lost], sure[lost])
        self.scatter_ = self.ratio_.scatter
        self.suspects_ = np.flatnonzero(lost)[self.ratio_.suspects]
        return self

    def predict(self, conditions: Table) -> np.ndarray:
        """The regime of the predicted ratio at each row of `conditions`."""
        table = self._table(conditions)
        return _regime_of(self.ratio_.mean(table))

    def predict_proba(self, conditions: Table) -> np.ndarray:
        """The `n x 4` probabilities of `classes_` at `conditions`, beneath the tests' scatter."""
        table = self._table(conditions)
        return _probabilities(*self.ratio_.moments(table))

    def predict_table(self, conditions: Table) -> pd.DataFrame:
        """The `conditions`, with the predicted `regime` and its `probability`."""
        table = self._table(conditions)
        mean, sd = self.ratio_.moments(table)
        names = _regime_of(mean)
        chances = _probabilities(mean, sd)[names[:, None] == self.classes_]
        return table.assign(regime=names, probability=chances)

    def suggest(self, n: int = 4) -> pd.DataFrame:
        """The conditions of the `n` tests that would best settle the uncertain boundaries."""
        check_is_fitted(self)
        if checked_count(n, "The number of tests to suggest") > MOST_SUGGESTIONS:
            raise ValueError(f"At most {MOST_SUGGESTIONS} tests are suggested at once, not {n}.")
        # Area counts on the map's own axes, whatever scales the GPs chose for themselves.
        axes = self.ratio_.terms[0].space_
        if isinstance(self.log_conditions, str) and not isinstance(self.bounds, Space):
            axes = axes.with_logs([]) if self.log_conditions == "auto" else axes
        beliefs = tuple(_belief(term, axes) for term in self.ratio_.terms)
        goal = Threshold(beliefs, BOUNDARIES.tolist())
        done = torch.from_numpy(axes.encode(self.tests_.set_axis(axes.names, axis=1)))
        planner = StaggeredPlanner(Region.of(axes), seed=self.seed)
        evidence = Evidence(done=done, aim=Aim({"ratio": goal}))
        batch = planner.batch(evidence, n)
        # Refinement may pile tests on one spot, as on a flat map. The spare ones then give way
        # to those centres of K-means that lie furthest from the rest.
        span = planner.region.bounds.diff(dim=0)
        spare = (torch.cdist(batch / span, batch / span) < LEAST_GAP).tril(-1).any(dim=1)
        if spare.any():
            centres = replace(planner, refine=False).batch(evidence, n)
            gaps = torch.cdist(centres / span, batch[~spare] / span).amin(dim=1)
            batch[spare] = centres[gaps.topk(int(spare.sum())).indices]
        ends = np.transpose([(e.low, e.high) for e in axes.inputs if isinstance(e, NumberInput)])
        return self._table(np.clip(axes.decode(batch.numpy()).to_numpy(), *ends))

    def cross_validate(self) -> pd.DataFrame:
        """Each test's `observed` regime, and the one `predicted` without it or its replicates.

        The GP's hyperparameters stay as fitted to all the tests. Suspects are left out.
        """
        check_is_fitted(self)
        columns = {"observed": self.regimes_, "predicted": _regime_of(self.ratio_.held_out())}
        held = pd.DataFrame(columns, index=self.tests_.index)
        return held.iloc[np.delete(np.arange(len(held)), self.ratio_.suspects)]

    def _table(self, conditions: Table) -> pd.DataFrame:
        check_is_fitted(self)
        return condition_table(conditions, list(self.tests_.columns))


def _belief(term: Surrogate, axes: Space) -> Belief:
    """What `term` knows, at points on `axes`."""
    further = torch.tensor([own.log and not axes[own.name].log for own in term.space_.inputs])

    def inputs(points: Tensor) -> Tensor:
        return torch.where(further, points.clamp_min(1e-300).log10(), points)

    return Belief(term.fit_.process, inputs=inputs)


def _probabilities(mean: np.ndarray, sd: np.ndarray) -> np.ndarray:
    return np.diff(ndtr((BOUNDARIES - mean[:, None]) / sd[:, None]), prepend=0, append=1)


def _regime_of(log_ratios: ArrayLike) -> np.ndarray:
    return np.array(REGIMES)[np.searchsorted(BOUNDARIES + 1e-9, log_ratios)]
