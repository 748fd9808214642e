import json

import numpy as np
import pandas as pd
import pytest
import torch
from botorch.test_functions import Beale
from sklearn.utils.estimator_checks import check_estimator

from benchmarks.couple import runs
from botorch_galvanic.learning import Surrogate, cross_validate, sobol_indices
from botorch_galvanic.models import FusedModel
from tests.learning import stored
from tests.learning.problems import power_law, wave

X, Y = power_law(120)
TEST, TRUTH = power_law(1000, seed=1)


@pytest.fixture(scope="module")
def fitted():
    return Surrogate().fit(X, Y)


@pytest.fixture(scope="module")
def paper():
    return Surrogate("paper", bounds={"angle": (0, 3)}).fit(X, Y)


def coverage(surrogate, X, y, **options):
    low, high = surrogate.predict_interval(X, **options)
    return np.mean((low <= y) & (y <= high))


def test_scikit_learns_estimator_checks():
    results = check_estimator(Surrogate(), on_fail=None, on_skip=None)
    assert [(r["check_name"], r["exception"]) for r in results if r["status"] == "failed"] == []
    assert len(results) > 40


def test_likelihood_takes_logs_where_they_help(fitted):
    assert (fitted.log_inputs_, fitted.log_output_) == (["film", "length"], True)
    assert np.abs(fitted.predict(TEST) / TRUTH - 1).mean() < 0.01
    assert fitted.model_ is fitted.gp_


def test_a_wide_span_alone_does_not_bring_logs():
    inputs, y = wave(80)
    surrogate = Surrogate().fit(inputs, y + 2)
    assert (surrogate.log_inputs_, surrogate.log_output_) == ([], False)


def test_an_output_that_fades_to_zero_stays_linear():
    def bump(inputs):
        return np.sin(np.pi * inputs[:, 0] ** 2) ** 20 + np.sin(2 * np.pi * inputs[:, 1] ** 2) ** 20

    train, test = wave(150)[0], wave(500, seed=1)[0]
    assert np.abs(Surrogate().fit(train, bump(train)).predict(test) - bump(test)).max() < 1


def test_declared_scales_stand():
    surrogate = Surrogate(log_inputs=["angle"], log_output=False).fit(X[:30], Y[:30])
    assert (surrogate.log_inputs_, surrogate.log_output_) == (["angle"], False)
    with pytest.raises(ValueError, match="'angle' is on a log scale"):
        surrogate.predict(TEST.assign(angle=0.0))


@pytest.mark.parametrize("factor", [-1.0, 1e-12, -1e9])
def test_sign_and_magnitude_only_scale_the_answer(fitted, factor):
    scaled, plain = (s.predict_table(TEST) for s in (Surrogate().fit(X, factor * Y), fitted))
    np.testing.assert_allclose(scaled["predicted"], factor * plain["predicted"], rtol=1e-6)
    np.testing.assert_allclose(scaled["sd"], abs(factor) * plain["sd"], rtol=1e-4)
    assert (scaled["low"] < scaled["high"]).all()


def test_intervals_cover_simulations():
    surrogate, held_out = Surrogate().fit(*runs(200, seed=7)), runs(1000, seed=8)
    assert 0.9 <= coverage(surrogate, *held_out) <= 0.99
    assert 0.4 < coverage(surrogate, *held_out, level=0.5) < 0.85


def test_intervals_cover_noisy_repeats_and_can_leave_the_noise_out():
    inputs, y = wave(40)
    noisy = np.repeat(y, 4) + np.random.default_rng(0).normal(0, 0.1, 160)
    surrogate = Surrogate().fit(np.repeat(inputs, 4, axis=0), noisy)
    assert 0.9 <= coverage(surrogate, *wave(2000, seed=1, noise=0.1)) <= 0.99
    assert np.median(surrogate.predict(inputs, return_std=True, noise=False)[1]) < 0.05


@pytest.mark.parametrize("n", [1, 2, 3])
def test_a_handful_of_rows_gives_wide_intervals(n):
    shares = [coverage(Surrogate().fit(*wave(n, seed)), *wave(200, 99)) for seed in range(8)]
    assert np.mean(shares) > 0.75


def test_few_environments_leave_new_ones_in_doubt():
    def response(rows):
        return np.sin(4 * rows[:, 0] + 2) + 1.8 * rows[:, 1] + 10 * (rows[:, 2] - 0.5) ** 2

    shares = []
    for generator in map(np.random.default_rng, range(5)):
        rows = np.column_stack([generator.random((4, 2)).repeat(10, 0), generator.random(40)])
        surrogate = Surrogate(bounds=[[0] * 3, [1] * 3]).fit(
            rows, response(rows), groups=rows[:, :2]
        )
        test = generator.random((200, 3))
        shares.append(coverage(surrogate, test, response(test)))
    assert np.median(shares) > 0.9


def test_known_noise_is_taken_in_the_users_units():
    noisy = Y * np.exp(np.random.default_rng(0).normal(0, 0.05, len(Y)))
    surrogate = Surrogate(log_output=True).fit(X, noisy, y_sd=0.05 * noisy)
    mean, sd = surrogate.predict(X, return_std=True)
    assert np.median(sd / mean) == pytest.approx(0.06, abs=0.015)


def test_predictions_beyond_the_data_are_flagged_and_finite(fitted):
    rows = pd.concat([X[:1], X[:1].assign(angle=3.5), X[:1].assign(film=0.0)]).set_axis(list("abc"))
    table = fitted.predict_table(rows)
    assert table["outside"].to_dict() == {"a": False, "b": True, "c": True}
    assert np.isfinite(table["predicted"]).all()
    assert not fitted.is_outside(X).any()


def test_columns_in_another_order_give_the_same_answer(fitted):
    np.testing.assert_array_equal(fitted.predict(TEST.iloc[:, ::-1]), fitted.predict(TEST))


def test_the_papers_method_is_linear_rbf_and_no_worse_than_its_members(paper):
    assert (paper.log_inputs_, paper.log_output_) == ([], False)
    assert isinstance(paper.model_, FusedModel) and paper.gp_.covar_module.smoothness == np.inf
    points = paper.scaled_inputs(TEST)
    members = [
        np.abs(model.posterior(points).mean.detach().numpy()[:, 0] - TRUTH).mean()
        for model in (paper.gp_, paper.fit_.ensemble)
    ]
    assert np.abs(paper.predict(TEST) - TRUTH).mean() <= 1.05 * min(members)


def test_networks_are_fused_in_on_request_where_they_help():
    def steps(inputs):
        return np.sign(inputs[:, 0] - inputs[:, 1]) + np.sign(inputs[:, 0] + inputs[:, 1] - 1) * 2

    train, test = wave(300)[0], wave(1000, seed=1)[0]
    surrogate = Surrogate().fit(train, steps(train), ensemble=True)
    alone = surrogate.gp_.posterior(surrogate.scaled_inputs(test)).mean.detach().numpy()[:, 0]
    assert isinstance(surrogate.model_, FusedModel)
    assert np.abs(surrogate.predict(test) - steps(test)).mean() < np.abs(alone - steps(test)).mean()


def test_no_network_is_trained_unasked(monkeypatch):
    monkeypatch.setattr("botorch_galvanic.learning.surrogate.holdout.NeuralEnsemble", pytest.fail)
    inputs = wave(100)[0]
    surrogate = Surrogate().fit(inputs, np.sign(inputs[:, 0] - inputs[:, 1]))
    assert surrogate.model_ is surrogate.gp_


@pytest.mark.parametrize("name", ["fitted", "paper"])
def test_saving_and_loading_keeps_every_answer(name, request, tmp_path):
    surrogate = request.getfixturevalue(name)
    surrogate.save(tmp_path / "surrogate.json")
    loaded = Surrogate.load(tmp_path / "surrogate.json")
    pd.testing.assert_frame_equal(loaded.predict_table(TEST), surrogate.predict_table(TEST))
    pd.testing.assert_frame_equal(sobol_indices(loaded, 64), sobol_indices(surrogate, 64))
    assert loaded.get_params() == surrogate.get_params()


@pytest.mark.parametrize("kind", ["", "_grouped", "_known", "_paper"])
def test_a_stored_file_of_format_1_predicts_as_it_did(request, kind, tmp_path):
    path = request.path.parent / "format_1" / f"surrogate{kind}.json"
    Surrogate.load(path).save(tmp_path / "again.json")
    loaded, expected = (
        Surrogate.load(tmp_path / "again.json"),
        pd.read_csv(path.with_suffix(".csv")),
    )
    table = loaded.predict_table(expected[loaded.input_names_])
    pd.testing.assert_frame_equal(table, expected[table.columns], rtol=1e-4)
    assert kind or cross_validate(loaded).relative_error < 0.1


@pytest.mark.parametrize(
    "name", ["choices", "doubted", "nonnegative", "paper", "slip_and_zero", "swinging"]
)
def test_a_stored_file_of_format_2_predicts_as_it_did(request, name, tmp_path):
    path, trend = request.path.parent / "format_2" / f"{name}.json", getattr(stored, name, None)
    Surrogate.load(path, trend).save(tmp_path / "again.json")
    loaded = Surrogate.load(tmp_path / "again.json", trend)
    expected = pd.read_csv(path.with_suffix(".csv"))
    table = loaded.predict_table(rows := expected[loaded.input_names_])
    table["bare_sd"] = loaded.predict_table(rows, noise=False)["sd"]
    pd.testing.assert_frame_equal(table, expected[table.columns], rtol=1e-4)
    assert name == "paper" or np.isfinite(cross_validate(loaded).mae)
    assert loaded.suspects_.tolist() == ([7, 9] if name == "slip_and_zero" else [])


def test_a_foreign_damaged_or_newer_file_is_refused(fitted, tmp_path):
    path = tmp_path / "surrogate.json"
    fitted.save(path)
    text = path.read_text()
    for content in (b"\x80\x04pickle", text[:-100].encode(), b"[]", b'{"kind": "other"}'):
        path.write_bytes(content)
        with pytest.raises(ValueError, match="not a saved surrogate"):
            Surrogate.load(path)
    path.write_text(json.dumps(json.loads(text) | {"format": 4}))
    with pytest.raises(ValueError, match="has format 4"):
        Surrogate.load(path)


@pytest.mark.parametrize(
    ("options", "inputs", "y", "message"),
    [
        ({}, X.assign(film=X["film"].mask(X.index == 4)), Y, "NaN in row 4, column 'film'"),
        ({}, X.assign(film=["thin", *X["film"][1:]]), Y, "'thin' in row 0, column 'film'"),
        ({}, X, np.append(Y[1:], np.inf), "y has infinity in row 119"),
        ({}, X, Y[1:], "inconsistent numbers of samples"),
        ({}, np.zeros((10_001, 1)), np.zeros(10_001), "limit of 10,000"),
        ({"bounds": {"film": (1, 0)}}, X, Y, "'film', 1 to 0, are reversed"),
        ({"bounds": {"flim": (0, 1)}}, X, Y, "unknown column 'flim'"),
        ({"log_inputs": ["film"]}, X - 1, Y, "must be positive"),
        ({"log_output": True}, X, Y - 0.1, "one sign"),
        ({"method": "best"}, X, Y, "method must be one of"),
    ],
)
def test_bad_input_is_named(options, inputs, y, message):
    with pytest.raises(ValueError, match=message):
        Surrogate(**options).fit(inputs, y)


def test_a_polynomial_that_spans_decades_stays_on_a_linear_scale():
    function = Beale()
    X = np.random.default_rng(200).uniform(*function.bounds.numpy(), (500, 2))
    y = function(torch.tensor(X)).numpy()
    predicted = Surrogate().fit(X[:200], y[:200]).predict(X[200:])
    assert np.abs(predicted - y[200:]).mean() < 0.005 * y.std()
