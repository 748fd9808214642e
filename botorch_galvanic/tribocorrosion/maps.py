"""Every map of one set of tests, with the next tests to run."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from sklearn.base import clone

from botorch_galvanic.learning import Surrogate
from botorch_galvanic.learning.tables import column_mask
from botorch_galvanic.report.regimes import CLUSTER_COLOURS, cluster_plot, selection_plot
from botorch_galvanic.tribocorrosion import accounting
from botorch_galvanic.tribocorrosion.checks import checked_tests
from botorch_galvanic.tribocorrosion.cluster_map import ClusterMap
from botorch_galvanic.tribocorrosion.ratio import fit_noisy, without_zeros
from botorch_galvanic.tribocorrosion.regime_map import RegimeMap
from botorch_galvanic.tribocorrosion.slices import Classifier, Slicer

MOST_CONDITIONS = 8
SET_ASIDE = "set aside"
# A ratio that seems to scatter more than this holds zeros or a step, which other maps do not.
MOST_SCATTER = 0.2


@dataclass(frozen=True)
class Maps:
    """What `draw_maps` found.

    Attributes:
        tests: The conditions and losses, with each test's `cluster`, or "set aside" for a slip.
        regime_map, cluster_map: The two fitted models.
        suggestions: The next tests, each with the regime that is expected there.
        figures: "mechanism", "wastage", "synergy" (given ΔKw and ΔKc), "cluster map", "clusters"
            and "selection". With four or more conditions a map is "mechanism by pH", and so on.
        wastage, synergy: The thresholds of those maps.
        unit: Of the losses.

    Example:
        >>> from botorch_galvanic.tribocorrosion import draw_maps, mass_balance
        >>> import pandas as pd
        >>> tests = pd.DataFrame({"load": [1, 1, 9, 9], "pH": [3, 9, 3, 9]})
        >>> losses = mass_balance([1, 1, 8, 9], [2, 0.3, 3, 0.4])
        >>> draw_maps(tests, losses, "load", "pH", kernel="linear", suggest=0).wastage
        (3.0, 9.4)
    """

    tests: pd.DataFrame
    regime_map: RegimeMap
    cluster_map: ClusterMap
    suggestions: pd.DataFrame
    figures: dict[str, go.Figure]
    wastage: tuple[float, float]
    synergy: tuple[float, float]
    unit: str

    @property
    def slips(self) -> pd.DataFrame:
        """The rows of `tests` that were set aside, and are in no map."""
        return self.tests.iloc[self.regime_map.suspects_]


def draw_maps(
    conditions: pd.DataFrame,
    losses: pd.DataFrame,
    x: str,
    y: str,
    *,
    log: Sequence[str] = (),
    wastage: Sequence[float] | None = None,
    synergy: Sequence[float] | None = None,
    suggest: int = 4,
    clusters: int | None = None,
    kernel: str | None = None,
    unit: str = "",
    confirmed: Sequence[int] = (),
    seed: int = 0,
) -> Maps:
    """Fit both methods, and draw the maps over the conditions `x` and `y`.

    Args:
        conditions: A row for each test. Columns other than `x` and `y` are drawn as slices.
        losses: What `mass_balance` returns.
        x, y: The conditions on the two axes.
        log: The conditions to draw and model on a log scale.
        wastage: Two thresholds on the total loss; by default its tertiles among the tests.
        synergy: Two thresholds on ΔKw / ΔKc; by default 0.1 and 1.
        suggest: How many tests to suggest.
        clusters, kernel: K and the SVM's kernel, for `ClusterMap`.
        unit: Of the losses, for labels.
        confirmed: The positions of tests that are known to be no slips.
        seed: Fixes the clusters and the suggestions.

    Example:
        >>> import pandas as pd
        >>> from botorch_galvanic.tribocorrosion import draw_maps, mass_balance
        >>> tests = pd.DataFrame({"load": [1, 1, 9, 9], "pH": [3, 9, 3, 9]})
        >>> losses = mass_balance([1, 1, 8, 9], [2, 0.3, 3, 0.4])
        >>> list(draw_maps(tests, losses, "load", "pH", kernel="linear", suggest=0).figures)[:2]
        ['mechanism', 'wastage']
    """
    tests, wear, corrosion = checked_tests(conditions, losses["Kw"], losses["Kc"])
    if column_mask([x, y], list(tests.columns), "x or y").sum() < 2:
        raise ValueError(f"x and y must be two different conditions, but both are {x!r}.")
    if tests.shape[1] > MOST_CONDITIONS:
        raise ValueError(f"{tests.shape[1]} conditions are past the limit of {MOST_CONDITIONS}.")
    synergy = accounting.checked_thresholds(
        accounting.SYNERGY_LIMITS if synergy is None else synergy, "synergy"
    )
    regime_map = RegimeMap(log_conditions=log or "auto", seed=seed)
    regime_map.fit(tests, wear, corrosion, confirmed=confirmed)
    kept = ~np.isin(np.arange(len(tests)), regime_map.suspects_)
    sound, wear, corrosion = tests[kept], wear[kept], corrosion[kept]
    tertiles = [float(f"{value:.3g}") for value in np.quantile(wear + corrosion, [1 / 3, 2 / 3])]
    wastage = accounting.checked_thresholds(tertiles if wastage is None else wastage, "wastage")
    cluster_map = ClusterMap(clusters, kernel=kernel, seed=seed).fit(sound, wear, corrosion)
    proposed = _rounded(regime_map.suggest(suggest), tests) if suggest else tests[:0]

    def mechanism(grid: pd.DataFrame) -> tuple[pd.Series, pd.Series]:
        table = regime_map.predict_table(grid)
        return table["regime"], table["probability"]

    def of_all_tests(labels: np.ndarray) -> np.ndarray:
        padded = np.full(len(tests), SET_ASIDE, dtype=object)
        padded[kept] = labels
        return padded

    # The slips are out by now, and no other test may be left out of a map without being named.
    everyone = np.ones(len(sound), dtype=bool)
    template = Surrogate(log_inputs=log or "auto", log_output=False, seed=seed)
    total = without_zeros(wear + corrosion)
    loss = clone(template).set_params(log_output=True)
    scatter = min(regime_map.scatter_, MOST_SCATTER)
    loss.fit(sound, total, y_sd=scatter * total, confirmed=everyone, ensemble=False)
    maps: dict[str, tuple[Classifier, Sequence[str], np.ndarray]] = {
        "mechanism": (mechanism, accounting.REGIMES, accounting.regime(wear, corrosion)),
        "wastage": (
            lambda grid: (accounting.wastage(loss.predict(grid), wastage), None),
            accounting.WASTAGES,
            accounting.wastage(wear + corrosion, wastage),
        ),
    }
    if {"ΔKw", "ΔKc"} <= set(losses):
        classify, observed = _synergy_map(template, sound, losses[kept], synergy, scatter)
        maps["synergy"] = (classify, accounting.SYNERGIES, observed)
    names = list(cluster_map.classes_)
    members = cluster_map.classes_[cluster_map.labels_]
    maps["cluster map"] = (lambda grid: (cluster_map.predict(grid), None), names, members)

    slicer = Slicer(tests, x, y, log)
    figures: dict[str, go.Figure] = {}
    for name, (classify, classes, observed) in maps.items():
        stars = proposed if name == "mechanism" else None
        colours = CLUSTER_COLOURS if name == "cluster map" else ()
        figures |= slicer.figures(name, classify, classes, of_all_tests(observed), stars, colours)
    labelled = losses.set_axis(tests.index).assign(cluster=of_all_tests(members))
    figures["clusters"] = cluster_plot(labelled[kept], names, accounting.REGIME_LIMITS, unit)
    figures["selection"] = selection_plot(cluster_map.selection_, cluster_map.n_clusters_)
    suggestions = (
        regime_map.predict_table(proposed).round({"probability": 2}) if suggest else proposed
    )
    everything = pd.concat([tests, labelled], axis=1)
    return Maps(everything, regime_map, cluster_map, suggestions, figures, wastage, synergy, unit)


def _synergy_map(
    template: Surrogate,
    tests: pd.DataFrame,
    losses: pd.DataFrame,
    thresholds: Sequence[float],
    scatter: float,
) -> tuple[Classifier, np.ndarray]:
    """The map, and each test's class.

    ΔKw and ΔKc are fitted as shares of the four losses that they come from. That keeps their signs
    and their ratio, and gives every test about the same scatter. That is at least the relative
    `scatter` of one loss, which the losses themselves show better than their differences do.
    """
    parts, extras = (losses[names].to_numpy() for names in (["Kw", "Kc"], ["ΔKw", "ΔKc"]))
    sizes = np.hypot(parts, parts - extras).T
    whole = without_zeros(np.hypot(*sizes))
    shares, noises = extras.T / whole, scatter * np.sqrt(np.mean((sizes / whole) ** 2, axis=1))
    everyone = np.ones(len(tests), dtype=bool)
    fits = [
        fit_noisy(template, tests, *part, everyone) for part in zip(shares, noises, strict=True)
    ]
    models, scatter = [model for model, _ in fits], math.hypot(*(noise for _, noise in fits))

    def classify(grid: pd.DataFrame) -> tuple[np.ndarray, None]:
        means, sds = np.swapaxes([model.predict(grid, return_std=True) for model in models], 0, 1)
        doubt = np.maximum(np.hypot(*sds), scatter)
        return accounting.synergy(means[0], means[1], thresholds, 2 * doubt), None

    return classify, accounting.synergy(shares[0], shares[1], thresholds, 2 * scatter)


def _rounded(batch: pd.DataFrame, tests: pd.DataFrame) -> pd.DataFrame:
    """Setpoints of about three digits, inside the range of the tests."""

    def setpoints(values: pd.Series) -> pd.Series:
        low, high = tests[values.name].agg(["min", "max"])
        sizes = np.minimum(values if low > 0 else np.full(len(values), np.inf), high - low)
        digits = 2 - np.floor(np.log10(sizes)).astype(int)
        return pd.Series(map(round, values, digits)).clip(low, high) + 0.0  # No "-0.0".

    return batch.apply(setpoints)
