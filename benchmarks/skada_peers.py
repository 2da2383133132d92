"""skada's shallow methods, given the same rows as ours and every advantage we know of.

Each adapter runs with the sources' scaling and with each domain standardised by itself, before a
logistic classifier and before an SVM. Callers pick the best by its test score, which no user could.
"""

import warnings
from collections.abc import Iterator

import numpy as np
import skada
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from rotorwatch_offline.evaluation.tasks import Trial

_COMPONENTS = 30
# TCA solves a dense eigenproblem over all rows; it alone gets a sample of the sources.
_TCA_SOURCE_ROWS = 1000

ADAPTERS = {
    "CORAL": skada.CORALAdapter,
    "subspace alignment": lambda: skada.SubspaceAlignmentAdapter(_COMPONENTS, random_state=0),
    "TCA": lambda: skada.TransferComponentAnalysisAdapter("linear", _COMPONENTS),
    "linear OT": lambda: skada.LinearOTMappingAdapter(reg=1.0),
    "exact OT": skada.OTMappingAdapter,
    "entropic OT": lambda: skada.EntropicOTMappingAdapter(0.1, norm="median", max_iter=30),
}
CLASSIFIERS = {"logistic": lambda: LogisticRegression(max_iter=300), "SVM": SVC}


def peer_accuracies(trial: Trial, groups: tuple[str, ...]) -> dict[str, float]:
    """The accuracy of every combination on one trial, reading the feature `groups`."""
    rows, test = trial.training_rows().with_groups(groups), trial.test.with_groups(groups)
    classes = np.unique(trial.sources.labels)
    labels = np.where(rows.labelled, np.searchsorted(classes, rows.labels), -1)
    accuracies = {}
    for scaling, features, test_features in _scalings(rows, test.features):
        for method in ADAPTERS:
            source, source_labels, scored = _adapted(method, features, labels, test_features)
            for name, classifier in CLASSIFIERS.items():
                predicted = classes[classifier().fit(source, source_labels).predict(scored)]
                accuracies[f"{method}, {name}, {scaling}"] = float(
                    np.mean(predicted == test.labels)
                )
    return accuracies


def _scalings(rows, test: np.ndarray) -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
    features = rows.features.astype(float)
    sources = StandardScaler().fit(features[rows.labelled])
    yield "sources' scaling", sources.transform(features), sources.transform(test)

    target = StandardScaler().fit(features[~rows.labelled])
    for domain in np.unique(rows.domains):
        own = rows.domains == domain
        features[own] = StandardScaler().fit_transform(features[own])
    yield "each domain's scaling", features, target.transform(test)


def _adapted(
    method: str, features: np.ndarray, labels: np.ndarray, test: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The source rows, their labels and the test rows, as the adapter maps them."""
    if method == "TCA":
        shuffled = np.random.default_rng(0).permutation(np.flatnonzero(labels >= 0))
        kept = np.concatenate([shuffled[:_TCA_SOURCE_ROWS], np.flatnonzero(labels < 0)])
        features, labels = features[kept], labels[kept]
    is_source = labels >= 0
    adapter = ADAPTERS[method]()
    with warnings.catch_warnings(action="ignore"):
        mapped = adapter.fit_transform(features, labels, sample_domain=np.where(is_source, 1, -1))
        scored = adapter.transform(test, sample_domain=np.full(len(test), -1))
    # Subspaces come at their own scale, which would leave the classifiers over-regularised.
    spread = np.real(mapped[is_source]).std()
    return np.real(mapped[is_source]) / spread, labels[is_source], np.real(scored) / spread
