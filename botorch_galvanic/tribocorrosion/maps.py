"""Every map of one set of tests, with the next tests to run."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from botorch_galvanic.learning import Surrogate
from botorch_galvanic.learning.tables import column_mask
from botorch_galvanic.report.regimes import cluster_plot, selection_plot
from botorch_galvanic.tribocorrosion import accounting
from botorch_galvanic.tribocorrosion.checks import checked_tests
from botorch_galvanic.tribocorrosion.cluster_map import ClusterMap
from botorch_galvanic.tribocorrosion.ratio import without_zeros
from botorch_galvanic.tribocorrosion.regime_map import RegimeMap
from botorch_galvanic.tribocorrosion.slices import Classifier, Slicer

MOST_CONDITIONS = 8


@dataclass(frozen=True)
class Maps:
    """What `draw_maps` found.

    `figures` holds "mechanism", "wastage", "synergy" (given ΔKw and ΔKc), "cluster map",
    "clusters" and "selection". With four or more conditions a map is "mechanism by pH", and so on.
    """

    tests: pd.DataFrame
    regime_map: RegimeMap
    cluster_map: ClusterMap
    suggestions: pd.DataFrame
    figures: dict[str, go.Figure]
    wastage: tuple[float, float]
    synergy: tuple[float, float]
    unit: str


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
    seed: int = 0,
) -> Maps:
    """Fit both methods, and draw the maps over the conditions `x` and `y`.

    Args:
        conditions: A row for each test. Columns other than `x` and `y` are drawn as slices.
        losses: What `mass_balance` returns.
        log: The conditions to draw and model on a log scale.
        wastage: Two thresholds on the total loss; by default its tertiles among the tests.
        synergy: Two thresholds on ΔKw / ΔKc; by default 0.1 and 1.
        suggest: How many tests to suggest.
        clusters, kernel: K and the SVM's kernel, for `ClusterMap`.
        unit: Of the losses, for labels.
    """
    tests, wear, corrosion = checked_tests(conditions, losses["Kw"], losses["Kc"])
    if column_mask([x, y], list(tests.columns), "x or y").sum() < 2:
        raise ValueError(f"x and y must be two different conditions, but both are {x!r}.")
    if tests.shape[1] > MOST_CONDITIONS:
        raise ValueError(f"{tests.shape[1]} conditions are past the limit of {MOST_CONDITIONS}.")
    total = wear + corrosion
    tertiles = [float(f"{value:.3g}") for value in np.quantile(total, [1 / 3, 2 / 3])]
    wastage = accounting.checked_thresholds(tertiles if wastage is None else wastage, "wastage")
    synergy = accounting.checked_thresholds(
        accounting.SYNERGY_LIMITS if synergy is None else synergy, "synergy"
    )
    scales = log or "auto"
    cluster_map = ClusterMap(clusters, kernel=kernel, seed=seed).fit(tests, wear, corrosion)
    regime_map = RegimeMap(log_conditions=scales, seed=seed).fit(tests, wear, corrosion)
    proposed = _rounded(regime_map.suggest(suggest), tests) if suggest else tests[:0]

    def mechanism(grid: pd.DataFrame) -> tuple[pd.Series, pd.Series]:
        table = regime_map.predict_table(grid)
        return table["regime"], table["probability"]

    def smoothed(values: np.ndarray, size: np.ndarray, logarithmic: bool = False) -> Surrogate:
        """A GP of `values`, whose scatter is the tests' usual share of `size`."""
        model = Surrogate(log_inputs=scales, log_output=logarithmic, seed=seed)
        return model.fit(tests, values, y_sd=min(regime_map.scatter_, 0.2) * without_zeros(size))

    loss = smoothed(without_zeros(total), total, logarithmic=True)
    maps: dict[str, tuple[Classifier, Sequence[str], np.ndarray]] = {
        "mechanism": (mechanism, accounting.REGIMES, accounting.regime(wear, corrosion)),
        "wastage": (
            lambda grid: (accounting.wastage(loss.predict(grid), wastage), None),
            accounting.WASTAGES,
            accounting.wastage(total, wastage),
        ),
    }
    if {"ΔKw", "ΔKc"} <= set(losses):
        extras = losses[["ΔKw", "ΔKc"]].to_numpy().T
        # On a linear scale, small positive losses would dip below zero and look antagonistic.
        by_wear, by_corrosion = (
            smoothed(extra, np.hypot(part, part - extra), logarithmic=bool(extra.min() > 0))
            for extra, part in zip(extras, (wear, corrosion), strict=True)
        )
        maps["synergy"] = (
            lambda grid: (
                accounting.synergy(by_wear.predict(grid), by_corrosion.predict(grid), synergy),
                None,
            ),
            accounting.SYNERGIES,
            accounting.synergy(extras[0], extras[1], synergy),
        )
    names = list(cluster_map.classes_)
    members = cluster_map.classes_[cluster_map.labels_]
    maps["cluster map"] = (lambda grid: (cluster_map.predict(grid), None), names, members)

    slicer = Slicer(tests, x, y, log)
    figures: dict[str, go.Figure] = {}
    for name, drawing in maps.items():
        figures |= slicer.figures(name, *drawing, proposed if name == "mechanism" else None)
    labelled = losses.set_axis(tests.index).assign(cluster=members)
    figures["clusters"] = cluster_plot(labelled, names, accounting.REGIME_LIMITS, unit)
    figures["selection"] = selection_plot(cluster_map.selection_, cluster_map.n_clusters_)
    suggestions = (
        regime_map.predict_table(proposed).round({"probability": 2}) if suggest else proposed
    )
    everything = pd.concat([tests, labelled], axis=1)
    return Maps(everything, regime_map, cluster_map, suggestions, figures, wastage, synergy, unit)


def _rounded(batch: pd.DataFrame, tests: pd.DataFrame) -> pd.DataFrame:
    """Setpoints of about three digits, inside the range of the tests."""

    def setpoints(values: pd.Series) -> pd.Series:
        low, high = tests[values.name].agg(["min", "max"])
        sizes = np.minimum(values if low > 0 else np.full(len(values), np.inf), high - low)
        digits = 2 - np.floor(np.log10(sizes)).astype(int)
        return pd.Series(map(round, values, digits)).clip(low, high) + 0.0  # No "-0.0".

    return batch.apply(setpoints)
