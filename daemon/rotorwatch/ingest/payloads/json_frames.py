"""JSON frames: the native one, and any other whose fields the config points out."""

import base64
import reprlib
from collections.abc import Callable
from itertools import chain
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from rotorwatch.errors import InputError
from rotorwatch.ingest.facts import SECONDS_IN, rate_of_period
from rotorwatch.ingest.payloads.binary import split_channels, unpack
from rotorwatch.ingest.payloads.format import JsonFields, PayloadFormat, Reading
from rotorwatch.ingest.payloads.values import (
    as_channels,
    as_counter,
    as_number,
    as_samples,
    as_stamp,
    parse_json,
    value_at,
)
from rotorwatch.signals.frame import MAX_CHANNELS

T = TypeVar("T")

_NATIVE = JsonFields()
_MAX_UNIT_LENGTH = 32
# With more lists than this, and more lists than numbers in each, they are surely rows.
_USUAL_CHANNELS = 8


class JsonDecoder:
    def __init__(self, payload_format: PayloadFormat) -> None:
        self._format = payload_format
        self._fields = payload_format.fields

    def decode(self, payload: bytes) -> Reading:
        document = parse_json(payload)
        if type(document) is not dict:
            raise InputError(f"it is {reprlib.repr(document)}, not a JSON object")
        return Reading(
            self._samples(document),
            self._sample_rate(document),
            self._optional(document, "time", as_stamp),
            self._optional(document, "seq", as_counter),
            self._optional(document, "rpm", as_number),
            self._optional(document, "unit", _as_unit),
        )

    def _optional(
        self, document: dict[str, Any], name: str, convert: Callable[[object, str], T]
    ) -> T | None:
        """A native field may be absent or empty. One that the config names must be there."""
        path = getattr(self._fields, name)
        if not path:
            return None
        value = document.get(path) if path == getattr(_NATIVE, name) else _required(document, path)
        return None if value is None or value == "" else convert(value, path)

    def _sample_rate(self, document: dict[str, Any]) -> float | None:
        period = self._optional(document, "sample_period", as_number)
        if period is None:
            return self._optional(document, "sample_rate", as_number)
        if not 1e-9 <= (seconds := period * SECONDS_IN[self._format.period_unit]) <= 1e9:
            raise InputError(f"{self._fields.sample_period} is {period:g}, not a sample period")
        return rate_of_period(seconds)

    def _samples(self, document: dict[str, Any]) -> NDArray[Any]:
        paths = self._fields.samples
        if not isinstance(paths, str):
            channels = [self._flat(_required(document, path), path) for path in paths]
            samples = as_channels(channels, ", ".join(paths))
        elif type(value := _required(document, paths)) is list and value and type(value[0]) is list:
            samples = self._nested(value, paths)
        else:
            return split_channels(self._flat(value, paths), self._format)
        if self._format.channels not in (None, len(samples)):
            raise InputError(
                f"it has {len(samples)} channels, but the config says {self._format.channels}"
            )
        return samples

    def _flat(self, value: object, path: str) -> NDArray[Any]:
        first = value[0] if isinstance(value, list) and value else value
        if isinstance(first, dict):
            example = [f"{path}.{key[:20]}" for key in list(first)[:3]]
            raise InputError(
                f"{path} holds objects: name each channel, as fields.samples = {example}"
            )
        if not isinstance(value, str):
            return as_samples(value, path)
        if self._format.dtype is None:
            raise InputError(f"{path} is text, not a list: if it is base64, give its dtype")
        try:
            data = base64.b64decode("".join(value.split()), validate=True)
        except ValueError as error:
            raise InputError(f"{path} is not base64: {error}") from None
        return unpack(data, np.dtype(self._format.dtype))

    def _nested(self, lists: list[Any], path: str) -> NDArray[Any]:
        width = len(lists[0])
        if self._format.layout == "rows":
            if any(type(row) is not list or len(row) != width for row in lists):
                raise InputError(f"the rows of {path} differ in length")
            return as_samples(list(chain.from_iterable(lists)), path).reshape(len(lists), width).T
        most = (
            MAX_CHANNELS if self._format.layout else min(MAX_CHANNELS, max(width, _USUAL_CHANNELS))
        )
        if len(lists) > most:
            raise InputError(
                f"{path} has {len(lists)} lists of {width}, and the limit is {MAX_CHANNELS}"
                ' channels: say what each list is, with layout = "rows" or "channels"'
            )
        channels = [as_samples(values, f"{path}[{index}]") for index, values in enumerate(lists)]
        return as_channels(channels, path)


def _required(document: dict[str, Any], path: str) -> Any:
    if (value := value_at(document, path)) is None:
        raise InputError(f"it has no field {path!r}, only {reprlib.repr(list(document))}")
    return value


def _as_unit(value: object, name: str) -> str:
    if not isinstance(value, str) or len(value) > _MAX_UNIT_LENGTH or not value.isprintable():
        raise InputError(f'{name} is {reprlib.repr(value)}, not a unit such as "g"')
    return value
