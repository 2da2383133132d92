"""Verdicts as text. Nothing here is read as markup, so a file's name is shown as it is."""

from collections import Counter
from datetime import UTC, datetime
from pathlib import Path

from rich.console import Console
from rich.text import Text

from rotorwatch.report.diagnosis.verdict import Verdict, in_time_order, onset
from rotorwatch.report.wording import printable

_STYLES = {"alarm": "bold red", "warning": "bold yellow", "healthy": "bold green"}
_TREND_BAR = 24
_CONSOLE = Console()


def print_verdict(verdict: Verdict) -> None:
    """The verdict with its evidence."""
    confidence = f" ({verdict.certainty})" if verdict.certainty else ""
    _print(f"{verdict.file}: ", (verdict.headline, _STYLES.get(verdict.state, "bold")), confidence)
    for sentence in verdict.sentences():
        _print(f"  {sentence}")
    for name, text in verdict.facts().items():
        if text:
            _print((f"  {name:<16}", "dim"), text)


def print_series(verdicts: list[Verdict]) -> None:
    """A line for each verdict; if they are dated, the trend and the latest diagnosis in full."""
    series = in_time_order(verdicts)
    undated = [one for one in verdicts if not (series and one.time)]
    names = max(len(printable(Path(one.file).name)) for one in verdicts)
    headlines = max(len(one.headline) for one in verdicts)
    loudest = max((one.measurements.rms for one in verdicts if one.measurements), default=0.0)
    when = f"{'TIME (UTC)':<21}" if series else ""
    _print((f"{when}{'FILE':<{names}}  {'VERDICT':<{headlines}}  CONFIDENCE  RMS", "bold"))
    for verdict in [*series, *undated]:
        rms = verdict.measurements.rms if verdict.measurements else None
        level = f"{rms:<9.3g}{'#' * round(_TREND_BAR * rms / loudest)}" if rms else ""
        _print(
            f"{_date(verdict):<21}" if series else "",
            f"{printable(Path(verdict.file).name):<{names}}  ",
            (f"{verdict.headline:<{headlines}}  ", _STYLES.get(verdict.state, "")),
            f"{verdict.certainty:>10}  {level}" if verdict.diagnosed else verdict.notes[0],
        )

    counts = Counter(one.headline.lower() for one in verdicts).most_common()
    _print()
    _print(f"{len(verdicts)} recordings: {'; '.join(f'{n} {name}' for name, n in counts)}.")
    if first := onset(series):
        _print(f"{first.headline} since {_date(first)} UTC, with no healthy recording after that.")
    if diagnosed := [one for one in series if one.diagnosed]:
        _print()
        print_verdict(diagnosed[-1])


def _date(verdict: Verdict) -> str:
    return f"{datetime.fromtimestamp(verdict.time, UTC):%Y-%m-%d %H:%M:%S}" if verdict.time else ""


def _print(*parts: str | tuple[str, str]) -> None:
    styled = ((part, "") if isinstance(part, str) else part for part in parts)
    line = Text.assemble(*((printable(text), style) for text, style in styled))
    line.rstrip()
    _CONSOLE.print(line, soft_wrap=True)
