"""Finding and checking single values in a payload."""

import reprlib
import struct
from datetime import UTC, datetime
from typing import Any

import msgspec
import numpy as np

from rotorwatch.arrays import Floats
from rotorwatch.errors import InputError
from rotorwatch.ingest.facts import SECONDS_IN

# In the year 2286. A larger stamp is in a finer unit.
_LATEST_SECONDS = 1e10
_JSON = msgspec.json.Decoder()


def parse_json(payload: bytes) -> Any:
    try:
        # Firmware often sends the zero that ends a C string.
        return _JSON.decode(payload.removeprefix(b"\xef\xbb\xbf").removesuffix(b"\0"))
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise InputError(f"it is not valid JSON: {error}") from None


def value_at(node: Any, path: str) -> Any:
    """The value at a dotted path, or None. A key reaches into each object of a list.

    >>> value_at({"data": [{"x": 1}, {"x": 2}]}, "data.x"), value_at({"a": [5, 6]}, "a.1")
    ([1, 2], 6)
    """
    if type(node) is dict and path in node:
        return node[path]
    key, _, rest = path.partition(".")
    if type(node) is dict:
        node = node.get(key)
    elif type(node) is not list:
        return None
    elif key.isdecimal():
        node = node[int(key)] if int(key) < len(node) else None
    else:
        node = [item.get(key) if type(item) is dict else None for item in node]
    return value_at(node, rest) if rest else node


def as_number(value: object, name: str) -> float:
    """A JSON number, or one in quotes as PLC gateways send them."""
    if isinstance(value, float | int | str) and not isinstance(value, bool):
        try:
            return float(value)
        except (ValueError, OverflowError):
            pass
    raise InputError(f"{name} is {reprlib.repr(value)}, not a number")


def as_counter(value: object, name: str) -> int:
    number = as_number(value, name)
    if not (number.is_integer() and 0 <= number < 2**63):
        raise InputError(f"{name} is {reprlib.repr(value)}, not a count")
    return value if isinstance(value, int) else int(number)


def as_stamp(value: object, name: str) -> float:
    """A number, or Unix seconds for ISO 8601 text, which is UTC unless it names a zone."""
    if not isinstance(value, str) or ":" not in value:
        return as_number(value, name)
    try:
        moment = datetime.fromisoformat(value)
    except ValueError:
        raise InputError(f"{name} is {reprlib.repr(value)}, not an ISO 8601 time") from None
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def unix_seconds(stamp: float, unit: str | None) -> float:
    """Seconds from a stamp in `unit`; without one, Unix time in any unit shows it by its size.

    >>> unix_seconds(1767225600500, None), unix_seconds(1500, "ms")
    (1767225600.5, 1.5)
    """
    if unit:
        seconds = stamp * SECONDS_IN[unit]
    elif (seconds := stamp) >= _LATEST_SECONDS:
        dates = (stamp / per for per in (1e3, 1e6, 1e9) if 1e9 <= stamp / per < _LATEST_SECONDS)
        seconds = next(dates, stamp)
    if not 0 <= seconds < _LATEST_SECONDS:
        raise InputError(f"its time is {stamp:g}, which is no date")
    return seconds


def as_samples(values: object, name: str) -> Floats:
    """A flat list of numbers as float32. They may be in quotes, as `toFixed` leaves them."""
    if not isinstance(values, list):
        raise InputError(f"{name} is {reprlib.repr(values)}, not a list of numbers")
    # Booleans would pass for numbers.
    if not (values and isinstance(values[0], bool)):
        for numbers in (values, map(float, values)):
            try:
                # Faster than np.array, and it takes nothing but numbers.
                return np.frombuffer(struct.pack(f"<{len(values)}f", *numbers), "<f4")
            except (struct.error, OverflowError, TypeError, ValueError):
                continue
    index = next(index for index, value in enumerate(values) if not _fits_float32(value))
    raise InputError(f"{name}[{index}] is {reprlib.repr(values[index])}, not a measurement")


def _fits_float32(value: object) -> bool:
    try:
        return abs(as_number(value, "")) < 3e38
    except InputError:
        return False


def as_channels(channels: list[Floats], name: str) -> Floats:
    """Stack channels, which must be equally long."""
    if len(channels) == 1:
        return channels[0][None]
    if len(lengths := {len(channel) for channel in channels}) > 1:
        raise InputError(f"the channels of {name} have {min(lengths)} to {max(lengths)} samples")
    return np.array(channels)
