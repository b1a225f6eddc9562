"""Walks some of a crowd up to gates, and times each unlock."""

import asyncio
import time

from gaitgate.edges import clock
from gaitgate.edges.mqtt.link import Link
from gaitgate.edges.mqtt.topics import Message

from ..locks import make_simulated_lock
from ..receivers import encode_sighting
from ..site import Site
from .building import GATES, is_recognised
from .crowd import Crowd

# (seconds since the last, dBm). The last one completes the default dwell, and so decides.
AT_THE_GATE = [(2.3, -50.0), (0.9, -50.0), (0.9, -50.0)]
GIVE_UP_S = 0.9


class Arrivals:
    def __init__(self, site: Site, crowd: Crowd, earshot_s: int = 1, lingering: int = 0) -> None:
        """A phone that is not let in goes on being heard, `lingering` more times."""
        self._lingering = lingering
        self._approach = [(1.0, -85.0)] * earshot_s + AT_THE_GATE
        self._approach_s = sum(wait for wait, _ in self._approach)
        self.delays: list[float] = []
        self.missed = 0  # not let in within GIVE_UP_S
        self.late: list[float] = []  # the delays of those of them that lingering let in
        self._site, self._crowd = site, crowd
        self._locks = {
            gate: make_simulated_lock(gate, settings.lock, settings.door.open_s)
            for gate, settings in site.config.gates.items()
        }
        self._gate_of = {
            t: gate for gate, lock in self._locks.items() for t in lock.subscriptions()
        }
        self._opened: dict[str, asyncio.Future[float]] = {}
        self._link = Link(site.config.broker, None, self._gate_of, self._on_command)

    async def run(self, seconds: float) -> None:
        async with self._link:
            await self._link.ready()
            end = time.monotonic() + seconds
            await asyncio.gather(*(self._queue_at(number, end) for number in range(len(GATES))))

    async def _queue_at(self, place: int, end: float) -> None:
        await asyncio.sleep(self._approach_s * place / len(GATES))
        for number in range(place, len(self._crowd.phones), len(GATES)):
            # Only those whose verdict will be waiting, so that it is the sighting that decides.
            then = self._crowd.second + round(self._approach_s)
            if time.monotonic() < end and is_recognised(number, then):
                await self._arrive(GATES[place], self._crowd.phones[number].beacon)

    async def _arrive(self, gate: str, beacon: str) -> None:
        self._opened[gate] = opened = asyncio.get_running_loop().create_future()
        for wait, dbm in self._approach:
            await asyncio.sleep(wait)
            sent = self._sight(gate, beacon, dbm)
        if (await asyncio.wait([opened], timeout=GIVE_UP_S))[0]:
            self.delays.append(opened.result() - sent)
            return
        self.missed += 1
        for _ in range(self._lingering):
            self._sight(gate, beacon, dbm)
            if (await asyncio.wait([opened], timeout=GIVE_UP_S))[0]:
                self.late.append(opened.result() - sent)
                return

    def _sight(self, gate: str, beacon: str, dbm: float) -> float:
        sighting = encode_sighting(gate, self._site.config.receivers[gate], beacon, dbm)
        sent = time.monotonic()
        self._link.publish(sighting)
        return sent

    def _on_command(self, message: Message) -> None:
        now, gate = clock.now(), self._gate_of[message.topic]
        lock = self._locks[gate]
        before = lock.unlocks
        for reply in lock.receive(message, now):
            self._link.publish(reply)
        if lock.unlocks > before and not self._opened[gate].done():
            self._opened[gate].set_result(now.steady)
