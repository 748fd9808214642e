from itertools import product

import numpy as np
import pytest
from sklearn.metrics import silhouette_score
from sklearn.model_selection import cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, scale
from sklearn.svm import SVC

from botorch_galvanic.tribocorrosion import PAPER_SETTINGS, ClusterMap, svm

CONDITIONS = np.array(list(product([0.05, 0.1, 0.15, 0.2], [1, 2, 3, 4, 5])))
PROBES = np.random.default_rng(0).uniform([0.05, 1], [0.2, 5], (300, 2))

# Like the paper's first data set: two clusters share a mechanism, and the third is one test.
GROUP = np.append((CONDITIONS[:-1, 1] > 3).astype(int), 2)
LOSSES = np.array([[1, 0.3], [5, 1], [2, 6]])[GROUP]
LOSSES = LOSSES * np.random.default_rng(0).normal(1, 0.04, LOSSES.shape)
NAMES = np.array(["wear-corrosion (low)", "wear-corrosion (high)", "corrosion-wear"])


@pytest.fixture(scope="module")
def fitted():
    return ClusterMap().fit(CONDITIONS, *LOSSES.T)


def test_the_clusters_are_found_and_named(fitted):
    assert fitted.n_clusters_ == fitted.elbow_ == 3
    assert fitted.classes_.tolist() == NAMES.tolist()
    assert fitted.labels_.tolist() == GROUP.tolist()
    curves = fitted.selection_.set_index("K")
    assert curves["wcss"][1] == pytest.approx(LOSSES.size)
    assert curves["silhouette"][3] == pytest.approx(silhouette_score(scale(LOSSES), GROUP))


def test_a_cluster_of_one_stays_on_the_map_and_is_missed_in_validation(fitted):
    assert fitted.predict(CONDITIONS[-1:]).tolist() == ["corrosion-wear"]
    held = fitted.cross_validate()
    right = held["observed"] == held["predicted"]
    assert not right.iloc[-1] and right.mean() >= 0.75


@pytest.mark.parametrize(
    ("name", "machine"),
    [
        ("titanium", SVC(kernel="poly", gamma=2, C=10, degree=2, coef0=0)),
        ("cobalt-chromium", SVC(kernel="rbf", gamma=7, C=10)),
    ],
)
def test_the_papers_settings(name, machine):
    expected = make_pipeline(StandardScaler(), machine).fit(CONDITIONS, GROUP).predict(PROBES)
    model = ClusterMap(**PAPER_SETTINGS[name]).fit(CONDITIONS, *LOSSES.T)
    assert model.predict(PROBES).tolist() == NAMES[expected].tolist()


@pytest.mark.parametrize("kernel", ["linear", "poly", "rbf", "sigmoid"])
def test_every_kernel_separates_two_clusters(kernel):
    model = ClusterMap(kernel=kernel).fit(CONDITIONS[:-1], *LOSSES[:-1].T)
    assert model.settings_["kernel"] == kernel
    assert np.mean(model.predict(CONDITIONS[:-1]) == NAMES[GROUP[:-1]]) > 0.9


def test_tuning_takes_what_a_full_search_would(fitted):
    X = scale(CONDITIONS)

    def merit(settings):
        kept = GROUP[SVC(**settings).fit(X, GROUP).predict(X) == GROUP]
        held = cross_val_predict(SVC(**settings), X, GROUP, cv=svm.folds(X, 0))
        return len(set(kept)), np.sum(held == GROUP)

    assert fitted.settings_ == max(svm.candidate_settings(None, {}), key=merit)


def test_many_clusters_of_one_mechanism_are_graded():
    size = CONDITIONS[:, 1]
    model = ClusterMap(5, kernel="linear", C=1).fit(CONDITIONS, size, 0 * size)
    grades = ["low", "medium 1", "medium 2", "medium 3", "high"]
    assert model.classes_.tolist() == [f"wear ({grade})" for grade in grades]
    assert model.clusters_["Kw"].tolist() == [1, 2, 3, 4, 5]


@pytest.mark.parametrize(
    ("options", "message"),
    [({"n_clusters": 21}, "20 different"), ({"kernel": "cubic"}, "kernel"), ({"C": 0}, "C must")],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        ClusterMap(**options).fit(CONDITIONS, *LOSSES.T)
