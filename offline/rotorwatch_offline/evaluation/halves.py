"""Each recording whole as a source, its first half to adapt to, and its second half to score."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from rotorwatch.features.spec import FeatureSpec
from rotorwatch.ingest.recordings import Recording
from rotorwatch.signals.frame import Frame
from rotorwatch_offline.dataset import Dataset
from rotorwatch_offline.loading import Opened


@dataclass(frozen=True)
class Halves:
    """The halves are separate stretches of signal: no window or context reaches across."""

    whole: Dataset
    first: Dataset
    second: Dataset

    @classmethod
    def of(cls, opened: Opened, spec: FeatureSpec) -> "Halves":
        recording = opened.recording
        middle = recording.length // 2
        return cls(
            whole=opened.training_rows(spec, recording.frames()),
            first=opened.training_rows(spec, frames_between(recording, 0, middle)),
            second=opened.rows(spec, frames_between(recording, middle, recording.length)),
        )

    @classmethod
    def joined(cls, parts: Sequence["Halves"]) -> "Halves":
        return cls(
            whole=Dataset.joined([part.whole for part in parts]),
            first=Dataset.joined([part.first for part in parts]),
            second=Dataset.joined([part.second for part in parts]),
        )


def frames_between(recording: Recording, start: int, stop: int) -> Iterator[Frame]:
    """The recording's frames, cut to the samples from `start` up to `stop`."""
    position = 0
    for frame in recording.frames():
        skipped = max(0, start - position)
        samples = frame.samples[:, skipped : stop - position]
        if samples.size:
            yield replace(frame, samples=samples, time=frame.time + skipped / frame.sample_rate)
        position += frame.samples.shape[1]
        if position >= stop:
            return
