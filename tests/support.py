"""Real parts for tests to run against."""

import asyncio
import time
from contextlib import asynccontextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np

from gaitgate.edges.mqtt.link import Link
from gaitgate.simulator import brokers

WALKS = Path(__file__).parent.parent / "simulator" / "walks"

free_port = brokers.free_port


def climbing(samples):
    """Played backwards, and in jerks, a walk stands in for stairs."""
    return replace(samples, acc=samples.acc[::-1][np.arange(len(samples)) // 5 * 5])


async def until(condition, within_s=20):
    """Wait for `condition()` to be true, and return it."""
    deadline = time.monotonic() + within_s
    while not (result := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        await asyncio.sleep(0.02)
    return result


class Mosquitto(brokers.Mosquitto):
    @asynccontextmanager
    async def client(self, *subscriptions, login=None):
        """A connected Link, whose `heard` lists the messages it has received."""
        heard = []
        async with Link(self.settings, login, subscriptions, heard.append) as link:
            await link.ready(20)
            link.heard = heard
            yield link
