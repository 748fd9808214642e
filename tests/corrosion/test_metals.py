import pandas as pd
import pytest

from botorch_galvanic.corrosion.metals import METALS, known_metal, metal_named, rest_doubt
from tests.io.test_real_files import FOLDER

NAMES = {
    "aluminium": ["Aluminum alloy", "AA7075-T6", "al7075_a", "6061-T6", "5083", "Al"],
    "magnesium": ["AE44", "AZ31B", "Mg"],
    "zinc": ["zinc-plated steel", "galvanized steel", "zinc_nickel", "Zn-Ni"],
    "steel": ["mild_steel", "carbon steel", "AISI4340", "AISI 1018", "HY-80", "cast iron"],
    "stainless steel": ["stainless", "316L", "AISI 304", "steel316", "SS316", "A4 stainless bolt"],
    "nickel": ["alloy625", "Inconel 718", "Monel 400"],
    "copper-nickel": ["90-10 Cu-Ni", "copper-nickel", "CuNi10"],
    "bronze": ["aluminium bronze", "Nickel Aluminum Bronze"],
    "titanium": ["Ti-6Al-4V", "titanium"],
    "graphite": ["CFRP", "carbon fibre"],
}


@pytest.mark.parametrize("metal", NAMES)
def test_usual_names_find_their_metal(metal):
    assert {known_metal(name).name for name in NAMES[metal]} == {metal}


def test_each_metal_answers_to_its_own_name_and_may_rest_at_its_place_in_the_series():
    for name, metal in METALS.items():
        assert metal_named(name) is metal
        assert not any(rest_doubt(metal, potential) for potential in metal.series)


@pytest.mark.parametrize("name", ["anode", "panel 3", "final", "coating", ""])
def test_a_name_that_says_no_metal_is_refused_with_the_list(name):
    with pytest.raises(ValueError, match="names none of these metals: aluminium"):
        known_metal(name)


def test_magnesium_cannot_pass_for_aluminium():
    assert "aluminium rests between" in rest_doubt(METALS["aluminium"], -1.55)


@pytest.mark.skipif(not FOLDER.is_dir(), reason="the data files are not here")
def test_every_alloy_of_the_published_series_may_rest_where_it_is_listed():
    series = pd.read_csv(FOLDER.parent / "tables" / "galvanic_series.csv")
    for name, potential in series.itertuples(index=False):
        assert not rest_doubt(known_metal(name), potential), name
