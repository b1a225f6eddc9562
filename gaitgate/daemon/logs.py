"""Log lines on standard error: coloured for a person, JSON for a journal."""

import logging
import sys
import time
from typing import Any

import structlog

from gaitgate.errors import BadMessage

REPEAT_AFTER_S = 60.0

log = structlog.get_logger()


def configure_logs() -> None:
    # Plain tracebacks only: richer ones print local variables, and so keys and passwords.
    render: Any = (
        structlog.dev.ConsoleRenderer(exception_formatter=structlog.dev.plain_traceback)
        if sys.stderr.isatty()
        else structlog.processors.JSONRenderer()
    )
    structlog.configure(
        processors=[
            structlog.processors.add_log_level,
            structlog.processors.TimeStamper(fmt="iso", key="timestamp"),
            structlog.processors.format_exc_info,
            render,
        ],
        wrapper_class=structlog.make_filtering_bound_logger(logging.INFO),
        logger_factory=structlog.WriteLoggerFactory(sys.stderr),
    )


class Warnings:
    """Says each kind of thing once a minute, however often it happens."""

    def __init__(self) -> None:
        self._said: dict[tuple[str, str], float] = {}

    def say(self, event: str, kind: str = "", **fields: object) -> None:
        now = time.monotonic()
        if now - self._said.get((event, kind), -REPEAT_AFTER_S) >= REPEAT_AFTER_S:
            self._said[event, kind] = now
            log.warning(event, **fields)

    def dropped(self, errors: list[BadMessage]) -> None:
        for error in errors:
            self.say("message_dropped", error.fault, fault=error.fault, problem=str(error))
