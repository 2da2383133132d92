"""What the training commands share."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from rich.console import Console

from rotorwatch.errors import InputError


def say(*lines: str) -> None:
    print(*lines, sep="\n")


@contextmanager
def working(description: str) -> Iterator[None]:
    """Show that a step of unknown length is under way."""
    console = Console(stderr=True)
    with console.status(description):
        yield
    console.print(f"{description}: done")


def check_output(path: Path, inputs: Iterable[Path]) -> None:
    """Refuse before the work an output that cannot be written, or that would destroy an input."""
    if path.is_dir():
        raise InputError(f"{path}: cannot write: it is a folder")
    if not path.parent.is_dir():
        raise InputError(f"{path}: cannot write: there is no folder {path.parent}")
    if path.resolve() in {source.resolve() for source in inputs}:
        raise InputError(f"{path}: it is one of the inputs, and would be overwritten")
