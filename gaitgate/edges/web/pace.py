"""How often the live streams look for news: briskly while things happen, seldom otherwise."""

import asyncio
import time
from contextlib import suppress

BRISK_S = 0.2
CALM_S = 1.5  # bounds only what stirs nobody, such as a change on the command line
STIRRED_FOR_S = 1.0  # an action reaches the store a moment after it is announced


class Pace:
    def __init__(self) -> None:
        self._stirred = asyncio.Event()
        self._brisk_until = 0.0

    def stir(self) -> None:
        self._brisk_until = time.monotonic() + STIRRED_FOR_S
        self._stirred.set()
        self._stirred.clear()

    async def pause(self) -> None:
        if time.monotonic() < self._brisk_until:
            await asyncio.sleep(BRISK_S)
            return
        with suppress(TimeoutError):
            async with asyncio.timeout(CALM_S):
                await self._stirred.wait()
