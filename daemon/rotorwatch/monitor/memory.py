"""All that a monitor remembers across restarts."""

import zlib

import msgspec
from msgspec import Struct, field

from rotorwatch.arrays import pack, unpack
from rotorwatch.errors import InputError
from rotorwatch.monitor.alarms import Alarms
from rotorwatch.monitor.classifier import HealthyFeatures
from rotorwatch.monitor.judge import Knowledge
from rotorwatch.monitor.records import Keeping, Trend
from rotorwatch.monitor.standing import Standing
from rotorwatch.monitor.timing import Clock, Rhythm

FORMAT_VERSION = 1


class _Versioned(Struct):
    format_version: int = FORMAT_VERSION


class Memory(_Versioned):
    """`readaptation` is filled in only for saving."""

    clock: Clock = field(default_factory=Clock)
    rhythm: Rhythm = field(default_factory=Rhythm)
    standing: Standing = field(default_factory=Standing)
    knowledge: Knowledge = field(default_factory=Knowledge)
    alarms: Alarms = field(default_factory=Alarms)
    trend: Trend = field(default_factory=Trend)
    keeping: Keeping = field(default_factory=Keeping)
    healthy_features: HealthyFeatures = field(default_factory=HealthyFeatures)
    readaptation: bytes | None = None


def encode(memory: Memory) -> bytes:
    return zlib.compress(pack(memory), level=1)


def decode(saved: bytes) -> Memory:
    try:
        data = zlib.decompress(saved)
        version = unpack(data, _Versioned).format_version
        if version != FORMAT_VERSION:
            raise InputError(
                f"the saved monitor has format {version}; this rotorwatch reads {FORMAT_VERSION}"
            )
        return unpack(data, Memory)
    except (zlib.error, msgspec.DecodeError) as error:
        raise InputError(f"the saved monitor is unreadable: {error}") from error
