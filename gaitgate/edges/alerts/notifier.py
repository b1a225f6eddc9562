"""Alerts as notifications, through Apprise.

Each service has its own queue and its own daemon thread, so one that stalls delays neither the
gate, nor the other services, nor the process's exit.
"""

import asyncio
import logging
import math
import queue
import threading
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import structlog

from gaitgate.core.actions import Alert
from gaitgate.edges.alerts.settings import AlertSettings
from gaitgate.edges.files import read_secret
from gaitgate.errors import GaitgateError

if TYPE_CHECKING:
    from apprise import Apprise

MAX_SERVICES = 20
MAX_WAITING = 100  # alerts, for each service
RETRY_AFTER_S = (5.0, 30.0, 120.0)

log = structlog.get_logger()


class Notifier:
    def __init__(self, settings: AlertSettings) -> None:
        self._repeat_after_s = settings.repeat_after_s
        path = settings.urls_file
        self._urls = read_secret(path) if path else ""
        self._services = _load_services(path, self._urls) if path else []
        self._notified_at: dict[tuple[str | None, ...], float] = {}

    def is_like(self, other: Notifier) -> bool:
        return (self._urls, self._repeat_after_s) == (other._urls, other._repeat_after_s)

    def notify(self, alert: Alert) -> None:
        """Returns at once."""
        key = alert.kind, alert.gate, alert.resident, alert.phone
        if alert.at.steady - self._notified_at.get(key, -math.inf) < self._repeat_after_s:
            return
        if sum(service.offer(alert) for service in self._services):
            self._notified_at[key] = alert.at.steady

    async def run(self) -> None:
        """Deliver until cancelled. A service that works then empties its queue, time allowing."""
        for service in self._services:
            threading.Thread(target=service.deliver, name="notifier", daemon=True).start()
        try:
            await asyncio.Event().wait()
        finally:
            for service in self._services:
                service.stop()


class _Service:
    def __init__(self, apprise: Apprise, number: int) -> None:
        self._apprise = apprise
        self._number = number  # its name in the log, since the URL is a secret
        self._waiting: queue.SimpleQueue[Alert | None] = queue.SimpleQueue()
        self._stopped = threading.Event()

    def offer(self, alert: Alert) -> bool:
        if self._waiting.qsize() >= MAX_WAITING:
            log.warning("notification_dropped", url_number=self._number, kind=alert.kind.value)
            return False
        self._waiting.put(alert)
        return True

    def stop(self) -> None:
        self._stopped.set()
        self._waiting.put(None)

    def deliver(self) -> None:
        while alert := self._waiting.get():
            for pause_s in (*RETRY_AFTER_S, None):
                if self._send(alert):
                    break
                log.warning(
                    "notification_failed",
                    url_number=self._number,
                    kind=alert.kind.value,
                    retry_in_s=pause_s,
                )
                if self._stopped.wait(pause_s or 0):
                    return

    def _send(self, alert: Alert) -> bool:
        what = alert.kind.replace("_", " ")
        title = f"gaitgate: {what} at {alert.gate}" if alert.gate else f"gaitgate: {what}"
        with suppress(Exception):  # its text may quote the URL
            # Declared as text, the message is escaped for services that take markup.
            return bool(self._apprise.notify(alert.message, title, "warning", body_format="text"))
        return False


def _load_services(path: Path, text: str) -> list[_Service]:
    from apprise import Apprise, AppriseAsset

    lines = map(str.strip, text.splitlines())
    urls = [line for line in lines if line and not line.startswith("#")]
    if not urls:
        raise GaitgateError(f"{path}: holds no URL; add one, or remove `alerts.urls_file`")
    if len(urls) > MAX_SERVICES:
        raise GaitgateError(f"{path}: over the limit of {MAX_SERVICES} URLs")
    for library in ("apprise", "urllib3"):
        logging.getLogger(library).propagate = False  # they log URLs, tokens and all
    # Either would send from a thread pool, which the interpreter waits for at exit.
    asset = AppriseAsset(async_mode=False, service_timeout=0)
    services: list[_Service] = []
    for number, url in enumerate(urls, start=1):
        service = Apprise.instantiate(url, asset=asset)
        if service is None:
            raise GaitgateError(
                f"{path}: URL {number} is not one that Apprise knows; write one a line, "
                "such as ntfys://ntfy.example.org/my-gate"
            )
        services.append(_Service(Apprise(service, asset=asset), number))
    return services
