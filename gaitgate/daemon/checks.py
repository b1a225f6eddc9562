"""`gaitgate check`: tries each thing that the daemon will need, and opens nothing."""

import asyncio
import math
import time
from collections.abc import Callable, Coroutine, Iterator
from functools import partial

from gaitgate.daemon.cameras import Camera
from gaitgate.edges.admin.residents import list_residents
from gaitgate.edges.alerts.notifier import Notifier
from gaitgate.edges.config import Config, GateSettings
from gaitgate.edges.locks.driver import make_lock
from gaitgate.edges.mosquitto import acl_is_current
from gaitgate.edges.mqtt.echo import Echo
from gaitgate.edges.mqtt.link import Link, credentials
from gaitgate.edges.mqtt.listening import daemon_is_online, retained
from gaitgate.edges.proximity.reports import receiver_topics
from gaitgate.edges.proximity.scanner import probe
from gaitgate.edges.store.store import Store
from gaitgate.edges.web.certificates import check_certificate
from gaitgate.errors import GaitgateError
from gaitgate.recognition.scorers import load_scorer

ECHO_WITHIN_S = 3.0

Check = Callable[[], Coroutine[None, None, str]]


def checks(config: Config) -> Iterator[tuple[str, Check]]:
    """Each says what it found, or raises GaitgateError."""
    yield "model", partial(_model, config)
    yield "store", partial(_store, config)
    yield "broker", partial(_broker, config)
    for name, receiver in config.receivers.items():
        if receiver.type == "bluetooth":
            yield f"receiver {name}", partial(probe, receiver)
        else:
            yield f"receiver {name}", partial(_remote_receiver, config, name)
    for name, gate in config.gates.items():
        yield f"lock {name}", partial(_lock, name, gate)
        if gate.camera:
            yield f"camera {name}", Camera(name, gate.camera).probe
    if config.web.https:
        yield "https", partial(check_certificate, config.web.https)
    if config.alerts.urls_file:
        yield "notifications", partial(_notifications, config)


async def _model(config: Config) -> str:
    return load_scorer(config.recognition.scorer).model


async def _store(config: Config) -> str:
    with Store(config.store) as store:
        if (damage := store.db.value("PRAGMA quick_check(1)")) != "ok":
            raise GaitgateError(f"{config.store.path} is damaged ({damage}); restore a backup")
        store.load("true")  # decrypts everything
        store.seen_walks()
        store.touch()  # proves that it can be written
        residents = list_residents(store)
        if not acl_is_current(config, store):
            raise GaitgateError("Mosquitto's ACL is out of date; run `gaitgate login sync`")
    scorer = load_scorer(config.recognition.scorer)
    waiting = sum(r.must_enrol(scorer) and not r.revoked for r in residents)
    return f"residents: {len(residents)}, of whom {waiting} must enrol"


async def _broker(config: Config) -> str:
    broker = config.broker
    where = f"{broker.host}:{broker.port}{' over TLS' if broker.uses_tls else ''}"
    if broker.daemon and not broker.tools:
        raise GaitgateError("add `broker.tools`, a second login, to test beside a running daemon")
    # The daemon's own login would put a running daemon off the broker, so look first.
    if await daemon_is_online(broker, credentials(broker.tools)):
        return f"{where}, with the daemon online"
    login = credentials(broker.daemon)
    echo = Echo(login)
    async with Link(broker, login, [echo.topic], echo.hear) as link:
        await link.ready()
        sent = time.monotonic()
        link.publish(echo.call(sent))
        while math.isinf(echo.lag(sent)):
            if time.monotonic() - sent > ECHO_WITHIN_S:
                raise GaitgateError(f"a message on {echo.topic} did not come back; check the ACL")
            await asyncio.sleep(0.01)
    return f"{where} accepts the daemon's login"


async def _remote_receiver(config: Config, name: str) -> str:
    _, (_, topic) = receiver_topics(name, config.receivers[name])
    status = await retained(config.broker, credentials(config.broker.tools), topic)
    if status == b"online":
        return "online"
    if status or any(gate.inside == name for gate in config.gates.values()):
        raise GaitgateError(f"not online, by {topic}; check its power, settings and login")
    return f"nothing is known of it yet: no status on {topic}"


async def _lock(name: str, gate: GateSettings) -> str:
    make_lock(name, gate.lock, gate.door)
    return f"{gate.lock.type}; its settings are complete (no command was sent)"


async def _notifications(config: Config) -> str:
    Notifier(config.alerts)
    return "the URLs are well formed (nothing was sent)"
