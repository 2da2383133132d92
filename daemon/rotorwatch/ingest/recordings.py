"""A file of any supported format, opened as one recording."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count, pairwise
from pathlib import Path

import numpy as np

from rotorwatch.arrays import Floats
from rotorwatch.errors import InputError
from rotorwatch.ingest import facts
from rotorwatch.ingest.channels import choose_channels
from rotorwatch.ingest.contents import Column, Contents, split_unit
from rotorwatch.ingest.limits import check_rate, check_rpm, check_samples
from rotorwatch.ingest.readers import read_contents
from rotorwatch.ingest.timing import timing_of
from rotorwatch.signals.frame import Frame
from rotorwatch.signals.units import g_per_unit
from rotorwatch.signals.window import WINDOW_SAMPLES

_FRAME_SAMPLES = 32 * WINDOW_SAMPLES
# A given rate may correct the file's by this share; beyond it, one of the two is a mistake.
_RATE_AGREEMENT = 0.05
# A given unit may stand in for volts or counts, but not for a velocity or a displacement.
_NOT_ACCELERATION = {"mm/s", "m/s", "in/s", "ips", "mm", "µm", "um", "mil", "mils"}


@dataclass(frozen=True, eq=False)
class Recording:
    """The vibration channels of one file.

    Attributes:
        path: The file.
        sample_rate: In Hz.
        rpm: The shaft's mean speed, if known.
        unit: Of every channel, if known.
        channel_names: A column without a name goes by its number.
        time: Of the first sample in Unix seconds, if the file or its name says.
    """

    path: Path
    sample_rate: float
    rpm: float | None
    unit: str | None
    channel_names: tuple[str, ...]
    time: float | None
    _columns: list[Column]
    _gains: list[float]
    _speeds: Floats | None
    _stretches: dict[int, float]

    @property
    def length(self) -> int:
        """Samples in each channel."""
        return len(self._columns[0].values)

    @property
    def duration(self) -> float:
        """Seconds of signal, not counting gaps."""
        return self.length / self.sample_rate

    def frames(self, size: int | None = None) -> Iterator[Frame]:
        """The signal in order, `size` samples at a time. `seq` skips a number at each gap."""
        size = size or (_FRAME_SAMPLES if self._speeds is None else WINDOW_SAMPLES)
        numbers = count()
        for first, end in pairwise([*self._stretches, self.length]):
            began = (self.time or 0.0) + self._stretches[first]
            for start in range(first, end, size):
                span = slice(start, min(start + size, end))
                time = began + (start - first) / self.sample_rate
                rpm = self.rpm if self._speeds is None else float(self._speeds[span].mean())
                yield Frame(self._read(span), self.sample_rate, time, rpm, self.unit, next(numbers))
            next(numbers)

    def _read(self, span: slice) -> Floats:
        samples = np.empty((len(self._columns), span.stop - span.start), np.float32)
        try:
            with np.errstate(over="ignore", invalid="ignore"):
                for row, column, gain in zip(samples, self._columns, self._gains, strict=True):
                    row[:] = column.values[span] if gain == 1 else column.values[span] * gain
            check_samples(samples, span.start)
        except InputError as error:
            raise InputError(f"{self.path}: {error}") from None
        return samples


def open_recording(
    path: Path | str,
    sample_rate: float | None = None,
    rpm: float | None = None,
    unit: str | None = None,
    channels: Sequence[str] = (),
) -> Recording:
    """Open a recording. The arguments supply what the file does not say.

    Args:
        path: A file in one of the formats of docs/files.md.
        sample_rate: In Hz. Refused if the file states a clearly different one.
        rpm: Overrides the file's.
        unit: For channels to which the file gives no unit of acceleration.
        channels: Names or 0-based column numbers. By default, all that hold vibration.
    """
    path = Path(path)
    try:
        contents = read_contents(path)
        chosen = choose_channels(contents.columns, channels)
        return _recording(path, contents, chosen, sample_rate, rpm, unit)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _recording(
    path: Path,
    contents: Contents,
    chosen: list[Column],
    sample_rate: float | None,
    rpm: float | None,
    unit: str | None,
) -> Recording:
    first = chosen[0]
    beside = [column for column in contents.columns if len(column.values) == len(first.values)]
    beside.sort(key=lambda column: column.group != first.group)
    stated = _facts_for(first, contents, beside)
    timing = timing_of(beside)
    speeds = None if rpm is not None else _speeds(beside)
    if rpm is None:
        rpm = facts.stated_rpm(stated) if speeds is None else float(speeds.mean())
    unit, gains = _common_unit(
        [column.unit or facts.stated_unit(stated) for column in chosen], unit
    )
    own_rate = facts.stated_rate(stated) or (timing.sample_rate if timing else None)
    return Recording(
        path,
        _agreed_rate(own_rate, sample_rate),
        None if rpm is None else check_rpm(rpm),
        unit,
        tuple(_name(column, contents.columns) for column in chosen),
        (timing and timing.start) or facts.stated_time(stated) or facts.date_in(path.name),
        chosen,
        gains,
        speeds,
        timing.stretches if timing else {0: 0.0},
    )


def _facts_for(channel: Column, contents: Contents, beside: list[Column]) -> dict[str, object]:
    """The nearest first: the channel's own, its group's, then those of no other group."""
    others = {column.group for column in contents.columns} - {"", channel.group}
    shared = {k: v for k, v in contents.facts.items() if k.rpartition("/")[0] not in others}
    in_group = {k: v for k, v in contents.facts.items() if k.startswith(f"{channel.group}/")}
    rates = {c.name: c.values[:1][0] for c in beside if facts.is_named(facts.RATE_NAME, c.name)}
    return channel.facts | in_group | shared | rates | channel.facts


def _name(column: Column, columns: list[Column]) -> str:
    unique = column.name and sum(other.full_name == column.full_name for other in columns) == 1
    return split_unit(column.name)[0] if unique else str(columns.index(column))


def _agreed_rate(own: float | None, given: float | None) -> float:
    if given is None:
        if own is None:
            raise InputError(
                "it states no sample rate in Hz, and has no time in seconds that gives one: give"
                " --sample-rate (in a manifest, the sample_rate column)"
            )
        return check_rate(own)
    if own and abs(check_rate(given) - own) > _RATE_AGREEMENT * own:
        raise InputError(
            f"its own sample rate is {own:g} Hz, but {given:g} Hz was given: leave that out"
        )
    return check_rate(float(given))


def _speeds(columns: list[Column]) -> Floats | None:
    for column in columns:
        factor = facts.factor_of(column.name, column.unit, facts.RPM_IN)
        named = facts.is_named(facts.SPEED_NAME, split_unit(column.name)[0])
        if factor and named:
            return np.asarray(np.abs(column.values[:] * factor), float)
    return None


def _common_unit(units: list[str | None], given: str | None) -> tuple[str | None, list[float]]:
    """One unit for all channels, and the gain that brings each to it."""
    if g_per_unit(given) and (stated := _NOT_ACCELERATION.intersection(units)):
        raise InputError(f"its own unit is {stated.pop()}, but {given} was given: leave that out")
    units = [unit.lower() if unit and g_per_unit(unit) else given or unit for unit in units]
    if len(set(units)) == 1:
        return units[0], [1.0] * len(units)
    return "g", [g_per_unit(unit) or 1.0 for unit in units]
