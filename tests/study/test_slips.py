"""Slips must be caught, honest results let in, and either way the message must help."""

import numpy as np
import pandas as pd
import pytest

from botorch_galvanic.cli import main
from botorch_galvanic.corrosion import SMALL_BOX
from botorch_galvanic.study import Study
from botorch_galvanic.study.record.plausibility import doubts
from tests.study.lab import CURRENT, INPUTS, earlier_runs, edit_settings, true_current


def small_box_runs(n):
    low, high = np.array(list(SMALL_BOX.values())).T
    table = pd.DataFrame(np.random.default_rng(0).uniform(low, high, (n, 4)), columns=INPUTS)
    return table.assign(**{CURRENT: true_current(table)})


@pytest.mark.parametrize("n", [1, 3, 200])
def test_honest_sheets_from_a_wider_box_are_let_in_and_slips_are_not(study, n):
    settings, runs = study.settings, earlier_runs(400, seed=1)

    def samples(table, factor=1):
        points = table[INPUTS].set_axis(list(settings.inputs), axis=1).to_dict("records")
        return list(zip(points, factor * table[CURRENT], strict=True))

    earlier = samples(small_box_runs(n))
    for start in range(0, len(runs), 40):
        sheet = runs[start : start + 40]
        assert not any(doubts(settings, "current", earlier, samples(sheet)))
        slipped = doubts(settings, "current", earlier, samples(sheet, 1e-3))
        assert np.mean([*map(bool, slipped)]) > 0.8


@pytest.mark.parametrize("positive", ["true", "false"])
def test_each_fastener_is_judged_by_its_own_results(tmp_path, positive):
    def runs(seed, cathode, factor):
        table = earlier_runs(6, seed)
        return table.assign(cathode=cathode, **{CURRENT: factor * table[CURRENT]})

    study = Study.create(tmp_path, cathode=["steel", "coated", "plated"])
    edit_settings(tmp_path, ("positive = false", f"positive = {positive}"))
    study.record(pd.concat([runs(seed, "steel", 1) for seed in range(5)]))
    study.record(runs(5, "coated", 1 / 200))
    study.record(runs(6, "coated", 1 / 200))
    with pytest.raises(ValueError, match="times larger"):
        study.record(runs(7, "coated", 1000 / 200))
    with pytest.raises(ValueError, match="times smaller"):
        study.record(runs(7, "steel", 1 / 1000))
    if positive == "false":
        study.record(runs(8, "plated", -0.1))
        with pytest.raises(ValueError, match="all 30 earlier results of its kind are positive"):
            study.record(runs(9, "steel", -1))


def test_a_unit_in_a_typed_name_is_never_dropped(study, terminal):
    typed = ("--run", 13, "--set", "current (A/m)=5")
    assert "unit goes after the value" in terminal.refused("record", study.folder, *typed)
    assert "after the value" in terminal.refused("expand", study.folder, "cathode_length (cm)=:80")
    terminal("record", study.folder, "--run", 13, "--set", "current (mA/m)=5")


def test_a_row_that_lacks_an_input_is_no_earlier_run(tmp_path):
    runs = earlier_runs(5)
    study = Study.create(tmp_path, runs)
    other = runs[:1].rename(columns={INPUTS[1]: "NaCl"}).assign(NaCl=3.0, **{CURRENT: 7.0})
    with pytest.raises(ValueError, match=r"columns=\{'chloride': COLUMN"):
        study.record(other, correct=True)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"run": "A1"}, "ignore_numbers=True"),
        ({"run": 1}, "ignore_numbers=True"),
        ({INPUTS[1]: 35.0}, "35 mol/L is no possible chloride"),
        ({CURRENT: 1e300}, r"about \d\.?\d?e\+29\d times larger"),
    ],
)
def test_the_message_says_what_to_do(study, change, message):
    with pytest.raises(ValueError, match=message):
        study.record(earlier_runs(1).assign(**change))


def test_an_assumed_unit_is_stated(tmp_path, terminal):
    earlier_runs(3).rename(columns={CURRENT: "Current"}).to_csv(tmp_path / "a.csv", index=False)
    assert "taken to be in mA/m" in terminal("init", tmp_path / "s", "--data", tmp_path / "a.csv")


def test_row_labels_are_not_inputs_and_an_even_spread_is_not_logarithmic(tmp_path):
    columns = {"flow": np.linspace(0.01, 3, 9), "load": np.geomspace(1, 300, 9), "rate": 2.5}
    pd.DataFrame(columns).assign(**{"Run no.": range(11, 20)}).to_csv(tmp_path / "old.csv")
    settings = Study.create(tmp_path / "study", tmp_path / "old.csv").settings
    scales = {name: spec.scale for name, spec in settings.inputs.items()}
    assert (scales, settings.output.name) == ({"flow": "linear", "load": "log"}, "rate")


def test_slow_steps_are_told_without_the_prefix_of_a_log(study, capsys, monkeypatch):
    monkeypatch.setattr("botorch_galvanic.campaign.fits.SLOW_FROM", 1)
    with pytest.raises(SystemExit):
        main(["report", str(study.folder)])
    assert capsys.readouterr().err.startswith("Fitting the model of current to 12 runs.\n")


def test_a_galvanic_input_is_never_taken_for_the_result(tmp_path):
    with pytest.raises(ValueError, match="`output=`"):
        Study.create(tmp_path, earlier_runs(5)[INPUTS])
