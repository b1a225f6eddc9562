"""The failures we expect. Anything else is our own bug, and should be loud."""

from typing import Literal

Fault = Literal[
    "malformed", "too_large", "too_fast", "unknown", "forged", "replayed", "stale", "shed"
]


class GaitgateError(Exception):
    """Something the user can put right. The message names the cause, and holds no secret."""


class BadMessage(GaitgateError):
    """A peer's payload that is counted under `fault`, and dropped."""

    def __init__(self, message: str, fault: Fault = "malformed") -> None:
        super().__init__(message)
        self.fault = fault
