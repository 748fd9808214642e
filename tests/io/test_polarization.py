"""The layouts here are written by the tests, around one synthetic curve."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from botorch_galvanic.io import FileError, read_polarization, write_table

POTENTIAL = np.round(np.arange(-0.8, -0.3, 0.002), 3)


def tafel(potential, rest=-0.5005):
    return 0.1 * (10 ** ((potential - rest) / 0.08) - 10 ** (-(potential - rest) / 0.15))


def rows(form, potential=POTENTIAL, amperes=None):
    amperes = tafel(potential) * 2e-4 if amperes is None else amperes
    points = enumerate(zip(potential, amperes, strict=True))
    return "".join(
        form.format(n=n, E=E, A=A, mA=1e3 * A, j=A / 2, minus=-A) + "\n" for n, (E, A) in points
    )


GAMRY = (
    "EXPLAIN\nTAG\tPOTENTIODYNAMIC\nAREA\tQUANT\t2.000E+000\tSample Area (cm^2)\n"
    "OCVCURVE\tTABLE\t1\n\tPt\tT\tVf\n\t#\ts\tV vs. Ref.\n\t0\t1\t-0.5\nEOC\tQUANT\t-0.5\n"
    "CURVE\tTABLE\t9999\n\tPt\tVf\tIm\tSig\tOver\n\t#\tV vs. Ref.\tA\tV\tbits\n"
    + rows("\t{n}\t{E:.5E}\t{A:.5E}\t9\tok")
    + "EXPERIMENTABORTED\tTOGGLE\tT\n"
)
BIOLOGIC = (
    "EC-Lab ASCII FILE\nNb header lines : 5\nReference electrode : SCE Calomel (0,241 V)\n"
    "Electrode surface area : 2,000 cm²\nmode\tcontrol/V\tEwe/V\t<I>/mA\t<Ece>/V\t\n"
    + rows("2\t9\t{E}\t{mA}\t9").replace(".", ",")
)
CORRWARE = (
    "CORRW ASCII\n    Surface Area:   2\n    Reference Potential:  0\n"
    "  E(Volts)\tI(A/cm2)\tT(Seconds)\nEnd Comments\n" + rows("{E}\t{j}\t{n}")
)
VERSASTUDIO = (
    "<Application>\nName=VersaStudio\n</Application>\nWorking Electrode Area (cm2)=2\n<Segment1>\n"
    "Definition=Segment #, Point #, E(V), I(A), E Applied(V), 0\n"
    + rows("0,{n},{E},{A},9")
    + "</Segment1>\n<Graph1>\nX=1,2\n"
)
NOVA = "Potential applied (V);Time (s);WE(1).Current (A);Current range\n" + rows("{E};{n};{A};1 mA")
CHI = (
    "Feb. 6, 2025   17:35:06\nInstrument Model:  CHI660E\nInit E (V) = -0.8\n\n"
    "Potential/V, Current/A\n\n" + rows("{E}, {minus}")
)


def saved(tmp_path, text, encoding="utf-8"):
    (tmp_path / "scan.txt").write_bytes(text.encode(encoding))
    return tmp_path / "scan.txt"


def plain(tmp_path, potential, density, header="E (V),j (A/m2)\n"):
    return saved(tmp_path, header + rows("{E},{A}", potential, density))


def assert_is_the_curve(curve):
    np.testing.assert_allclose(curve.potential, POTENTIAL, atol=1e-9)
    np.testing.assert_allclose(curve.current_density, tafel(POTENTIAL), rtol=1e-4)


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
@pytest.mark.parametrize(
    ("text", "area", "instrument"),
    [
        (GAMRY, None, "Gamry"),
        (GAMRY.replace(".", ",").replace("vs, Ref,", "vs. Ref."), None, "Gamry"),
        (BIOLOGIC, None, "BioLogic"),
        (CORRWARE, None, "CorrWare"),
        (VERSASTUDIO, None, "VersaStudio"),
        (NOVA, 2, "NOVA"),
        (CHI, 2, "CH Instruments"),
    ],
    ids=lambda value: str(value)[:6],
)
def test_every_make_gives_the_same_curve(tmp_path, text, area, instrument, encoding):
    curve = read_polarization(saved(tmp_path, text.replace("\n", "\r\n"), encoding), area)
    assert_is_the_curve(curve)
    assert curve.instrument == instrument


def test_a_workbook_in_other_units_with_its_reference(tmp_path):
    frame = pd.DataFrame({"J (µA/cm²)": 100 * tafel(POTENTIAL), "E (mV vs. SCE)": 1e3 * POTENTIAL})
    curve = read_polarization(write_table(frame, tmp_path / "scan.xlsx"))
    assert_is_the_curve(curve)
    assert curve.reference == "SCE"


def test_a_reference_labels_the_curve_and_moves_nothing(tmp_path):
    curve = read_polarization(saved(tmp_path, GAMRY), reference="SHE")
    assert_is_the_curve(curve)
    assert curve.reference == "SHE"


@pytest.mark.parametrize("text", [GAMRY, CORRWARE], ids=["amperes", "per area"])
def test_a_given_area_replaces_the_stated_one(tmp_path, text):
    curve = read_polarization(saved(tmp_path, text), area_cm2=4)
    assert curve(-0.4) == pytest.approx(tafel(-0.4) / 2, rel=1e-4)
    assert "replaces the file's 2" in curve.notes[0]


@given(st.integers(0, 1000), st.sampled_from([0.001, 0.005, 0.02]), st.booleans())
def test_unsigned_noisy_currents_get_their_signs(tmp_path_factory, seed, step, downwards):
    rng = np.random.default_rng(seed)
    rest, potential = (
        rng.uniform(-0.6, -0.45),
        np.arange(-0.8, -0.3, step)[:: -1 if downwards else 1],
    )
    noisy = tafel(potential, rest) * rng.normal(1, 0.03, len(potential))
    size = np.abs(noisy + rng.normal(0, 0.002, len(potential)))
    curve = read_polarization(plain(tmp_path_factory.mktemp("scan"), potential, size))
    assert curve.corrosion_potential == pytest.approx(rest, abs=0.004)
    assert curve(-0.75) < 0 < curve(-0.35)


def test_a_coarse_unsigned_table(tmp_path):
    potential = np.arange(-0.625, -0.1, 0.05)
    path = plain(tmp_path, potential, np.abs(tafel(potential)))
    np.testing.assert_allclose(read_polarization(path).current_density, tafel(potential))
    assert read_polarization(path, sign="unsigned")(-0.575) < 0


def test_a_passive_minimum_is_not_taken_for_the_corrosion_potential(tmp_path):
    potential = np.arange(-0.6, 0.8, 0.002)
    active = np.abs(tafel(potential)) / (1 + np.exp((potential + 0.4) / 0.015))
    size = active + 1e-4 * (potential > -0.4) + 10 ** ((potential - 0.75) / 0.05)
    curve = read_polarization(plain(tmp_path, potential, size))
    assert curve.corrosion_potential == pytest.approx(-0.5005, abs=0.002)

    anodic = potential > -0.43
    path = plain(tmp_path, potential[anodic], size[anodic])
    with pytest.raises(FileError, match="--sign"):
        read_polarization(path)
    assert read_polarization(path, sign="anodic").current_density.min() > 0


@pytest.mark.parametrize("written_as", [1, -1])
@pytest.mark.parametrize("branch", [POTENTIAL < -0.51, POTENTIAL > -0.49])
def test_a_single_branch_takes_its_sign_from_its_slope(tmp_path, branch, written_as):
    true = tafel(POTENTIAL[branch])
    curve = read_polarization(plain(tmp_path, POTENTIAL[branch], written_as * np.abs(true)))
    np.testing.assert_allclose(curve.current_density, true)


def test_logarithms_of_the_current(tmp_path):
    logs = np.log10(np.abs(tafel(POTENTIAL)))
    assert_is_the_curve(
        read_polarization(plain(tmp_path, POTENTIAL, logs, "E (V),log|j| (A/m2)\n"))
    )


@pytest.mark.parametrize(
    "order",
    [
        np.r_[np.arange(250), np.arange(248, -1, -1)],
        np.r_[np.full(30, 150), np.arange(250)],
        np.r_[np.arange(150, -1, -1), np.arange(151, 250)],
        np.random.default_rng(0).permutation(250),
    ],
    ids=["return sweep", "hold and step", "two branches from rest", "shuffled"],
)
def test_the_first_sweep(tmp_path, order):
    density = tafel(POTENTIAL[order])
    if len(order) > 400:
        density[250:] *= 5
    assert_is_the_curve(read_polarization(plain(tmp_path, POTENTIAL[order], density)))


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (NOVA, {}, r"--area \(area_cm2=\)"),
        (BIOLOGIC.replace("2,000 cm", "0,001 cm"), {}, "--area"),
        (GAMRY, {"default_area_cm2": 0.5}, "states an area of 2 cm².*--area"),
        (GAMRY, {"area_cm2": -1}, "positive"),
        (GAMRY, {"current_unit": "mA"}, "the file says A"),
        (GAMRY.replace("\tIm\t", "\tVm\t").replace("\tA\t", "\tV\t"), {}, "open-circuit"),
        ("EXPLAIN\nTAG\tEISPOT\nZCURVE\tTABLE\n", {}, "no CURVE table"),
        ("E,I\n" + rows("{E},{A}"), {}, "--current-unit"),
        ("E,I (A)\n" + rows("{E},{A}"), {}, "--potential-unit"),
        (rows("{E},{A}"), {}, "--current-column"),
        ("E (V),j (A/m2)\n-800,1\n-700,2\n-600,3\n", {}, "row 2.*Is the unit mV"),
        ("E (V),j (A/m2)\n1,1\n2,over\n3,3\n", {}, "row 3, column 'j"),
        ("E (V),j (A/m2)\n1,1\n", {}, "3 or more"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_what_cannot_be_known_is_asked_for(tmp_path, text, options, message):
    with pytest.raises(ValueError, match=message):
        read_polarization(saved(tmp_path, text), **options)


def test_a_table_without_a_header_is_read_with_options(tmp_path):
    curve = read_polarization(
        saved(tmp_path, rows("{mA} {E}")),
        2,
        potential_column="column 2",
        current_column="column 1",
        potential_unit="V",
        current_unit="mA",
    )
    assert_is_the_curve(curve)
