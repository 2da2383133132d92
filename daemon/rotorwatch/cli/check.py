"""`rotorwatch check`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter, validators

from rotorwatch.errors import InputError

Positive = Parameter(validator=validators.Number(gt=0))


def check(
    config: Path,
    *,
    payload: Path | None = None,
    topic: str | None = None,
    live: Annotated[bool, Parameter(negative="")] = False,
    seconds: Annotated[float, Positive] = 10,
    burst_samples: Annotated[int | None, Positive] = None,
    interval: Annotated[float | None, Positive] = None,
) -> None:
    """Check a config, show what it makes of a payload, and say whether the sensors suffice.

    Args:
        config: The TOML file. All its problems are listed together.
        payload: A file that holds one message, exactly as it was published.
        topic: The payload's topic. Needed if the config has several sensors entries.
        live: Listen to the broker, beside any running daemon, and publish nothing.
        seconds: How long to listen. Ctrl-C ends it early.
        burst_samples: For sensors that send bursts, the samples of each channel in one.
        interval: For sensors that send bursts, the seconds from one to the next.
    """
    from rotorwatch.report.wording import printable
    from rotorwatch.service.checkup import Checkup, Rhythm
    from rotorwatch.service.config.schema import load_config
    from rotorwatch.service.mqtt.listening import listen

    def say(line: str) -> None:
        print(printable(line), flush=True)

    if interval and not (burst_samples or payload or live):
        raise InputError("--interval needs --burst-samples, --payload or --live")
    if payload and live:
        raise InputError("give either --payload or --live")
    if topic and not payload:
        raise InputError("--topic says where a --payload came from")
    settings = load_config(config, find_models=True)
    checkup = Checkup(settings, Rhythm(burst_samples, interval), say)
    say(f"{config} is valid.")
    if payload:
        checkup.saved_payload(payload, topic)
    elif live:
        say(f"Listening to {settings.mqtt.url} for {seconds:g} s.")
        checkup.live_payloads(listen(settings.mqtt, checkup.router.topics, seconds))
    else:
        checkup.configured_sensors()
