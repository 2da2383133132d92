"""systemd's notify protocol. Outside systemd this does nothing."""

import os
import socket

from rotorwatch.service.logs import log


def notify(*assignments: str) -> None:
    address = os.environ.get("NOTIFY_SOCKET")
    if not address:
        return
    if address.startswith("@"):
        address = "\0" + address[1:]
    try:
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as channel:
            channel.sendto("\n".join(assignments).encode(), socket.MSG_DONTWAIT, address)
    except BlockingIOError:
        pass  # The next tick says it again.
    except OSError as error:
        log.warning("cannot notify systemd", cause=error.strerror)


def tick_seconds(longest: float) -> float:
    """How often the loop must feed the watchdog."""
    watchdog = os.environ.get("WATCHDOG_USEC")
    return min(longest, int(watchdog) / 3e6) if watchdog else longest
