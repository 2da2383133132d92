"""The adaptation methods as scikit-learn classifiers."""

from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, check_is_fitted, validate_data

from rotorwatch.adaptation import inference, methods
from rotorwatch.adaptation.problem import Problem
from rotorwatch.adaptation.settings import GeAcMsda, Mjspta, NoAdaptation, Settings
from rotorwatch.arrays import Floats, Ints
from rotorwatch.model.labels import HEALTHY

TARGET = -1
"""The `sample_domain` of an unlabelled target row."""


class AdaptiveClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """What all methods share. Use one of the subclasses.

    Args:
        settings: The method's settings, from `rotorwatch.adaptation.settings`; None for defaults.
        healthy_label: The value in `y` that means "no fault". It need not occur.

    Attributes:
        classes_: (C,) the labels, in the order of `predict_proba`'s columns.
        source_domains_: (K,) the source domains seen in `fit`.
        source_weights_: (K,) the share of each in the result.
        class_mix_: (C,) the estimated share of each class in the target.
        target_shift_: (d,) how far the target as a whole was found to lie from the sources.
        tensors_: The fitted float32 arrays, named as in the ONNX graph.
    """

    settings_type: ClassVar[type[Settings]]

    def __init__(self, settings: Settings | None = None, healthy_label: object = HEALTHY) -> None:
        self.settings = settings
        self.healthy_label = healthy_label

    def fit(self, X: ArrayLike, y: ArrayLike, sample_domain: ArrayLike | None = None) -> Self:
        """Learn from the source rows and adapt to the target rows.

        Args:
            X: (n, d) features of source and target rows, in any order.
            y: (n,) labels. Those of target rows are never read.
            sample_domain: (n,) integers: a source domain's number, or negative for the target.
                None makes all rows one source, with no target.
        """
        settings = self.settings or self.settings_type()
        if not isinstance(settings, self.settings_type):
            raise ValueError(f"settings must be {self.settings_type.__name__}, not {settings!r}")
        features, labels = validate_data(self, X, y, dtype=np.float32)
        domains = np.zeros(len(labels), int) if sample_domain is None else np.asarray(sample_domain)
        problem, self.classes_, self.source_domains_ = pose_problem(
            features, labels, domains, self.healthy_label
        )
        fit = methods.fit(problem, settings)
        self.tensors_ = fit.tensors
        self.target_shift_ = inference.target_shift(fit.tensors, problem.source, problem.labels)
        self.source_weights_ = fit.source_weights
        self.class_mix_ = fit.class_mix
        return self

    def predict_proba(self, X: ArrayLike) -> Floats:
        """(n, C) class probabilities of rows from the target domain."""
        features = self._checked(X)
        return inference.probabilities(self.tensors_, features)

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """(n,) the likeliest label of each row."""
        likeliest = self.predict_proba(X).argmax(axis=1)
        labels: NDArray[Any] = self.classes_[likeliest]
        return labels

    def embed(self, X: ArrayLike, *, source: bool = False) -> Floats:
        """(n, k) rows in the space where they are classified. Set `source` for source rows."""
        features = self._checked(X) + (self.target_shift_ if source else 0)
        return inference.embed(self.tensors_, features, source=source)

    def _checked(self, X: ArrayLike) -> Floats:
        check_is_fitted(self)
        features: Floats = validate_data(self, X, dtype=np.float64, reset=False)
        return features


class SourceOnlyClassifier(AdaptiveClassifier):
    """Softmax regression on the sources, which ignores the target: the no-adaptation baseline."""

    settings_type = NoAdaptation


class GeAcMsdaClassifier(AdaptiveClassifier):
    """GE-AC-MSDA: kernel alignment (P), graph embedding (Q) and a softmax on pseudo-labels."""

    settings_type = GeAcMsda


class MjsptaClassifier(AdaptiveClassifier):
    """MJSPTA: the nearest sources vote, each by a source (A) and a target (B) projection."""

    settings_type = Mjspta


CLASSIFIERS = (SourceOnlyClassifier, GeAcMsdaClassifier, MjsptaClassifier)


def classifier_for(settings: Settings) -> AdaptiveClassifier:
    """An unfitted classifier of the method that `settings` belong to."""
    return next(kind(settings) for kind in CLASSIFIERS if isinstance(settings, kind.settings_type))


def pose_problem(
    features: Floats, labels: NDArray[Any], sample_domain: Ints, healthy_label: object = HEALTHY
) -> tuple[Problem, NDArray[Any], Ints]:
    """Rows as the methods take them, and the classes and domains that their indices stand for."""
    check_consistent_length(features, sample_domain)
    is_source = sample_domain >= 0
    check_classification_targets(labels[is_source])
    classes, class_of_row = np.unique(labels[is_source], return_inverse=True)
    if len(classes) < 2:
        raise ValueError(f"the sources hold {len(classes)} class; at least 2 are needed")
    domains, domain_of_row = np.unique(sample_domain[is_source], return_inverse=True)
    healthy = next((index for index, name in enumerate(classes) if name == healthy_label), None)
    problem = Problem(
        source=features[is_source],
        labels=class_of_row,
        domains=domain_of_row,
        target=features[~is_source],
        class_count=len(classes),
        healthy_label=healthy,
    )
    return problem, classes, domains
