"""A message to ourselves. It queues with all the others, so its age bounds theirs."""

import secrets
from contextlib import suppress
from math import isfinite

from gaitgate.edges.mqtt import topics
from gaitgate.edges.mqtt.topics import Message

ECHO_EVERY_S = 0.5


class Echo:
    def __init__(self, login: tuple[str, str] | None) -> None:
        self.topic = topics.echo(login[0] if login else "anonymous")
        self._mark = secrets.token_hex(8).encode()  # another run's times mean nothing here
        self._sent = float("-inf")

    def call(self, now: float) -> Message:
        return Message(self.topic, b"%s %f" % (self._mark, now))

    def hear(self, message: Message) -> None:
        mark, _, sent = message.payload.partition(b" ")
        if mark == self._mark:
            with suppress(ValueError):
                self._sent = float(sent)

    def forget(self) -> None:
        self._sent = float("-inf")

    def delay(self, now: float) -> float:
        """The least time that messages are waiting now. Zero before the first echo."""
        return max(self.lag(now) - ECHO_EVERY_S, 0) if isfinite(self._sent) else 0

    def lag(self, now: float) -> float:
        """How long ago we sent the latest echo that has come back."""
        return now - self._sent
