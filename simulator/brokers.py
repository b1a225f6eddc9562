"""Brokers on loopback, for simulations."""

import logging
import os
import secrets
import shutil
import socket
import subprocess
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Self

from gaitgate.edges.mqtt.link import BrokerSettings
from gaitgate.errors import GaitgateError


def free_port() -> int:
    """Below the range that the kernel hands out, where it could be taken before it is used."""
    while True:
        with socket.socket() as probe, suppress(OSError):
            probe.bind(("127.0.0.1", 12_000 + secrets.randbelow(20_000)))
            return int(probe.getsockname()[1])


@asynccontextmanager
async def embedded_broker(port: int) -> AsyncIterator[None]:
    """In this process, without logins."""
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


class Mosquitto:
    """Open to all, or run from the given configuration text."""

    def __init__(self, folder: Path, port: int | None = None, conf: str | None = None) -> None:
        self.port = port or free_port()
        self.settings = BrokerSettings(port=self.port)
        self.conf = folder / "scratch-mosquitto.conf"
        conf = conf or f"listener {self.port} 127.0.0.1\nallow_anonymous true\nset_tcp_nodelay true"
        # Started as root, it would become a user who cannot read the scratch files.
        self.conf.write_text(conf + ("\nuser root\n" if os.geteuid() == 0 else "\n"))

    def start(self) -> Self:
        program = shutil.which("mosquitto", path=f"{os.environ.get('PATH', '')}:/usr/sbin")
        if program is None:
            raise GaitgateError("this needs Mosquitto; install the `mosquitto` package")
        self.process = subprocess.Popen([program, "-c", self.conf], stderr=subprocess.DEVNULL)
        while self.process.poll() is None:
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", self.port)) == 0:
                    return self
            time.sleep(0.02)
        raise GaitgateError(f"Mosquitto did not start from {self.conf}")

    def stop(self) -> None:
        self.process.kill()
        self.process.wait()

    def __enter__(self) -> Self:
        return self.start()

    def __exit__(self, *_: object) -> None:
        self.stop()
