"""Classifying a whole recording, in bounded memory."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from rotorwatch.arrays import Floats, Tensors
from rotorwatch.features.extract import extract
from rotorwatch.features.spec import FeatureSpec
from rotorwatch.model.inference import Model
from rotorwatch.signals.frame import Frame
from rotorwatch.signals.kinematics import Kinematics
from rotorwatch.signals.window import Window
from rotorwatch.signals.windower import CONTEXT_SECONDS, Windower

_WINDOWS_AT_ONCE = 128


class Classified(NamedTuple):
    """Consecutive windows with a row of features and of class probabilities for each."""

    windows: list[Window]
    features: Floats
    probabilities: Floats


def feature_batches(
    spec: FeatureSpec,
    frames: Iterable[Frame],
    kinematics: Kinematics,
    refresh_seconds: float = CONTEXT_SECONDS,
) -> Iterator[tuple[list[Window], Floats]]:
    """A recording's windows and their features. Raises `InputError` if it does not suit `spec`."""

    def checked() -> Iterator[Frame]:
        for frame in frames:
            spec.check(frame.sample_rate, frame.channels, frame.rpm, kinematics)
            yield frame

    windows = Windower(kinematics, spec.sample_rate, refresh_seconds).cut(checked())
    while batch := list(islice(windows, _WINDOWS_AT_ONCE)):
        yield batch, extract(spec, batch)


def diagnose(
    model: Model, frames: Iterable[Frame], kinematics: Kinematics, overlay: Tensors | None = None
) -> Iterator[Classified]:
    """Each window of a recording, classified as the daemon would, a batch at a time."""
    for windows, features in feature_batches(model.spec, frames, kinematics):
        yield Classified(windows, features, model.probabilities(features, overlay))
