"""`ClusterMap`: K-means on the losses, then an SVM on the conditions (Ramachandran, 2020)."""

from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.cluster import KMeans
from sklearn.metrics import silhouette_score
from sklearn.preprocessing import StandardScaler
from sklearn.utils.validation import check_is_fitted

from botorch_galvanic.checks import checked_choice, checked_count
from botorch_galvanic.corrosion.checks import positive
from botorch_galvanic.learning.tables import Table
from botorch_galvanic.tribocorrosion import svm
from botorch_galvanic.tribocorrosion.accounting import NO_LOSS, REGIMES, regime
from botorch_galvanic.tribocorrosion.checks import checked_tests, condition_table

MOST_CLUSTERS = 7

# The paper's settings for its two data sets: `ClusterMap(**PAPER_SETTINGS["titanium"])`.
PAPER_SETTINGS: dict[str, dict[str, Any]] = {
    "titanium": {"n_clusters": 3, "kernel": "poly", "C": 10, "gamma": 2, "degree": 2, "coef0": 0},
    "cobalt-chromium": {"n_clusters": 3, "kernel": "rbf", "C": 10, "gamma": 7},
}


class ClusterMap(BaseEstimator):
    """Groups tests by their standardized losses, and maps the groups over the conditions.

    Args:
        n_clusters: K. By default, the K from 2 to 7 with the highest silhouette.
        kernel: "linear", "poly", "rbf" or "sigmoid".
        C, gamma, degree, coef0: As in scikit-learn's `SVC`. Those left out, and the kernel, are
            tuned by cross-validation.
        seed: Fixes the clusters and the folds.

    Attributes:
        selection_: For each K, the within-cluster sum of squares (`wcss`) and the `silhouette`.
        elbow_: The K at which the `wcss` curve bends most.
        clusters_: Each cluster's `name`, `mechanism`, number of `tests` and mean `Kw` and `Kc`.
        labels_: Each test's row of `clusters_`.
        settings_: Those of the SVM.

    Example:
        >>> from botorch_galvanic.tribocorrosion import ClusterMap
        >>> conditions, wear, corrosion = [[1], [2], [8], [9]], [1, 1, 8, 9], [3, 4, 0.2, 0.3]
        >>> ClusterMap(kernel="linear").fit(conditions, wear, corrosion).predict([[7]]).tolist()
        ['wear']
    """

    def __init__(
        self,
        n_clusters: int | None = None,
        *,
        kernel: str | None = None,
        C: float | None = None,
        gamma: float | None = None,
        degree: int | None = None,
        coef0: float | None = None,
        seed: int = 0,
    ) -> None:
        self.n_clusters = n_clusters
        self.kernel = kernel
        self.C = C
        self.gamma = gamma
        self.degree = degree
        self.coef0 = coef0
        self.seed = seed

    def fit(self, conditions: Table, wear: ArrayLike, corrosion: ArrayLike) -> Self:
        """Fit to `n x d` `conditions` and the `n` losses by `wear` and `corrosion`, in one unit."""
        candidates = self._candidates()
        self.tests_, wear, corrosion = checked_tests(conditions, wear, corrosion)
        losses = pd.DataFrame({"Kw": wear, "Kc": corrosion})
        self.selection_, labels = _cluster(losses, self.n_clusters, self.seed)
        self.n_clusters_, self.elbow_ = len(set(labels)), _elbow(self.selection_)
        clusters = _named(losses, labels)
        self.labels_ = clusters.index.get_indexer(labels)
        self.clusters_ = clusters.reset_index(drop=True)
        self.classes_ = self.clusters_["name"].to_numpy(dtype=str)

        self.scaler_ = StandardScaler().fit(self.tests_.to_numpy())
        X = self._scaled(self.tests_)
        self.settings_ = svm.tune(X, self.labels_, candidates, self.seed)
        self.svm_ = svm.fit_svm(X, self.labels_, self.settings_)
        return self

    def predict(self, conditions: Table) -> np.ndarray:
        """The cluster's name at each row of `conditions`, such as "wear-corrosion (low)"."""
        X = self._scaled(conditions)
        return self.classes_[self.svm_.predict(X)]

    def predict_mechanism(self, conditions: Table) -> np.ndarray:
        """The cluster's regime at each row of `conditions`, without its "low" or "high"."""
        X = self._scaled(conditions)
        return self.clusters_["mechanism"].to_numpy(dtype=str)[self.svm_.predict(X)]

    def cross_validate(self) -> pd.DataFrame:
        """Each test's `observed` cluster, and the one `predicted` by an SVM tuned without it."""
        check_is_fitted(self)
        X, labels = self._scaled(self.tests_), self.labels_
        predicted = np.empty_like(labels)
        for train, test in svm.folds(X, self.seed):
            settings = svm.tune(X[train], labels[train], self._candidates(), self.seed)
            predicted[test] = svm.fit_svm(X[train], labels[train], settings).predict(X[test])
        columns = {"observed": self.classes_[labels], "predicted": self.classes_[predicted]}
        return pd.DataFrame(columns, index=self.tests_.index)

    def _candidates(self) -> list[svm.SvmSettings]:
        if self.kernel is not None:
            checked_choice(self.kernel, "kernel", list(svm.GRIDS))
        fixed = {"C": self.C, "gamma": self.gamma, "degree": self.degree}
        for name, value in fixed.items():
            positive(name, 1 if value is None else value)
        return svm.candidate_settings(self.kernel, fixed | {"coef0": self.coef0})

    def _scaled(self, conditions: Table) -> np.ndarray:
        check_is_fitted(self)
        table = condition_table(conditions, list(self.tests_.columns))
        return self.scaler_.transform(table.to_numpy())


def _cluster(
    losses: pd.DataFrame, wanted: int | None, seed: int
) -> tuple[pd.DataFrame, np.ndarray]:
    """The curves over K, and the labels of the `wanted` K or of the best."""
    points = StandardScaler().fit_transform(losses / losses.max().max())
    different = len(np.unique(points.round(9), axis=0))
    if wanted is not None and checked_count(wanted, "The number of clusters") > different:
        raise ValueError(f"{wanted} clusters are more than the {different} different results.")
    counts = {*range(1, min(MOST_CLUSTERS, different, len(points) - 1) + 1), wanted or 1}
    fits = {K: KMeans(K, n_init=10, random_state=seed).fit(points) for K in sorted(counts)}
    selection = pd.DataFrame(
        {
            "K": K,
            "wcss": fit.inertia_,
            "silhouette": silhouette_score(points, fit.labels_) if 1 < K < len(points) else np.nan,
        }
        for K, fit in fits.items()
    )
    best = selection["K"][selection["silhouette"].fillna(-2).idxmax()]
    return selection, fits[wanted or best].labels_


def _elbow(selection: pd.DataFrame) -> int:
    """The K farthest below the chord of the curve."""
    counts, wcss = selection[["K", "wcss"]].to_numpy().T
    return int(counts[np.argmax(np.interp(counts, counts[[0, -1]], wcss[[0, -1]]) - wcss)])


def _named(losses: pd.DataFrame, labels: np.ndarray) -> pd.DataFrame:
    """The clusters from wear to corrosion, those that share a mechanism graded by their loss."""
    means = losses.groupby(labels).mean()
    means = means.loc[means.sum(axis=1).sort_values().index]
    clusters = means.assign(
        mechanism=regime(means["Kw"], means["Kc"]), tests=pd.Series(labels).value_counts()
    )
    clusters = clusters.sort_values(
        "mechanism", key=lambda names: names.map((NO_LOSS, *REGIMES).index), kind="stable"
    )
    names: list[str] = []
    for mechanism, count in clusters["mechanism"].value_counts(sort=False).items():
        middle = ["medium"] if count == 3 else [f"medium {k}" for k in range(1, count - 1)]
        graded = [f"{mechanism} ({grade})" for grade in ("low", *middle, "high")]
        names += graded if count > 1 else [mechanism]
    return clusters.assign(name=names)[["name", "mechanism", "tests", "Kw", "Kc"]]
