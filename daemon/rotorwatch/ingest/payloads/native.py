"""Frames as a sensor sends them in rotorwatch's own two formats."""

import msgspec

from rotorwatch.signals.frame import Frame


def encode_json(frame: Frame) -> bytes:
    fields = {
        "seq": frame.seq,
        "time": float(frame.time) if frame.clocked else None,
        "sample_rate": float(frame.sample_rate),
        "rpm": None if frame.rpm is None else float(frame.rpm),
        "unit": frame.unit,
        "samples": frame.samples.tolist(),
    }
    return msgspec.json.encode({name: value for name, value in fields.items() if value is not None})


def encode_binary(frame: Frame) -> bytes:
    """Little-endian float32, with the channels interleaved."""
    return frame.samples.T.astype("<f4").tobytes()
