"""Plays a world in real time, through a broker, to a real daemon process."""

import asyncio
import sys
from collections.abc import AsyncIterator, Iterable, Mapping
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Self

from gaitgate.edges import clock
from gaitgate.edges.mqtt import payloads, topics
from gaitgate.edges.mqtt.link import BrokerSettings, Link
from gaitgate.edges.mqtt.topics import Message
from gaitgate.errors import GaitgateError

from .site import Site
from .world import Post, World

START_WITHIN_S = 60.0
LOCK_TICK_S = 0.1


@asynccontextmanager
async def daemon_process(
    config_file: Path, broker: BrokerSettings, login: tuple[str, str] | None = None
) -> AsyncIterator[asyncio.subprocess.Process]:
    """A daemon that is online."""
    async with _process("run", config_file) as process:
        heard: list[Message] = []
        async with Link(broker, login, [topics.STATUS], heard.append):
            deadline = clock.now().steady + START_WITHIN_S
            while not (heard and heard[-1].payload == payloads.ONLINE.payload):
                if process.returncode is not None or clock.now().steady > deadline:
                    log = config_file.with_suffix(".log").read_text()
                    raise GaitgateError(f"the daemon did not come online:\n{log}")
                await asyncio.sleep(0.01)
        yield process


@asynccontextmanager
async def worker_processes(site: Site) -> AsyncIterator[list[asyncio.subprocess.Process]]:
    async with AsyncExitStack() as stack:
        yield [await stack.enter_async_context(_process("worker", f)) for f in site.worker_files]


@asynccontextmanager
async def _process(command: str, config_file: Path) -> AsyncIterator[asyncio.subprocess.Process]:
    """Its log is beside its configuration."""
    with config_file.with_suffix(".log").open("ab") as log:
        words = [sys.executable, "-P", "-m", "gaitgate", command, "--config", str(config_file)]
        # In a session of its own, so that Ctrl-C reaches us first and we stop it in order.
        process = await asyncio.create_subprocess_exec(*words, stderr=log, start_new_session=True)
    try:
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
                await link.ready()  # in turn: amqtt trips over a connection during a subscription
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
