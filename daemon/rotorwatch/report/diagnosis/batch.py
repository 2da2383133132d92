"""One run of `diagnose` over files and folders. A bad file is reported, and the rest go on."""

import json
import sys
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import msgspec
from rich.console import Console
from rich.progress import track

from rotorwatch.errors import InputError
from rotorwatch.ingest.recordings import Recording
from rotorwatch.report.diagnosis.examiner import Examiner
from rotorwatch.report.diagnosis.terminal import print_series, print_verdict
from rotorwatch.report.diagnosis.verdict import Verdict
from rotorwatch.report.wording import printable
from rotorwatch.signals.window import Context

# What people keep beside their recordings. Recordings themselves may end in anything.
_OTHER_SUFFIXES = {".html", ".ini", ".jpg", ".md", ".pdf", ".png", ".rwm", ".toml"}
_OTHER_STEMS = {"manifest", "readme", "thumbs"}


class Batch:
    """`given` are files, or folders that stand for the recordings directly inside them.

    Attributes:
        failures: A message for each file that could not be diagnosed.
    """

    def __init__(
        self, given: list[Path], read: Callable[[Path], Recording], examiner: Examiner
    ) -> None:
        self.verdicts: list[Verdict] = []
        self.failures: list[str] = []
        self._paths = [path for one in given for path in self._recordings_in(one)]
        self._is_series = any(path.is_dir() for path in given)
        self._read = read
        self._examiner = examiner

    def print_json(self) -> None:
        for verdict in self._examine(self._paths):
            print(json.dumps(msgspec.to_builtins(verdict)), flush=True)

    def print_text(self) -> None:
        if not self._is_series:
            for verdict in self._examine(self._paths):
                print_verdict(verdict)
            return
        console = Console(stderr=True)
        quiet = not console.is_terminal
        paths = track(self._paths, "Diagnosing", console=console, transient=True, disable=quiet)
        if verdicts := list(self._examine(paths)):
            print_series(verdicts)

    def write_report(self, path: Path) -> None:
        # Only a report needs the HTML library.
        from rotorwatch.report.diagnosis.page import report_content
        from rotorwatch.report.document import write_report

        content = report_content(self.verdicts, self.failures, self._examiner, self._signal_of)
        write_report(path, "Diagnosis", list(content))
        print(f"Wrote {printable(str(path))}", file=sys.stderr)

    def _examine(self, paths: Iterable[Path]) -> Iterator[Verdict]:
        for path in paths:
            try:
                self.verdicts.append(self._examiner.examine(self._read(path)))
            except InputError as error:
                self._fail(str(error))
            else:
                yield self.verdicts[-1]

    def _signal_of(self, verdict: Verdict) -> Context:
        """Read again, so that memory does not grow with the number of recordings."""
        seconds = verdict.measurements.at_seconds if verdict.measurements else 0.0
        return self._examiner.context_at(self._read(Path(verdict.file)), seconds)

    def _recordings_in(self, path: Path) -> list[Path]:
        if not path.is_dir():
            return [path]
        try:
            if not (inside := sorted(filter(_may_be_recording, path.iterdir()))):
                self._fail(f"{path}: there are no recordings directly in this folder")
        except OSError as error:
            self._fail(f"{path}: cannot read: {error.strerror}")
            return []
        return inside

    def _fail(self, message: str) -> None:
        self.failures.append(message)
        print(f"rotorwatch: {printable(message)}", file=sys.stderr)


def _may_be_recording(path: Path) -> bool:
    other = path.suffix.lower() in _OTHER_SUFFIXES or path.stem.lower() in _OTHER_STEMS
    return path.is_file() and not other and not path.name.startswith((".", "~$"))
