"""The daemon's log, and the troubles that it is in at present."""

import logging
import os
import sys

import structlog
from structlog.typing import EventDict, Processor, WrappedLogger

from rotorwatch.report.wording import printable

log: structlog.stdlib.BoundLogger = structlog.get_logger("rotorwatch")


def configure_logging(as_json: bool) -> None:
    # The standard handler outlives a full disk or a closed pipe, where print would raise.
    logging.basicConfig(stream=sys.stderr, level=logging.INFO, format="%(message)s")
    console = structlog.dev.ConsoleRenderer(
        colors=sys.stderr.isatty(),
        sort_keys=False,
        exception_formatter=structlog.dev.plain_traceback,
    )
    processors: list[Processor] = [structlog.processors.add_log_level]
    # The journal adds the time itself.
    if as_json or "JOURNAL_STREAM" not in os.environ:
        processors.append(structlog.processors.TimeStamper("iso"))
    if as_json:
        processors += [structlog.processors.format_exc_info, structlog.processors.JSONRenderer()]
    else:
        processors += [_printable_values, console]
    structlog.configure(processors=processors, logger_factory=structlog.stdlib.LoggerFactory())


def _printable_values(_logger: WrappedLogger, _level: str, entry: EventDict) -> EventDict:
    return {key: printable(v) if isinstance(v, str) else v for key, v in entry.items()}


class Problems:
    """What is wrong now, by part. Each is logged when it begins, changes and ends."""

    def __init__(self) -> None:
        self.current: dict[str, str] = {}

    def report(self, part: str, problem: str) -> None:
        if self.current.get(part) != problem:
            log.error(problem, part=part)
        self.current[part] = problem

    def clear(self, part: str) -> None:
        if self.current.pop(part, None):
            log.info("recovered", part=part)
