"""Plays a world in real time, through a broker, to a real daemon process."""

import asyncio
import logging
import socket
import sys
from collections.abc import AsyncIterator, Iterable, Mapping
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Self

from gaitgate.edges import clock
from gaitgate.edges.mqtt.link import BrokerSettings, Link
from gaitgate.edges.mqtt.listening import daemon_is_online
from gaitgate.edges.mqtt.topics import Message
from gaitgate.errors import GaitgateError

from .world import Post, World

START_WITHIN_S = 60.0
LOCK_TICK_S = 0.1


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


@asynccontextmanager
async def embedded_broker(port: int) -> AsyncIterator[None]:
    """On loopback, without logins: for simulations only."""
    from amqtt.broker import Broker

    for library in ("amqtt", "transitions"):
        logging.getLogger(library).setLevel(logging.CRITICAL)
    broker = Broker(
        {
            "listeners": {"default": {"type": "tcp", "bind": f"127.0.0.1:{port}"}},
            "plugins": {
                "amqtt.plugins.authentication.AnonymousAuthPlugin": {"allow_anonymous": True}
            },
        }
    )
    await broker.start()
    try:
        yield
    finally:
        await broker.shutdown()


@asynccontextmanager
async def daemon_process(
    config_file: Path, broker: BrokerSettings, login: tuple[str, str] | None = None
) -> AsyncIterator[asyncio.subprocess.Process]:
    """A daemon that is online. Its log is daemon.log, beside its configuration."""
    if await daemon_is_online(broker, login):
        raise GaitgateError("a gaitgate is already online on this broker; use another broker")
    log_file = config_file.with_name("daemon.log")
    with log_file.open("ab") as log:
        command = [sys.executable, "-m", "gaitgate", "run", "--config", str(config_file)]
        # In a session of its own, so that Ctrl-C reaches us first and we stop it in order.
        process = await asyncio.create_subprocess_exec(*command, stderr=log, start_new_session=True)
    try:
        deadline = clock.now().steady + START_WITHIN_S
        while not await daemon_is_online(broker, login):
            if process.returncode is not None or clock.now().steady > deadline:
                raise GaitgateError(f"the daemon did not come online:\n{log_file.read_text()}")
        yield process
    finally:
        with suppress(ProcessLookupError):
            process.terminate()
        await process.wait()


class LiveRun:
    """Use as `async with`, which connects each of the world's devices under its own login."""

    def __init__(self, world: World, broker: BrokerSettings, passwords: Mapping[str, str]) -> None:
        self.links = {
            login: Link(
                broker,
                (login, passwords[login]) if passwords else None,
                subscriptions,
                partial(self._receive, login),
            )
            for login, subscriptions in world.subscriptions().items()
        }
        self._world = world
        self._stack = AsyncExitStack()

    async def __aenter__(self) -> Self:
        async with AsyncExitStack() as stack:
            for link in self.links.values():
                await stack.enter_async_context(link)
            await asyncio.gather(*(link.ready() for link in self.links.values()))
            self._stack = stack.pop_all()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._stack.aclose()

    async def play(self) -> None:
        world = self._world
        self.post(world.begin(clock.now()))
        while not world.over(now := clock.now()):
            self.post(world.advance(now))
            await asyncio.sleep(min(world.next_cue - now.steady, LOCK_TICK_S))

    def post(self, posts: Iterable[Post]) -> None:
        for login, message in posts:
            self.links[login].publish(message)

    def _receive(self, login: str, message: Message) -> None:
        self.post(self._world.receive(login, message, clock.now()))
