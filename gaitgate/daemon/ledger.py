"""The store, on a thread of its own, so that a slow disk delays no timer."""

import asyncio
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from gaitgate.daemon.logs import Warnings
from gaitgate.edges.store.database import StoreError
from gaitgate.edges.store.settings import StoreSettings
from gaitgate.edges.store.store import Store

BUSY_S = 0.5  # well inside an unlock's deadline
MAX_WAITING_WRITES = 10_000
RETRY_AFTER_S = 2.0


class Ledger:
    def __init__(self, settings: StoreSettings) -> None:
        self.problem: str | None = None
        self._thread = ThreadPoolExecutor(1, "store")
        self._store = self._thread.submit(Store, settings, BUSY_S).result()
        self._waiting: deque[Callable[[Store], object]] = deque()
        self._more = asyncio.Event()
        self._warnings = Warnings()

    async def call[Result](self, work: Callable[[Store], Result]) -> Result:
        """Raises StoreError."""
        try:
            return await asyncio.wrap_future(self._thread.submit(work, self._store))
        except StoreError as error:
            self.problem = str(error)
            self._warnings.say("store_failed", self.problem, problem=self.problem)
            if not self._waiting:
                self.write_soon(Store.touch)  # any write will do, to learn when it works again
            raise

    def write_soon(self, write: Callable[[Store], object]) -> None:
        """For records that nothing waits on. They outlast a spell of a full or locked database."""
        if len(self._waiting) < MAX_WAITING_WRITES:
            self._waiting.append(write)
            self._more.set()
        else:
            self._warnings.say("audit_entries_lost", problem=self.problem)

    async def run(self) -> None:
        while True:
            await self._more.wait()
            self._more.clear()
            while not await self._flush():  # noqa: ASYNC110 - nothing tells us of a freed disk
                await asyncio.sleep(RETRY_AFTER_S)

    async def close(self) -> None:
        if not await self._flush():
            self._warnings.say("audit_entries_lost", count=len(self._waiting), problem=self.problem)
        await self.call(lambda store: store.close())
        self._thread.shutdown()

    async def _flush(self) -> bool:
        try:
            while self._waiting:
                await self.call(self._write_next)
                self.problem = None
        except StoreError:
            return False
        return True

    def _write_next(self, store: Store) -> None:
        # Taken off the queue by the thread that writes it, so that a stop can never repeat it.
        if self._waiting:
            self._waiting[0](store)
            self._waiting.popleft()
