"""How long-running work shows its progress."""

from collections.abc import Iterable
from typing import Protocol, TypeVar

from rich.console import Console
from rich.progress import track

T = TypeVar("T")


class Progress(Protocol):
    """Passes on `steps`, of which there are `total`, while showing how many are done."""

    def __call__(self, steps: Iterable[T], description: str, total: int) -> Iterable[T]: ...


def silent(steps: Iterable[T], description: str, total: int) -> Iterable[T]:
    return steps


def progress_bar(steps: Iterable[T], description: str, total: int) -> Iterable[T]:
    """On standard error, which leaves standard output to the result."""
    return track(steps, description, total, console=Console(stderr=True))
