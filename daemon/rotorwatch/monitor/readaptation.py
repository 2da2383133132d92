"""One sensor's re-adaptation: what it gathers, when it asks, and what became of each round."""

from typing import Literal

import msgspec
from msgspec import Struct, field

from rotorwatch.arrays import Floats, Tensors, pack, unpack
from rotorwatch.errors import InputError
from rotorwatch.model.inference import Model
from rotorwatch.monitor.buffer import ANCHORS, FeatureBuffer

_ROWS_PER_CONTEXT = 8
_MIN_ROWS = 16
_HISTORY = 50


class AdaptationRequest(Struct, frozen=True, eq=False):
    """All that a round needs besides the bundle.

    Attributes:
        model_version: The model that the rows were computed for.
        generation: Tells whether the sensor has moved on by the time that the verdict returns.
        time: Signal time.
        anchors: Rows that the monitor found healthy.
        others: The remaining rows.
        origin: The mean of the anchors when they were first used, if there have been any.
        incumbent: The overlay in use.
    """

    model_version: str
    generation: int
    time: float
    anchors: Floats
    others: Floats
    origin: Floats | None
    incumbent: Tensors | None


class Verdict(Struct, frozen=True, eq=False):
    """The answer to the request with the same version and generation; no overlay is a refusal."""

    model_version: str
    generation: int
    time: float
    overlay: Tensors | None
    reason: str


class Round(Struct, frozen=True):
    """A line of the history."""

    time: float
    outcome: Literal["accepted", "refused", "rolled_back"]
    reason: str


class _State(Struct):
    model_version: str
    generation: int = 0
    buffer: FeatureBuffer = field(default_factory=FeatureBuffer)
    origin: Floats | None = None
    asked: float | None = None
    # The overlay in use comes last, after the one that it replaced.
    overlays: list[Tensors] = []
    history: list[Round] = []


class Readaptation:
    """Gathers rows, and holds the overlay that passed the gates.

    Args:
        period_seconds: Signal time between rounds; 0 turns them off.
        saved: From `save`. If that was for another model, only its history is kept.
    """

    def __init__(self, model: Model, period_seconds: float, saved: bytes | None = None) -> None:
        self._period = period_seconds
        self._width = len(model.spec.names())
        self._fresh = False
        try:
            self._state = unpack(saved, _State) if saved else _State(model.version)
        except msgspec.DecodeError as error:
            raise InputError(f"the saved re-adaptation is unreadable: {error}") from error
        if self._state.model_version != model.version:
            self._state = _State(model.version, history=self._state.history)

    @property
    def overlay(self) -> Tensors | None:
        return self._state.overlays[-1] if self._state.overlays else None

    @property
    def history(self) -> list[Round]:
        """The latest rounds, oldest first."""
        return list(self._state.history)

    def observe(self, features: Floats, probabilities: Floats, time: float, healthy: bool) -> None:
        """Take one context's rows. `healthy` says that the monitor found nothing wrong in it."""
        if not self._period:
            return
        state = self._state
        # A clock that jumps back must not put off the next round.
        state.asked = time if state.asked is None else min(state.asked, time)
        self._fresh = True
        for row in range(0, len(features), -(-len(features) // _ROWS_PER_CONTEXT)):
            key = ANCHORS if healthy else int(probabilities[row].argmax())
            state.buffer.offer(key, features[row])

    def request(self, time: float, baseline: Tensors | None = None) -> AdaptationRequest | None:
        """A round's input, if one is due. `baseline` is the overlay that serves without one."""
        state = self._state
        if not self._fresh or state.asked is None or time - state.asked < self._period:
            return None
        anchors = state.buffer.rows(self._width, anchors=True)
        others = state.buffer.rows(self._width, anchors=False)
        if len(anchors) + len(others) < _MIN_ROWS:
            return None
        state.asked, self._fresh = time, False
        state.buffer.age()
        if state.origin is None and len(anchors):
            state.origin = anchors.mean(axis=0)
        incumbent = self.overlay or baseline
        return AdaptationRequest(
            state.model_version, state.generation, time, anchors, others, state.origin, incumbent
        )

    def adopt(self, verdict: Verdict) -> Round | None:
        """Record a verdict and act on it, unless the sensor has moved on since it asked."""
        state = self._state
        if (verdict.model_version, verdict.generation) != (state.model_version, state.generation):
            return None
        if verdict.overlay is None:
            return self._record(Round(verdict.time, "refused", verdict.reason))
        state.overlays = [*state.overlays[-1:], verdict.overlay]
        return self._record(Round(verdict.time, "accepted", verdict.reason))

    def rollback(self, time: float) -> Round:
        """Undo the latest accepted round, and drop the rows that would only bring it back."""
        state = self._state
        if not state.overlays:
            raise InputError("no re-adaptation is in use, so there is none to roll back")
        state.overlays.pop()
        self._discard_rows()
        now = "the previous re-adaptation" if state.overlays else "the model as trained"
        return self._record(Round(time, "rolled_back", f"An operator went back to {now}."))

    def reset(self) -> None:
        """Start afresh, after a repair or a new sensor. The history stays."""
        self._state.overlays, self._state.origin = [], None
        self._discard_rows()

    def save(self) -> bytes:
        return pack(self._state)

    def _discard_rows(self) -> None:
        self._state.generation += 1
        self._state.buffer = FeatureBuffer()
        self._state.asked = None

    def _record(self, entry: Round) -> Round:
        self._state.history = [*self._state.history, entry][-_HISTORY:]
        return entry
