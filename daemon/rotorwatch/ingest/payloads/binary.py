"""Raw binary frames: an optional header, then samples."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from rotorwatch.errors import InputError
from rotorwatch.ingest.payloads.format import Header, PayloadFormat, Reading
from rotorwatch.ingest.payloads.values import as_counter


class BinaryDecoder:
    def __init__(self, payload_format: PayloadFormat) -> None:
        self._format = payload_format
        self._dtype = np.dtype(payload_format.dtype)
        self._header = {
            name: (np.dtype(field.dtype), field.offset)
            for name in Header.__struct_fields__
            if (field := getattr(payload_format.header, name))
        }

    def decode(self, payload: bytes) -> Reading:
        # Text makes plausible small floats, so it would pass every later check.
        if payload.startswith((b'{"', b"{\n", b"{ ", b"[")) and _is_text(payload):
            raise InputError('it is JSON, but the config says format = "binary"')
        flat = unpack(payload, self._dtype, self._format.header_bytes)
        reading = Reading(split_channels(flat, self._format))
        for name, (dtype, offset) in self._header.items():
            value = np.frombuffer(payload, dtype, 1, offset).item()
            setattr(reading, name, as_counter(value, name) if name == "seq" else float(value))
        return reading


def _is_text(payload: bytes) -> bool:
    return payload.isascii() and b"\0" not in payload and payload.rstrip().endswith((b"}", b"]"))


def unpack(data: bytes, dtype: np.dtype[Any], skip: int = 0) -> NDArray[Any]:
    if len(data) < skip:
        raise InputError(f"its {len(data)} bytes are fewer than the header's {skip}")
    if (len(data) - skip) % dtype.itemsize:
        raise InputError(f"its {len(data) - skip} bytes are no whole number of {dtype.str} samples")
    return np.frombuffer(data, dtype, offset=skip)


def split_channels(flat: NDArray[Any], payload_format: PayloadFormat) -> NDArray[Any]:
    """Shape (channels, n) from one run of samples, interleaved unless the layout says not."""
    channels = payload_format.channels or 1
    if len(flat) % channels:
        raise InputError(f"its {len(flat)} samples do not divide among {channels} channels")
    if channels == 1 or payload_format.layout == "channels":
        return flat.reshape(channels, len(flat) // channels)
    return flat.reshape(-1, channels).T
