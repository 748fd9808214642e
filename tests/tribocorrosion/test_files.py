from functools import partial

import numpy as np
import pandas as pd
import pytest

from botorch_galvanic.io import read_table, write_table
from botorch_galvanic.tribocorrosion import draw_maps, example_tests, map_file, mass_balance, slices
from tests.browser import opened

TESTS = example_tests(12)
quick = partial(map_file, x="load", y="potential", kernel="linear")


def mapped(folder, table, **options):
    return quick(write_table(table, folder / "tests.csv"), out=folder / "maps", **options)


@pytest.fixture
def coarse(monkeypatch):
    """For tests that look at no pixel."""
    monkeypatch.setattr(slices, "PIXELS", 400)


@pytest.fixture(scope="module")
def result(tmp_path_factory):
    return mapped(tmp_path_factory.mktemp("example"), TESTS)


def test_clusters_have_colours_of_their_own(result):
    def colours(name):
        return {
            t.name: t.marker.color for t in result.maps.figures[name].data if t.type == "scatter"
        }

    assert colours("clusters") == colours("cluster map")
    assert not set(colours("clusters").values()) & set(colours("mechanism").values())


def test_the_page_and_the_suggestions_are_written(result):
    names = ["mechanism", "wastage", "synergy", "cluster map", "clusters", "selection"]
    assert list(result.maps.figures) == names
    assert "These tests are synthetic" in result.page.read_text(encoding="utf-8")
    suggested = read_table(result.suggestions_file)
    assert list(suggested) == ["load (N)", "potential (V)", "regime", "probability"]
    assert suggested["load (N)"].between(*TESTS["load (N)"].agg(["min", "max"])).sum() == 4
    assert "Mapped 12 tests" in result.summary


def test_the_drawn_map_is_the_models(result):
    for layer in result.maps.figures["mechanism"].select_traces({"type": "heatmap"}):
        rows, columns = np.nonzero(np.isfinite(layer.z))
        points = np.c_[layer.x[columns], layer.y[rows]][::50]
        (name,) = set(result.maps.regime_map.predict(points))
        assert f": {name}," in layer.hovertemplate


@pytest.mark.usefixtures("coarse")
def test_the_page_works_offline_and_names_stay_text(tmp_path):
    name = "=<img src=x onerror=alert(1)><b>load</b>"
    TESTS.rename(columns={"load (N)": name}).to_csv(tmp_path / "tests.csv", index=False)
    found = quick(tmp_path / "tests.csv", x=name, log=[name], out=tmp_path)
    assert found.suggestions_file.read_text(encoding="utf-8-sig").startswith("'=")
    with opened(found.page) as page:
        assert page.locator(".js-plotly-plot").count() == 6
        assert (
            page.locator(".js-plotly-plot").first.locator(".plot .point, .overplot .point").count()
            == 12 + 4
        )
        assert page.locator("img").count() == 0
        assert page.locator(".xtitle").first.text_content() == name


@pytest.mark.usefixtures("coarse")
def test_a_spreadsheets_csv_gives_the_same_result(result, tmp_path):
    text = TESTS.iloc[:, :4].rename(columns=str.upper).to_csv(sep=";", decimal=",", index=False)
    (tmp_path / "tests.csv").write_text(f"Pin on disk\n\n{text}\n;;;;;;\n", encoding="utf-16")
    again = quick(tmp_path / "tests.csv", out=tmp_path).maps.suggestions
    assert again.to_numpy().tolist() == result.maps.suggestions.to_numpy().tolist()


@pytest.mark.usefixtures("coarse")
def test_losses_from_a_total_and_a_charge_in_other_units(tmp_path):
    table = TESTS[["load (N)", "potential (V)"]].copy()
    table["Kwc (µg)"] = 1000 * (TESTS["Kw (mg)"] + TESTS["Kc (mg)"])
    table["Q (mC)"] = TESTS["Kc (mg)"] * 96485.33 / 12
    table["Kwo (mg)"] = TESTS["Kwo (mg)"]
    maps = mapped(
        tmp_path, table, charge="Q", equivalent_weight=12, wastage=(50, 90), suggest=0
    ).maps
    assert maps.tests["Kw"].tolist() == pytest.approx(1000 * TESTS["Kw (mg)"], rel=1e-4)
    extra = 1000 * (TESTS["Kw (mg)"] - TESTS["Kwo (mg)"])
    assert maps.tests["ΔKw"].tolist() == pytest.approx(extra, abs=0.01)
    assert (maps.unit, maps.wastage) == ("µg", (50, 90)) and "synergy" not in maps.figures


@pytest.mark.usefixtures("coarse")
def test_units_in_cells_are_converted_and_unknown_ones_left_alone(tmp_path):
    table = with_cell("potential (V)", "250 mV").iloc[:, :4]
    table.columns = [name.replace("(N)", "(kgf)").replace("mg", "mg/rev") for name in table]
    tests = mapped(tmp_path, table, suggest=0).maps.tests
    assert tests["potential (V)"].iloc[2] == pytest.approx(0.25)
    assert tests["Kw"].tolist() == TESTS["Kw (mg)"].tolist()


@pytest.mark.usefixtures("coarse")
def test_five_tests_with_zeros(tmp_path):
    table = pd.DataFrame({"load": [1, 1, 9, 9, 5], "potential": [0, 1, 0, 1, 0.5]})
    table = table.assign(Kw=[0, 0, 4, 4, 2], Kc=[0, 3, 0, 2, 1], Kwo=0, Kco=0)
    maps = mapped(tmp_path, table, kernel=None, suggest=0).maps
    assert maps.regime_map.predict([[1, 1], [9, 0]]).tolist() == ["corrosion", "wear"]
    assert maps.suggestions.empty


@pytest.mark.usefixtures("coarse")
def test_further_conditions_are_sliced_with_every_test_drawn_once():
    conditions = TESTS[["load (N)", "potential (V)"]].assign(pH=[3, 7] * 6, speed=range(1, 13))
    losses = mass_balance(TESTS["Kw (mg)"], TESTS["Kc (mg)"])
    maps = draw_maps(conditions, losses, *conditions.columns[:2], log=["speed"], kernel="linear")
    titles = {"pH": ["3", "7"], "speed": ["1", "3.46", "12"]}
    for name, levels in titles.items():
        figure = maps.figures[f"mechanism by {name}"]
        assert [note.text for note in figure.layout.annotations] == [
            f"{name} = {v}" for v in levels
        ]
        drawn = figure.select_traces({"type": "scatter", "showlegend": False})
        assert sum(len(trace.x) for trace in drawn) == 12 + 4


def with_cell(column, value):
    table = TESTS.astype(object)
    table.loc[2, column] = value
    return table


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (with_cell("Kc (mg)", -1), {}, r"tests.csv.*row 4.*Kc \(mg\).*negative"),
        (with_cell("Kwo (mg)", None), {}, r"row 4.*Kwo \(mg\).*empty"),
        (with_cell("load (N)", "high"), {}, r"row 4.*load \(N\).*not a number"),
        (TESTS.assign(**{"load (N)": 5}), {}, r"'load \(N\)' is 5 in every test"),
        (TESTS.drop(columns="Kw (mg)"), {}, "no column 'Kw'"),
        (TESTS.rename(columns={"Kc (mg)": "Kc (mm3)"}), {}, r"Kc \(mm3\)"),
        (TESTS, {"y": "speed"}, "no column 'speed'"),
        (TESTS, {"y": "LOAD"}, "two different conditions"),
        (TESTS, {"log": ["potential"]}, "must be positive"),
        (TESTS, {"synergy": (2, 1)}, "synergy thresholds"),
        (TESTS, {"suggest": -1}, "number of tests"),
        (TESTS.assign(Q=1), {"charge": "Q"}, "equivalent_weight="),
        (TESTS.assign(Q=1), {"charge": "Q", "wear": "Q2"}, "no column 'Q2'"),
        (TESTS.iloc[:, :2].assign(Kw=1, charge=1), {"equivalent_weight": 9}, "unit of mass"),
    ],
)
def test_bad_input_is_named_and_nothing_is_written(tmp_path, table, options, message):
    with pytest.raises(ValueError, match=message):
        mapped(tmp_path, table, **options)
    assert not (tmp_path / "maps").exists()


def test_results_typed_into_the_suggestions_are_not_overwritten(tmp_path):
    tests = write_table(TESTS, tmp_path / "tests.csv")
    first = quick(tests, out=tmp_path, suggest=0).suggestions_file
    assert quick(tests, out=tmp_path, suggest=0).suggestions_file == first
    edited = write_table(TESTS, first).read_bytes()
    for source in (first, tests):
        assert quick(source, out=tmp_path, suggest=0).suggestions_file.stem == "suggested_tests_2"
    assert first.read_bytes() == edited


def test_a_word_after_a_unit_does_not_hide_it(tmp_path, result):
    table = TESTS.assign(**{"Kc (µg) mean": 1e3 * TESTS["Kc (mg)"]}).drop(columns="Kc (mg)")
    found = mapped(tmp_path, table, corrosion="Kc (µg) mean", suggest=0)
    assert found.summary.splitlines()[0] == result.summary.splitlines()[0]
    assert found.notes[0].startswith("Read load (N) ")
    with pytest.raises(ValueError, match="'x1000' may change"):
        mapped(tmp_path, TESTS.rename(columns={"Kc (mg)": "Kc x1000 (mg)"}), corrosion="Kc x1000")
    with pytest.raises(ValueError, match="2700 g/cm3 is no possible density"):
        mapped(tmp_path, TESTS, density=2700)


def test_a_constant_condition_is_refused_by_file_and_column(tmp_path):
    with pytest.raises(ValueError, match=r"tests\.csv: The condition 'load \(N\)' is 2"):
        mapped(tmp_path, TESTS.assign(**{"load (N)": 2}))


def test_tests_that_all_add_loss_give_no_antagonistic_region():
    rng = np.random.default_rng(0)
    load, potential = (a.ravel() for a in np.meshgrid([1, 2, 5, 10, 20], np.linspace(-0.6, 0.6, 5)))
    wear, corrosion = [0.1 * load, 0.3 * np.exp(4 * potential)] * rng.lognormal(0, 0.1, (2, 25))
    tests = pd.DataFrame({"load": load, "potential": potential, "pH": rng.choice([3, 7, 9], 25)})
    losses = mass_balance(wear, corrosion, pure_wear=0.7 * wear, pure_corrosion=0.5 * corrosion)
    maps = draw_maps(tests, losses, "load", "potential", kernel="linear", suggest=0)
    assert "antagonistic" not in maps.figures["synergy"].to_json()


@pytest.mark.usefixtures("coarse")
def test_volumes_with_a_density_give_the_masses_map(tmp_path):
    table = TESTS[["load (N)", "potential (V)"]].copy()
    table["Total (mm³)"] = (TESTS["Kw (mg)"] + TESTS["Kc (mg)"]) / 8
    table["Charge (C)"] = TESTS["Kc (mg)"] * 96.48533 / 25
    table["Kwo (mg)"] = TESTS["Kwo (mg)"]
    with pytest.raises(ValueError, match="give the metal's `density=`"):
        mapped(tmp_path, table, equivalent_weight=25)
    maps = mapped(tmp_path, table, equivalent_weight=25, density=8, suggest=0).maps
    assert maps.unit == "mm³"
    np.testing.assert_allclose(8 * maps.tests["Kc"], TESTS["Kc (mg)"], rtol=1e-5)
    extra = TESTS["Kw (mg)"] - TESTS["Kwo (mg)"]
    np.testing.assert_allclose(8 * maps.tests["ΔKw"], extra, atol=1e-6)


@pytest.fixture(scope="module")
def duplicates(tmp_path_factory):
    """Nothing corrodes at -1 V. At 0.5 V, corrosion is nearly all of the total."""
    load, volts = (
        np.repeat(axis.ravel(), 2) for axis in np.meshgrid([2, 5, 10, 20], [-1, -0.5, 0, 0.5])
    )
    pure, corrosion = 0.04 * load, np.where(volts > -1, 0.3 * np.exp(4 * volts) * load**0.5, 0)
    losses = [pure * (2 + volts) + corrosion, corrosion, pure, 0.02 * corrosion]
    scattered = losses * np.random.default_rng(0).lognormal(0, 0.08, (4, 32))
    scattered[0, 24:26] = scattered[1, 24:26] * [0.95, 1.2]
    table = pd.DataFrame(np.c_[load, volts, scattered.T].astype(object))
    table.columns = ["load", "potential", "Kwc", "Kc", "Kwo", "Kco"]
    table.loc[32] = ["Mean", *table.iloc[:, 1:].mean()]
    return mapped(tmp_path_factory.mktemp("duplicates"), table, suggest=0)


def test_a_loss_that_scatter_makes_negative_is_a_measurement(duplicates):
    test = duplicates.maps.tests.loc[26]
    assert test["Kw"] == pytest.approx(-0.05 * test["Kc"]) and test["regime"] == "corrosion"
    assert "Mapped 32 tests" in duplicates.summary


def test_a_loss_below_zero_is_drawn_on_the_axis(duplicates):
    traces = duplicates.maps.figures["clusters"].data
    assert min(min(*trace.x, *trace.y) for trace in traces) == 0


def test_a_summary_row_is_no_test(duplicates):
    assert "Left out as a summary: row 34." in duplicates.summary
    assert "Left out as a summary: row 34." in duplicates.page.read_text(encoding="utf-8")


def test_no_synergy_class_is_named_where_nothing_corrodes(duplicates):
    drawn = {-1: set(), 0: set()}
    for layer in duplicates.maps.figures["synergy"].select_traces({"type": "heatmap"}):
        for volts, names in drawn.items():
            if np.isfinite(layer.z[np.abs(layer.y - volts).argmin()]).any():
                names.add("no measurable interaction" in layer.hovertemplate)
    assert drawn == {-1: {True}, 0: {False}}


@pytest.mark.parametrize("seed", [0, 4])
def test_few_tests_show_no_interaction_where_the_scatter_hides_it(seed):
    """Below -0.45 V the example's interaction is smaller than its scatter."""
    tests = example_tests(14, seed=seed)
    parts = dict(
        zip(("wear", "corrosion", "pure_wear", "pure_corrosion"), tests.columns[2:6], strict=True)
    )
    losses = mass_balance(**{part: tests[column] for part, column in parts.items()})
    maps = draw_maps(tests.iloc[:, :2], losses, *tests.columns[:2], kernel="linear", suggest=0)
    for layer in maps.figures["synergy"].select_traces({"type": "heatmap"}):
        is_drawn = np.isfinite(layer.z[layer.y < -0.45][:, layer.x > 5]).any()
        assert is_drawn == ("no measurable interaction" in layer.hovertemplate)


def test_replicates_that_disagree_are_both_visible(duplicates):
    at_one_place = [
        (trace.name, size)
        for trace in duplicates.maps.figures["mechanism"].select_traces({"showlegend": False})
        if trace.type == "scatter"
        for x, y, size in zip(trace.x, trace.y, trace.marker.size, strict=True)
        if (x, y) == (2, 0.5)
    ]
    assert at_one_place == [("corrosion-wear", 22), ("corrosion", 10)]


@pytest.mark.usefixtures("coarse")
def test_a_slip_is_named_until_it_is_confirmed(tmp_path):
    table = example_tests(25)
    table.loc[7, "Kw (mg)"] *= 10
    result = mapped(tmp_path, table, suggest=0)
    assert "Mapped 24 tests" in result.summary and "Row 9 is set aside" in result.summary
    assert "Tests to check" in result.page.read_text(encoding="utf-8")
    assert "set aside" in result.maps.figures["wastage"].to_json()
    assert "Mapped 25 tests" in mapped(tmp_path, table.iloc[:, :4], suggest=0, confirm=[9]).summary
    with pytest.raises(ValueError, match="row 90 holds none"):
        mapped(tmp_path, table, confirm=[90])
