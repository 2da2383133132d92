"""From a payload of any format to a checked Frame."""

from collections.abc import Callable

import numpy as np

from rotorwatch.errors import InputError
from rotorwatch.ingest.limits import MAX_PAYLOAD_BYTES, check_rate, check_rpm, check_samples
from rotorwatch.ingest.payloads.binary import BinaryDecoder
from rotorwatch.ingest.payloads.format import PayloadFormat, Reading
from rotorwatch.ingest.payloads.json_frames import JsonDecoder
from rotorwatch.ingest.payloads.ncd import decode_ncd
from rotorwatch.ingest.payloads.values import unix_seconds
from rotorwatch.signals.frame import MAX_CHANNELS, Frame


class Decoder:
    """Decodes the payloads of one format. Whatever the bytes, it raises only `InputError`."""

    def __init__(self, payload_format: PayloadFormat) -> None:
        self._format = payload_format
        self._read: Callable[[bytes], Reading | None] = decode_ncd
        if payload_format.format == "json":
            self._read = JsonDecoder(payload_format).decode
        elif payload_format.format == "binary":
            self._read = BinaryDecoder(payload_format).decode

    def decode(self, payload: bytes, arrival: float) -> Frame | None:
        """The frame, or None for a message that is in order but holds no waveform."""
        if len(payload) > MAX_PAYLOAD_BYTES:
            raise InputError(f"the payload is over the limit of {MAX_PAYLOAD_BYTES // 2**20} MiB")
        if not payload:
            raise InputError("the payload is empty")
        if (reading := self._read(payload)) is None:
            return None
        samples, given = reading.samples, self._format
        if not samples.size:
            raise InputError("it holds no samples")
        if len(samples) > MAX_CHANNELS:
            raise InputError(f"it has {len(samples)} channels, over the limit of {MAX_CHANNELS}")
        check_samples(samples)
        samples = np.ascontiguousarray(samples, np.float32)
        if given.scale != 1:
            samples = samples * np.float32(given.scale)
            check_samples(samples)
        sample_rate = given.sample_rate if reading.sample_rate is None else reading.sample_rate
        if sample_rate is None:
            raise InputError("neither the frame nor the config gives a sample_rate")
        return Frame(
            samples,
            check_rate(sample_rate),
            arrival if reading.time is None else unix_seconds(reading.time, given.time_unit),
            None if reading.rpm is None else check_rpm(abs(reading.rpm)),
            reading.unit or given.unit,
            reading.seq,
            clocked=reading.time is not None,
        )
