"""A model as one sensor uses it: with its overlay, and summed up once a context."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from rotorwatch.arrays import Bools, Floats, Tensors
from rotorwatch.features.extract import extract
from rotorwatch.features.groups import GROUPS
from rotorwatch.features.spec import FeatureSpec
from rotorwatch.model.inference import Model
from rotorwatch.model.labels import HEALTHY, without_detail
from rotorwatch.monitor.readaptation import Readaptation
from rotorwatch.signals.window import Context, Window

_CONFIDENT = 0.6
_MIN_HEALTHY_CONTEXTS = 8


class Opinion(NamedTuple):
    """The model's view of a context.

    Attributes:
        rows: The features of its windows.
        probabilities: Theirs.
        features: One row that stands for them all.
        fault: The label, if it is a fault and the model is confident.
    """

    rows: Floats
    probabilities: Floats
    features: Floats
    fault: str | None
    confidence: float


class _Held(NamedTuple):
    context: Context
    row: Floats
    probabilities: list[float]


class HealthyFeatures(Struct, eq=False):
    """The mean features of the baseline, for the model that reads `spec`."""

    spec: str = ""
    mean: Floats | None = None
    contexts: int = 0


@lru_cache(maxsize=64)
def is_portable(spec: FeatureSpec) -> bool:
    """Whether a model reads only features that mean the same on any machine."""
    return all(GROUPS[group].crosses_machines for group in spec.groups)


@lru_cache(maxsize=64)
def _of_context(spec: FeatureSpec) -> Bools:
    return np.array([GROUPS[name].per_context for name in spec.groups for _ in spec.names([name])])


@lru_cache(maxsize=64)
def reads_only_contexts(spec: FeatureSpec) -> bool:
    """Whether all windows of a context have the same features."""
    return bool(_of_context(spec).all())


class Classifier:
    """`healthy` is kept only if it was gathered for a model with the same features."""

    def __init__(self, model: Model, readaptation: Readaptation, healthy: HealthyFeatures) -> None:
        self.model = model
        self.readaptation = readaptation
        self.baseline_overlay: Tensors | None = None
        spec = repr(model.spec)
        self.healthy = healthy if healthy.spec == spec else HealthyFeatures(spec)
        self._faults = np.array([without_detail(label) for label in model.classes])
        self._same_fault = self._faults[:, None] == self._faults
        self._is_fault = self._faults != HEALTHY
        self._rows: list[Floats] = []
        self._held: _Held | None = None

    def classify(self, windows: list[Window], rows: Floats | None) -> list[list[float]]:
        """The probabilities of windows of one context, which count towards the next opinion.

        A model that `reads_only_contexts` needs no `rows`, and runs once a context.
        """
        if rows is not None:
            self._rows.append(rows)
            probabilities: list[list[float]] = self._probabilities(rows).tolist()
            return probabilities
        context = windows[0].context
        if self._held is None or self._held.context is not context:
            row = extract(self.model.spec, windows[:1])
            self._held = _Held(context, row, self._probabilities(row)[0].tolist())
        self._rows += [self._held.row] * len(windows)
        return self.repeat(len(windows))

    @property
    def can_repeat(self) -> bool:
        """A model of this very machine can see changes that leave the level as it is."""
        return self._held is not None and is_portable(self.model.spec)

    def repeat(self, windows: int) -> list[list[float]]:
        """The latest context's probabilities, for that many windows."""
        return [self._held.probabilities if self._held else []] * windows

    def discard(self) -> None:
        """Drop the gathered windows, whose signal was not fit to judge."""
        self._rows = []

    def opinion(self) -> Opinion | None:
        """On the windows gathered since the last one, if there are any."""
        if not self._rows:
            return None
        rows, self._rows = np.concatenate(self._rows), []
        # Only the newest window has seen the newest context.
        features = np.where(_of_context(self.model.spec), rows[-1], rows.sum(axis=0) / len(rows))
        of_rows = self._probabilities(np.concatenate([rows, features[None]]))
        probabilities = of_rows[-1]
        # Doubt between the sizes of a fault is no doubt about the fault.
        of_fault = self._same_fault @ probabilities
        best = int((of_fault + 1e-3 * probabilities).argmax())
        confidence = float(of_fault[best])
        named = self._is_fault[best] and confidence >= _CONFIDENT
        fault = self.model.classes[best] if named else None
        return Opinion(rows, of_rows[:-1], features, fault, confidence)

    def observe(self, opinion: Opinion, time: float, healthy: bool, learning: bool) -> None:
        """Gather for re-adaptation and for the baseline's overlay, which serves after learning."""
        self.readaptation.observe(opinion.rows, opinion.probabilities, time, healthy)
        # A model of this very machine has seen it in good health already.
        if not is_portable(self.model.spec):
            return
        known = self.healthy
        if healthy and (learning or known.contexts < _MIN_HEALTHY_CONTEXTS):
            known.contexts += 1
            mean = opinion.features if known.mean is None else known.mean
            known.mean = mean + (opinion.features - mean) / known.contexts
        if not learning:
            self.settle()

    def settle(self) -> None:
        """Put the baseline's overlay to use, if there is enough for one."""
        healthy = self.healthy
        enough = healthy.contexts >= _MIN_HEALTHY_CONTEXTS
        if self.baseline_overlay is None and healthy.mean is not None and enough:
            self.baseline_overlay = self.model.baseline_overlay(healthy.mean[None])

    def _probabilities(self, rows: Floats) -> Floats:
        return self.model.probabilities(rows, self.readaptation.overlay or self.baseline_overlay)
