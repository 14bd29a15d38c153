"""Structured log lines, to stderr. They carry keys and counts, never a turn's text."""

import sys
from functools import cached_property
from typing import Any

_LEVELS = ("debug", "info", "warning", "error")


class Diagnostics:
    """structlog is slow to import, so it is loaded by the first line that is loud enough."""

    def __init__(self, level: str) -> None:
        self._wanted = _LEVELS[_LEVELS.index(level) :]

    def wants(self, level: str) -> bool:
        return level in self._wanted

    def log(self, level: str, event: str, **fields: object) -> None:
        if self.wants(level):
            getattr(self._logger, level)(event, **fields)

    @cached_property
    def _logger(self) -> Any:
        import structlog

        # A logger of its own leaves the host program's structlog configuration alone.
        return structlog.wrap_logger(
            structlog.PrintLogger(sys.stderr),
            wrapper_class=structlog.make_filtering_bound_logger("debug"),
            processors=[
                structlog.processors.add_log_level,
                structlog.processors.TimeStamper(fmt="iso"),
                structlog.processors.KeyValueRenderer(key_order=["timestamp", "level", "event"]),
            ],
        )
