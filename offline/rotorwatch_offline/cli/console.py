"""What the training commands share."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from rotorwatch.errors import InputError
from rotorwatch.report.wording import printable


def say(*lines: str) -> None:
    for line in lines:
        print(printable(line))


def show_table(title: str, header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    table = Table(title=Text(printable(title), "bold"), title_justify="left", box=box.SIMPLE_HEAD)
    for name in header:
        table.add_column(Text(name), overflow="fold")
    for row in rows:
        table.add_row(*(Text(printable(cell)) for cell in row))
    console = Console()
    if not console.is_terminal:
        console.width = 200
    console.print(table)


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
