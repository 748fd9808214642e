"""What `init` makes of a table of earlier results."""

import pandas as pd
import pytest

from botorch_galvanic.study import Study
from tests.study.lab import INPUTS, earlier_runs


@pytest.fixture
def start(tmp_path):
    def make(text, **options):
        (tmp_path / "old.csv").write_text(text, "utf-8")
        return Study.create(tmp_path / "study", tmp_path / "old.csv", **options)

    return make


def test_units_in_cells_make_an_input_or_the_output(start):
    study = start("gap,loss\n2 mm,1.5 mg\n3mm,failed\n0.5 cm,0.004 g\n4 mm,3 mg\n")
    assert study.results()[["gap (mm)", "loss (mg)"]].values.tolist() == [[2, 1.5], [5, 4], [4, 3]]


def test_a_few_rows_of_grades_are_choices(start):
    study = start("grade,load,wear\n316L,1,2\n304L,2,3\n6061-T6,3,5\n316l,4,4\n")
    assert study.settings.inputs["grade"].choices == ("304L", "316L", "6061-T6")


def test_a_grade_is_no_time_and_no_conductance(start):
    study = start("grade,load,wear\n304H,1N,2\n316H,2N,3\n310S,3N,5\n304H,4N,4\n")
    assert study.settings.inputs["grade"].choices == ("304H", "310S", "316H")
    assert study.settings.label("load") == "load (N)"


def test_each_column_that_is_left_out_is_named_with_the_reason(start):
    study = start(
        "Sample,rig,pH,file,remark,load,wear\n1,A,7,a,,1,2\n2,A,7,b,odd,2,3\n3,A,7,c,,3,5\n"
    )
    assert [note for note in study.notes if "left out" in note or "not use" in note] == [
        "The column 'Sample' is left out: it only labels the rows.",
        "The column 'rig' is left out: it never varies.",
        "The column 'pH' is left out: it never varies.",
        "The column 'file' is left out: its text differs in every row.",
        "The column 'remark' is left out: it has empty cells.",
    ]


def test_a_couples_table_keeps_its_metals_and_its_gap(tmp_path):
    runs = earlier_runs(4).assign(Cathode=["a", "b"] * 2, **{"gap (mm)": range(4), "pH": range(4)})
    study = Study.create(tmp_path, runs)
    assert study.settings.costly == ["temperature", "chloride", "cathode"]
    assert study.settings.inputs["gap"].bounds == (0, 0.003)
    assert "The column 'pH' is left out: it is not an input of a couple." in study.notes


def test_per_cent_in_a_header_is_a_unit(study, start, tmp_path):
    runs = earlier_runs(2).rename(columns={INPUTS[1]: "chloride %"})
    for attempt in (study.record, lambda table: Study.create(tmp_path / "new", table)):
        with pytest.raises(ValueError, match="'%' cannot be converted to mol/L"):
            attempt(runs)
    table = pd.DataFrame({"humidity %": [80, 90], "loss": [1, 2]})
    assert Study.create(tmp_path / "damp", table).settings.label("humidity") == "humidity (%)"


def test_any_name_survives_the_settings_file(tmp_path):
    names = ['a "b" \\ c', "x.y", "größe"]
    table = pd.DataFrame({name: [1.0, 2] for name in names})
    settings = Study.create(tmp_path, table).settings
    assert [*settings.inputs, *settings.outputs] == names


def test_summary_rows_are_not_runs_and_that_is_said(start):
    study = start("sample,load,wear\na,1,2\nb,2,3\nc,3,7\nMean,2,4\n")
    assert study.status().runs == 3 and "old.csv: Left out as a summary: row 5." in study.notes


def test_per_cent_is_not_guessed_for_a_number_without_a_unit(start):
    study = start("load,share\n1,0.02\n2,0.03\n")
    with pytest.raises(ValueError, match=r"2% could be 2 or 0\.02"):
        study.record(pd.DataFrame({"load": [1.5], "share (%)": 2.5}))


@pytest.mark.parametrize(
    ("header", "cell", "molar"),
    [
        ("chloride wt%", 3.5, 0.612),
        ("chloride (% w/v)", 3.5, 0.599),
        ("chloride", "3.5 wt%", 0.612),
    ],
)
def test_a_per_cent_of_salt_with_its_basis_is_converted(tmp_path, header, cell, molar):
    runs = earlier_runs(2).drop(columns=INPUTS[1]).assign(**{header: cell})
    study = Study.create(tmp_path, runs)
    study.record_environment("new", {"temperature": 21, "chloride": "3.5 wt%"})
    assert study.results()[INPUTS[1]].tolist() == pytest.approx([molar] * 2, abs=1e-3)
    assert "0.612" in study.history()["after"].iloc[-1]


def test_a_row_of_units_may_repeat_the_header_but_not_contradict_it(start):
    text = "T (°C),p (MPa),wear (mg)\ndegC,MPa,{}\n20,1,2\n30,2,3\n"
    with pytest.raises(ValueError, match=r"row 2.*header says mg, but the row of units says g"):
        start(text.format("g"))
    assert start(text.format("mg")).results()["T (°C)"].tolist() == [20, 30]


@pytest.mark.parametrize(
    ("name", "density"),
    [
        ("Zinc", 7.14),
        ("galvanized steel", 7.14),
        ("AZ31B", 1.74),
        ("mild_steel", 7.87),
        ("AA7075", 2.7),
    ],
)
def test_an_anode_has_the_density_of_the_metal_that_it_names(tmp_path, name, density):
    alone = Study.create(tmp_path / "one", anode=name)
    assert alone.settings.couple.density == density and "does not say" not in str(alone.notes)
    several = Study.create(tmp_path / "two", anode=["magnesium", name, "sample B"])
    metals = several.settings.metals
    assert (metals["magnesium"].equivalent_weight, metals[name].density) == (12.15, density)
    assert "'sample B' does not say which metal" in several.notes[-1]
