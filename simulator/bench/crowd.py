"""Many phones, each sending a second of motion once a second."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager

from gaitgate.edges.mqtt import topics
from gaitgate.edges.mqtt.link import BrokerSettings, Link
from gaitgate.edges.mqtt.topics import Message
from gaitgate.recognition.samples import Samples

from ..phone import SimulatedPhone

SEND_EVERY_S = 0.005


class Crowd:
    def __init__(
        self, phones: Sequence[SimulatedPhone], motion: Callable[[int, int], Samples]
    ) -> None:
        """`motion` gives a second of samples, from a phone's number and the second's."""
        self.phones = phones
        self.sent = 0
        self._motion = motion
        self._challenge = bytes(8)

    @property
    def second(self) -> int:
        return self.sent // len(self.phones)

    @asynccontextmanager
    async def streaming(self, broker: BrokerSettings) -> AsyncIterator[None]:
        async with Link(broker, None, [topics.CHALLENGE], self._hear) as link:
            await link.ready()
            sending = asyncio.create_task(self._send(link))
            try:
                yield
            finally:
                sending.cancel()

    def _hear(self, message: Message) -> None:
        self._challenge = bytes.fromhex(message.payload.decode())

    async def _send(self, link: Link) -> None:
        """Evenly over each second, as phones that know nothing of each other would."""
        await asyncio.sleep(0.1)  # for the challenge
        start, wall, count = time.monotonic(), time.time(), len(self.phones)
        while True:
            await asyncio.sleep(SEND_EVERY_S)
            due = min(int((time.monotonic() - start) * count), self.sent + count // 10 + 1)
            for turn in range(self.sent, due):
                second, number = divmod(turn, count)
                samples = self._motion(number, second)
                dated = Samples(samples.t + (wall + turn / count - 1), samples.acc)
                link.publish(self.phones[number].message(dated, self._challenge))
            self.sent = due
