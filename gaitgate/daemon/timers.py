"""Work that is done again and again."""

import asyncio
from collections.abc import Awaitable, Callable

TICK_S = 0.1  # motion gathers for this long, so that many phones share one inference
GATHER_S = 0.006  # waking up costs more than a message, so messages that come close share one
IDLE_TICK_S = 0.5  # with no motion to score, this paces only timers, which count in seconds


async def every(seconds: float, work: Callable[[], Awaitable[None] | None]) -> None:
    while True:
        if pending := work():
            await pending
        await asyncio.sleep(seconds)
