"""Machines as the config describes them, and the fault frequencies that follow."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, TypeAlias

from msgspec import Meta, Struct
from msgspec.structs import replace

from rotorwatch.errors import InputError
from rotorwatch.ingest.limits import check_rpm
from rotorwatch.ingest.speed import SpeedFormat
from rotorwatch.monitor.settings import IsoClass, Limits
from rotorwatch.service.config.topics import check_name, check_pattern, fill, placeholders
from rotorwatch.signals.bearings import catalogue_orders, orders_from_dimensions
from rotorwatch.signals.kinematics import FaultFrequency, Kinematics, bearing_frequencies


def _in_catalogue(designation: str | int) -> str:
    catalogue_orders(str(designation))
    return str(designation)


Name: TypeAlias = Annotated[str, check_name]
Positive: TypeAlias = Annotated[float, Meta(gt=0)]
Seconds: TypeAlias = Annotated[float, Meta(ge=0)]
Count: TypeAlias = Annotated[int, Meta(ge=1)]
Designation: TypeAlias = Annotated[str | int, _in_catalogue]
Orders: TypeAlias = tuple[float | None, float | None, float | None]


class SpeedSource(SpeedFormat, frozen=True, kw_only=True):
    topic: Annotated[str, check_pattern]

    def problems(self) -> list[str]:
        return ["topic must not hold +: one topic gives one speed"] if "+" in self.topic else []

    def filled(self, values: dict[str, str]) -> "SpeedSource":
        return replace(self, topic=fill(self.topic, values), field=fill(self.field, values))


class Watch(Struct, frozen=True, kw_only=True):
    """Keys that both a `[[sensors]]` entry and a machine may set. The machine's win."""

    rpm: Annotated[float, Meta(gt=0), check_rpm] | None = None
    speed: SpeedSource | None = None
    model: Path | None = None
    learning_seconds: Seconds | None = None
    report_seconds: Seconds | None = None
    metrics_seconds: Seconds | None = None
    adaptation_seconds: Seconds | None = None
    silent_seconds: Positive | None = None
    iso_class: IsoClass | None = None
    limits: Limits | None = None

    def problems(self) -> list[str]:
        limits = self.limits or Limits()
        pairs = [
            (limits.velocity_warning_mm_s, limits.velocity_alarm_mm_s),
            (limits.acceleration_warning_g, limits.acceleration_alarm_g),
        ]
        if any(limit is not None and limit <= 0 for pair in pairs for limit in pair):
            return ["limits must be above 0"]
        if any(warning and alarm and warning > alarm for warning, alarm in pairs):
            return ["limits has a warning level above its alarm level"]
        return []


class Bearing(Struct, frozen=True, kw_only=True):
    """A bearing by its fault orders, or by its dimensions."""

    bpfo: Positive | None = None
    bpfi: Positive | None = None
    bsf: Positive | None = None
    elements: Count | None = None
    element_diameter: Positive | None = None
    pitch_diameter: Positive | None = None
    contact_angle: float = 0.0

    def orders(self) -> Orders:
        orders = (self.bpfo, self.bpfi, self.bsf)
        count, element, pitch = self.elements, self.element_diameter, self.pitch_diameter
        if any(orders) and not (count or element or pitch):
            return orders
        if any(orders) or not (count and element and pitch):
            raise InputError(
                "give either bpfo, bpfi and bsf, or elements, element_diameter and pitch_diameter"
            )
        return orders_from_dimensions(count, element, pitch, self.contact_angle)

    def problems(self) -> list[str]:
        try:
            self.orders()
        except InputError as error:
            return [str(error)]
        return []


class Shaft(Struct, frozen=True, kw_only=True):
    """A shaft. It turns at `ratio` times the speed of `driven_by`, or of the machine.

    `teeth` are those of the driving gear and of this shaft's own, and replace the ratio.
    """

    driven_by: str | None = None
    ratio: Positive | None = None
    teeth: tuple[Count, Count] | None = None
    vanes: Count | None = None
    bearings: dict[Name, Designation | Bearing] = {}

    def problems(self) -> list[str]:
        if self.teeth and (self.ratio or not self.driven_by):
            return ["teeth needs driven_by, and takes the place of ratio"]
        return []


class Point(Struct, frozen=True, kw_only=True):
    """Where a machine is measured. By default it hears every bearing, on all its channels."""

    device: Name = "{machine}"
    channels: tuple[Annotated[int, Meta(ge=0)], ...] = ()
    axes: tuple[str, ...] = ()
    bearings: tuple[str, ...] = ()

    def problems(self) -> list[str]:
        if self.axes and self.channels and len(self.axes) != len(self.channels):
            return ["axes must name each of the channels"]
        return []


class Machine(Watch, frozen=True, kw_only=True):
    """A machine, after whatever its `type` gives has been filled in."""

    type: str | None = None
    shafts: dict[Name, Shaft] = {}
    points: dict[Name, Point] = {}

    def problems(self) -> list[str]:
        problems = super().problems()
        if self.speed and set(placeholders(self.speed.topic)) - {"machine"}:
            problems.append("the only placeholder in speed.topic is {machine}")
        earlier: list[str] = []
        for name, shaft in self.shafts.items():
            if shaft.driven_by is not None and shaft.driven_by not in earlier:
                problems.append(f"shafts.{name}.driven_by must name a shaft that comes before it")
            earlier.append(name)
        known = [f"{name}.{b}" for name, shaft in self.shafts.items() for b in shaft.bearings]
        problems += [
            f"points.{name}.bearings: {bearing!r} is not among {', '.join(known + earlier)}"
            for name, point in self.points.items()
            for bearing in point.bearings
            if bearing not in known + earlier
        ]
        return problems

    def points_by_device(self, name: str) -> Iterator[tuple[str, str | None, Point]]:
        """Each point's device, name and settings. Without points, the device named like it."""
        if not self.points:
            yield name, None, Point()
        for point_name, point in self.points.items():
            yield fill(point.device, {"machine": name}), point_name, point

    def kinematics(self, heard: tuple[str, ...] = ()) -> Kinematics:
        """Its fault frequencies. `heard` limits the bearings, as `shaft` or `shaft.bearing`."""
        lines: list[FaultFrequency] = []
        speeds: dict[str | None, float] = {None: 1.0}
        for name, shaft in (self.shafts or {"main": Shaft()}).items():
            driver = speeds[shaft.driven_by]
            ratio = shaft.teeth[0] / shaft.teeth[1] if shaft.teeth else shaft.ratio or 1.0
            speeds[name] = speed = driver * ratio
            lines.append(FaultFrequency("shaft", speed, f"{name} shaft", speed))
            lines += _bearing_lines(name, shaft, speed, heard)
            if shaft.teeth:
                mesh = f"{shaft.driven_by} to {name} mesh"
                lines.append(FaultFrequency("gear_mesh", driver * shaft.teeth[0], mesh, driver))
            if shaft.vanes:
                lines.append(
                    FaultFrequency("vane_pass", speed * shaft.vanes, f"{name} vanes", speed)
                )
        return tuple(lines)


def _bearing_lines(
    shaft_name: str, shaft: Shaft, speed: float, heard: tuple[str, ...]
) -> Iterator[FaultFrequency]:
    # No spectrum tells two like bearings on one shaft apart, so an alarm names both.
    alike: dict[Orders, list[str]] = {}
    for name, bearing in shaft.bearings.items():
        if not heard or shaft_name in heard or f"{shaft_name}.{name}" in heard:
            orders = (
                bearing.orders() if isinstance(bearing, Bearing) else catalogue_orders(str(bearing))
            )
            alike.setdefault(orders, []).append(name)
    for orders, names in alike.items():
        yield from bearing_frequencies(*orders, f"{shaft_name} bearing {' or '.join(names)}", speed)
