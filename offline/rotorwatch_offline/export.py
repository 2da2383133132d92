"""A fitted classifier as an ONNX graph that is known to compute the same thing."""

import numpy as np
import onnx
from skl2onnx import convert_sklearn
from skl2onnx.common.data_types import FloatTensorType

from rotorwatch.adaptation.inference import probabilities
from rotorwatch.arrays import Floats, Tensors
from rotorwatch.model.inference import INPUT, OUTPUT, open_session
from rotorwatch_offline.converters import register_converters
from rotorwatch_offline.estimators import AdaptiveClassifier

# Pinned, because a runtime refuses what is newer than itself.
IR_VERSION = 8
OPSET = 17
_TOLERANCE = 1e-3
_CHECKED_ROWS = 500


class ExportError(RuntimeError):
    """The graph does not compute what the trainer does."""


def export_graph(classifier: AdaptiveClassifier, features: Floats) -> bytes:
    """The serialised graph from "features" to "probabilities", checked on (n, d) `features`.

    Each of `classifier.tensors_` is an initializer that an input of the same name overrides.

    Raises:
        ExportError: If onnxruntime and the trainer disagree.
    """
    register_converters()
    model = convert_sklearn(
        classifier,
        name="rotorwatch",
        initial_types=[(INPUT, FloatTensorType([None, classifier.n_features_in_]))],
        target_opset=OPSET,
    )
    model.ir_version = IR_VERSION
    # skl2onnx declares the lowest opset that it can, which would vary with its version.
    model.ClearField("opset_import")
    model.opset_import.append(onnx.helper.make_opsetid("", OPSET))
    model.graph.input.extend(
        onnx.helper.make_tensor_value_info(tensor.name, tensor.data_type, tensor.dims)
        for tensor in model.graph.initializer
    )
    onnx.checker.check_model(model, full_check=True)
    graph: bytes = model.SerializeToString()
    check_graph(graph, classifier.tensors_, features)
    return graph


def check_graph(graph: bytes, tensors: Tensors, features: Floats) -> None:
    """Compare onnxruntime with the trainer: as exported, and with each tensor overridden."""
    session = open_session(graph)
    overridable = {tensor.name for tensor in session.get_overridable_initializers()}
    if overridable != set(tensors):
        raise ExportError(f"the graph can override {sorted(overridable)}, not {sorted(tensors)}")

    random = np.random.default_rng(0)
    rows, others = random.choice(features, (2, _CHECKED_ROWS))
    # Between the classes, probabilities are far from 0 and 1, and so show an error.
    rows = np.vstack([rows, (rows + others) / 2]).astype(np.float32)
    overlays = [{name: _disturbed(tensors, name, random)} for name in tensors]
    for overlay in [{}, *overlays]:
        (found,) = session.run([OUTPUT], {INPUT: rows} | overlay)
        gap = np.abs(found - probabilities(tensors | overlay, rows.astype(np.float64))).max()
        if not gap <= _TOLERANCE:
            case = f"with {', '.join(overlay)} overridden" if overlay else "as exported"
            raise ExportError(f"onnxruntime's probabilities are off by {gap:.2g} {case}")


def _disturbed(tensors: Tensors, name: str, random: np.random.Generator) -> Floats:
    """The tensor as another fit might give it. Far from that, float32 itself would be off."""
    size = tensors["feature_scale" if name == "feature_mean" else name]
    return (tensors[name] + size * random.uniform(-0.3, 0.3, size.shape)).astype(np.float32)
