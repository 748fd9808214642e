"""The maps as one offline HTML page."""

from collections.abc import Iterator, Sequence

import pandas as pd

from botorch_galvanic.io.units import with_unit
from botorch_galvanic.report.page import Block, Section, render_page
from botorch_galvanic.tribocorrosion.accounting import NO_LOSS
from botorch_galvanic.tribocorrosion.maps import Maps


def map_page(
    maps: Maps, title: str = "Tribocorrosion maps", notice: str = "", basis: Section | None = None
) -> str:
    """The HTML of the maps, the suggested tests, the clusters and the validation.

    Args:
        maps: What `draw_maps` returns.
        title: The page's heading.
        notice: A sentence to show under it.
        basis: A last section, on how the page was made.

    Example:
        >>> import pandas as pd
        >>> from botorch_galvanic.tribocorrosion import draw_maps, map_page, mass_balance
        >>> tests = pd.DataFrame({"load": [1, 1, 9, 9], "pH": [3, 9, 3, 9]})
        >>> losses = mass_balance([1, 1, 8, 9], [2, 0.3, 3, 0.4])
        >>> html = map_page(draw_maps(tests, losses, "load", "pH", kernel="linear", suggest=0))
    """
    sections = [
        *([Section("Tests to check", _slips(maps))] if len(maps.slips) else []),
        Section("Mechanism", list(_mechanism(maps))),
        Section("Next tests", _next_tests(maps)),
        Section("Wastage", _wastage(maps)),
        Section("Synergy", _synergy(maps)),
        Section("Clusters", _clusters(maps)),
        Section("Validation", _validation(maps)),
        Section("Tests", [_listed(maps.tests, maps.unit)]),
        *filter(None, [basis]),
    ]
    return render_page(title, sections, notice=notice)


def _figures(maps: Maps, name: str) -> Sequence[Block]:
    return [figure for key, figure in maps.figures.items() if key.startswith(name)]


def _listed(tests: pd.DataFrame, unit: str) -> pd.DataFrame:
    """With the losses' unit, and the rows' numbers in their file if they come from one."""
    losses = ("Kw", "Kc", "Kwc", "ΔKw", "ΔKc")
    tests = tests.rename(columns={name: with_unit(name, unit) for name in losses})
    return tests.reset_index(allow_duplicates=True) if tests.index.name else tests


def _slips(maps: Maps) -> list[Block]:
    return [
        "These tests are far out of line with the others, as a mistyped loss would be. They are "
        "set aside, and drawn as crosses. Correct each one, or confirm it, and map again.",
        _listed(maps.slips.drop(columns="cluster"), maps.unit),
    ]


def _mechanism(maps: Maps) -> Iterator[Block]:
    yield (
        "The regime follows the ratio of corrosion to wear, Kc/Kw: wear up to 0.1, wear-corrosion "
        "up to 1, corrosion-wear up to 10, and corrosion beyond. The paler the map, the less sure "
        "it is. Each symbol is a test, in the colour of the regime that it measured. "
        "Replicates that disagree are drawn one behind the other."
    )
    if maps.regime_map.tests_.shape[1] > 2:
        yield (
            "Each panel is a slice, with any further conditions at their medians. "
            "A test is drawn on the slice nearest to it."
        )
    if blank := (maps.tests["regime"] == NO_LOSS).sum():
        yield f"Tests that lost nothing ({blank}) have no ratio. They are crosses, and not fitted."
    if below := (maps.tests[["Kw", "Kc"]] < 0).any(axis=1).sum():
        yield (
            f"In {below} of the tests, scatter has carried a loss a little below zero. "
            "That loss counts as too small to measure."
        )
    yield from _figures(maps, "mechanism")


def _next_tests(maps: Maps) -> list[Block]:
    if maps.suggestions.empty:
        return ["None were asked for."]
    return [
        "These tests, the stars on the mechanism map, would do most to settle its boundaries. "
        "Beside each is the regime that the map now expects. Add the results to your table, and "
        "map it again.",
        maps.suggestions,
    ]


def _wastage(maps: Maps) -> list[Block]:
    low, high = (f"{limit:g} {maps.unit}".strip() for limit in maps.wastage)
    return [
        f"The total loss Kw + Kc is low up to {low}, medium up to {high}, and high beyond. Unless "
        "you set them, these thresholds split the tests into thirds: they are not design limits.",
        *_figures(maps, "wastage"),
    ]


def _synergy(maps: Maps) -> list[Block]:
    if not (figures := _figures(maps, "synergy")):
        return ["This map needs the pure-wear and pure-corrosion losses, Kwo and Kco."]
    return [
        "ΔKw is the wear that corrosion adds, and ΔKc the corrosion that wear adds. Their effect "
        "is additive while ΔKw/ΔKc is up to {:g}, additive-synergistic up to {:g}, and synergistic "
        "beyond. It is antagonistic where their sum is negative. The map is grey where they are "
        "too small to tell from the scatter of the tests.".format(*maps.synergy),
        *figures,
    ]


def _clusters(maps: Maps) -> list[Block]:
    model = maps.cluster_map
    settings = ", ".join(f"{name} = {value}" for name, value in model.settings_.items())
    reason = "separates them best" if model.n_clusters is None else "was asked for"
    return [
        "Tests with similar losses are sorted into clusters by K-means, as in Ramachandran's "
        f"method. There are {model.n_clusters_}, because that number {reason}. The silhouette "
        "measures the separation, and the spread within the clusters bends most at "
        f"K = {model.elbow_}. A cluster is named by the regime of its mean, so it can hold tests "
        "of other regimes.",
        maps.figures["selection"],
        maps.figures["clusters"],
        _listed(model.clusters_, maps.unit),
        "The map shows which cluster to expect under any conditions. It is drawn by a support "
        f"vector machine ({settings}).",
        *_figures(maps, "cluster map"),
    ]


def _validation(maps: Maps) -> list[Block]:
    blocks: list[Block] = [
        "Each test is predicted without it or its replicates. In the tables a row is what was "
        "measured, and a column what was predicted. Scatter alone carries tests near a boundary "
        "across it, and a cluster of one test is always missed."
    ]
    for name, model in (("mechanism", maps.regime_map), ("cluster", maps.cluster_map)):
        held = model.cross_validate()
        right = held["observed"] == held["predicted"]
        present = [label for label in model.classes_ if label in held.to_numpy()]
        counts = pd.crosstab(held["observed"], held["predicted"])
        counts = counts.reindex(index=present, columns=present, fill_value=0)
        blocks += [
            f"The {name} map gets {right.sum()} of {len(right)} tests right ({right.mean():.0%}).",
            counts.rename_axis(index="measured", columns=None).reset_index(),
        ]
    return blocks
