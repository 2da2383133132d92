"""Counts unusable messages, and logs them without letting a broken sender fill the log."""

from rotorwatch.report.wording import printable
from rotorwatch.service.logs import log

_REMEMBERED_TOPICS = 50
_MAX_TEXT = 500
_LOG_BURST = 100.0
_LOG_LINES_A_SECOND = 0.1


class Rejections:
    """`latest` holds the newest cause for each of the topics that failed most recently."""

    def __init__(self) -> None:
        self.total = 0
        self.internal_errors = 0
        self.latest: dict[str, str] = {}
        self._log_allowance = _LOG_BURST

    def add(self, topic: str, cause: str, error: Exception | None = None) -> None:
        """`error` is for a fault of rotorwatch's own, whose traceback belongs in the log."""
        self.total += 1
        self.internal_errors += error is not None
        topic, cause = printable(topic[:_MAX_TEXT]), printable(cause[:_MAX_TEXT])
        is_news = self.latest.pop(topic, None) != cause
        self.latest[topic] = cause
        if len(self.latest) > _REMEMBERED_TOPICS:
            del self.latest[next(iter(self.latest))]
        if is_news and self._log_allowance >= 1:
            self._log_allowance -= 1
            log.warning("bad frame", topic=topic, cause=cause, total=self.total, exc_info=error)

    def tick(self, seconds: float) -> None:
        self._log_allowance = min(_LOG_BURST, self._log_allowance + seconds * _LOG_LINES_A_SECOND)
