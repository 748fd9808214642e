"""Each private name of BoTorch that the package uses still means what it is taken for."""

import ast

import pytest
from botorch.acquisition import ExpectedImprovement, LogExpectedImprovement
from botorch.models import SingleTaskGP
from botorch.models.transforms import Log, Normalize, Standardize, Warp
from botorch.utils.transforms import is_ensemble, is_fully_bayesian

from botorch_galvanic.models import NeuralEnsemble, compat
from tests.gps import BOUNDS, close, points, response

X = points(12)
Y = response(X)


def gp(outputs=Y):
    return SingleTaskGP(X, outputs, input_transform=Normalize(3, bounds=BOUNDS))


def test_a_set_standardizer_acts_as_a_trained_one():
    trained, made = Standardize(m=1), compat.standardizer(Y.mean(), Y.std())
    for got, expected in zip(made(Y, Y.square()), trained(Y, Y.square()), strict=True):
        close(got, expected)
    close(made.untransform(made(Y)[0])[0], Y)


def test_linear_and_affine_transforms_are_told_from_others():
    assert compat.is_linear(Standardize(m=1)) and not compat.is_linear(Log())
    assert compat.is_affine(Normalize(3)) and not compat.is_affine(Warp(3, [0]))


@pytest.mark.parametrize("training", [True, False])
def test_raw_inputs_are_those_that_were_given(training):
    assert compat.raw_inputs(gp().train(training)).equal(X)


def test_several_outputs_are_told_from_one():
    assert compat.has_several_outputs(gp(Y.repeat(1, 2)).posterior(X))
    assert not compat.has_several_outputs(gp().posterior(X))


def test_botorch_sees_the_mark_of_samples():
    compat.mark_as_samples(model := gp())
    assert is_ensemble(model) and is_fully_bayesian(model)


@pytest.mark.filterwarnings("ignore:ExpectedImprovement")
def test_log_valued_acquisition_functions_say_so():
    assert compat.is_log_valued(LogExpectedImprovement(gp(), 0.0))
    assert not compat.is_log_valued(ExpectedImprovement(gp(), 0.0))


def test_a_single_output_model_works_with_botorchs_base_classes():
    ensemble = NeuralEnsemble(X, Y, steps=0)
    assert ensemble.posterior(X, output_indices=[0]).mean.shape == (12, 1)
    assert ensemble.subset_output([0]) is ensemble
    with pytest.raises(ValueError, match="one output"):
        ensemble.subset_output([1])


def test_no_other_module_of_the_models_uses_a_private_name(request):
    for path in (request.config.rootpath / "botorch_galvanic" / "models").rglob("*.py"):
        foreign = [
            node.attr
            for node in ast.walk(ast.parse(path.read_text()))
            if isinstance(node, ast.Attribute) and node.attr[0] == "_" and node.attr[1] != "_"
            if ast.unparse(node.value) != "self"
        ]
        assert path.name == "compat.py" or not foreign, path
