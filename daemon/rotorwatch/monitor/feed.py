"""One sensor's frames as windows: at its own rate for the baseline, and at the model's rate."""

from collections import defaultdict
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

from rotorwatch.arrays import Floats
from rotorwatch.errors import InputError
from rotorwatch.features.extract import extract
from rotorwatch.features.spec import FeatureSpec
from rotorwatch.monitor.classifier import reads_only_contexts
from rotorwatch.monitor.judge import RAMP
from rotorwatch.signals.frame import Frame
from rotorwatch.signals.kinematics import Kinematics
from rotorwatch.signals.window import Window
from rotorwatch.signals.windower import Windower

_MMPE = FeatureSpec(("mmpe",))


class Step(NamedTuple):
    """Consecutive windows that share a context.

    Attributes:
        own: Whether they are at the sensor's own rate.
        for_model: Whether they are at the model's rate, and suit it.
        opens: Whether they are the first with an own context, which is then to be judged.
        reported: Whether diagnoses count them: the model's do, or the sensor's if it has none.
    """

    windows: list[Window]
    own: bool
    for_model: bool
    opens: bool
    reported: bool


class StepInputs(NamedTuple):
    """What is cheaper to compute for many sensors together.

    Attributes:
        features: A row for each window, unless the model `reads_only_contexts`.
        mmpe: Of a step that opens a context.
    """

    features: Floats | None
    mmpe: Floats | None


def step_inputs(work: list[tuple[FeatureSpec, Step]]) -> list[StepInputs]:
    """For steps of any sensors, each with its model's spec."""
    windows: defaultdict[FeatureSpec, list[Window]] = defaultdict(list)
    spans: list[slice | None] = []
    for spec, step in work:
        if step.for_model and not reads_only_contexts(spec):
            start = len(windows[spec])
            windows[spec] += step.windows
            spans.append(slice(start, len(windows[spec])))
        else:
            spans.append(None)
    features = {spec: extract(spec, of_spec) for spec, of_spec in windows.items()}
    openers = [step.windows[0] for _, step in work if step.opens]
    entropies = iter(extract(_MMPE, openers) if openers else ())
    return [
        StepInputs(features[spec][span] if span else None, next(entropies) if step.opens else None)
        for (spec, step), span in zip(work, spans, strict=True)
    ]


class Feed:
    """Resamples only where it has to.

    Attributes:
        unsuited: Why the latest frame cannot feed the model, if it cannot.
    """

    def __init__(self, kinematics: Kinematics, spec: FeatureSpec, stagger: float) -> None:
        self.unsuited: str | None = None
        self._kinematics = kinematics
        self._spec = spec
        self._own = Windower(kinematics, stagger=stagger)
        self._resampled: Windower | None = None
        self._form: tuple[float, int, bool] | None = None
        self._latest: Window | None = None
        self._rpm = 0.0

    def use_spec(self, spec: FeatureSpec) -> None:
        """Serve another model from here on. The sensor's own stretch goes on unbroken."""
        if spec != self._spec:
            self._spec, self._resampled = spec, None
            if self._form:
                self._suit(*self._form)

    def push(self, frame: Frame) -> list[Step]:
        form = frame.sample_rate, frame.channels, frame.rpm is not None
        ended = self.end() if self._speed_jumps(frame) or form != self._form else []
        if form != self._form:
            self._form = form
            self._suit(*form)
        own = self._own.push(frame)
        resampled = self._resampled.push(frame) if self._resampled else []
        return ended + self._steps(own, resampled) if own or resampled else ended

    def end(self) -> list[Step]:
        return self._steps(self._own.end(), self._resampled.end() if self._resampled else [])

    def _speed_jumps(self, frame: Frame) -> bool:
        """Whether a steady speed jumps. A context across the jump would be lost as a ramp."""
        before, self._rpm = self._rpm, frame.rpm or 0.0
        if abs(self._rpm - before) <= RAMP * before or self._latest is None:
            return False
        context = self._latest.context
        recent = frame.time - self._latest.time < context.duration
        steady = context.speed_change <= RAMP and abs((context.rpm or 0) - before) <= RAMP * before
        return recent and steady

    def _suit(self, sample_rate: float, channels: int, has_speed: bool) -> None:
        self.unsuited = self._resampled = None
        try:
            self._spec.check(sample_rate, channels, 0.0 if has_speed else None, self._kinematics)
        except InputError as error:
            self.unsuited = str(error)
            return
        if self._spec.sample_rate not in (None, sample_rate):
            self._resampled = Windower(
                self._kinematics, self._spec.sample_rate, stagger=self._own.stagger
            )

    def _steps(self, own: list[Window], resampled: list[Window]) -> list[Step]:
        shared = self._resampled is None and self.unsuited is None
        steps = [Step(windows, False, True, False, True) for windows in _by_context(resampled)]
        for windows in _by_context(own):
            opens = self._latest is None or windows[0].context is not self._latest.context
            steps.append(Step(windows, True, shared, opens, self._resampled is None))
            self._latest = windows[-1]
        if resampled and own:
            # A context is judged once the model has seen about as far.
            steps.sort(key=_end_of_context)
        return steps


def _by_context(windows: list[Window]) -> list[list[Window]]:
    if len(windows) < 2:
        return [windows] if windows else []
    return [list(group) for _, group in groupby(windows, attrgetter("context"))]


def _end_of_context(step: Step) -> float:
    context = step.windows[0].context
    return context.time + context.duration * (1.0 if step.own else 0.5)
