"""`rotorwatch replay`."""

from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter, validators

AtLeastOne = Parameter(validator=validators.Number(gte=1))


def replay(
    files: list[Path],
    /,
    *,
    config: Path | None = None,
    url: str | None = None,
    sensor: str = "replay",
    topic: str | None = None,
    format: Literal["json", "binary"] | None = None,
    fast: Annotated[bool, Parameter(negative="")] = False,
    repeat: Annotated[int, AtLeastOne] = 1,
    dated: Annotated[bool, Parameter(negative="")] = False,
    frame_samples: Annotated[int, AtLeastOne] = 2000,
    sample_rate: float | None = None,
    rpm: float | None = None,
    channels: str = "",
    unit: str | None = None,
) -> None:
    """Publish recordings to a broker, one after another, as a sensor would.

    Args:
        files: Recordings in any format that diagnose reads.
        config: Take the broker, the topic and the format from here.
        url: The broker. Without this or a config, mqtt://127.0.0.1:1883.
        sensor: The device to stand in for.
        topic: Without this or a config, vibration/SENSOR.
        format: Native JSON frames, or interleaved little-endian float32.
        fast: As fast as the broker acknowledges frames, instead of in real time.
        repeat: How many times to play the files.
        dated: Stamp frames with each file's own date, instead of from now on.
        frame_samples: Samples of each channel in a frame.
        sample_rate: In Hz, for files that do not say.
        rpm: The shaft's speed.
        channels: Names or 0-based columns, as in 'DE|FE'.
        unit: For files that do not say, such as g.
    """
    from rotorwatch.ingest.recordings import open_recording
    from rotorwatch.ingest.text import split_list
    from rotorwatch.service.config.schema import load_config
    from rotorwatch.service.mqtt.replay import Destination, in_real_time, one_after_another

    destination = Destination(load_config(config) if config else None, url, sensor, topic, format)
    recordings = [
        open_recording(file, sample_rate, rpm, unit, split_list(channels)) for file in files
    ]
    destination.check(recordings, frame_samples)
    frames = one_after_another(recordings * repeat, frame_samples, dated)
    count = destination.publish(frames if fast else in_real_time(frames))
    seconds = repeat * sum(recording.duration for recording in recordings)
    print(f"Published {count} frames, {seconds:.1f} s of signal, to {destination.topic}")
