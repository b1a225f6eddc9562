"""systemd's notification protocol; see sd_notify(3)."""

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


def watchdog_period() -> float | None:
    """How often systemd wants to hear that we are alive."""
    microseconds = os.environ.get("WATCHDOG_USEC")
    return int(microseconds) / 2e6 if microseconds else None
