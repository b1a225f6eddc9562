"""systemd's notification protocol; see sd_notify(3)."""

import asyncio
import os
import socket
from contextlib import suppress


def notify(*lines: str) -> None:
    """Does nothing outside systemd."""
    if address := os.environ.get("NOTIFY_SOCKET"):
        if address.startswith("@"):
            address = "\0" + address[1:]
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as sock, suppress(BlockingIOError):
            sock.sendto("\n".join(lines).encode(), socket.MSG_DONTWAIT, address)


async def keep_watchdog_quiet() -> None:
    """From the event loop, so that systemd restarts us if that ever hangs."""
    while microseconds := os.environ.get("WATCHDOG_USEC"):
        notify("WATCHDOG=1")
        await asyncio.sleep(int(microseconds) / 2e6)
