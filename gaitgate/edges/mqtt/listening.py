"""Listening in beside the daemon, for commands that need one phone's live stream."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable, Iterable
from contextlib import asynccontextmanager, suppress

from gaitgate.core.directory import Phone
from gaitgate.edges.motion.intake import Batch, Intake
from gaitgate.edges.mqtt import payloads, topics
from gaitgate.edges.mqtt.link import BrokerSettings, Link, credentials
from gaitgate.edges.mqtt.topics import Message
from gaitgate.errors import BadMessage

FLUSH_EVERY_S = 0.1
RETAINED_WITHIN_S = 0.3


async def daemon_is_online(broker: BrokerSettings, login: tuple[str, str] | None) -> bool:
    return await retained(broker, login, topics.STATUS) == payloads.ONLINE.payload


async def retained(broker: BrokerSettings, login: tuple[str, str] | None, topic: str) -> bytes:
    heard: list[Message] = []
    async with Link(broker, login, [topic], heard.append) as link:
        await link.ready()
        await asyncio.sleep(RETAINED_WITHIN_S)
    return heard[-1].payload if heard else b""


class PhoneListener:
    def __init__(self, phone: Phone, on_batch: Callable[[Batch], None]) -> None:
        self.problem = f"nothing arrived on {topics.motion(phone.name)}"
        self._phone = phone
        self._on_batch = on_batch
        self._intake = Intake()

    @asynccontextmanager
    async def listening(
        self,
        broker: BrokerSettings,
        also: Iterable[str] = (),
        on_other: Callable[[Message], None] = lambda message: None,
    ) -> AsyncIterator[None]:
        motion = topics.motion(self._phone.name)

        def route(message: Message) -> None:
            handlers = {motion: self._on_motion, topics.CHALLENGE: self._on_challenge}
            handlers.get(message.topic, on_other)(message)

        subscriptions = [motion, topics.CHALLENGE, *also]
        async with Link(broker, credentials(broker.tools), subscriptions, route) as link:
            await link.ready()
            flushing = asyncio.create_task(self._flush())
            try:
                yield
            finally:
                flushing.cancel()

    def _on_challenge(self, message: Message) -> None:
        with suppress(ValueError):
            self._intake.set_challenge(bytes.fromhex(message.payload.decode()))

    def _on_motion(self, message: Message) -> None:
        if message.retain:
            return
        try:
            if batch := self._intake.receive(self._phone, message.payload, time.monotonic()):
                self._on_batch(batch)
        except BadMessage as error:
            self.problem = f"its messages were dropped: {error}"

    async def _flush(self) -> None:
        while True:
            await asyncio.sleep(FLUSH_EVERY_S)
            for batch in self._intake.flush(time.monotonic()):
                self._on_batch(batch)
