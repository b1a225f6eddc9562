"""Short-lived state of a phone, which goes by itself."""

import asyncio

from gaitgate.edges.admin.pairings import Holder


class Expiring[Value]:
    """At most one value for each phone, dropped when its time is up."""

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._held: dict[Holder, tuple[Value, asyncio.TimerHandle]] = {}

    def put(self, holder: Holder, value: Value) -> None:
        self.pop(holder)
        timer = asyncio.get_running_loop().call_later(self._seconds, self.pop, holder)
        self._held[holder] = value, timer

    def get(self, holder: Holder) -> Value | None:
        return self._held[holder][0] if holder in self._held else None

    def pop(self, holder: Holder) -> Value | None:
        if holder not in self._held:
            return None
        value, timer = self._held.pop(holder)
        timer.cancel()
        return value
