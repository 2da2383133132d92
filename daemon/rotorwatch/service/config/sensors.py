"""A `[[sensors]]` entry of the config."""

from typing import Annotated

from rotorwatch.errors import InputError
from rotorwatch.ingest.payloads.format import PayloadFormat
from rotorwatch.service.config import topics
from rotorwatch.service.config.conversion import INLINE
from rotorwatch.service.config.machines import Designation, Name, Positive, Watch
from rotorwatch.signals.kinematics import Kinematics, single_shaft


class SensorConfig(Watch, frozen=True, kw_only=True):
    """Devices that share a topic pattern and a payload format."""

    topic: Annotated[str, topics.check_pattern]
    payload: Annotated[PayloadFormat, INLINE] = PayloadFormat()
    name: Name | None = None
    axes: tuple[str, ...] = ()
    machine: str | None = None
    bearing: Designation | None = None
    bpfo: Positive | None = None
    bpfi: Positive | None = None
    bsf: Positive | None = None
    gear_mesh: tuple[Positive, ...] = ()

    @property
    def name_template(self) -> str:
        """By default a device is named by its topic's placeholders, or else its last level."""
        names = [f"{{{name}}}" for name in topics.placeholders(self.topic)]
        return self.name or "-".join(names) or self.topic.rstrip("/").rpartition("/")[2]

    def kinematics(self) -> Kinematics:
        bearing = None if self.bearing is None else str(self.bearing)
        return single_shaft(bearing, self.bpfo, self.bpfi, self.bsf, self.gear_mesh)

    def problems(self) -> list[str]:
        problems = super().problems()
        in_topic = set(topics.placeholders(self.topic))
        if "+" in self.topic and not (in_topic or self.name):
            problems.append("topic has no {sensor}, so nothing tells its sensors apart")
        if set(topics.placeholders(self.name_template)) != in_topic:
            problems.append("name must use exactly the placeholders of topic")
        if self.speed and not set(topics.placeholders(self.speed.topic)) <= in_topic:
            problems.append("speed.topic has a placeholder that topic lacks")
        if self.machine and (self.bearing or self.bpfo or self.bpfi or self.bsf or self.gear_mesh):
            problems.append("with machine, bearings and gears belong in the machine's shafts")
        try:
            self.kinematics()
        except InputError as error:
            problems.append(str(error))
        return problems
