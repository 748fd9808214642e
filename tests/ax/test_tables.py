import math

import pandas as pd
import pytest
from ax.exceptions.core import DataRequiredError

from botorch_galvanic.ax import attach_tables, next_batch, read_tables
from tests.ax.campaigns import (
    BOX,
    COSTLY,
    campaign,
    configured,
    frame,
    play_round,
    random_runs,
    simulate,
    unrefined,
)


def test_a_campaign_rebuilt_from_its_tables_goes_on_alike():
    client = unrefined(10, sizes=(3, 2))
    play_round(client)
    failed, measured, late = client.get_next_trials(3)
    client.mark_trial_failed(failed)
    client.complete_trial(measured, {"temperature_measured": 50.6})
    simulate(client, client.get_next_trials(1))
    client.get_next_trials(1)
    runs, environments = read_tables(client)
    assert environments["trial_status"].tolist()[3:] == ["failed", "completed", "pending"]

    rebuilt = unrefined(0, sizes=(3, 2))
    trials, parents = attach_tables(rebuilt, runs, environments)
    renumbered = runs.rename(index=trials).assign(
        environment_id=lambda table: table["environment_id"].map(parents).astype("Int64")
    )
    pd.testing.assert_frame_equal(read_tables(rebuilt)[0], renumbered, check_exact=True)
    with pytest.raises(DataRequiredError):
        next_batch(rebuilt)
    client.complete_trial(late)
    rebuilt.complete_trial(parents[late])
    assert next_batch(rebuilt) == next_batch(client)


def test_attaching_in_bulk_equals_attaching_one_by_one():
    client = configured()
    for run in random_runs(8).to_dict("records"):
        result = {"current": run.pop("current")}
        client.complete_trial(client.attach_trial(run), result)
    assert next_batch(unrefined(0, client=client)) == next_batch(unrefined(8))


def test_a_measured_environment_without_runs_gets_geometries():
    client = campaign(0)
    environments = pd.DataFrame([[25, 1], [55, 2]], index=["E1", "E2"], columns=COSTLY)
    runs = random_runs(3).assign(temperature=25, chloride=1, environment_id="E1")
    attach_tables(client, pd.concat([runs, runs], ignore_index=True), environments)
    assert frame(next_batch(client))["temperature"].tolist() == [55.0] * 3


@pytest.mark.parametrize(
    ("column", "value", "cause"),
    [
        ("current", math.nan, "current is missing"),
        ("current", math.inf, "current is inf"),
        ("current", "high", "current is 'high'"),
        ("current_sem", -1.0, "current_sem is -1"),
        ("length", math.nan, "length is None"),
        ("length", "1,5", "length is '1,5'"),
        ("film", 0.0, "film is 0.0"),
        ("trial_status", "done", "trial_status is 'done'"),
        ("round_index", math.inf, "round_index"),
        ("environment_id", "E9", "no row 'E9'"),
    ],
)
def test_a_bad_cell_is_named_and_nothing_is_attached(column, value, cause):
    client, rows = campaign(0), random_runs(4).to_dict("records")
    rows[2][column] = value
    with pytest.raises(ValueError, match=f"Row 2 of runs: .*{cause}"):
        attach_tables(client, pd.DataFrame(rows))
    assert not client._experiment.trials


def test_a_misshapen_table_is_refused():
    with pytest.raises(ValueError, match=r"no column \['length'\]"):
        attach_tables(campaign(0), random_runs(3).drop(columns="length"))
    with pytest.raises(ValueError, match="must be a pandas DataFrame, not a list"):
        attach_tables(campaign(0), random_runs(2).to_dict("records"))
    with pytest.raises(ValueError, match="labels of runs repeat"):
        attach_tables(campaign(0), random_runs(2).set_axis([0, 0]))
    with pytest.raises(ValueError, match="needs one of this package's strategies"):
        attach_tables(configured(), random_runs(2)[[*BOX]])
