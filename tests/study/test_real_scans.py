"""Scans from outside our own generator, through a study. They skip where the data are absent."""

from pathlib import Path

import pytest

from botorch_galvanic.study import Study
from tests.study.lab import CURRENT, edit_settings, queue

FOLDERS = (parent / "shared" / "data" for parent in Path(__file__).parents)
DATA = next((folder for folder in FOLDERS if folder.is_dir()), None)
pytestmark = pytest.mark.skipif(DATA is None, reason="the real data are not beside the repository")


def solved(folder, anodes, cathodes, brine, geometries, anode=(), **options):
    """The results of a study with one environment and these films and cathodes."""
    study = Study.create(folder, anode=anode)
    edit_settings(folder, ("[20.0, 50.0]", "[20, 50]"), ("[0.3, 5.3]", "[0.1, 5.3]"))
    values = dict(zip(("temperature", "chloride"), brine, strict=True))
    study.record_scans(*anodes, environment="all", metal="anode")
    study.record_scans(*cathodes, environment="new", metal="cathode", values=values, **options)
    queue(study, 1, [{"film_thickness": f, "cathode_length": c} for f, c in geometries])
    study.simulate()
    return study.results()


@pytest.mark.parametrize(
    ("anode", "cathode", "brine", "options"),
    [
        ("AE44", "mild_steel", (25, 0.277), {}),
        ("AA5083", "AISI4340", (25, 0.6), {}),
        ("AA5083", "alloy625", (30, 0.6), {"reference": "Ag/AgCl saturated"}),
        ("AISI4340", "alloy625", (30, 0.6), {"reference": "Ag/AgCl saturated"}),
        ("AE44", "AA5083", (25, 0.6), {}),
    ],
)
def test_each_published_cathode_gives_a_current(tmp_path, anode, cathode, brine, options):
    files = [[DATA / "curves" / f"{name}.csv"] for name in (anode, cathode)]
    geometries = [(film, 0.05) for film in (2e-5, 2e-4, 5e-3)]
    results = solved(tmp_path, *files, brine, geometries, anode, **options)
    low, high = (results[f"current 95% {end} (mA/m)"] for end in ("low", "high"))
    assert len(results) == 3 and (results[CURRENT] > 0).all()
    assert ((low < results[CURRENT]) & (results[CURRENT] < high)).all()


@pytest.mark.parametrize(
    ("anode", "cathode", "currents", "rates"),
    [
        ("al7075_ohmic", "steel316_bubbled", (10.9, 13.6), (153, 26)),
        ("al7075_a", "zinc_nickel", (-0.27, -0.30), (0, 0)),
    ],
)
def test_the_true_values_lie_in_the_intervals(tmp_path, anode, cathode, currents, rates):
    files = [[DATA / "faults" / f"{name}.DTA"] for name in (anode, cathode)]
    results = solved(tmp_path, *files, (25, 0.6), [(1e-5, 0.05), (1e-4, 0.01)])
    for header, truth in (
        ("current 95% {} (mA/m)", currents),
        ("junction_rate 95% {} (mm/year)", rates),
    ):
        low, high = (results[header.format(end)] for end in ("low", "high"))
        assert ((low <= list(truth)) & (high >= list(truth))).all()


def test_titanium_is_questioned_as_a_replicate_of_steel(study):
    files = [DATA / "faults" / f"{name}.DTA" for name in ("steel316", "titanium")]
    with pytest.raises(ValueError, match=r"titanium\.DTA.*same metal"):
        study.record_scans(*files, environment=4, metal="cathode")
