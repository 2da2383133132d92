"""`rotorwatch demo`."""

import math
import signal
import sys
from contextlib import suppress
from typing import Annotated

from cyclopts import Parameter, validators

_UNATTENDED_SECONDS = 40.0


def demo(
    *, seconds: Annotated[float | None, Parameter(validator=validators.Number(gt=0))] = None
) -> None:
    """Watch simulated machines, with an embedded broker, the daemon and its web page.

    Args:
        seconds: How long the machines run. By default until Ctrl-C, or 40 s if not on a terminal.
    """
    # However it is told to end, the daemon must be stopped and the files removed.
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        from rotorwatch_offline.demo.run import run_demo

        run_demo(seconds or (math.inf if sys.stdout.isatty() else _UNATTENDED_SECONDS))
    print("The demo has ended.")
