import pytest

from botorch_galvanic.io import convert, split_header


@pytest.mark.parametrize(
    ("unit", "target", "expected"),
    [
        ("µA/cm²", "A/m2", 0.01),
        ("mA cm-2", "A/m2", 10),
        ("mA·cm⁻²", "A/m^2", 10),
        ("MA/M", "A/m", 1e-3),
        ("µm".upper(), "m", 1e-6),
        ("mM", "mol/L", 1e-3),
        ("mol/m^3", "mol/L", 1e-3),
        ("M", "mol/L", 1),
        ("M", "m", 1),
        ("mV vs. SCE", "V", 1e-3),
        ("K", "°C", -272.15),
        ("degF", "°C", -31 * 5 / 9),
        ("µg/cm2", "g/m2", 0.01),
        ("fraction", "%", 100),
        ("RPM", "rpm", 1),
    ],
)
def test_conversions(unit, target, expected):
    assert convert(1.0, unit, target) == pytest.approx(expected, rel=1e-12)


@pytest.mark.parametrize(
    ("unit", "target"), [("A", "A/m"), ("m", "mol/L"), ("mol/kg", "mol/L"), ("mPa", "MPa")]
)
def test_other_quantities_are_refused(unit, target):
    with pytest.raises(ValueError, match="cannot be converted"):
        convert(1.0, unit, target)


@pytest.mark.parametrize(
    ("header", "parts"),
    [
        ("WE(1).Current (A)", ("WE(1).Current", "A")),
        ("<I>/mA", ("<I>", "mA")),
        ("j / mA cm-2", ("j", "mA cm-2")),
        ("film_thickness_um", ("film_thickness", "um")),
        ("T（°C）", ("T", "°C")),
        ("cathode_length", ("cathode_length", "")),
        ("wear/corrosion", ("wear/corrosion", "")),
    ],
)
def test_headers(header, parts):
    assert split_header(header) == parts
