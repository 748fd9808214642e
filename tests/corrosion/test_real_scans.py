"""Published curves, instrument files, and an independent lab's scans with known true values."""

from itertools import combinations

import numpy as np
import pytest

from botorch_galvanic.corrosion import (
    Cell,
    ScanWarning,
    fit_anode,
    fit_cathode,
    simulate_scans,
    solve_couple,
    synthetic_scans,
)
from botorch_galvanic.io import read_polarization
from tests.io.test_real_files import FOLDER

pytestmark = pytest.mark.skipif(not FOLDER.is_dir(), reason="the data files are not here")

ON_STAINLESS = ([10.9, 13.6], [153, 26])


def published(name):
    return read_polarization(FOLDER.parent / "curves" / f"{name}.csv")


def scans(names):
    return [read_polarization(FOLDER.parent / "faults" / f"{name}.DTA") for name in names.split()]


def couple(anodes, cathodes, **options):
    return simulate_scans(
        scans(anodes), scans(cathodes), Cell(), 25, 0.6, [1e-5, 1e-4], [0.05, 0.01], **options
    )


def inside(values, interval):
    return np.all((interval[0] <= values) & (values <= interval[1]))


@pytest.mark.parametrize("anode", ["AE44", "AA5083"])
@pytest.mark.parametrize("cathode", ["mild_steel", "AISI4340", "alloy625"])
def test_each_published_cathode_gives_a_current_under_any_film(anode, cathode):
    found = simulate_scans(
        published(anode), published(cathode), Cell(), 25, 0.6, [2e-5, 2e-4, 5e-3], 0.05
    )
    low, high = found.current_interval(0.95)
    assert np.all((low > 0) & (low < found.current) & (found.current < high))


def test_deshpandes_couple_under_a_deep_film():
    curves = published("AE44"), published("mild_steel")
    found = simulate_scans(*curves, Cell(), 25, 0.277, 0.01, 0.01, conductivity=2.5)
    assert found.current == pytest.approx(0.4628, rel=0.005)


@pytest.mark.parametrize("cathode", ["mild_steel", "AISI4340", "alloy625"])
def test_under_a_deep_film_the_curves_apply_as_measured(cathode):
    curves = published("AA5083"), published(cathode)
    found = simulate_scans(*curves, Cell(), 25, 0.6, 5e-3, 0.05, conductivity=5).current
    assert found == pytest.approx(solve_couple(*curves, 5, 5e-3, 0.01, 0.05).current, rel=0.02)


def test_a_given_resistance_is_taken_off_a_curve_that_fits_no_law():
    curves = [published(name).replace(resistance=1e-4) for name in ("AE44", "mild_steel")]
    by_hand = [c.replace(potential=c.potential - 1e-4 * c.current_density) for c in curves]
    found = simulate_scans(*curves, Cell(), 25, 0.277, 0.01, 0.01, conductivity=2.5).current
    assert found == pytest.approx(solve_couple(*by_hand, 2.5, 0.01, 0.01, 0.01).current, rel=0.01)


@pytest.mark.parametrize(
    ("anode", "cathode", "truth"),
    [
        ("al7075_a", "steel316", ON_STAINLESS),
        ("al7075_ohmic", "steel316", ON_STAINLESS),
        ("al7075_a", "steel316_bubbled", ON_STAINLESS),
        ("al7075_a", "steel316 steel316_bubbled", ON_STAINLESS),
        ("al7075_a", "carbon_steel", ([4.7, 8.5], [31, 10])),
        ("al7075_a", "cadmium", ([0.57, 0.94], [0.5, 0.2])),
        ("al7075_a", "titanium", ([1.06, 1.55], [1.7, 0.5])),
        ("al7075_a", "zinc_nickel", ([-0.27, -0.30], [0, 0])),
    ],
)
def test_the_true_values_lie_in_their_intervals(anode, cathode, truth):
    found, (milliamperes, junction) = couple(anode, cathode), np.array(truth)
    assert inside(milliamperes / 1000, found.current_interval())
    assert inside(junction, found.junction_rate_interval())
    assert np.all(np.sign(found.current) == np.sign(milliamperes))
    assert found.junction_rate() == pytest.approx(junction, rel=0.3)


def test_duplicates_that_rest_apart_give_a_current_between_their_own():
    first, both, second = (
        couple(anodes, "steel316").current
        for anodes in ("al7075_a", "al7075_a al7075_b", "al7075_b")
    )
    assert inside(both, (first, second))


def test_the_cell_is_found_from_the_scans():
    found = fit_anode(scans("al7075_a al7075_ohmic"))
    assert [scan.resistance for scan in found.scans] == pytest.approx([12e-4, 50e-4], rel=0.1)
    assert not found.doubts
    found = fit_cathode(scans("steel316 steel316_bubbled"), Cell(), 25, 0.6)
    assert [scan.layer for scan in found.scans] == pytest.approx([6e-4, 3e-4], rel=0.1)
    assert not found.doubts


def test_titanium_is_questioned_as_a_replicate_of_stainless_steel():
    with pytest.raises(ValueError, match=r"^titanium\.DTA: .*same metal"):
        couple("al7075_a", "titanium steel316 steel316_bubbled")
    with pytest.warns(ScanWarning, match="same metal"):
        found = couple("al7075_a", "titanium steel316 steel316_bubbled", accept=True)
    assert list(found.cathode_fit.doubts) == [0]


def test_each_cathode_is_questioned_as_a_replicate_of_each_other():
    curves = scans("steel316 titanium carbon_steel cadmium zinc_nickel")
    for pair in combinations([*curves, published("alloy625"), published("AE44")], 2):
        assert list(fit_cathode(pair, Cell(), 25, 0.6).doubts) == [1]


def test_a_hidden_oxygen_line_asks_for_a_disk():
    assert "rotating disk" in couple("al7075_a", "carbon_steel").messages[0]


def test_a_shoulder_under_a_bent_hydrogen_line_is_found():
    scan = read_polarization(FOLDER / "polcurvefit_gamry.DTA").replace(resistance=0)
    fit, probes = fit_cathode(scan, Cell(), 25, 0.6), np.linspace(-1.4, -0.45, 20)
    assert 0.1 < fit.plateau < 0.3
    assert fit.curve()(probes) == pytest.approx(scan(probes), rel=0.02)


def test_a_plateau_too_high_for_a_still_cell_means_stirring():
    scan = read_polarization(FOLDER / "polcurvefit_plain.txt", area_cm2=1)
    assert "hard stirring" in fit_cathode(scan, Cell(), 25, 0.6).findings[0]
    with pytest.raises(ValueError, match=r"plateau is 7\.\d.* cannot cross that layer"):
        fit_cathode(scan, Cell(diffusion_layer=8e-4), 25, 0.6)


def test_a_measured_active_passive_anode_converges():
    anode = read_polarization(FOLDER / "corrosionR_PD_Framework_version4_3.dta")
    cathode = synthetic_scans(25, 0.6)[1]
    solution = solve_couple(anode, cathode, 5, [1e-5, 1e-3, 5e-2], 0.01, 0.3)
    assert solution.cathodic_current == pytest.approx(solution.current, rel=1e-5)
    assert np.all(np.diff(solution.current) > 0)
    found = simulate_scans(anode, cathode, Cell(), 25, 0.6, 5e-2, 0.01, conductivity=5)
    assert inside(
        solve_couple(anode, cathode, 5, 5e-2, 0.01, 0.01).current, found.current_interval()
    )


def joint(name):
    return read_polarization(FOLDER.parent / "joints" / f"{name}.csv")


@pytest.mark.parametrize(
    ("anode", "cathode", "milliamperes"),
    [("aluminium_anode", "hy80_cathode", 21.9), ("hy80_anode", "cuni_cathode", 0.68)],
)
def test_a_steel_whose_oxygen_line_is_far_ahead_lies_in_its_interval(anode, cathode, milliamperes):
    curves = joint(f"nrl_{anode}"), joint(f"nrl_{cathode}")
    found = simulate_scans(*curves, Cell(), 25, 0.6, 2e-5, 0.05)
    assert inside(milliamperes / 1000, found.current_interval())
