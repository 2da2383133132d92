"""What an export teaches: its baselines are healthy, and its alarms are what operators said."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from rotorwatch.arrays import Floats
from rotorwatch.errors import InputError
from rotorwatch.features.spec import FeatureSpec
from rotorwatch.ingest.labels import normal_label
from rotorwatch.model.diagnosis import feature_batches
from rotorwatch.model.labels import HEALTHY
from rotorwatch.monitor.messages import UNKNOWN, Alarm, Waveform
from rotorwatch.service.state.export import ExportedSensor
from rotorwatch.signals.frame import Frame
from rotorwatch.signals.kinematics import Kinematics
from rotorwatch_offline.dataset import Dataset


@dataclass(frozen=True, eq=False)
class Lesson:
    """One sensor's baseline, or one alarm.

    Attributes:
        name: For the operator.
        label: The truth.
        learned: Rows to train on.
        replayed: Rows to compare models on: other waveforms, unless there is only one.
        baseline: The sensor's healthy rows, which a gateway reads a portable model against.
    """

    name: str
    label: str
    learned: Dataset
    replayed: Dataset
    baseline: Dataset | None


def gather_lessons(
    sensors: Sequence[ExportedSensor], spec: FeatureSpec, skipped: Collection[str] = ()
) -> tuple[list[Lesson], list[str]]:
    """The lessons, and notes on what is unusable. Of one alarm, the last export's word counts."""
    answers = {alarm.id: alarm for sensor in sensors for alarm in sensor.alarms}
    if unknown := sorted(set(skipped) - set(answers)):
        raise InputError(f"no export holds an alarm {unknown[0]}")
    answers = {
        alarm_id: alarm
        for alarm_id, alarm in answers.items()
        if alarm.feedback not in (None, UNKNOWN) and alarm_id not in skipped
    }
    lessons: dict[object, Lesson] = {}
    notes = []
    for sensor in sensors:
        try:
            lessons |= dict(_lessons_of(sensor, spec, answers))
        except InputError as error:
            notes.append(f"Left out {sensor.name}: {error}.")
    notes += [f"Left out alarm {one}: no usable waveform." for one in answers if one not in lessons]
    return list(lessons.values()), notes


def _lessons_of(
    sensor: ExportedSensor, spec: FeatureSpec, answers: dict[str, Alarm]
) -> Iterator[tuple[object, Lesson]]:
    """Each lesson under a key that is the same in every export that holds it."""

    def rows(waveforms: list[Waveform], label: str) -> list[Dataset]:
        features = (_features(one, sensor.kinematics, spec) for one in waveforms)
        return [Dataset.uniform(spec, one, label, "", "") for one in features if len(one)]

    in_order = sorted(sensor.waveforms, key=lambda one: one.time)
    kept = [one for one in in_order if one.kind == "baseline"]
    baseline = None
    if healthy := rows(kept, HEALTHY):
        baseline = Dataset.joined(healthy)
        lesson = _lesson(f"{sensor.name}, baseline", HEALTHY, healthy, baseline)
        yield (sensor.name, kept[0].time), lesson
    for alarm in (answers[one.id] for one in sensor.alarms if one.id in answers):
        label = normal_label(alarm.feedback or "")
        if waveforms := rows([one for one in in_order if one.alarm_id == alarm.id], label):
            name = f"{sensor.name}, {_verdict(alarm)} alarm {alarm.id}"
            yield alarm.id, _lesson(name, label, waveforms, baseline)


def _lesson(name: str, label: str, waveforms: list[Dataset], baseline: Dataset | None) -> Lesson:
    held_out = waveforms[1::3]
    learned = [one for one in waveforms if one not in held_out]
    return Lesson(
        name, label, Dataset.joined(learned), Dataset.joined(held_out or learned), baseline
    )


def _verdict(alarm: Alarm) -> str:
    if alarm.feedback == HEALTHY:
        return "rejected"
    return "confirmed" if alarm.feedback == alarm.fault else "corrected"


def _features(waveform: Waveform, kinematics: Kinematics, spec: FeatureSpec) -> Floats:
    frame = Frame(
        waveform.samples, waveform.sample_rate, waveform.time, waveform.rpm, waveform.unit
    )
    batches = [rows for _, rows in feature_batches(spec, [frame], kinematics)]
    return np.vstack(batches) if batches else np.empty(0)
