"""Time-domain bursts of NCD's wireless sensors, types 110 and 81, as Node-RED publishes them.

Derived from the vendor's published code and documentation; not tried on hardware.
"""

import reprlib
from typing import Any

from rotorwatch.arrays import Floats
from rotorwatch.errors import InputError
from rotorwatch.ingest.payloads.format import Reading
from rotorwatch.ingest.payloads.values import as_channels, as_number, as_samples, parse_json

_AXES = ("x", "y", "z")


def decode_ncd(payload: bytes) -> Reading | None:
    """The burst's enabled axes in the order x, y, z, or None for a summary."""
    message = parse_json(payload)
    if isinstance(message, dict):
        message = message.get("sensor_data", message)
    if not isinstance(message, dict) or "odr" not in message:
        raise InputError("it is not an NCD message: it has no odr")
    if "data" not in message:
        return None
    # Lost radio packets are closed up, which would put false impacts into the signal.
    received = _without_suffix(message.get("fft_confidence", 100), "%", "fft_confidence")
    if not received >= 100:
        raise InputError(f"only {received:g}% of the burst's radio packets arrived")
    samples = as_channels(_axes(message["data"]), "data")
    return Reading(samples, _without_suffix(message["odr"], "Hz", "odr"), unit="g")


def _without_suffix(value: object, suffix: str, name: str) -> float:
    return as_number(value.removesuffix(suffix) if isinstance(value, str) else value, name)


def _axes(data: Any) -> list[Floats]:
    if not isinstance(data, dict):
        raise InputError(f"data is {reprlib.repr(data)}, not an object")
    if not any(axis in data for axis in _AXES):
        data = _by_axis(data)
    return [as_samples(data[axis], f"data.{axis}") for axis in _AXES if data.get(axis)]


def _by_axis(numbered: dict[str, Any]) -> dict[str, list[Any]]:
    """Type 81 sends an object for each sample, under its number."""
    try:
        by_number = {int(key): sample for key, sample in numbered.items()}
        first = min(by_number)
        samples = [by_number[number] for number in range(first, first + len(by_number))]
        return {axis: [sample[axis] for sample in samples] for axis in _AXES if axis in samples[0]}
    except (ValueError, KeyError, TypeError):
        raise InputError("data holds neither x, y and z nor an unbroken run of samples") from None
