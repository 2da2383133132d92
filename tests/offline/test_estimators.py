import numpy as np
import onnx
import pytest
from skl2onnx import to_onnx
from sklearn.base import clone
from sklearn.neighbors import NearestCentroid
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from rotorwatch.adaptation.inference import probabilities
from rotorwatch.adaptation.settings import GeAcMsda
from rotorwatch.model.inference import open_session
from rotorwatch_offline import export
from rotorwatch_offline.converters import register_converters
from rotorwatch_offline.estimators import CLASSIFIERS, TARGET, GeAcMsdaClassifier, MjsptaClassifier
from rotorwatch_offline.export import ExportError, check_graph, export_graph

CLASSES = np.array(["ball", "healthy", "outer_race"])


def shifted_blobs(domains=(10, 20, TARGET), rows=90, seed=0):
    """Three classes in eight dimensions, moved a little in each domain."""
    random = np.random.default_rng(seed)
    sample_domain = np.repeat(domains, rows)
    labels = np.arange(len(sample_domain)) % 3
    shifts = np.repeat(random.normal(0, 0.5, (len(domains), 8)), rows, axis=0)
    features = 8 * np.eye(3, 8)[labels] + shifts + random.normal(size=(len(labels), 8))
    return features.astype(np.float32), CLASSES[labels], sample_domain


X, Y, DOMAIN = shifted_blobs()
IS_TARGET = DOMAIN == TARGET


@pytest.fixture(scope="module", params=CLASSIFIERS)
def fitted(request):
    return request.param().fit(X, Y, DOMAIN)


@pytest.mark.parametrize("kind", CLASSIFIERS)
def test_follows_scikit_learns_conventions(kind):
    check_estimator(kind(), on_skip=None)


def test_labels_the_target(fitted):
    assert fitted.predict(X[IS_TARGET]).tolist() == Y[IS_TARGET].tolist()
    assert fitted.source_domains_.tolist() == [10, 20]
    assert fitted.source_weights_.sum() == pytest.approx(1)


def test_target_labels_change_nothing(fitted):
    misled = clone(fitted).fit(X, np.where(IS_TARGET, "nonsense", Y), DOMAIN)
    assert misled.classes_.tolist() == CLASSES.tolist()
    np.testing.assert_equal(misled.tensors_, fitted.tensors_)


@pytest.mark.parametrize("domains", [(0,), (0, TARGET), (0, 1, 2, 3, 4)])
def test_copes_with_one_source_many_sources_and_no_target(fitted, domains):
    features, labels, sample_domain = shifted_blobs(domains)
    assert clone(fitted).fit(features, labels, sample_domain).score(features, labels) == 1


@pytest.mark.parametrize("kind", [GeAcMsdaClassifier, MjsptaClassifier])
def test_a_shifted_target_is_embedded_beside_its_sources(kind):
    shifted = X + 6 * IS_TARGET[:, None]
    classifier = kind().fit(shifted, Y, DOMAIN)
    sources = classifier.embed(shifted[~IS_TARGET], source=True)
    nearest = NearestCentroid().fit(sources, Y[~IS_TARGET])
    assert nearest.score(classifier.embed(shifted[IS_TARGET]), Y[IS_TARGET]) == 1


def test_refuses_another_methods_settings():
    with pytest.raises(ValueError, match="settings must be Mjspta"):
        MjsptaClassifier(GeAcMsda()).fit(X, Y)


def test_converts_at_the_end_of_a_pipeline(fitted):
    pipeline = make_pipeline(StandardScaler(), clone(fitted))
    pipeline.fit(X, Y, **{f"{pipeline.steps[-1][0]}__sample_domain": DOMAIN})
    register_converters()
    graph = to_onnx(pipeline, X, target_opset=export.OPSET).SerializeToString()
    (found,) = open_session(graph).run(["probabilities"], {"X": X})
    np.testing.assert_allclose(found, pipeline.predict_proba(X), atol=1e-4)


def test_another_fit_can_replace_the_graphs_tensors(fitted):
    other = clone(fitted).fit(*shifted_blobs(seed=1)).tensors_
    between_classes = (X[1:] + X[:-1]) / 2
    session = open_session(export_graph(fitted, X))
    (found,) = session.run(["probabilities"], {"features": between_classes} | other)
    np.testing.assert_allclose(found, probabilities(other, between_classes), atol=1e-4)


def test_equal_tensors_stay_apart():
    classifier = MjsptaClassifier().fit(X, Y, DOMAIN)
    classifier.tensors_["A"] = classifier.tensors_["B"]
    session = open_session(export_graph(classifier, X))
    assert {one.name for one in session.get_overridable_initializers()} == set(classifier.tensors_)


def test_the_graph_has_the_pinned_versions(fitted):
    model = onnx.load_from_string(export_graph(fitted, X))
    assert (model.ir_version, [(o.domain, o.version) for o in model.opset_import]) == (
        8,
        [("", 17)],
    )


def test_a_graph_that_differs_from_the_trainer_is_refused(fitted):
    tensors = fitted.tensors_ | {"weights": -fitted.tensors_["weights"]}
    with pytest.raises(ExportError, match="as exported"):
        check_graph(export_graph(fitted, X), tensors, X)


def test_a_graph_that_ignores_an_override_is_refused(fitted):
    model = onnx.load_from_string(export_graph(fitted, X))
    frozen = onnx.numpy_helper.from_array(fitted.tensors_["weights"], "frozen")
    model.graph.initializer.append(frozen)
    for node in model.graph.node:
        node.input[:] = ["frozen" if name == "weights" else name for name in node.input]
    with pytest.raises(ExportError, match="with weights overridden"):
        check_graph(model.SerializeToString(), fitted.tensors_, X)
