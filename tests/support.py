"""Real parts for tests to run against."""

import asyncio
import os
import shutil
import socket
import subprocess
import time
from contextlib import asynccontextmanager
from pathlib import Path

from gaitgate.edges.mqtt.link import BrokerSettings, Link

WALKS = Path(__file__).parent.parent / "simulator" / "walks"


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


async def until(condition, within_s=20):
    """Wait for `condition()` to be true, and return it."""
    deadline = time.monotonic() + within_s
    while not (result := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        await asyncio.sleep(0.02)
    return result


class Mosquitto:
    """Mosquitto on loopback: open to all, or run from the given configuration text."""

    def __init__(self, folder, port=None, conf=None):
        self.port = port or free_port()
        self.settings = BrokerSettings(port=self.port)
        self.conf = folder / "test-mosquitto.conf"
        conf = conf or f"listener {self.port} 127.0.0.1\nallow_anonymous true\nset_tcp_nodelay true"
        # Started as root, it would become a user who cannot read the test's files.
        self.conf.write_text(conf + ("\nuser root\n" if os.geteuid() == 0 else "\n"))

    def start(self):
        program = shutil.which("mosquitto", path=f"{os.environ['PATH']}:/usr/sbin")
        assert program, "these tests need Mosquitto; see the README"
        self.process = subprocess.Popen([program, "-c", self.conf], stderr=subprocess.DEVNULL)
        while self.process.poll() is None:
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", self.port)) == 0:
                    return self
            time.sleep(0.02)
        raise AssertionError(f"Mosquitto did not start from {self.conf}")

    def stop(self):
        self.process.kill()
        self.process.wait()

    __enter__ = start

    def __exit__(self, *_):
        self.stop()

    @asynccontextmanager
    async def client(self, *subscriptions, login=None):
        """A connected Link, whose `heard` lists the messages it has received."""
        heard = []
        async with Link(self.settings, login, subscriptions, heard.append) as link:
            await link.ready(20)
            link.heard = heard
            yield link
