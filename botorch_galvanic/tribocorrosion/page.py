"""The maps as one offline HTML page."""

from collections.abc import Iterator, Sequence

import pandas as pd

from botorch_galvanic.report.page import Block, Section, render_page
from botorch_galvanic.tribocorrosion.accounting import NO_LOSS
from botorch_galvanic.tribocorrosion.maps import Maps


def map_page(maps: Maps, title: str = "Tribocorrosion maps", notice: str = "") -> str:
    """The HTML of the maps, the suggested tests, the clusters and the validation."""
    sections = [
        Section("Mechanism", list(_mechanism(maps))),
        Section("Next tests", _next_tests(maps)),
        Section("Wastage", _wastage(maps)),
        Section("Synergy", _synergy(maps)),
        Section("Clusters", _clusters(maps)),
        Section("Validation", _validation(maps)),
        Section("Tests", [maps.tests]),
    ]
    return render_page(title, sections, notice=notice)


def _figures(maps: Maps, name: str) -> Sequence[Block]:
    return [figure for key, figure in maps.figures.items() if key.startswith(name)]


def _mechanism(maps: Maps) -> Iterator[Block]:
    yield (
        "The regime follows the ratio of corrosion to wear, Kc/Kw: wear up to 0.1, wear-corrosion "
        "up to 1, corrosion-wear up to 10, and corrosion beyond. The paler the map, the less sure "
        "it is. Each symbol is a test, in the colour of the regime that it measured."
    )
    if maps.regime_map.tests_.shape[1] > 2:
        yield (
            "Each panel is a slice, with any further conditions at their medians. "
            "A test is drawn on the slice nearest to it."
        )
    if blank := (maps.tests["regime"] == NO_LOSS).sum():
        yield f"Tests that lost nothing ({blank}) have no ratio. They are crosses, and not fitted."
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
        "is additive while ΔKw/ΔKc is up to {:g}, synergistic above {:g}, and antagonistic where "
        "their sum is negative.".format(*maps.synergy),
        *figures,
    ]


def _clusters(maps: Maps) -> list[Block]:
    model = maps.cluster_map
    settings = ", ".join(f"{name} = {value}" for name, value in model.settings_.items())
    reason = "the highest silhouette" if model.n_clusters is None else "as asked"
    return [
        f"Ramachandran's method: K-means groups the standardized losses, here with K = "
        f"{model.n_clusters_} ({reason}; the elbow is at {model.elbow_}). A cluster is named by "
        "the regime of its mean, so it can hold tests of other regimes.",
        maps.figures["selection"],
        maps.figures["clusters"],
        model.clusters_,
        f"A support vector machine ({settings}) spreads the clusters over the conditions.",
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
