"""Labels and states in the words that people read."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from rotorwatch.monitor.wording import spoken as spoken

# Commands that must start fast use this module, and the messages need numpy.
if TYPE_CHECKING:
    from rotorwatch.monitor.messages import Evidence, StateName

WORST_FIRST: "tuple[StateName, ...]" = (
    "alarm",
    "warning",
    "sensor_fault",
    "silent",
    "learning",
    "stopped",
    "healthy",
)


def fault_name(label: str) -> str:
    """A label as the name of a fault, where it only names the part.

    >>> fault_name("ball"), fault_name("unbalance")
    ('ball fault', 'unbalance')
    """
    return spoken(label) + (" fault" if label in ("outer_race", "inner_race", "ball") else "")


def capitalised(text: str) -> str:
    """Unlike `str.capitalize`, leaves the rest as it is."""
    return text[:1].upper() + text[1:]


def sentence(phrase: str) -> str:
    return f"{capitalised(phrase).removesuffix('.')}."


def findings_text(evidence: "Iterable[Evidence]", hint: str | None) -> list[str]:
    """A sentence for each observation, and one for the hint."""
    hints = [f"hint, not a diagnosis: consistent with {hint}"] if hint else []
    return [sentence(phrase) for phrase in [*(one.text for one in evidence), *hints]]


def printable(text: str) -> str:
    r"""Text from outside, unable to forge a line or to steer a terminal.

    >>> print(printable("pump\n\x1b[2J"))
    pump\n\x1b[2J
    """
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def ago(seconds: float) -> str:
    """An age in round words.

    >>> ago(3.2), ago(9000)
    ('3 s ago', '2 h ago')
    """
    for unit, length in (("days", 86400), ("h", 3600), ("min", 60)):
        if seconds >= 2 * length:
            return f"{seconds / length:.0f} {unit} ago"
    return f"{max(0.0, seconds):.0f} s ago"
