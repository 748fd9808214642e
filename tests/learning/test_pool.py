import numpy as np
import pytest

from benchmarks.couple import runs
from botorch_galvanic.acquisition import ExpectedInformationGain, PredictiveSD
from botorch_galvanic.learning import PoolLearner, StopRule, Surrogate, learn_pool
from botorch_galvanic.learning.fitting import fit_gp_only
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
    data = Surrogate("paper", bounds=[inputs.min(0), inputs.max(0)]).scaled_data(
        inputs[rows], y[rows]
    )
    gp = fit_gp_only(data, "paper").gp
    score = PredictiveSD(gp) if name == "sd" else ExpectedInformationGain(gp, data.inputs.bounds)
    assert learner.ask()[0] == score(data.inputs.forward(inputs)[:, None]).argmax()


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


def test_saturation_ends_the_loop_on_noise():
    inputs, y = wave(600, noise=0.2)
    result = learn_pool(inputs, y.__getitem__, 500, start=30, stop=StopRule(saturation=0.05))
    assert len(result.indices) < 400 and "saturated" in result.reason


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
