import pytest

from botorch_galvanic.corrosion import LARGE_BOX
from botorch_galvanic.study import Study
from tests.study.lab import edit_settings


def test_the_template_has_the_large_box(tmp_path):
    settings = Study.create(tmp_path / "Ana's 5 µm").settings
    assert {name: spec.bounds for name, spec in settings.inputs.items()} == LARGE_BOX
    assert (settings.costly, settings.output.unit) == (["temperature", "chloride"], "mA/m")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("[20.0, 50.0]", "[50, 20]", "inputs.temperature: the low bound"),
        ("[0.3, 5.3]", "[0, 5.3]", "inputs.chloride: a log scale"),
        ("step = 0.5", "step = 0,5", "at line 16"),
        ("step = 0.5", "stepp = 0.5", "inputs.temperature.stepp: there is no such setting"),
        ("density = 2.70", "density = nan", "couple.density"),
        ('kind = "still"', 'kind = "disk"', "rpm"),
        ('reference = "SCE"', 'reference = "calomel?"', "must be one of"),
        ("environments = 4", "environments = 4000", "less than or equal to 50"),
        (
            "4  # new environments in a round\ngeometries = 6",
            "50\ngeometries = 200",
            "50 x 200 runs",
        ),
        ("seed = 0", 'candidates = "none.csv"', "rounds.candidates: there is no file"),
        ("[stop]", '[goal]\nkind = "threshold"\n[stop]', "threshold = LIMIT go together"),
        ("[stop]", '[goal]\nkind = "optimum"\n[stop]', "direction"),
        ("[stop]", '[goal]\noutput = "wear"\n[stop]', "one of: current, junction_rate"),
        ("[stop]", "[outputs.wear]\nat_least = 2\nat_most = 1\n[stop]", "outputs.wear: at_least"),
        ("[cell]", "[cell]\ndiffusion_layer = 0.6", "diffusion_layer"),
        ("[couple]", '[couple]\nshape = "ring"', "cathode-disk"),
        ('name = "current"', 'name = "amps"', "the record has the output current"),
        ("[inputs.cathode_length]", "[inputs.Run]", "'Run' cannot be a name"),
        ('unit = "mA/m"', 'unit = "A/m"', "the record has the output current (mA/m)"),
        ('unit = "m"', 'unit = "µm"', "the record has the input film_thickness (m)"),
    ],
)
def test_a_faulty_edit_is_named(study, terminal, old, new, message):
    edit_settings(study.folder, (old, new))
    said = terminal.refused("status", study.folder)
    assert "study.toml" in said and message in said


def test_the_anode_cannot_change_under_solved_runs(study):
    study.simulate()
    edit_settings(study.folder, ("anode_length = 0.01", "anode_length = 0.02"))
    with pytest.raises(ValueError, match=r"solved for 0\.01\."):
        study.status()


def test_inputs_may_change_until_something_is_recorded(tmp_path):
    study = Study.create(tmp_path)
    study.next()
    edit_settings(
        tmp_path, ('"°C"', '"K"'), ("[20.0, 50.0]", "[293, 323]"), ("step = 0.5", "step = 10")
    )
    bench = study.next().environments
    assert bench["environment"].tolist() == [5, 6, 7, 8]
    assert set(bench["temperature (K)"]) <= {300, 310, 320}


def test_settings_saved_by_notepad(study):
    file = study.folder / "study.toml"
    file.write_bytes(
        file.read_text("utf-8").replace('"log"', '"Log"').replace("\n", "\r\n").encode("cp1252")
    )
    assert study.status().runs == 12


def test_init_keeps_a_study_and_adopts_prepared_settings(study, terminal, tmp_path):
    assert "already" in terminal.refused("init", study.folder)
    (study.folder / "ledger.sqlite").unlink()
    assert "`init` starts one" in terminal.refused("next", study.folder)
    assert "Kept" in terminal("init", study.folder)
    assert "no study.toml" in terminal.refused("status", tmp_path / "nowhere")


@pytest.mark.parametrize(
    ("bounds", "message"),
    [
        ("temperature=60:", "must be below"),
        ("chloride=0:", "log scale"),
        ("pH=1:2", "one of"),
        ("chloride=7", "LOW:HIGH"),
    ],
)
def test_expand_refuses_impossible_bounds(study, terminal, bounds, message):
    assert message in terminal.refused("expand", study.folder, "cathode_length=:1", bounds)


def test_expand_narrows_and_shifts_and_keeps_the_comments(study):
    before = (study.folder / "study.toml").read_text("utf-8")
    study.expand({"temperature": (30, "333.15 K")})
    after = (study.folder / "study.toml").read_text("utf-8")
    assert after == before.replace("[20.0, 50.0]", "[30.0, 60.0]")
    assert study.status().runs == 12


def test_the_space_has_the_steps_and_the_three_digit_setpoints(study):
    space = study.settings.space
    assert space.costly == ("temperature", "chloride")
    assert space["chloride"].settable([0.7000001]).tolist() == [0.7]
    assert space["film_thickness"].settable([1.23456e-5]).tolist() == [1.23e-5]
