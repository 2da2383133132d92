"""What one reading says is wrong, and how many like it make that believable."""

from typing import Literal

from msgspec import Struct

from rotorwatch.monitor.messages import Evidence, Severity

# Readings in a row.
CERTAIN = 2
PLAIN = 3
SLIGHT = 5


class Finding(Struct, frozen=True, kw_only=True):
    """A warning or an alarm, if it lasts.

    Attributes:
        confirmations: How many readings like it are needed.
        may_pass: Whether a passing disturbance could cause it, so that it must also last a while.
    """

    state: Literal["warning", "alarm"]
    severity: Severity
    evidence: tuple[Evidence, ...]
    confirmations: int
    fault: str | None = None
    part: str | None = None
    hint: str | None = None
    may_pass: bool = False


def lasting_seconds(learning_seconds: float) -> float:
    """How long a change must last in a stream: a minute, or less where learning is brief too."""
    return min(60.0, learning_seconds / 1000)
