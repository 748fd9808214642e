import numpy as np
import pandas as pd
import pytest
import torch

from benchmarks.couple import runs
from botorch_galvanic.acquisition import ExpectedInformationGain, PredictiveSD
from botorch_galvanic.learning import PoolLearner, StopRule, learn_pool
from tests.learning.problems import power_law, wave

X, Y = power_law(500)
TEST, TRUTH = power_law(500, seed=1)


def mae(result):
    return np.abs(result.surrogate.predict(TEST) - TRUTH).mean()


@pytest.mark.parametrize("batch_size", [1, 7])
def test_only_the_chosen_rows_are_labelled_and_each_once(batch_size):
    calls = []

    def label(rows):
        calls.append(rows)
        return Y[rows]

    result = learn_pool(X, label, budget=45, batch_size=batch_size)
    assert np.concatenate(calls).tolist() == result.indices.tolist()
    assert len(set(result.indices)) == 45 and result.history["runs"].iloc[-1] == 45
    assert (len(calls[0]), len(calls[1])) == (30, batch_size)
    assert result.reason == "The budget of 45 runs is spent."


def test_the_default_beats_random_choice_and_knows_its_error():
    (pool, y), (test, truth) = runs(1000, seed=7), runs(500, seed=8)
    results = [learn_pool(pool, y.__getitem__, 260, acquisition=a) for a in (None, "random")]
    chosen, random = (result.surrogate.predict(test) - truth for result in results)
    assert np.linalg.norm(chosen) < 0.8 * np.linalg.norm(random)
    assert 1 / 2 < results[0].history["error"].iloc[-1] / np.abs(chosen).mean() < 2


def test_seed_and_units():
    picks = [
        learn_pool(X, lambda i, f=f: f * Y[i], 24, seed=s).indices
        for f, s in ((1, 0), (1e-6, 0), (1, 1))
    ]
    assert picks[0].tolist() == picks[1].tolist() != picks[2].tolist()


@pytest.mark.parametrize("name", ["sd", "eig"])
def test_the_papers_loop_takes_the_highest_value(name):
    inputs, y = wave(200, noise=0.01)
    learner = PoolLearner(inputs, method="paper", acquisition=name, n_start=12)
    rows = learner.ask(12)
    learner.tell(rows, y[rows])
    gp, points = learner.surrogate.gp_, torch.tensor(inputs)
    bounds = torch.stack(points.aminmax(dim=0))
    score = PredictiveSD(gp) if name == "sd" else ExpectedInformationGain(gp, bounds)
    assert learner.ask()[0] == score(points[:, None]).argmax()


def test_labels_may_come_late_unasked_or_never():
    learner = PoolLearner(X, n_start=10)
    first, second = learner.ask(8), learner.ask(6)
    learner.tell(second[::-1], Y[second[::-1]])
    learner.discard(first[:2])
    unasked = np.setdiff1d(np.arange(500), [*first, *second])[:5]
    learner.tell(unasked, Y[unasked])
    third = learner.ask(5)
    assert len({*first, *second, *unasked, *third}) == 24
    assert learner.pending.tolist() == [*first[2:], *third]
    np.testing.assert_array_equal(learner.labels, Y[learner.indices])
    with pytest.raises(ValueError, match="NaN in row"):
        learner.tell(third[:2], [1.0, np.nan])
    with pytest.raises(ValueError, match="twice"):
        learner.tell(second[:1], [1.0])
    assert len(learner.indices) == 11


def test_a_label_of_the_other_sign_ends_the_log_scale():
    learner = PoolLearner(X, n_start=20)
    for values in (Y, -Y, Y):
        rows = learner.ask(20 if not len(learner.indices) else 5)
        learner.tell(rows, values[rows])
    assert not learner.surrogate.log_output_


def test_a_target_error_ends_the_loop_early():
    result = learn_pool(X, Y.__getitem__, 400, start=20, stop=StopRule(target_error=0.003))
    assert len(result.indices) < 150 and "meets the target" in result.reason
    assert mae(result) < 0.006


def test_a_target_below_the_noise_is_met_and_noise_is_not_saturation():
    (inputs, y), (_, truth) = wave(600, noise=0.2), wave(600)
    rule = StopRule(target_error=0.06, saturation=0.05)
    result = learn_pool(inputs, y.__getitem__, 500, start=30, stop=rule)
    assert "%), meets the target" in result.reason
    assert np.abs(result.surrogate.predict(inputs) - truth).mean() < 0.08


SQUARE = np.random.default_rng(0).uniform(-1, 1, (1500, 2))
RIPPLE = np.sin(4 * SQUARE[:, 0]) * np.cos(3 * SQUARE[:, 1]) + SQUARE[:, 0]


def test_the_threshold_goal_misclassifies_less_and_knows_it():
    aimed, plain = (
        learn_pool(SQUARE, RIPPLE.__getitem__, 32, start=16, batch_size=4, **options)
        for options in ({"goal": "threshold", "threshold": 0.9}, {})
    )
    wrong = [((r.surrogate.predict(SQUARE) > 0.9) != (RIPPLE > 0.9)).mean() for r in (aimed, plain)]
    assert wrong[0] < 0.7 * wrong[1]
    assert abs(aimed.history["error"].iloc[-1] - wrong[0]) < 0.02


@pytest.mark.parametrize("maximize", [False, True])
@pytest.mark.parametrize("sign", [1, -1])
def test_the_optimum_is_found_in_either_direction_on_a_log_scale_of_either_sign(maximize, sign):
    y = sign * np.exp(np.sin(2 * SQUARE[:, 0]) + np.cos(2 * SQUARE[:, 1] + 1))
    options = {"goal": "optimum", "maximize": maximize, "log_output": True}
    found = learn_pool(SQUARE, y.__getitem__, 19, start=10, batch_size=3, **options).labels
    better = (y > found.max()) if maximize else (y < found.min())
    assert better.sum() <= 3


def test_an_optimum_keeps_to_the_limits_of_another_output():
    table = pd.DataFrame({"cost": SQUARE.sum(1), "radius": np.hypot(*SQUARE.T) ** 2})
    options = {"goal": "optimum", "limits": {"radius": (None, 0.5)}}
    result = learn_pool(SQUARE, table.iloc.__getitem__, 21, start=12, batch_size=3, **options)
    best = [frame.query("radius <= 0.5")["cost"].min() for frame in (result.labels, table)]
    assert best[0] < best[1] + 0.02 and "error_radius" not in result.history


def test_several_outputs_may_lack_rows_and_each_meets_its_own_target():
    table = pd.DataFrame({"wave": np.sin(3 * SQUARE[:, 0]), "growth": np.exp(3 * SQUARE[:, 1])})
    given = table.assign(growth=table["growth"].mask(np.arange(1500) % 4 == 0))
    rule = StopRule(target_error={"wave": 0.01, "growth": 0.05})
    result = learn_pool(SQUARE, given.iloc.__getitem__, 80, start=10, stop=rule)
    assert "of wave" in result.reason and "of growth" in result.reason
    for name, target in rule.target_error.items():
        assert np.abs(result.surrogates[name].predict(SQUARE) - table[name]).mean() < 2 * target


def test_a_pool_may_hold_text_even_a_label_that_the_start_has_not_seen():
    pool = pd.DataFrame({"metal": ["steel", "brass", "zinc"] * 40, "x": np.linspace(0, 1, 120)})
    y = pool["metal"].map({"steel": 1, "brass": 2, "zinc": -1}) * (1 + pool["x"])
    result = learn_pool(pool, y.iloc.__getitem__, 18, start=[0, 1, 60, 61, 117, 118])
    assert np.abs(result.surrogate.predict(pool) - y).mean() < 0.05


def test_a_misnamed_output_is_refused_and_the_labels_are_kept():
    with pytest.raises(ValueError, match=r"threshold names .'peek'") as caught:
        learn_pool(X, lambda rows: {"peak": Y[rows]}, 12, goal="threshold", threshold={"peek": 1})
    assert len(caught.value.learner.labels) == 4


def test_a_small_pool_with_repeats_and_a_constant_column_is_used_up():
    inputs = np.column_stack([np.tile(np.arange(4.0), 3), np.ones(12)])
    result = learn_pool(inputs, lambda rows: inputs[rows, 0] ** 2, budget=450)
    assert sorted(result.indices) == list(range(12)) and result.reason == "The pool is used up."


def test_given_starting_rows_come_first():
    assert learn_pool(X, Y.__getitem__, 8, start=[5, 3, 9]).indices[:3].tolist() == [5, 3, 9]


def test_a_failing_label_function_loses_no_labels():
    def label(rows):
        return Y[rows] if len(rows) > 1 else [np.nan]

    with pytest.raises(ValueError, match="NaN") as caught:
        learn_pool(X, label, budget=30)
    assert len(caught.value.learner.labels) == 20


@pytest.mark.parametrize("sign", [1, -1])
def test_a_threshold_across_zero_is_sought_before_any_label_crosses_it(sign):
    pool = np.linspace(0, 1, 201)[:, None]
    y = sign * (np.exp(-6 * pool[:, 0]) - 0.02)
    start = np.arange(0, 110, 10)
    result = learn_pool(pool, y.__getitem__, 16, start=start, goal="threshold", threshold=0)
    assert np.mean((result.surrogate.predict(pool) < 0) != (y < 0)) < 0.02
    first = PoolLearner(pool, n_start=11, goal="threshold", threshold=0)
    first.tell(start, y[start])
    assert np.ptp(first.surrogate.probability_below(pool, 0)) > 0.2


def test_rows_that_crowd_at_the_high_end_still_get_the_scales_of_a_power_law():
    X, y = runs(2520, 1)
    surrogate = learn_pool(X[:2000], y.__getitem__, 100, seed=1).surrogate
    assert surrogate.log_output_ and np.abs(surrogate.predict(X[2000:]) - y[2000:]).mean() < 0.15
