"""The layouts here are written by the tests, around one synthetic curve."""

import base64
import gzip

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
    with pytest.raises(FileError, match="sign="):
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
        (NOVA, {}, r"area_cm2="),
        (BIOLOGIC.replace("2,000 cm", "0,001 cm"), {}, "area_cm2="),
        (GAMRY, {"default_area_cm2": 0.5}, "states an area of 2 cm².*area_cm2="),
        (GAMRY, {"area_cm2": -1}, "positive"),
        (GAMRY, {"current_unit": "mA"}, "the file says A"),
        (GAMRY.replace("\tIm\t", "\tVm\t").replace("\tA\t", "\tV\t"), {}, "open-circuit"),
        ("EXPLAIN\nTAG\tEISPOT\nZCURVE\tTABLE\n", {}, "no CURVE table"),
        ("E,I\n" + rows("{E},{A}"), {}, "current_unit="),
        ("E,I (A)\n" + rows("{E},{A}"), {}, "potential_unit="),
        (rows("{E},{A}"), {}, "current_column="),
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


UP, DOWN = np.arange(150, 250), np.arange(150, -1, -1)


@pytest.mark.parametrize("noise", [0, 2e-4])
@pytest.mark.parametrize(
    "parts",
    [
        [(np.arange(30, 0, -3), 3), (np.arange(250), 1)],
        [(np.arange(150, 0, -12), 3), (np.arange(250), 1)],
        [(np.arange(220, 249, 2), 3), (np.arange(249, -1, -1), 1)],
        [(np.repeat(np.arange(140, 150), 200), 1e-3), (np.arange(250), 1)],
        [(np.zeros(400, int), 3), (np.arange(250), 1)],
        [(np.repeat(UP, 3), 1), (np.repeat(DOWN, 2), 1)],
        [(DOWN, 1), (np.full(300, 150), 0), (UP, 1)],
        [(UP, 1), (np.arange(249, 150, -8), 3), (DOWN, 1)],
        [(np.arange(230, 250), 1), (np.arange(230, -1, -1), 1)],
        [(DOWN, 1), (np.arange(1, 150), 3), (UP, 1)],
        [(np.arange(250), 1), (np.arange(250), 3)],
    ],
    ids=[
        "transient",
        "ramp from rest",
        "transient before a falling sweep",
        "drift at rest",
        "hold at the start",
        "repeated apex",
        "rest between branches",
        "ramp between branches",
        "short branch first",
        "down and then up",
        "the scan repeated",
    ],
)
def test_nothing_hides_the_sweep_or_its_second_branch(tmp_path, parts, noise):
    """Each part is some positions on the curve, and the factor by which its currents are off."""
    potential = POTENTIAL[np.concatenate([order for order, _ in parts])]
    density = np.concatenate([factor * tafel(POTENTIAL[order]) for order, factor in parts])
    potential = potential + np.random.default_rng(0).normal(0, noise, len(potential))
    curve = read_polarization(plain(tmp_path, potential, density))
    assert curve.potential[[0, -1]] == pytest.approx(POTENTIAL[[0, -1]], abs=0.005)
    assert curve.corrosion_potential == pytest.approx(-0.5005, abs=0.003)
    volts = np.r_[-0.79:-0.52:0.01, -0.48:-0.31:0.01]
    np.testing.assert_allclose(curve(volts), tafel(volts), rtol=0.05)


def test_the_way_back_from_pitting_is_left_out_however_far_it_goes(tmp_path):
    order = np.r_[UP, np.arange(248, -1, -1)]
    density = np.r_[tafel(POTENTIAL[UP]), np.linspace(30, 1, 249)]
    curve = read_polarization(plain(tmp_path, POTENTIAL[order], density))
    np.testing.assert_allclose(curve.current_density, tafel(POTENTIAL[UP]))


def test_the_instruments_own_columns_mark_a_rest_and_a_hold(tmp_path):
    rest = rows("3\t9\t{E}\t0\t9", np.linspace(-0.95, -0.8, 60)).replace(".", ",")
    curve = read_polarization(saved(tmp_path, BIOLOGIC.replace("/V\t\n", f"/V\t\n{rest}")))
    assert_is_the_curve(curve)
    assert curve.notes == ("Points at open circuit were left out: 60.",)
    held = VERSASTUDIO.replace(", 0\n", ", 0\n" + "7,0,-0.8,-1,9\n" * 6)
    assert_is_the_curve(read_polarization(saved(tmp_path, held)))


def test_clipped_points_go_and_smooth_flagged_ones_stay(tmp_path):
    amperes = np.minimum(tafel(POTENTIAL), tafel(-0.4001)) * 2e-4
    table = rows("\t{n}\t{E}\t{A}\t9\t....ih..i..", POTENTIAL, amperes)
    curve = read_polarization(saved(tmp_path, GAMRY[: GAMRY.index("bits\n") + 5] + table))
    np.testing.assert_allclose(curve.current_density, tafel(POTENTIAL[:200]))
    assert curve.notes == ("Points clipped by an overload were left out: 50.",)


@pytest.mark.parametrize("sign", [np.positive, np.negative, np.abs])
def test_an_anodic_current_stuck_at_its_greatest_goes_without_a_flag(tmp_path, sign):
    density = 20 * np.minimum(tafel(POTENTIAL), tafel(-0.3401))
    text = "E (V),j (A/m2)\n" + rows("{E},{A}", POTENTIAL, sign(density))
    curve = read_polarization(saved(tmp_path, text))
    np.testing.assert_allclose(curve.current_density, density[:230])
    assert "Points clipped by an overload were left out: 20." in curve.notes


@pytest.mark.parametrize(("low", "high"), [(-0.01, 0.05), (-20, 1)])
def test_an_exactly_flat_passive_current_or_oxygen_plateau_stays(tmp_path, low, high):
    density = np.clip(20 * tafel(POTENTIAL), low, high)
    text = "E (V),j (A/m2)\n" + rows("{E},{A}", POTENTIAL, density)
    np.testing.assert_allclose(read_polarization(saved(tmp_path, text)).current_density, density)


def test_gamrys_names_carry_gamrys_units(tmp_path):
    text = "Pt,Vf,Im\n" + rows("{n},{E},{A}")
    assert_is_the_curve(read_polarization(saved(tmp_path, text), 2))


def test_a_sweep_without_current_is_refused(tmp_path):
    potential = np.r_[POTENTIAL, np.full(5, -0.5)]
    with pytest.raises(FileError, match="needs currents"):
        read_polarization(plain(tmp_path, potential, np.r_[np.zeros(250), np.ones(5)]))


def gamry_with(*lines):
    return GAMRY.replace("AREA", "\n".join([*lines, "AREA"]))


FEEDBACK = "PFCOR\tQUANT\t8,0E+000\tPF Corr. (ohm)"
TABLE = "E (V),I (A)\n" + rows("{E},{A}")


@pytest.mark.parametrize(
    ("text", "given", "ohms"),
    [
        (GAMRY, None, None),
        (GAMRY, 10, 10),
        (GAMRY, 0, 0),
        (gamry_with("IRCOMP\tTOGGLE\tT\tIR Comp"), None, 0),
        (gamry_with("IRCOMP\tTOGGLE\tT\tIR Comp"), 10, 0),
        (gamry_with("IRCOMP\tSELECTOR\t0\tIRComp", FEEDBACK), 10, 10),
        (gamry_with("IRCOMP\tSELECTOR\t1\tIRComp", FEEDBACK), 10, 2),
        (gamry_with("IRCOMP\tSELECTOR\t1\tIRComp", FEEDBACK), None, None),
        (CORRWARE.replace("ASCII", "ASCII\n iR Comp. Type: 1\n iR Ohms: 7"), 10, 3),
        ("# Ru = 12.5 Ω\n" + TABLE, None, 12.5),
        ("Solution resistance (kohm),0.02\n\n" + TABLE, None, 20),
        ("# Ru = 12.5 Ω\n" + TABLE, 5, 5),
    ],
    ids=lambda value: str(value)[:4],
)
def test_the_resistance_that_is_still_in_the_potentials(tmp_path, text, given, ohms):
    curve = read_polarization(saved(tmp_path, text), 2, resistance_ohm=given)
    assert_is_the_curve(curve)
    assert curve.resistance == (ohms and pytest.approx(ohms * 2e-4))


def test_the_cell_is_taken_from_the_file(tmp_path):
    curve = read_polarization(saved(tmp_path, gamry_with("RPM\tQUANT\t1.6E+003\tRotation")))
    assert (curve.rpm, curve.notes) == (1600, ("The file states 1600 rpm.",))
    assert (curve.replace(rpm=900).rpm, curve.replace(rpm=900).instrument) == (900, "Gamry")
    curve = read_polarization(saved(tmp_path, "Diffusion layer: 300 µm\n" + TABLE), 2)
    assert curve.diffusion_layer == pytest.approx(3e-4)


def test_a_resistance_needs_an_area(tmp_path):
    path = plain(tmp_path, POTENTIAL, tafel(POTENTIAL))
    with pytest.raises(FileError, match="needs the electrode's area"):
        read_polarization(path, resistance_ohm=10)
    assert read_polarization(path, 2, resistance_ohm=10).resistance == pytest.approx(2e-3)


def logged(tmp_path, potential, current):
    rows = "".join(f"{E:.5f},{j:.5e}\n" for E, j in zip(potential, current, strict=True))
    (tmp_path / "log.csv").write_text(f"E (V),j (A/m2)\n{rows}")
    return read_polarization(tmp_path / "log.csv")


@pytest.mark.parametrize("start", [-0.45, -0.7])
@pytest.mark.parametrize("lowest", [-0.85, -0.6])
def test_a_rest_that_drifts_far_is_no_part_of_the_sweep(tmp_path, start, lowest):
    rest, sweep = np.linspace(start, -0.6, 900), np.linspace(lowest, -0.35, 200)
    current = 0.05 * (10 ** ((sweep + 0.6) / 0.08) - 10 ** (-(sweep + 0.6) / 0.15))
    noise = 1e-7 * np.random.default_rng(0).standard_normal(900)
    curve = logged(tmp_path, np.r_[rest, sweep], np.r_[noise, current])
    assert curve(sweep[1:]) == pytest.approx(current[1:], rel=2e-3, abs=1e-4)
    assert len(curve.potential) <= 200


def test_a_passive_range_that_reads_zero_is_kept(tmp_path):
    sweep = np.linspace(-0.8, -0.4, 200)
    current = np.round(10 ** ((sweep + 0.45) / 0.03), 2)
    assert len(logged(tmp_path, sweep, current).potential) == 200


def test_noise_about_zero_is_no_scan(tmp_path):
    noise = 1e-7 * np.random.default_rng(0).standard_normal(300)
    with pytest.raises(ValueError, match="only noise about zero"):
        logged(tmp_path, np.linspace(-0.63, -0.6, 300), noise)


@pytest.mark.parametrize("space", [" ", "\xa0", "\u202f"])
def test_stated_conditions_are_read_with_any_space(tmp_path, space):
    head = "Rotation rate: 900 rpm\nTemperature (°C): 35.5\nNaCl: 1.2 M\n".replace(" ", space)
    file = tmp_path / "scan.csv"
    file.write_text(f"{head}E (V),i (A/m2)\n-1,-2\n0,0\n1,3\n", "utf-8")
    scan = read_polarization(file)
    assert (scan.rpm, scan.brine) == (900, {"temperature": 35.5, "chloride": 1.2})


@pytest.mark.parametrize("salt", ["3.5", "3.5 %", "35 units"])
def test_salt_that_is_not_in_moles_is_not_taken_for_them(tmp_path, salt):
    (file := tmp_path / "scan.csv").write_text(f"NaCl: {salt}\nE (V),i (A/m2)\n-1,-2\n0,0\n1,3\n")
    assert not read_polarization(file).brine


def under(tmp_path, lines="", potential="E (V)", current="I (A)", **options):
    text = f'{lines}\n"{potential}","{current}"\n' + rows("{E},{A}")
    return read_polarization(saved(tmp_path, text), 2, **options)


@pytest.mark.parametrize(
    ("lines", "header"),
    [
        *[
            ("", h)
            for h in ("Potential versus SHE (V)", "E_SHE (V)", "E / V (SHE)", "E [V] wrt SHE")
        ],
        ("Reference electrode: SHE", "E (V)"),
        ("# RE,SHE", "E (V vs Ref)"),
        ("All potentials against SHE. She used a new cell.", "E (V)"),
        ("Reference: batch 12\nCell: Pt counter, SHE\nFrom -0.25 V vs OCP", "E (V)"),
        ("Reference electrode: SCE", "E (V vs. SHE)"),
    ],
)
def test_the_electrode_is_found_wherever_it_is_named(tmp_path, lines, header):
    assert under(tmp_path, lines, header).reference == "SHE"


@pytest.mark.parametrize(
    ("lines", "header"),
    [
        *[("", h) for h in ("E (V vs Eoc)", "E - Ecorr (V)", "Overpotential (V)", "η / V")],
        ("", "Potential (V) versus open circuit"),
        ("Potentials are vs. OCP", "E (V)"),
        ("Potential relative to open circuit", "E (V)"),
    ],
)
def test_potentials_against_the_open_circuit_need_the_rest_potential(tmp_path, lines, header):
    with pytest.raises(FileError, match="rest_potential="):
        under(tmp_path, lines, header, reference=None if lines else "SCE")
    for curve in (
        under(tmp_path, lines, header, rest_potential="-200 mV"),
        under(tmp_path, f"OCP: -200 mV\n{lines}", header),
    ):
        assert curve.corrosion_potential == pytest.approx(-0.7005, abs=1e-3)


@pytest.mark.parametrize(
    ("lines", "header", "ohms"),
    [
        ("Ru = 1,200 ohm", "E (V)", 1200),
        ("Ru = 12,5 ohm (from EIS)", "E (V)", 12.5),
        ("Area: 2 cm2; Rs: 1.2 kΩ; T: 25 °C", "E (V)", 1200),
        ("Ru = 24 Ω·cm²", "E (V)", 12),
        ("Ru,12,ohm\niR compensation: off", "E (V)", 12),
        ("Ru = 100 ohm\niR compensation: 85 %", "E (V)", 15),
        ("Ru = 12 ohm\niR-corrected data", "E (V)", 0),
        ("Ru = 12 ohm\nNot iR corrected", "E (V)", 12),
        ("Ru = 12 ± 1 ohm, 75% compensated", "E (V)", 3),
        ("Ru = 12 ohm\nCurrent interrupt: on", "E (V)", 0),
        ("Ru = 12 ohm", "E corrected to SHE (V)", 12),
        ("Ru = 12 ohm", "E - iR (V)", 0),
        ("Ru = 12 ohm", "E uncorrected (V)", 12),
    ],
)
def test_the_lines_above_a_table_settle_its_resistance(tmp_path, lines, header, ohms):
    assert under(tmp_path, lines, header).resistance == pytest.approx(ohms * 2e-4)


@pytest.mark.parametrize(
    "line", ["Rotation rate: 1,600 rpm", "RDE 1.600 rpm", "Rotation (rpm) = 1 600", "RPM,1600"]
)
def test_a_disks_speed_has_thousands(tmp_path, line):
    assert under(tmp_path, line).rpm == 1600


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"lines": "Rotation rate: 1.6 rpm"}, "1.6 rpm is no possible rpm"),
        ({"lines": "Ru = 12 furlongs"}, "it says 'Ru = 12 furlongs'"),
        ({"lines": "Ru = 12 ohm\niR compensation: manual"}, "not of how much"),
        ({"lines": "Reference electrode: SCE\nConverted to SHE"}, "mentions SHE and SCE"),
        ({"potential": "E (V) MSRE"}, "may name an electrode"),
        ({"potential": "E (V vs SHE)", "reference": "SCE"}, "against SHE, but"),
        ({"current": "I (mA) x 10"}, "current_unit="),
    ],
)
def test_what_is_said_but_not_understood_is_asked_about(tmp_path, options, message):
    with pytest.raises(FileError, match=message):
        under(tmp_path, **options)


def test_a_corrected_potential_that_turns_back_keeps_its_sweep(tmp_path):
    signal = np.linspace(-0.75, -0.3, 200)
    amperes = 1e-6 + 1e-2 * np.maximum(signal + 0.745, 0)
    corrected = np.r_[-0.75, -0.6 - 0.02 * np.linspace(0, 1, 199)]
    frame = pd.DataFrame({"Vf": corrected, "Im": amperes, "Vu": signal - corrected, "Sig": signal})
    curve = read_polarization(write_table(frame, tmp_path / "scan.csv"), 1, resistance_ohm=50)
    assert (len(curve.potential), curve.resistance) == (200, 0)
    assert curve.current_density.min() > 0


@pytest.mark.parametrize(
    "text",
    [
        CORRWARE.replace("ASCII", "ASCII\nCorrTest for Windows").replace(")\t", ")\t\t"),
        f"CSStudioFile,ID_PotDynamic,{'H4sIA+SHE/SCE9' * 500}\nE(V)\ti(A/cm²)\tT(s)\n"
        + rows("{E}\t{j}\t{n}"),
        "04/03/2021 19:42:30\ntime/s   I/A   E/V\n" + rows(" {n:.5E}  {A:.5E}  {E:.5E}  9"),
        "E /V\tI /mA\n" + rows("{E}\t{mA}"),
        "Notes:,\nLSV i vs E,\nDate and time measurement:,2024-01-01 10:00:00,\nV,mA\n"
        + rows("{E},{mA}"),
    ],
    ids=["CorrTest", "CS Studio", "Ivium", "Ivium, two columns", "PSTrace"],
)
def test_more_makes(tmp_path, text):
    assert_is_the_curve(read_polarization(saved(tmp_path, text), 2))


@pytest.mark.parametrize(("is_corrected", "ohms"), [(False, 10), (True, 0)])
def test_cs_studio_packs_its_area_and_its_correction_into_the_first_line(
    tmp_path, is_corrected, ohms
):
    packed = gzip.compress(f"DevParam=IsIR={is_corrected}&|&CellParam=Area=4&|&".encode())
    text = f"CSStudioFile,ID_CV,{base64.b64encode(packed).decode()}\nE(V)\ti(A/cm²)\tT(s)\n"
    text += rows("{E}\t{j}\t{n}").replace("\n", "\t1 CYCLE\n", 1)
    curve = read_polarization(saved(tmp_path, text), resistance_ohm=10)
    assert_is_the_curve(curve)
    assert curve.resistance == pytest.approx(ohms * 4e-4)


def test_a_metal_that_rests_near_zero_is_told_from_potentials_against_the_rest(tmp_path):
    table = "\nE (V),j (A/m2)\n" + rows("{E},{A}", POTENTIAL + 0.5, tafel(POTENTIAL))
    with pytest.raises(FileError, match="may be against the open circuit"):
        read_polarization(saved(tmp_path, "After 1 h at OCP" + table))
    for curve in (
        read_polarization(saved(tmp_path, "After 1 h at OCP" + table), rest_potential=0),
        read_polarization(saved(tmp_path, "OCP: -5 mV" + table)),
    ):
        assert curve.corrosion_potential == pytest.approx(0, abs=1e-3)


def test_another_columns_correction_is_not_taken_for_this_ones(tmp_path):
    text = "E (V),E iR-corrected (V),I (A)\n" + rows("{E},{E},{A}")
    assert read_polarization(saved(tmp_path, text), 2, 10).resistance == pytest.approx(2e-3)


@pytest.mark.parametrize(
    ("content", "advice"),
    [
        (b"BIO-LOGIC MODULAR FILE\x1a" + bytes(50), r"as text \(.mpt\)"),
        ('{"Type":"PalmSens.DataFiles.SessionFile"}'.encode("utf-16"), "CSV in PSTrace"),
    ],
)
def test_a_vendors_container_says_what_to_export(tmp_path, content, advice):
    (tmp_path / "scan").write_bytes(content)
    with pytest.raises(FileError, match=advice):
        read_polarization(tmp_path / "scan")


def test_a_stated_salt_is_converted(tmp_path):
    assert under(tmp_path, "NaCl: 35 g/L").brine == {"chloride": pytest.approx(0.599, abs=1e-3)}
