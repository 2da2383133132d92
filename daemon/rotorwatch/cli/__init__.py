"""The `rotorwatch` command. Commands import their work lazily, so that help is instant."""

import io
import os
import sys
from importlib.metadata import entry_points
from pkgutil import resolve_name

from cyclopts import App

from rotorwatch.errors import InputError

COMMANDS = {
    "bearing": "rotorwatch.cli.bearing:bearing",
    "check": "rotorwatch.cli.check:check",
    "replay": "rotorwatch.cli.replay:replay",
    "diagnose": "rotorwatch.cli.diagnose:diagnose",
    "run": "rotorwatch.cli.run:run",
    "status": "rotorwatch.cli.control:status",
    "ack": "rotorwatch.cli.control:ack",
    "feedback": "rotorwatch.cli.control:feedback",
    "rebaseline": "rotorwatch.cli.control:rebaseline",
    "rollback": "rotorwatch.cli.control:rollback",
    "forget": "rotorwatch.cli.control:forget",
    "export": "rotorwatch.cli.control:export",
    "restore": "rotorwatch.cli.control:restore",
}


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Names come from files and topics, and the locale may lack their letters.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        _app(sys.argv[1:2])()
    except InputError as error:
        sys.exit(f"rotorwatch: {error}")
    except BrokenPipeError:
        # The reader has left, as `head` does. Python would fail again flushing at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
    except ModuleNotFoundError as error:
        sys.exit(
            f"rotorwatch: this command needs {error.name}, which comes with an extra:"
            " in a checkout, run pip install '.[offline]'"
        )


def _app(first_argument: list[str]) -> App:
    """With only the command that is asked for, or else with all of them, for the help."""
    offline = {entry.name: entry.value for entry in entry_points(group="rotorwatch.commands")}
    commands = COMMANDS | offline
    app = App(
        name="rotorwatch",
        help="Names bearing and gear faults from vibration.",
        help_format="plaintext",
    )
    for name in commands.keys() & first_argument or commands:
        app.command(resolve_name(commands[name]), name=name)
    return app
