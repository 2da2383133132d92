"""From manifest entries to datasets, by the path that the daemon's signal takes."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from rotorwatch.errors import InputError
from rotorwatch.features.groups import GROUPS
from rotorwatch.features.spec import FeatureSpec, known_facts
from rotorwatch.ingest.recordings import Recording
from rotorwatch.model.diagnosis import feature_batches
from rotorwatch.model.labels import HEALTHY
from rotorwatch.signals.frame import Frame
from rotorwatch.signals.window import WINDOW_SAMPLES
from rotorwatch.signals.windower import CONTEXT_SECONDS
from rotorwatch_offline.dataset import UNLABELLED, Dataset
from rotorwatch_offline.manifest import Entry
from rotorwatch_offline.progress import Progress, silent

# A short recording would otherwise repeat one or two values of each context feature.
_TRAINING_CONTEXTS = 32


class Opened(NamedTuple):
    """A manifest's entry with its recording."""

    entry: Entry
    recording: Recording

    @property
    def channels(self) -> int:
        return len(self.recording.channel_names)

    def groups(self) -> set[str]:
        """The feature groups whose needs it meets."""
        known = known_facts(self.recording.rpm, self.entry.kinematics, self.channels)
        return {name for name, group in GROUPS.items() if known.issuperset(group.needs)}

    def training_rows(self, spec: FeatureSpec, frames: Iterable[Frame]) -> Dataset:
        """The windows of `frames`, with contexts that slide."""
        refresh_seconds = min(CONTEXT_SECONDS, self.recording.duration / _TRAINING_CONTEXTS)
        return self.rows(spec, frames, refresh_seconds)

    def rows(
        self, spec: FeatureSpec, frames: Iterable[Frame], refresh_seconds: float = CONTEXT_SECONDS
    ) -> Dataset:
        """The windows of `frames` that are not flat, by default as the daemon sees them."""
        entry, recording = self
        try:
            spec.check(recording.sample_rate, self.channels, recording.rpm, entry.kinematics)
        except InputError as error:
            raise InputError(f"{entry.path}: {error}") from None
        batches = [
            features[[np.ptp(window.samples, axis=1).any() for window in windows]]
            for windows, features in feature_batches(
                spec, frames, entry.kinematics, refresh_seconds
            )
        ]
        if not batches:
            raise InputError(
                f"{entry.path}: too short: each stretch that is used needs {WINDOW_SAMPLES}"
                f" samples at {spec.sample_rate or recording.sample_rate:g} Hz"
            )
        if not any(map(len, batches)):
            raise InputError(f"{entry.path}: its signal is flat, so there is nothing to learn")
        label = entry.label or UNLABELLED
        if label.startswith(f"{HEALTHY}:"):  # The monitor knows one healthy class.
            label = HEALTHY
        return Dataset.uniform(spec, np.vstack(batches), label, entry.domain, entry.machine)


def open_entries(entries: Sequence[Entry], progress: Progress = silent) -> list[Opened]:
    steps = progress(entries, "Reading recordings", len(entries))
    return [Opened(entry, entry.open()) for entry in steps]


def common_spec(opened: Sequence[Opened]) -> FeatureSpec:
    """All the features that every recording can give, at the lowest of their sample rates."""
    possible = set.intersection(*(one.groups() for one in opened))
    channel_counts = {one.channels for one in opened}
    if len(channel_counts) > 1:
        possible = {name for name in possible if "channels" not in GROUPS[name].needs}
    return FeatureSpec(
        groups=tuple(name for name in GROUPS if name in possible),
        sample_rate=min(one.recording.sample_rate for one in opened),
        channels=channel_counts.pop() if len(channel_counts) == 1 else None,
    )


def build_dataset(
    opened: Sequence[Opened], spec: FeatureSpec | None = None, progress: Progress = silent
) -> Dataset:
    """Training rows from whole recordings; by default with their `common_spec`."""
    spec = spec or common_spec(opened)
    steps = progress(opened, "Computing features", len(opened))
    return Dataset.joined([one.training_rows(spec, one.recording.frames()) for one in steps])


def load_dataset(entries: Sequence[Entry], spec: FeatureSpec | None = None) -> Dataset:
    """Open the entries of `read_manifest`, and build their training rows."""
    return build_dataset(open_entries(entries), spec)
