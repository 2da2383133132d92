"""What a monitor is told about its sensor."""

from typing import Literal, TypeAlias

from msgspec import Struct

from rotorwatch.signals.kinematics import Kinematics

# ISO 20816-3: large is over 300 kW, medium is 15 to 300 kW; the support is rigid or flexible.
IsoClass: TypeAlias = Literal["large_rigid", "large_flexible", "medium_rigid", "medium_flexible"]


class Limits(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """RMS levels of the worst axis that need no baseline, so they hold during learning too."""

    velocity_warning_mm_s: float | None = None
    velocity_alarm_mm_s: float | None = None
    acceleration_warning_g: float | None = None
    acceleration_alarm_g: float | None = None


class MonitorSettings(Struct, frozen=True, kw_only=True):
    """One sensor's place on its machine, and how patiently to judge it.

    Attributes:
        kinematics: The machine's fault frequencies. Without them no bearing line is sought.
        machine: As alarms name it.
        point: The measuring point, likewise.
        axes: A name for each channel. "axial" sharpens the misalignment hint.
        learning_seconds: Elapsed between frame times before a baseline is complete.
        report_seconds: Between diagnoses; 0 publishes every window.
        metrics_seconds: Between metrics messages.
        adaptation_seconds: Between re-adaptations; 0 turns them off.
        silent_seconds: Without a frame before `silent`; None follows the sensor's own rhythm.
        iso_class: Zone C then warns and zone D alarms.
        limits: Further fixed limits.
    """

    kinematics: Kinematics = ()
    machine: str | None = None
    point: str | None = None
    axes: tuple[str, ...] = ()
    learning_seconds: float = 86400.0
    report_seconds: float = 1.0
    metrics_seconds: float = 10.0
    adaptation_seconds: float = 3600.0
    silent_seconds: float | None = None
    iso_class: IsoClass | None = None
    limits: Limits = Limits()
