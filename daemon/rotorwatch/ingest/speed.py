"""Shaft speed from a side topic, held until it changes."""

from array import array
from bisect import bisect_right
from collections.abc import Sequence
from typing import Annotated, NamedTuple

from msgspec import Meta, Struct

from rotorwatch.errors import InputError
from rotorwatch.ingest.limits import check_rpm
from rotorwatch.ingest.payloads.values import (
    as_number,
    as_stamp,
    parse_json,
    unix_seconds,
    value_at,
)
from rotorwatch.signals.frame import Frame

_MAX_PAYLOAD_BYTES = 2**20
_MAX_CHANGES = 4096
# A change smaller than this share is noise, and not worth a place in the history.
_DEAD_BAND = 0.001
# A drive reports about once a second, so a ramp may show only just outside a short capture.
_RAMP_MARGIN_SECONDS = 2.0
# A capture dated this long before all that is known comes from a clock that is wrong.
_PLAUSIBLE_DELAY_SECONDS = 900.0


class SpeedFormat(Struct, frozen=True, kw_only=True):
    """Where a message keeps the speed, and the factor that makes it rpm."""

    field: str = ""
    scale: Annotated[float, Meta(gt=0)] = 1.0
    time_field: str = ""


class Speed(NamedTuple):
    """The speed during a capture, and its range around that time as a share of it."""

    rpm: float
    change: float


class SpeedHistory:
    """One shaft's recent speeds."""

    def __init__(self, speed_format: SpeedFormat) -> None:
        self._format = speed_format
        self._times = array("d")
        self._speeds = array("d")

    def record(self, payload: bytes, arrival: float) -> float:
        """Take a message, and return the speed that it gives."""
        time, rpm = self._decode(payload, arrival)
        if self._times and time < self._times[-1]:  # The clock was set back.
            kept = bisect_right(self._times, time)
            del self._times[kept:], self._speeds[kept:]
        if not self._speeds or abs(rpm - self._speeds[-1]) > _DEAD_BAND * rpm:
            self._times.append(time)
            self._speeds.append(rpm)
            del self._times[:-_MAX_CHANGES], self._speeds[:-_MAX_CHANGES]
        return rpm

    def during(self, frame: Frame, arrival: float) -> Speed | None:
        """The speed at the time of capture, or None before any message."""
        if not self._times:
            return None
        if frame.clocked and frame.time > self._times[0] - _PLAUSIBLE_DELAY_SECONDS:
            start, rpm = frame.time, self._speeds[self._held_at(frame.time + frame.duration / 2)]
        elif frame.clocked or self._format.time_field:
            return Speed(self._speeds[-1], 0.0)  # The two clocks cannot be compared.
        else:
            start, rpm = arrival - frame.duration, self._speeds[self._held_at(arrival)]
        end = start + frame.duration
        around = self._between(start - _RAMP_MARGIN_SECONDS, end + _RAMP_MARGIN_SECONDS)
        # A lone step beside the capture is a new setting; a run of them is a ramp.
        speeds = around if len(around) > 2 else self._between(start, end)
        return Speed(rpm, (max(speeds) - min(speeds)) / rpm if rpm else 0.0)

    def _between(self, start: float, end: float) -> Sequence[float]:
        return self._speeds[self._held_at(start) : self._held_at(end) + 1]

    def _held_at(self, time: float) -> int:
        return max(0, bisect_right(self._times, time) - 1)

    def _decode(self, payload: bytes, arrival: float) -> tuple[float, float]:
        if len(payload) > _MAX_PAYLOAD_BYTES:
            raise InputError("a speed message may hold at most 1 MiB")
        message = parse_json(payload)
        field, time_field = self._format.field, self._format.time_field
        if isinstance(message, dict) and not field:
            raise InputError("the speed message is an object: name its field in speed.field")
        speed = as_number(value_at(message, field) if field else message, field or "the speed")
        rpm = check_rpm(abs(speed) * self._format.scale)
        if not time_field:
            return arrival, rpm
        return unix_seconds(as_stamp(value_at(message, time_field), time_field), None), rpm
