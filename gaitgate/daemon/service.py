"""`gaitgate run`: connects the engine to the broker, the radios, the store and the clock."""

import asyncio
import gc
import secrets
import signal
import time
from collections.abc import Coroutine
from contextlib import AsyncExitStack
from pathlib import Path
from typing import Any

import structlog

from gaitgate.core.actions import Action, Alert
from gaitgate.core.events import Event
from gaitgate.daemon.cameras import Camera
from gaitgate.daemon.chores import Chores
from gaitgate.daemon.dispatch import Dispatcher
from gaitgate.daemon.engine import Engine
from gaitgate.daemon.ledger import Ledger
from gaitgate.daemon.logs import Warnings
from gaitgate.daemon.metrics import Metrics
from gaitgate.daemon.reception import Reception
from gaitgate.daemon.timers import GATHER_S, IDLE_TICK_S, TICK_S, every
from gaitgate.edges import clock, systemd
from gaitgate.edges.alerts import home_assistant
from gaitgate.edges.alerts.notifier import Notifier
from gaitgate.edges.config import Config, load_config
from gaitgate.edges.mqtt import payloads
from gaitgate.edges.mqtt.echo import ECHO_EVERY_S, Echo
from gaitgate.edges.mqtt.link import Link, credentials
from gaitgate.edges.mqtt.topics import Message
from gaitgate.edges.proximity.scanner import listen
from gaitgate.edges.web.server import serve
from gaitgate.errors import BadMessage, GaitgateError

# Phones are scored in turns of some milliseconds, between which an unlock can get by. Long turns
# cost less for each phone, and are taken once so many are streaming that this matters.
SHORT_TURN, LONG_TURN = 32, 128
CROWD = 2000
YOUNG_OBJECTS = 5000  # more than a turn makes and frees again, so it starts no collection
STORE_POLL_S = 0.25
CHALLENGE_EVERY_S = 30.0
NOTE_HEARD_EVERY_S = 30.0
PRUNE_EVERY_S = 3600.0
UNHEALTHY_LAG_S = 5.0

log = structlog.get_logger()


class Service:
    def __init__(self, config_file: Path) -> None:
        self._config_file = config_file
        config = load_config(config_file)
        self.engine = Engine(config, run=secrets.token_hex(6))
        self.metrics = Metrics()
        self.registry = self.metrics.registry
        self._notifier = Notifier(config.alerts)
        login = credentials(config.broker.daemon)
        self._echo = Echo(login)
        self._link = Link(
            config.broker, login, (), self._on_message, self._on_link, payloads.OFFLINE, GATHER_S
        )
        self._ledger = Ledger(config.store)
        self._chores = Chores(self.engine, self._ledger)
        self.dispatcher = Dispatcher(
            self.engine, self._link, self._echo, self._ledger, self.metrics
        )
        self.dispatcher.watchers += [self._notify, self._chores.keep_fingerprints]
        self.reception = Reception(self.engine, self.dispatcher)
        self._warnings = Warnings()
        self._drop = self.engine.scoring.tally.drop
        self._health_sent: dict[str, object] = {}
        self._messages = 0  # not yet in the metrics, whose counters take a lock
        self._jobs: dict[object, asyncio.Task[None]] = {}
        self._rotate_challenge()

    async def run(self) -> None:
        """Serve until SIGTERM or SIGINT. A failure of our own ends the process, for a restart."""
        stop, loop = asyncio.Event(), asyncio.get_running_loop()
        loop.add_signal_handler(signal.SIGTERM, stop.set)
        loop.add_signal_handler(signal.SIGINT, stop.set)
        loop.add_signal_handler(signal.SIGHUP, self._reload)
        async with AsyncExitStack() as stack:
            stack.push_async_callback(self._ledger.close)
            stack.push_async_callback(self._chores.note_heard)
            warnings = await self._chores.load()
            await stack.enter_async_context(serve(self.engine.config.web, self))
            await stack.enter_async_context(self._link)
            stack.push_async_callback(self.dispatcher.finish)
            async with asyncio.TaskGroup() as self._tasks:
                routines = [self._tasks.create_task(routine) for routine in self._routines()]
                self._follow_config()
                self.dispatcher.carry_out(warnings)
                gc.freeze()  # or each full collection would hold up an unlock for tens of ms
                gc.set_threshold(YOUNG_OBJECTS)
                gc.enable()
                systemd.notify("READY=1")
                log.info("ready", residents=len(self.engine.directory.residents))
                await stop.wait()
                systemd.notify("STOPPING=1")
                for task in [*routines, *self._jobs.values()]:
                    task.cancel()
        log.info("stopped")

    def problems(self) -> list[str]:
        """Why the gates cannot be served now."""
        found = []
        if not self._link.connected:
            found.append(f"broker: {self._link.problem}")
        elif self._echo.lag(time.monotonic()) > UNHEALTHY_LAG_S:
            found.append(f"broker: messages on {self._echo.topic} do not come back; check its ACL")
        if self._ledger.problem:
            found.append("store: it cannot be written; the log says why")
        online = self.engine.scoring.workers_online(time.monotonic())
        found += [f"worker {name}: silent" for name in online if not online[name]]
        gates = self.engine.gatekeeper.gates.values()
        cameras = [g.witness for g in gates if g.witness and g.witness.state == "failed"]
        found += [f"{camera.gate}: the camera has failed" for camera in cameras]
        return found + [f"{g.name}: a receiver is deaf" for g in gates if not g.presence.listening]

    def receive_motion(self, phone: str, payload: bytes) -> None:
        """Motion posted over HTTP under this phone's login. Raises BadMessage."""
        try:
            self.engine.scoring.receive(phone, payload, time.monotonic())
        except BadMessage as error:
            self._drop(error)
            raise

    def _routines(self) -> list[Coroutine[Any, Any, None]]:
        return [
            self._ledger.run(),
            self.engine.beacons.keep_up(),
            self._keep_ticking(),
            every(ECHO_EVERY_S, self._take_pulse),
            every(CHALLENGE_EVERY_S, self._rotate_challenge),
            every(STORE_POLL_S, self._follow_changes),
            every(NOTE_HEARD_EVERY_S, self._chores.note_heard),
            every(PRUNE_EVERY_S, self._chores.prune),
            systemd.keep_watchdog_quiet(),
        ]

    async def _follow_changes(self) -> None:
        self.dispatcher.carry_out(await self._chores.follow_changes())

    def _on_message(self, message: Message) -> None:
        if message.topic == self._echo.topic:
            self._echo.hear(message)
        elif message.topic == home_assistant.BIRTH_TOPIC:
            if self._home_assistant.is_birth(message):
                self._introduce()
        else:
            self._messages += 1
            try:
                self.dispatcher.carry_out(self.engine.receive(message, clock.now()))
            except BadMessage as error:
                self._drop(error)

    def _on_event(self, event: Event) -> None:
        self.dispatcher.carry_out(self.engine.handle([event], clock.now()))

    def _on_link(self, connected: bool) -> None:
        self.dispatcher.carry_out(self.engine.set_connected(connected, clock.now()))
        if connected:
            log.info("broker_connected")
            self._take_pulse()
            self._link.publish(self._challenge)
            self._link.publish(payloads.ONLINE)
            self._introduce()
        else:
            self._echo.forget()  # an outage is no overload

    def _notify(self, action: Action) -> None:
        if isinstance(action, Alert):
            self._notifier.notify(action)

    async def _keep_ticking(self) -> None:
        while True:
            await self.dispatcher.give_way()
            self._tick()
            if not self.engine.scoring.carrying_on:
                await asyncio.sleep(IDLE_TICK_S if self.engine.scoring.is_idle else TICK_S)

    def _tick(self) -> None:
        now, scoring = clock.now(), self.engine.scoring
        turn = LONG_TURN if len(scoring.heard) >= CROWD else SHORT_TURN
        self.dispatcher.carry_out(self.engine.tick(now, turn))
        if scoring.wants_challenge:
            self._rotate_challenge()
        self._send_orders()
        if scoring.keep_up(self._echo.delay(now.steady), now.steady):
            self._subscribe()

    def _send_orders(self) -> None:
        for message in self.engine.scoring.orders(time.monotonic()):
            self._link.publish(message)

    def _rotate_challenge(self) -> None:
        challenge = secrets.token_bytes(8)
        self.engine.scoring.set_challenge(challenge)
        self._send_orders()  # workers must know it before the phones do
        self._challenge = payloads.challenge_message(challenge)
        self._link.publish(self._challenge)

    def _introduce(self) -> None:
        if self.engine.config.alerts.home_assistant:
            for message in self._home_assistant.discovery():
                self._link.publish(message)
        self._health_sent.clear()

    def _take_pulse(self) -> None:
        """Tell the broker and Prometheus how things stand."""
        now, engine, metrics = time.monotonic(), self.engine, self.metrics
        self._link.publish(self._echo.call(now))
        for name, gate in engine.gatekeeper.gates.items():
            health = payloads.health_fields(gate)
            if health != self._health_sent.get(name):
                # Lost while the broker is away, but all are sent again on connecting.
                self._link.publish(payloads.health_message(gate))
                self._health_sent[name] = health
                metrics.listening.labels(name).set(gate.presence.listening)
                metrics.lock_online.labels(name).set(gate.door.online is not False)
                metrics.camera_failed.labels(name).set(health.get("camera") == "failed")
        metrics.note_adverts(engine.receivers_heard, now)
        engine.receivers_heard.clear()
        metrics.messages.inc(self._messages)
        self._messages = 0
        metrics.broker_connected.set(self._link.connected)
        metrics.broker_lag.set(self._echo.lag(now))
        metrics.store_healthy.set(self._ledger.problem is None)
        metrics.follow(engine.scoring, now)
        self._warnings.dropped(engine.scoring.tally.take_examples())

    def _follow_config(self) -> None:
        """Bring subscriptions and background jobs into line with the configuration."""
        engine, config = self.engine, self.engine.config
        self.metrics.expect(config.gates, config.receivers)
        self._health_sent.clear()
        self._home_assistant = home_assistant.HomeAssistant(config.gates)
        self._subscribe()
        radios = {(n, r): r for n, r in config.receivers.items() if r.type == "bluetooth"}
        cameras = {(n, g.camera): g.camera for n, g in config.gates.items() if g.camera}
        for key in self._jobs.keys() - {self._notifier, *radios, *cameras}:
            self._jobs.pop(key).cancel()
        for (name, _), camera in cameras.items():
            if (name, camera) not in self._jobs:
                watch = Camera(name, camera).run(self._on_event, self.dispatcher.watchers)
                self._jobs[name, camera] = self._tasks.create_task(watch)
        if self._notifier not in self._jobs:
            self._jobs[self._notifier] = self._tasks.create_task(self._notifier.run())
        for (name, _), radio in radios.items():
            if (name, radio) not in self._jobs:
                scan = listen(name, radio, engine.beacons, self._on_event, engine.note_advert)
                self._jobs[name, radio] = self._tasks.create_task(scan)

    def _subscribe(self) -> None:
        birth = [home_assistant.BIRTH_TOPIC] if self.engine.config.alerts.home_assistant else []
        self._link.subscribe([self._echo.topic, *birth, *self.engine.subscriptions()])

    def _reload(self) -> None:
        old = self.engine.config
        try:
            new = load_config(self._config_file)
            _refuse_what_needs_a_restart(old, new)
            notifier = Notifier(new.alerts)
            self.engine.configure(new)
        except (GaitgateError, OSError) as error:
            log.error("reload_refused", problem=str(error))
            return
        if not notifier.is_like(self._notifier):  # whose waiting notifications are then lost
            self._notifier = notifier
        for name in new.gates.keys() & old.gates.keys():
            if new.gates[name].lock != old.gates[name].lock:
                self._link.read_again(self.engine.lock_topics(name))
        self._follow_config()
        if old.alerts.home_assistant:
            for gate in old.gates.keys() - (new.gates if new.alerts.home_assistant else ()):
                self._link.publish(home_assistant.removal(gate))
        self._introduce()
        changed = [name for name, now in new.receivers.items() if now != old.receivers.get(name)]
        self.dispatcher.carry_out(
            self.engine.assume_listening(changed, self._link.connected, clock.now())
        )
        log.info("reloaded")


def _refuse_what_needs_a_restart(old: Config, new: Config) -> None:
    def fixed(config: Config) -> dict[str, object]:
        return {
            "broker": config.broker,
            "store": config.store,
            "web": config.web,
            "workers": config.workers,
            "recognition.scorer": config.recognition.scorer,
            "recognition.catch_replays": config.recognition.catch_replays,
        }

    if changed := [key for key, value in fixed(old).items() if fixed(new)[key] != value]:
        raise GaitgateError(f"a change to {', '.join(changed)} takes a restart, not a reload")


async def run(config_file: Path) -> None:
    await Service(config_file).run()
