"""Trade-offs, targets, conditions that matter and bounds, through a study's folder."""

import numpy as np
import pandas as pd
import pytest

from botorch_galvanic.ax import next_batch
from botorch_galvanic.io import write_table
from botorch_galvanic.study import Study
from tests.study.lab import add_settings, edit_settings

GOALS = {
    "front": 'kind = "optimum"\ndirection = { wear = "minimize", "feed rate" = "maximize" }',
    "target": 'kind = "optimum"\ntarget = 0.5',
    "targets": 'kind = "optimum"\ntarget = { wear = 0.5, "feed rate" = 0.6 }',
    "where": 'where = "used.csv"',
}


def rig(x, y):
    """The front is the line y = 0.3. Both targets are met at x = 0.6 and y = 0.3 ± 0.374."""
    return {"wear": x**2 + (y - 0.3) ** 2, "feed rate": x}


def with_results(runs):
    return runs.assign(**rig(runs["x"], runs["y"]))


def started(folder, goal):
    earlier = pd.DataFrame(np.random.default_rng(0).random((10, 2)), columns=["x", "y"])
    earlier.loc[:1] = [[0, 1], [1, 0]]
    study = Study.create(folder, with_results(earlier), output=["wear", "feed rate"])
    write_table(pd.DataFrame({"x": [0.85, 0.9, 0.95], "weight": [1, 2, 1]}), folder / "used.csv")
    edit_settings(folder, ("geometries = 10", "geometries = 4"))
    add_settings(folder, f"[goal]\n{goal}")
    return study


@pytest.mark.parametrize("goal", GOALS)
def test_each_goal_plans_as_ax_does_and_stops_by_its_own_error(tmp_path, goal):
    study = started(tmp_path, GOALS[goal])
    through_ax = pd.DataFrame(next_batch(study.client()).values())
    assert study.next().runs[["x", "y"]].to_numpy() == pytest.approx(through_ax.to_numpy())
    edit_settings(tmp_path, ("[stop]", "[stop]\ntarget_relative_error = 0.02"))
    for _ in range(6):
        if len(runs := study.next().runs):
            study.record(with_results(runs[["run", "x", "y"]]))
    assessment, results = study.status().assessment, study.results().set_index("run")
    assert assessment.stop and not assessment.stale
    best = results.loc[assessment.best]
    if goal == "front":
        assert len(best) > 5 and (best["y"] - 0.3).abs().median() < 0.1
    elif goal != "where":
        assert best["wear"].tolist() == pytest.approx([0.5], abs=0.03)
    if goal == "targets":
        assert best["feed rate"].tolist() == pytest.approx([0.6], abs=0.03)
    if goal == "where":
        assert best.empty and results["x"][10:14].min() > 0.7
        write_table(pd.DataFrame({"x": [0.1]}), tmp_path / "used.csv")
        assert study.status().assessment.stale


def test_an_output_keeps_to_its_bounds(tmp_path):
    x = np.linspace(0, 0.6, 9)
    study = Study.create(tmp_path, pd.DataFrame({"x": x, "yield (%)": 150 * x + 11 * x**2}))
    edit_settings(tmp_path, ("positive = false", "bounds = [0, 100]"))
    rows = study.predict(pd.DataFrame({"x": [-0.3, 0.3, 0.9]})).filter(like="(%)")
    assert rows.to_numpy().min() >= 0 and rows.to_numpy().max() <= 100
    study.record(pd.DataFrame({"x": [0.65], "yield": [101.5]}))
    with pytest.raises(ValueError, match="850 % is far past its bounds"):
        study.record(pd.DataFrame({"x": [0.55], "yield": [850]}))


@pytest.mark.parametrize(
    ("goal", "message"),
    [
        ("target = 1", 'kind = "optimum" and target = VALUE go together'),
        ('kind = "optimum"\ntarget = 1\ndirection = "minimize"', "or else target"),
        ('kind = "optimum"\ntarget = { heat = 1 }', "'heat' under .goal. must be one of"),
        ('kind = "optimum"\ntarget = 1\nwhere = "used.csv"', "leave out where"),
        ('kind = "optimum"\ndirection = { wear = "down" }', "'minimize' or 'maximize'"),
        ('where = "none.csv"', "goal.where: there is no file"),
    ],
)
def test_a_goal_that_cannot_be_meant_is_refused_at_once(tmp_path, goal, message):
    with pytest.raises(ValueError, match=message):
        started(tmp_path, goal).status()
