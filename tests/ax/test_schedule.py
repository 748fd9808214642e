"""What happens when environments and runs are late, fail, or come from elsewhere."""

import numpy as np
import pytest
from ax.exceptions.core import DataRequiredError
from hypothesis import given, settings
from hypothesis import strategies as st

from botorch_galvanic.ax import attach_tables, discard_trial, read_tables, staggered_strategy
from tests.ax.campaigns import (
    BOX,
    COSTLY,
    campaign,
    current,
    frame,
    measure,
    play_round,
    random_runs,
    simulate,
    unrefined,
)


def parents(client, runs):
    return read_tables(client)[0].loc[list(runs), "environment_id"].tolist()


@pytest.mark.parametrize("max_trials", [1, 6])
def test_each_stage_waits_for_results(max_trials):
    client = unrefined()
    environments = client.get_next_trials(2)
    with pytest.raises(DataRequiredError, match="trials 20, 21"):
        client.get_next_trials(max_trials)
    measure(client, environments)
    *runs, last = client.get_next_trials(6).items()
    simulate(client, dict(runs))
    with pytest.raises(DataRequiredError, match=r"trials 27\."):
        client.get_next_trials(max_trials)
    client.mark_trial_failed(last[0])
    assert list(frame(client.get_next_trials(max_trials))) == COSTLY


def test_a_late_environment_gets_its_geometries_when_it_arrives():
    client = unrefined()
    late, early = client.get_next_trials(2)
    client.complete_trial(early)
    assert parents(client, simulate(client, client.get_next_trials(6))) == [early] * 3
    with pytest.raises(DataRequiredError, match=f"trials {late}"):
        client.get_next_trials(6)
    client.complete_trial(late)
    assert parents(client, client.get_next_trials(6)) == [late] * 3


def test_max_pending_lets_a_round_overtake_a_late_environment():
    client = unrefined(max_pending=1)
    late, early = client.get_next_trials(2)
    client.complete_trial(early)
    simulate(client, client.get_next_trials(6))
    second = measure(client, client.get_next_trials(6))
    client.complete_trial(late)
    runs = client.get_next_trials(20)
    assert parents(client, runs) == np.repeat([late, *second], 3).tolist()
    assert read_tables(client)[0].loc[list(runs), "round_index"].tolist() == [1] * 3 + [2] * 6


@pytest.mark.parametrize("give_up", ["mark_trial_failed", "mark_trial_abandoned"])
def test_a_round_goes_on_without_a_failed_environment(give_up):
    client = unrefined()
    failed, measured = client.get_next_trials(2)
    getattr(client, give_up)(failed)
    client.complete_trial(measured)
    assert parents(client, client.get_next_trials(6)) == [measured] * 3


@pytest.mark.parametrize("runs", [0, 20])
def test_failed_environments_are_not_proposed_again(runs):
    client = campaign(runs)
    failed = client.get_next_trials(2)
    for trial in failed:
        client.mark_trial_failed(trial)
    old, new = (
        np.c_[table["temperature"] / 30, np.log(table["chloride"] / 5) / np.log(5 / 0.3)]
        for table in (frame(failed), frame(client.get_next_trials(2)))
    )
    assert np.linalg.norm(old[:, None] - new, axis=-1).min() > 0.02


def test_pending_runs_in_other_environments_count_as_run():
    def geometries(status):
        client = campaign()
        environments = frame(measure(client, client.get_next_trials(2)))
        others = random_runs(12, seed=2).assign(**environments.iloc[0] * 1.001, trial_status=status)
        attach_tables(client, others.assign(length=0.1 + 0.1 * others["length"]))
        return frame(client.get_next_trials(6))

    assert not np.allclose(geometries("pending"), geometries("failed"), rtol=0.05)


def test_pending_trials_from_elsewhere_do_not_hold_up_a_round():
    client = unrefined()
    client.attach_trial(random_runs(1, seed=3)[[*BOX]].iloc[0].to_dict())
    assert len(client.get_next_trials(2)) == 2


def test_a_new_strategy_takes_over_an_open_batch():
    expected, client = play_round(unrefined())[1], unrefined()
    measure(client, client.get_next_trials(2))
    first = client.get_next_trials(2)
    client.set_generation_strategy(staggered_strategy(COSTLY, 2, 3, seed=5))
    assert first | client.get_next_trials(6) == expected


def test_another_split_starts_a_round_of_its_own():
    client = unrefined()
    measure(client, client.get_next_trials(1))
    client.set_generation_strategy(staggered_strategy(["temperature"], 3, 2, refine=False))
    assert frame(client.get_next_trials(9)).shape == (3, 1)


def test_a_discarded_environment_gets_no_more_geometries():
    client = unrefined()
    first, second = measure(client, client.get_next_trials(2))
    client.get_next_trials(1)
    discard_trial(client, first)
    assert parents(client, client.get_next_trials(1) | client.get_next_trials(6)) == [second] * 3


def test_a_correction_in_mid_batch_moves_the_geometries_that_are_left():
    client = unrefined()
    first, second = measure(client, client.get_next_trials(2))
    simulate(client, client.get_next_trials(1))
    client.attach_data(first, {"temperature_measured": 33.3})
    with pytest.warns(UserWarning, match=rf"trials \[{first}\] changed after"):
        runs = client.get_next_trials(1) | client.get_next_trials(6)
        assert parents(client, runs) == [first] * 2 + [second] * 3
    assert frame(runs)["temperature"].tolist()[:2] == [33.3, 33.3]


def test_a_planned_point_that_was_attached_meanwhile_is_replaced():
    planned, client = list(play_round(unrefined())[1].values()), unrefined()
    measure(client, client.get_next_trials(2))
    client.get_next_trials(1)
    client.mark_trial_failed(client.attach_trial(planned[1]))
    rest = list(client.get_next_trials(6).values())
    assert len(rest) == 5
    assert planned[1] not in rest


@settings(max_examples=12)
@given(st.lists(st.tuples(st.sampled_from("aaccfn"), st.integers(0, 5)), min_size=15, max_size=25))
def test_any_order_of_events_keeps_the_books_straight(events):
    client, pending = campaign(8, sizes=(2, 2), refine=False), {}

    def ask(count):
        try:
            pending.update(client.get_next_trials(count))
        except DataRequiredError:
            assert pending

    for event, number in events:
        if event == "a":
            ask(1 + number)
        elif event == "n":
            client.set_generation_strategy(staggered_strategy(COSTLY, 2, 2, refine=False))
        elif pending:
            trial = list(pending)[number % len(pending)]
            point = pending.pop(trial)
            if event == "f":
                client.mark_trial_failed(trial)
            elif "film" in point:
                client.complete_trial(trial, {"current": current(**point)})
            else:
                client.complete_trial(trial, {"temperature_measured": point["temperature"] + 0.4})
    for _ in range(3):
        ask(10)
    runs, environments = read_tables(client)
    runs = runs.dropna(subset="environment_id")
    measured = environments[environments["trial_status"] == "completed"]
    assert runs["environment_id"].value_counts().to_dict() == dict.fromkeys(measured.index, 2)
    assert (runs[COSTLY].to_numpy() == measured.loc[runs["environment_id"], COSTLY]).all(axis=None)
    assert (environments["round_index"].value_counts() == 2).all()
    assert not runs.duplicated([*BOX]).any()
