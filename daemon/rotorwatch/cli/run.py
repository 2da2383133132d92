"""`rotorwatch run`."""

import os

from rotorwatch.cli.control import DEFAULT_CONFIG, ConfigFile, Flag


def run(*, config: ConfigFile = DEFAULT_CONFIG, log_json: Flag = False) -> None:
    """Run the daemon: diagnose frames from MQTT, and publish diagnoses, states and events.

    Args:
        log_json: Log one JSON object a line.
    """
    # The arrays are small, so a pool of BLAS threads would only spin. Read when numpy loads.
    os.environ["OPENBLAS_NUM_THREADS"] = os.environ["OMP_NUM_THREADS"] = "1"
    # Vibration says much about a plant: the state is for the daemon's group alone.
    os.umask(0o027)

    from rotorwatch.service.daemon import run_daemon
    from rotorwatch.service.logs import configure_logging

    configure_logging(log_json)
    run_daemon(config)
