"""A bundle, ready to classify."""

import hashlib
from pathlib import Path

import numpy as np
import onnxruntime

from rotorwatch.arrays import Floats, Tensors
from rotorwatch.errors import InputError
from rotorwatch.model.baseline import baseline_overlay
from rotorwatch.model.bundle import Bundle, read_bundle
from rotorwatch_models import BEARING_MODEL

INPUT = "features"
OUTPUT = "probabilities"


class Model:
    """One onnxruntime session, shared by all sensors. Each brings its own overlay of tensors.

    Attributes:
        version: A short digest of the graph.
    """

    def __init__(self, bundle: Bundle) -> None:
        self.bundle = bundle
        self.spec = bundle.card.spec
        self.classes = bundle.card.classes
        self.version = hashlib.sha256(bundle.graph).hexdigest()[:12]
        try:
            self._session = open_session(bundle.graph)
            trial = self.probabilities(np.zeros((1, len(self.spec.names()))), bundle.tensors)
        except Exception as error:  # onnxruntime's exceptions share no narrower base.
            raise InputError(f"onnxruntime cannot run its graph: {error}") from error
        if trial.shape != (1, len(self.classes)) or not np.isfinite(trial).all():
            raise InputError("its graph does not give one probability for each of its classes")

    def probabilities(self, features: Floats, overlay: Tensors | None = None) -> Floats:
        """Shape (rows, columns of the spec) to (rows, classes)."""
        inputs = {INPUT: np.asarray(features, np.float32), **(overlay or {})}
        probabilities: Floats = self._session.run([OUTPUT], inputs)[0]
        return probabilities

    def baseline_overlay(self, healthy_features: Floats) -> Tensors:
        """An overlay that reads a machine against its own healthy rows of features."""
        return baseline_overlay(self.bundle, healthy_features)


def load_model(path: Path | None = None) -> Model:
    """The bundle at `path`, or the shipped bearing model."""
    path = path or BEARING_MODEL
    bundle = read_bundle(path)
    try:
        return Model(bundle)
    except InputError as error:
        raise InputError(f"{path}: unusable model: {error}") from error


def open_session(graph: bytes) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    # The graph is tiny, and thread pools would spin.
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.enable_cpu_mem_arena = False
    # Failures are raised; below that level it only remarks on overridable tensors.
    options.log_severity_level = 4
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
