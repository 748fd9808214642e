import numpy as np
import pandas as pd
import pytest

from benchmarks.paper.__main__ import main
from benchmarks.paper.data import (
    LINEAR,
    LOG,
    Sizes,
    extrapolation_runs,
    outside_small_box,
    split_runs,
)
from benchmarks.paper.tables import runs_to_reach
from tests.browser import opened


def test_the_quick_run_writes_tables_that_agree_and_a_page_that_works_offline(tmp_path):
    main(["--quick", "--out", str(tmp_path)])
    curves, table_2, table_4, claims = (
        pd.read_csv(tmp_path / f"{name}.csv") for name in ("fig2", "table2", "table4", "claims")
    )
    table_2, table_4 = table_2.set_index("Choice"), table_4.set_index("Choice")

    start = curves[(curves["Runs"] == 20) & (curves["Choice"] != "Our default")]
    assert len(start) == 3
    assert np.ptp(start["Test error"]) < 1e-6
    assert table_2["Runs"].tolist() == [24, 30, 24]
    assert table_4["Runs before"].tolist() == [24, 30, 24, 30]
    assert (table_4["Runs added"] == 40).all()
    assert table_4["Error after"].idxmin() == "Our default"

    after = table_4["Error after"]
    verdict = claims.set_index("Claim")[LOG][
        "Information gain ends with the lower extrapolation error"
    ]
    assert verdict.startswith("Held") == (after["Information gain"] < after["Predictive SD"])

    with opened(tmp_path / "report.html") as page:
        assert page.locator(".js-plotly-plot").count() == 9
        assert "Synthetic data" in page.inner_text(".notice")
        assert "toy sizes" in page.inner_text(".notice")
        films = page.evaluate(
            """[...document.querySelectorAll(".js-plotly-plot")].flatMap(plot =>
                Object.values(plot.layout)
                    .filter(axis => axis.title?.text == "Film thickness (µm)")
                    .map(axis => 10 ** axis.range[1]))"""
        )
        assert len(films) == 2
        assert min(films) > 1000


@pytest.mark.parametrize(("pool", "median_film"), [(LINEAR, 2.5e-3), (LOG, 2.24e-4)])
def test_a_pool_fills_the_small_box_on_its_own_scales(pool, median_film):
    train, test = split_runs(pool, Sizes(train=200, test=52), seed=0)
    runs = pd.concat([train, test])
    assert (len(train), len(test), runs.index.is_unique) == (200, 52, True)
    assert not outside_small_box(runs).any()
    assert runs["film_thickness"].median() == pytest.approx(median_film, rel=0.03)


def test_the_extrapolation_set_lies_at_the_papers_environments():
    runs = extrapolation_runs(Sizes(extrapolation=101), seed=0)
    counts = runs.groupby(["temperature", "chloride"]).size().to_dict()
    assert counts == {(25, 0.6): 26, (35, 1): 25, (35, 3): 25, (35, 5.3): 25}
    assert 0.4 < outside_small_box(runs).mean() < 0.8


@pytest.mark.parametrize(("level", "runs"), [(5, 50), (3, 75), (1.5, 300), (0.5, np.inf)])
def test_runs_are_counted_to_the_first_crossing(level, runs):
    assert runs_to_reach(pd.Series([4, 2, 2, 1], index=[50, 100, 200, 400]), level) == runs
