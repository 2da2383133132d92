"""What shakes a machine: the tones and the impacts of its parts, sound or damaged."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple, TypeAlias

from rotorwatch.signals.kinematics import FaultFrequency, Kinematics

FaultKind: TypeAlias = Literal[
    "outer_race",
    "inner_race",
    "ball",
    "cage",
    "gear_mesh",
    "vane_pass",
    "unbalance",
    "misalignment",
    "looseness",
]

# Velocity in mm/s RMS at `RATED_RPM`, by multiple of the shaft's speed.
_SOUND_SHAFT = {1.0: 0.6, 2.0: 0.2, 3.0: 0.08}
_SHAFT_FAULTS: dict[FaultKind, dict[float, float]] = {
    "unbalance": {1.0: 3.0},
    "misalignment": {1.0: 0.3, 2.0: 2.5, 3.0: 0.3},
    "looseness": {0.5: 0.4} | {float(multiple): 1.6 / multiple**0.5 for multiple in range(1, 9)},
}
_MESH_HARMONICS = {1: 0.12, 2: 0.03}
_MESH_SIDEBANDS = {1: 0.1, 2: 0.06, 3: 0.03}
_VANE_PASS = 0.25
RATED_RPM = 1500.0


class Fault(NamedTuple):
    """Damage to one part.

    Attributes:
        kind: A kind of fault frequency, or unbalance, misalignment or looseness.
        severity: 0 is none, 0.1 is lost in the noise, 1 is plain to see; it has no upper limit.
        part: As the kinematics name it. By default, the first that can have this fault.
    """

    kind: FaultKind
    severity: float = 1.0
    part: str | None = None


class Tone(NamedTuple):
    """A sine at `order` times the reference speed; `velocity` is in mm/s RMS at `RATED_RPM`."""

    order: float
    velocity: float


class Impacts(NamedTuple):
    """A train of blows, `order` to a turn of the reference shaft.

    Attributes:
        load_zone_order: How often the damage passes through the load zone; 0 if it stays there.
        slips: Rolling elements slip, so their blows wander. Gear teeth cannot.
    """

    order: float
    strength: float
    load_zone_order: float = 0.0
    slips: bool = True


def tones(kinematics: Kinematics, faults: Sequence[Fault]) -> Iterator[Tone]:
    for line in kinematics:
        if line.kind == "shaft":
            yield from (Tone(line.order * k, level) for k, level in _SOUND_SHAFT.items())
        elif line.kind == "gear_mesh":
            yield from (Tone(line.order * k, level) for k, level in _MESH_HARMONICS.items())
        elif line.kind == "vane_pass":
            yield Tone(line.order, _VANE_PASS)
    for fault in faults:
        line = _damaged(kinematics, fault)
        for multiple, level in _SHAFT_FAULTS.get(fault.kind, {}).items():
            yield Tone(line.order * multiple, level * fault.severity)
        if fault.kind == "vane_pass":
            yield Tone(line.order, 6 * _VANE_PASS * fault.severity)
        if fault.kind == "gear_mesh":
            for k, level in _MESH_SIDEBANDS.items():
                yield Tone(line.order - k * line.shaft_order, level * fault.severity)
                yield Tone(line.order + k * line.shaft_order, level * fault.severity)


def impacts(kinematics: Kinematics, faults: Sequence[Fault]) -> Iterator[Impacts]:
    for fault in faults:
        line = _damaged(kinematics, fault)
        if fault.kind in ("outer_race", "cage"):
            yield Impacts(line.order, fault.severity)
        elif fault.kind == "inner_race":
            yield Impacts(line.order, 1.3 * fault.severity, line.shaft_order)
        elif fault.kind == "ball":
            yield Impacts(line.order, 1.3 * fault.severity, _cage_order(kinematics, line))
        elif fault.kind == "gear_mesh":
            yield Impacts(line.shaft_order, fault.severity, slips=False)


def _damaged(kinematics: Kinematics, fault: Fault) -> FaultFrequency:
    kind = "shaft" if fault.kind in _SHAFT_FAULTS else fault.kind
    for line in kinematics:
        if line.kind == kind and fault.part in (None, line.part):
            return line
    raise ValueError(f"the machine has no part that can have {fault}")


def _cage_order(kinematics: Kinematics, ball: FaultFrequency) -> float:
    cages = (line for line in kinematics if line.kind == "cage" and line.part == ball.part)
    return next((cage.order for cage in cages), 0.4 * ball.shaft_order)
